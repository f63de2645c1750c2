import { readProjectFile, type ProjectCommands } from "./files.js";
import { nodeCommands } from "./node.js";
import { pythonCommands } from "./python.js";

/** Guesses a project's set-up and test commands. Node's packages are always installed, because other builds may use them. */
export function guessCommands(directory: string): ProjectCommands {
  const node = nodeCommands(directory);
  const test = node.test ?? compiledTest(directory);
  if (test) return { setup: node.setup, test };

  const python = pythonCommands(directory);
  const hasMakeTarget = /^test\s*:/m.test(readProjectFile(directory, "Makefile") ?? "");
  return {
    setup: [node.setup, python.setup].filter(Boolean).join(" && ") || undefined,
    test: python.test ?? (hasMakeTarget ? "make test" : undefined),
  };
}

/** The test command of a Rust or Go project. Neither needs a set-up, because their builds fetch what they need. */
function compiledTest(directory: string): string | undefined {
  if (readProjectFile(directory, "Cargo.toml") !== undefined) return "cargo test";
  // Go would otherwise answer a second run from its cache.
  return readProjectFile(directory, "go.mod") === undefined ? undefined : "go test -count=1 ./...";
}

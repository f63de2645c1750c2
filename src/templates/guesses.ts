import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, isFile } from "../system/files.js";
import { originOf, repositoryAt } from "./kinds.js";

/** A file that gives the answer away, and what must be in it. The first that fits wins. */
type Sign = [file: string, command: string, holding?: RegExp];

const TEST_SCRIPT = /"test"\s*:\s*"(?!echo \\"Error: no test specified)/;

const TESTS: Sign[] = [
  ["pnpm-lock.yaml", "pnpm test"],
  ["yarn.lock", "yarn test"],
  ["package.json", "npm test", TEST_SCRIPT],
  ["Cargo.toml", "cargo test"],
  // Go would otherwise answer a second run from its cache.
  ["go.mod", "go test -count=1 ./..."],
  ["uv.lock", "uv run pytest"],
  ["pytest.ini", "pytest"],
  ["pyproject.toml", "pytest", /pytest/],
  ["Makefile", "make test", /^test\s*:/m],
];

const SETUPS: Sign[] = [
  ["pnpm-lock.yaml", "pnpm install --frozen-lockfile"],
  ["yarn.lock", "yarn install --frozen-lockfile"],
  ["package-lock.json", "npm ci"],
];

/** Defaults that are read off the job's directory and this machine. */
export const GUESSES = {
  here: () => process.cwd(),
  agent: (directory) => ["claude", "codex"].find((name) => findProgram(name, process.env.PATH, directory)),
  repository: (directory) => repositoryAt(originOf(directory) ?? ""),
  tests: (directory) => commandFor(TESTS, directory),
  setup: (directory) => commandFor(SETUPS, directory),
} satisfies Record<string, (directory: string) => string | undefined>;

export const GUESS_NAMES = Object.keys(GUESSES) as (keyof typeof GUESSES)[];

function commandFor(signs: Sign[], directory: string): string | undefined {
  return signs.find(([file, , holding]) => {
    const path = join(directory, file);
    return isFile(path) && (holding?.test(readFileSync(path, "utf8")) ?? true);
  })?.[1];
}

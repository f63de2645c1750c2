import { relative } from "node:path";
import { foldersUpFrom, readProjectFile, type ProjectCommands } from "./files.js";

const TEST_SCRIPT = /"test"\s*:\s*"(?!echo \\"Error: no test specified)/;

interface Install {
  manager: "npm" | "pnpm" | "yarn";
  setup: string;
}

export function nodeCommands(directory: string): ProjectCommands {
  const manifest = readProjectFile(directory, "package.json");
  if (manifest === undefined) return {};
  const install = foldersUpFrom(directory)
    .map((top) => installAt(top, directory))
    .find(Boolean);
  return { setup: install?.setup, test: TEST_SCRIPT.test(manifest) ? `${install?.manager ?? "npm"} test` : undefined };
}

/** How to install from a lock file in `top`, if one there covers the package in `directory`. */
function installAt(top: string, directory: string): Install | undefined {
  const member = relative(top, directory);
  const covers = (lock: string | undefined, entry: string) => lock !== undefined && (!member || lock.includes(entry));

  // pnpm and Yarn find the top of the workspace by themselves, and install all of it.
  if (covers(readProjectFile(top, "pnpm-lock.yaml"), `\n  ${member}:`))
    return { manager: "pnpm", setup: "pnpm install --frozen-lockfile" };

  const yarnLock = readProjectFile(top, "yarn.lock");
  if (yarnLock?.includes("\n__metadata:")) {
    if (covers(yarnLock, `@workspace:${member}"`)) return { manager: "yarn", setup: "yarn install --immutable" };
  } else if (yarnLock !== undefined && covers(readProjectFile(top, "package.json"), '"workspaces"')) {
    // Yarn 1's lock file does not list the workspace's packages.
    return { manager: "yarn", setup: "yarn install --frozen-lockfile" };
  }

  if (!covers(readProjectFile(top, "npm-shrinkwrap.json") ?? readProjectFile(top, "package-lock.json"), `"${member}":`))
    return undefined;
  // `npm ci` runs at the workspace's top, because inside one package it would skip what the other packages need.
  return { manager: "npm", setup: member ? `(cd ${relative(directory, top)} && npm ci)` : "npm ci" };
}

import { existsSync, lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import type { Environment } from "../agents/agent.js";

const GIT_TIMEOUT_MS = 60_000;

/** The top of the repository that holds a directory. */
export function repositoryOf(directory: string): string | undefined {
  if (existsSync(join(directory, ".git"))) return directory;
  return dirname(directory) === directory ? undefined : repositoryOf(dirname(directory));
}

/** A text that differs whenever the uncommitted changes do: empty if there are none, absent if git cannot say. */
export async function uncommittedChanges(cwd: string, env: Environment): Promise<string | undefined> {
  const top = repositoryOf(cwd);
  if (top === undefined) return undefined;
  const options = ["--no-optional-locks", "-c", "core.fsmonitor=false"];
  const status = [
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=all",
    ".",
  ];
  const { failed, stdout } = await execa("git", [...options, ...status], {
    cwd,
    env,
    extendEnv: false,
    reject: false,
    stdin: "ignore",
    timeout: GIT_TIMEOUT_MS,
  });
  if (failed) return undefined;
  const entries = stdout.split("\0").filter(Boolean);
  return entries
    .map((entry) => `${entry} ${lstatSync(join(top, entry.slice(3)), { throwIfNoEntry: false })?.ctimeMs}`)
    .join("\n");
}

import { lstatSync } from "node:fs";
import { join, relative } from "node:path";
import type { Site } from "./site.js";

export interface Change {
  path: string;
  /** When the file last changed. Absent if it was deleted. */
  changedAt?: number;
}

/** The uncommitted changes in the agent's directory. Nothing if it is not in git, or git cannot say. */
export function uncommittedChanges(site: Site): Change[] | undefined {
  const { top, cwd } = site;
  if (top === undefined) return undefined;
  const options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"];
  const status = site.git().ask("--literal-pathspecs", "status", ...options, "--", relative(top, cwd) || ".");
  return status
    ?.split("\0")
    .filter(Boolean)
    .map((entry) => join(top, entry.slice(3)))
    .map((path) => ({ path, changedAt: changeTime(path) }));
}

function changeTime(path: string): number | undefined {
  try {
    return lstatSync(path).ctimeMs;
  } catch {
    return undefined;
  }
}

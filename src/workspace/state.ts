import { createHash } from "node:crypto";
import { lstatSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { snapshot } from "./binding.js";
import type { Site } from "./site.js";

const MOST_FILES = 20_000;

export interface WorkState {
  commit?: string;
  /** The files differ from that commit. */
  uncommitted?: boolean;
  /** The same for the same files. */
  files: string;
}

/** What the workspace holds now: by content in git, and elsewhere by names, sizes and times. */
export function workStateOf(site: Site): WorkState {
  const work = mkdtempSync(join(site.folder, "state-"));
  try {
    if (site.top === undefined) return { files: listing(site.cwd) };
    const git = site.git({ write: [work] });
    const commit = git.commit("HEAD");
    const { tree, diffstat } = snapshot(git, work, commit, commit);
    return { commit, uncommitted: diffstat !== undefined, files: tree };
  } catch {
    return { files: listing(site.cwd) };
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

/** All that has changed since the task began, committed or not, as a patch. Nothing outside git. */
export function diffOf(site: Site): string | undefined {
  if (site.top === undefined) return undefined;
  const work = mkdtempSync(join(site.folder, "diff-"));
  try {
    const git = site.git({ write: [work] });
    const commit = git.commit("HEAD");
    const { diff } = snapshot(git, work, commit, site.memory.value.startCommit ?? commit);
    return diff("--patch", "--src-prefix=a/", "--dst-prefix=b/");
  } catch {
    return undefined;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

function listing(root: string): string {
  const hash = createHash("sha256");
  const paths = [root];
  for (const [index, path] of paths.entries()) {
    if (index === MOST_FILES) break;
    try {
      const stats = lstatSync(path);
      if (stats.isDirectory()) for (const name of readdirSync(path)) paths.push(join(path, name));
      else hash.update(`${path} ${stats.size} ${stats.mtimeMs}\n`);
    } catch {
      // What cannot be read cannot show progress.
    }
  }
  return hash.digest("hex");
}

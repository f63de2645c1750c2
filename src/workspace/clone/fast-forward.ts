// git stops half-way if it cannot write a file, as on a full disk or when Git LFS lacks a file's content. So the files
// that it will replace are copied first, and put back if it fails.
import { chmodSync, constants, copyFileSync, mkdirSync, readlinkSync, renameSync, rmdirSync } from "node:fs";
import { rmSync, symlinkSync, unlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { rawPath, statAt } from "../../git/file-names.js";
import type { Git } from "../../git/git.js";
import type { Repository } from "../../git/repository.js";
import { AutoloopError, codeOf, messageOf } from "../../text/errors.js";
import { parentsOf, statInside } from "../paths.js";

/** Matches git's refusal to begin. A file that has changed by then holds the user's new work, and must stay. */
const WORK_IN_THE_WAY = /would be (overwritten|removed) by merge|would lose untracked files/;
const MERGE_OPTIONS = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-stat", "--quiet"];

interface Move {
  from: string;
  to: string;
  /** The paths that differ between the two commits. None of them holds uncommitted work. */
  paths: string[];
  reflogAction: string;
}

/** What was at a path before the move. `copy` is where a file's bytes, or a link, are kept. */
interface SavedEntry {
  path: string;
  stats?: Stats;
  copy: string;
}

/** Moves the checked-out branch, the index and the files to another commit. If git fails, all stay as they were. */
export async function fastForward(git: Git, { top, gitFolder }: Repository, move: Move): Promise<void> {
  // The copies are in the git folder, so that a rename puts them back even when the disk is full.
  const folder = join(gitFolder, "autoloop-take");
  const discardCopies = () => rmSync(folder, { recursive: true, force: true });
  discardCopies();
  let saved: SavedEntry[] = [];
  const index = statAt(gitFolder, "index");
  try {
    saved = saveEntries(top, move.paths, folder);
    const env = { GIT_REFLOG_ACTION: move.reflogAction, LC_ALL: "C" };
    await git.with({ env }).run("merge", ...MERGE_OPTIONS, move.to);
  } catch (error) {
    if ((await git.commit("HEAD")) === move.to) return discardCopies();
    try {
      if (!WORK_IN_THE_WAY.test(messageOf(error))) {
        restoreEntries(top, saved);
        // git writes the index before it moves the branch, which can still fail.
        if (!isUntouched(index, statAt(gitFolder, "index"))) await git.run("read-tree", "-m", "-i", move.to, move.from);
      }
    } catch (cause) {
      const state = `The branch has not moved, but some files could not be put back: ${messageOf(cause)}`;
      const fix = "They held no uncommitted work, and `git status` lists them.";
      throw new AutoloopError("refused", `${messageOf(error)}\n${state}. ${fix}`, { cause });
    } finally {
      discardCopies();
    }
    throw takeRefusal(messageOf(error));
  }
  discardCopies();
}

export function takeRefusal(reason: string): AutoloopError {
  return new AutoloopError("refused", `Nothing was changed: ${reason}`);
}

/** Notes what is at each path and at the folders above it, parents first, and copies the files and links to `folder`. */
function saveEntries(top: string, paths: string[], folder: string): SavedEntry[] {
  mkdirSync(folder, { mode: 0o700 });
  return [...new Set(paths.flatMap((path) => [...parentsOf(path), path]))].toSorted().map((path, number) => {
    const [stats, copy] = [statInside(top, path), join(folder, String(number))];
    if (stats && !stats.isDirectory()) copyEntry(rawPath(top, path), copy, stats);
    return { path, stats, copy };
  });
}

function restoreEntries(top: string, saved: SavedEntry[]): void {
  for (const { path, stats } of saved.toReversed()) {
    const now = statInside(top, path);
    if (now?.isDirectory() && !stats?.isDirectory()) rmdirSync(rawPath(top, path));
    if (now?.isDirectory() === false && !isUntouched(stats, now)) unlinkSync(rawPath(top, path));
  }
  for (const { path, stats, copy } of saved) {
    if (!stats || statInside(top, path)) continue;
    const target = rawPath(top, path);
    if (stats.isDirectory()) {
      mkdirSync(target);
      chmodSync(target, stats.mode);
    } else moveEntry(copy, target, stats);
  }
}

function moveEntry(from: string, to: Buffer, stats: Stats): void {
  try {
    renameSync(from, to);
  } catch (error) {
    // A linked worktree may be on another disk than its git folder.
    if (codeOf(error) !== "EXDEV") throw error;
    copyEntry(from, to, stats);
  }
}

function copyEntry(from: string | Buffer, to: string | Buffer, stats: Stats): void {
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from, "buffer"), to);
  else copyFileSync(from, to, constants.COPYFILE_FICLONE);
}

function isUntouched(before: Stats | undefined, now: Stats | undefined): boolean {
  return before?.ino === now?.ino && before?.ctimeMs === now?.ctimeMs;
}

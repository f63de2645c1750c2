// The interface that a round uses for its workspace, whether that is a clone or the user's own directory.
import { join } from "node:path";
import type { TaskChanges, WorkspaceConcern, WorkspaceReport } from "../core/rounds/workspace.js";
import type { Verification } from "../core/verification/rows.js";
import { statAt } from "../git/file-names.js";
import { readAll, type Git } from "../git/git.js";
import { entriesByPath } from "../git/index-listing.js";
import type { StatusEntry } from "../git/status.js";
import { isPlainFile, withoutFolders, type FileChange, type FileVersion } from "./snapshots/file-changes.js";
import type { Patch } from "./snapshots/patch.js";

const MAX_FILES_RECORDED = 100;
export const MAX_SOURCE_BYTES = 2_000_000;

/** Adds a line to the round's progress output. */
export type OnProgress = (line: string) => void;

/** What the gate and the prompt need to know about a workspace's files. All paths are absolute. */
export interface FileInventory {
  /** Uncommitted work that belongs neither to this task nor to a finished task of its rule. */
  othersWork: { path: string; isStaged: boolean; isUntracked: boolean }[];
  /** Files and folders in the work tree that the user's own git runs, or takes settings from. */
  hooks: string[];
  tracked(): Iterable<string>;
}

export type Observation = Pick<Verification, "commit" | "uncommitted"> & {
  /** A hash of the workspace's files. It changes when they do. */
  digest: string;
};

/** A workspace's files as they were when the task began, for comparing with the files now. */
export interface Baseline {
  /** The changes since the task began. A new ignored file is listed too, but without its content. */
  changes: FileChange[];
  /** The text that a changed file had when the task began. Undefined if that text is too long or was not stored. */
  textBefore(change: FileChange): Promise<string | undefined>;
  patchOf(changes: FileChange[]): Promise<Patch | undefined>;
  /** Reverts these changes in `copy`, a copy of the workspace. */
  revert(copy: string, changes: FileChange[]): Promise<void>;
}

/** What a workspace needs to know about how its round ended. */
export interface CloseOptions {
  /** The task will have no further round, unless a person sends it back. */
  isOver: boolean;
  /** The task is over, and its work is done. */
  isFinished: boolean;
  isVerified: boolean;
  /** The agent's summary or notice for the user. Ignored files that it names are kept when a clone is removed. */
  message: string;
}

export interface CloseReport extends WorkspaceReport {
  /** The files that the agent's message names and that were moved out of the clone. */
  moved?: { from: string; to: string }[];
}

export interface TaskWorkspace {
  readonly inventory: FileInventory;
  observe(): Promise<Observation>;
  /** Compares the files with the task's start. Undefined in a workspace that does not record changes. */
  baseline(): Promise<Baseline | undefined>;
  /** Reads the task's changes while its agent works, and alters nothing. Absent if no changes are recorded. */
  preview?(): Promise<Pick<WorkspaceReport, "diff" | "changes">>;
  close(end: CloseOptions): Promise<CloseReport>;
}

/** Thrown when a workspace cannot be used until a person has answered a card about `concern`. */
export class WorkspaceBlockedError extends Error {
  constructor(readonly concern: WorkspaceConcern) {
    super(concern.about === "branch-changed" ? "Another branch is checked out" : "The directory is too large to save");
  }
}

export const EMPTY_INVENTORY: FileInventory = { othersWork: [], hooks: [], tracked: () => [] };

export function toOthersWork(root: string, uncommitted: StatusEntry[]): FileInventory["othersWork"] {
  return uncommitted.map(({ path, state }) => ({
    path: join(root, path),
    isStaged: state === "staged",
    isUntracked: state === "untracked",
  }));
}

/** The absolute paths in the index of the repository at `top`. */
export function trackedPaths(top: string, listing: string): string[] {
  return Array.from(entriesByPath(listing).keys(), (path) => join(top, path));
}

/** A task's changes in the form that the log keeps. */
export function summarizeChanges(
  start: TaskChanges["start"],
  all: FileChange[],
  uncommitted?: string[],
  patch?: Patch,
): TaskChanges {
  const changes = withoutFolders(all).toSorted((a, b) => (a.path < b.path ? -1 : 1));
  return {
    start,
    count: changes.length,
    files: changes.slice(0, MAX_FILES_RECORDED).map(({ path, from, to }) => ({
      path,
      change: !from?.object ? "added" : to?.object ? "changed" : "removed",
    })),
    uncommitted: uncommitted?.length ? uncommitted.slice(0, MAX_FILES_RECORDED) : undefined,
    lines: patch?.lines,
  };
}

/** Describes new ignored files as changes. Their content is not stored, so they can only be reverted by removal. */
export function ignoredAdditions(root: string, paths: string[]): FileChange[] {
  return [...new Set(paths)].flatMap((path) => {
    const stats = statAt(root, path);
    return stats && !stats.isDirectory() ? { path, to: { mode: stats.mode } } : [];
  });
}

/** The bytes of a file's version. Undefined if it is not a plain file, is over 2 MB, or was never stored. */
export async function readSmallFile(git: Git, version: FileVersion | undefined): Promise<Buffer | undefined> {
  const object = isPlainFile(version) ? version?.object : undefined;
  const size = object && (await git.text(["cat-file", "--batch-check=%(objectsize)"], { input: `${object}\n` }));
  if (!object || !(Number(size) <= MAX_SOURCE_BYTES)) return undefined;
  return (await git.read(["cat-file", "blob", object], readAll)).value;
}

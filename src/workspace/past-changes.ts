// Makes a resting task's patch again, from the commits or the stored files that are left of its work.
import { dirname, join } from "node:path";
import type { WorkspaceReport } from "../core/rounds/workspace.js";
import { objectFoldersOf } from "../git/git-folder.js";
import { usersGit } from "../git/repository.js";
import { openSourceRepository, type SourceRepository } from "../git/source-repository.js";
import { withScratchFolder } from "../system/tree.js";
import { patchInPlace } from "./in-place/patches.js";
import { UndoRecordFile } from "./in-place/records.js";
import type { WorkspaceRuntime } from "./runtime.js";
import { netChanges, treeChanges, withoutFolders } from "./snapshots/file-changes.js";
import { ObjectStore } from "./snapshots/object-store.js";
import { createPatch } from "./snapshots/patch.js";
import { summarizeChanges } from "./task-workspace.js";

/** Reads the changes between two commits in the user's repository at `top`. Undefined if either commit is gone. */
export async function readCommittedChanges(
  top: string,
  start: string,
  end: string,
  maxBytes: number,
): Promise<WorkspaceReport | undefined> {
  const source = await openSourceRepository(top, usersGit(top));
  if (!(await source.git.commit(start)) || !(await source.git.commit(end))) return undefined;
  const changes = await treeChanges(source.git, start, end);
  const patch = await withScratchFolder((folder) =>
    createPatch(changes, {
      store: new ObjectStore(folder, source.objectFormat),
      borrowed: objectFoldersOf(source),
      maxBytes,
    }),
  );
  return { diff: patch?.text, changes: summarizeChanges({ commit: start }, changes, undefined, patch) };
}

/** Reads what a task has changed in place, from what is kept for its undo. Undefined if that is gone or undone. */
export async function readInPlaceChanges(
  runtime: WorkspaceRuntime,
  task: string,
  maxBytes: number,
): Promise<WorkspaceReport | undefined> {
  const file = new UndoRecordFile(runtime.home, { key: runtime.spec.key, task });
  const record = file.read();
  if (!record || record.isUndone) return undefined;
  const changes = withoutFolders(netChanges(record.steps.flatMap(({ files }) => files)));

  // Each repository that has a changed file says which of its files go through a filter.
  const folders = new Set(changes.map(({ path }) => dirname(join(record.root, path))));
  const sources: SourceRepository[] = [];
  for (const top of new Set([...folders].flatMap((folder) => runtime.findRepositoryTop(folder) ?? [])))
    sources.push(await openSourceRepository(top, usersGit(top)));
  const patch = await patchInPlace(runtime, sources, file.store(record.objectFormat), changes, { maxBytes });
  return { diff: patch?.text, changes: summarizeChanges(record.start, changes, undefined, patch) };
}

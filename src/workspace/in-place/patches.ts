// Makes the patch for work in place. Snapshots hold unfiltered bytes, so files that a filter may encrypt are withheld.
import { basename, join, relative } from "node:path";
import { pathsOf } from "../../git/file-names.js";
import { isRepositoryTop } from "../../git/repository.js";
import { filterNames } from "../../git/settings.js";
import type { SourceRepository } from "../../git/source-repository.js";
import { isWithin } from "../../system/files.js";
import type { WorkspaceRuntime } from "../runtime.js";
import { withoutFolders, type FileChange } from "../snapshots/file-changes.js";
import type { ObjectStore } from "../snapshots/object-store.js";
import { createPatch, filteredPaths, type Patch } from "../snapshots/patch.js";
import { restoreFiles } from "../snapshots/restore.js";

/** The patch for `changes`, whose old and new content `store` must hold. `all` is every change of the task's. */
export async function patchInPlace(
  runtime: WorkspaceRuntime,
  sources: Iterable<SourceRepository>,
  store: ObjectStore,
  changes: FileChange[],
  { all = changes, maxBytes }: { all?: FileChange[]; maxBytes?: number },
): Promise<Patch | undefined> {
  const filtered: FileChange[][] = [];
  for (const source of sources) filtered.push(await filteredAmong(runtime, source, store, withoutFolders(all)));
  const paths = new Set(pathsOf(filtered.flat()));
  // Also withhold by content, because a filtered file may have been renamed to a path that has no filter.
  const objects = new Set(filtered.flat().flatMap(({ from }) => from?.object ?? []));
  const withheld = changes.filter(({ path, to }) => paths.has(path) || objects.has(to?.object ?? ""));
  return createPatch(changes, { store, borrowed: [], withheld: new Set(pathsOf(withheld)), maxBytes });
}

/** The changes to files that have a git filter now, or had one before a `.gitattributes` was changed. */
async function filteredAmong(runtime: WorkspaceRuntime, repo: SourceRepository, store: ObjectStore, all: FileChange[]) {
  const { git, gitFolder, top, settings } = repo;
  if (filterNames(settings).length === 0) return [];
  const inside = all.filter(({ path }) => isWithin(join(runtime.root, path), top));
  // If the round has removed the repository, nobody can say which files were encrypted.
  if (inside.length === 0 || !isRepositoryTop(top)) return inside;
  const nameOf = ({ path }: FileChange) => relative(top, join(runtime.root, path));
  const found = [await filteredPaths(git, inside.map(nameOf))];

  const attributes = inside.filter(({ path, from }) => basename(path) === ".gitattributes" && from?.object);
  if (attributes.length > 0) {
    await runtime.withPrivateFolder(async (work) => {
      const old = attributes.map((change) => ({ path: nameOf(change), to: change.from }));
      await restoreFiles(work, old, store.git);
      const before = git.with({ cwd: work, env: { GIT_DIR: gitFolder, GIT_WORK_TREE: work } });
      found.push(await filteredPaths(before, inside.map(nameOf)));
    });
  }
  const names = new Set(found.flat());
  return inside.filter((change) => names.has(nameOf(change)));
}

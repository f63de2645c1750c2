// Copies a clone's commits to the user's repositories.
import { join } from "node:path";
import type { Git } from "../../git/git.js";
import { copyLfsObjects, lfsFolderOf } from "../../git/lfs.js";
import { assertComplete, copyObjects, missingObjects } from "../../git/objects.js";
import { checkedOutBranches, readRefs, unusedBranchName } from "../../git/refs.js";
import { isRepositoryTop } from "../../git/repository.js";
import { openSourceRepository, type SourceRepository } from "../../git/source-repository.js";
import { realDirectory } from "../../system/files.js";
import type { RepositoryMetadata } from "../metadata.js";
import type { WorkspaceRuntime } from "../runtime.js";

/** Imports the HEAD of the clone, and of each of its submodules, as the task's branch in the user's repository. */
export async function importCommits(runtime: WorkspaceRuntime, source: SourceRepository): Promise<void> {
  const { root, metadata } = runtime;
  for (const [path, known] of metadata.clone.submodules ?? []) {
    const top = join(root, path);
    if (realDirectory(top) !== top || !isRepositoryTop(top)) continue;
    const submodule = await openSourceRepository(join(source.top, path), source.git);
    const imported = await importHead(runtime, top, submodule, known);
    const submodules = new Map(metadata.clone.submodules).set(path, imported);
    metadata.updateClone({ submodules: [...submodules] });
  }
  metadata.updateClone(await importHead(runtime, root, source, metadata.clone));
}

async function importHead(runtime: WorkspaceRuntime, top: string, source: SourceRepository, known: RepositoryMetadata) {
  const [own, { git }] = [runtime.git(top), source];
  const head = await own.run("rev-parse", "--verify", "HEAD^{commit}");
  await copyLfsObjects(join(top, ".git"), lfsFolderOf(source));
  if (head === (known.delivered ?? known.base)) return known;

  const refs = await readRefs(git);
  const theirs = [known.base, ...refs.map(({ object }) => object)];
  await copyObjects(own, git, [...(await missingObjects(git, [head]))], { known: theirs, isUntrusted: true });
  await assertComplete(git, [head]);
  return moveTaskBranch(runtime, git, known, head);
}

/** Points the task's branch at `head`. If the user has moved that branch or checked it out, a new branch is used. */
export async function moveTaskBranch(runtime: WorkspaceRuntime, git: Git, known: RepositoryMetadata, head: string) {
  const ref = `refs/heads/${known.branch}`;
  const there = await git.commit(ref);
  const isOurs = (there === known.delivered || there === head) && !(await checkedOutBranches(git)).includes(ref);
  const branch = isOurs ? known.branch : await unusedBranchName(git, taskBranchName(runtime));
  await git.run("update-ref", "-m", "autoloop", `refs/heads/${branch}`, head, (isOurs && there) || "");
  return { ...known, branch, delivered: head };
}

export function taskBranchName({ spec }: WorkspaceRuntime): string {
  return `autoloop/${spec.key.split("-")[0]}`;
}

// Lets a clone follow the base of its pull request. The clone borrows the user's objects, so only they are fetched.
import { join } from "node:path";
import { isRepositoryTop, withNetwork } from "../../git/repository.js";
import { filterNames, isOn } from "../../git/settings.js";
import { openSourceRepository, type SourceRepository } from "../../git/source-repository.js";
import { realPath } from "../../system/files.js";
import { messageOf } from "../../text/errors.js";
import type { BaseBranch } from "../remote.js";
import type { WorkspaceRuntime } from "../runtime.js";
import type { OnProgress } from "../task-workspace.js";
import { guardedGit } from "./guarded-git.js";
import { fetchCommit } from "./initial-checkout.js";
import { mergeTrees } from "./merge-trees.js";

/** Points the clone's own copy of the base at its new tip, and fetches what a merge of it needs. */
export async function showBase(
  runtime: WorkspaceRuntime,
  source: SourceRepository,
  base: BaseBranch,
  progress: OnProgress,
) {
  const git = runtime.git(runtime.root, { access: "edit" });
  await git.run("update-ref", "--no-deref", `refs/remotes/${base.name}`, base.commit);
  if (base.commit === runtime.metadata.clone.base) return;
  await fetchContent(runtime, source, base, progress).catch((error: unknown) =>
    progress(`Some content of ${base.name} could not be fetched. ${messageOf(error)}`),
  );
}

/** Fetches what git would get on demand, which it cannot in the sandbox: promised files, LFS content and submodules. */
async function fetchContent(
  runtime: WorkspaceRuntime,
  source: SourceRepository,
  base: BaseBranch,
  progress: OnProgress,
) {
  const { git, settings, top } = source;
  const { base: start, submodules = [] } = runtime.metadata.clone;
  const online = withNetwork(git, Infinity);
  // Counting the changed lines makes a partial clone fetch both sides of each change.
  if (isOn(settings, `remote.${base.remote}.promisor`))
    await online.run("diff-tree", "-r", "--shortstat", "--no-textconv", start, base.commit);
  if (filterNames(settings).includes("lfs")) await online.run("lfs", "fetch", base.remote, base.commit);
  for (const [path] of submodules) {
    const commit = await git.resolve(`${base.commit}:${path}`);
    const folder = realPath(join(top, path));
    if (commit && isRepositoryTop(folder)) await fetchCommit(await openSourceRepository(folder, git), commit, progress);
  }
}

/**
 * Whether `commit` is a merge of exactly `ours` and `theirs`, with the files that git itself makes of them. The merge is
 * done again in the user's repository, because the clone's ran with hooks and settings that the agent could write.
 */
export async function isCleanMerge(
  runtime: WorkspaceRuntime,
  source: SourceRepository,
  commit: string,
  parents: [ours: string, theirs: string],
) {
  const git = guardedGit(source);
  if (!(await git.commit(commit))) return false;
  if ((await git.lines("rev-parse", `${commit}^@`)).join() !== parents.join()) return false;
  const { tree } = await runtime.withPrivateFolder((scratch) => mergeTrees(git, ...parents, scratch));
  return tree === (await git.run("rev-parse", `${commit}^{tree}`));
}

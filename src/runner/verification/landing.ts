// Verifies work that will leave its clone. The work is committed first, so that what leaves is what was verified.
import type { Verification } from "../../core/verification/rows.js";
import { GitError } from "../../git/git.js";
import { pathsMissingFromBranch } from "../../workspace/clone/ignored-files.js";
import { committingGit, commitWork, discardChanges } from "../../workspace/clone/uncommitted.js";
import type { CloneWorkspace } from "../../workspace/clone/workspace.js";
import type { WorkspaceRuntime } from "../../workspace/runtime.js";
import type { Shell } from "../commands.js";
import type { VerifyOptions } from "./changed-tests.js";
import { attemptSignature } from "./claims.js";
import { verify } from "./verify.js";

const MAX_TRIES = 5;

/** The branch that work is bound for, which is merged into the work before it is verified. */
export interface Target {
  /** What to call the branch, as in "Merge NAME into t7". */
  name: string;
  tip: string;
  /** How the agent should resolve a conflict. */
  resolveBy?: "merge" | "rebase";
  /** Whether the work, once it is committed, needs the merge at all. */
  isNeeded?: () => Promise<boolean>;
}

/**
 * Puts a todo's work on its goal's branch. The work is first merged with what other todos have landed meanwhile, and
 * exactly the verified commit lands. Throws if the branch cannot be moved. Work that `awaitsReview` is only verified.
 */
export async function land(
  shell: Shell,
  clone: CloneWorkspace,
  options: VerifyOptions,
  label: string,
  awaitsReview = false,
) {
  for (let tries = 0; tries < MAX_TRIES; tries += 1) {
    const tip = await clone.goalTip();
    const verification = await verifyCommit(shell, clone, options, label, { name: "other todos' work", tip });
    if (awaitsReview) return verification;
    if (verification.exitCode !== 0 || shell.signal.aborted || (await clone.land(tip, verification.commit ?? "")))
      return verification;
    shell.progress("Another todo has landed meanwhile");
  }
  throw new Error(`The goal's branch moved ${MAX_TRIES} times while this was being verified`);
}

/** Commits any uncommitted work, merges `target` if it is given, and verifies. The clone is left at that commit. */
export async function verifyCommit(
  shell: Shell,
  clone: CloneWorkspace,
  options: VerifyOptions,
  label: string,
  target?: Target,
): Promise<Verification> {
  const { runtime } = shell;
  const refusal = await commitLeftWork(runtime, label);
  const isMerging = !refusal && target && ((await target.isNeeded?.()) ?? true);
  const obstacle = isMerging ? await merge(runtime, target, label) : refusal ? { output: refusal } : undefined;
  if (obstacle) {
    const failure = { ...obstacle, exitCode: 1, output: shell.mask(obstacle.output) };
    const signature = attemptSignature(await runtime.git().commit("HEAD"), failure);
    return { ...failure, signature };
  }
  if (isMerging) clone.noteMerged(target.tip);
  else await clone.measureFromBase();
  const uncommittable = new Set(await clone.uncommitted());
  const offBranch = [...uncommittable, ...(await pathsMissingFromBranch(runtime))];
  const verification = await verify(shell, clone, options, offBranch);
  if (shell.signal.aborted) return verification;
  // All the agent's work is in the verified commit, so any later commit or change came from verify, and is dropped.
  if (verification.commit && (await runtime.git().commit("HEAD")) !== verification.commit)
    await runtime.git(runtime.root, { access: "edit" }).run("reset", "--quiet", "--soft", verification.commit);
  await discardChanges(runtime, uncommittable);
  return verification;
}

/** Commits any uncommitted work. If git refuses, as a hook may, returns the reason in words for the agent. */
export async function commitLeftWork(runtime: WorkspaceRuntime, label: string): Promise<string | undefined> {
  let complaint: string | undefined;
  // Many projects have a hook that accepts only conventional commit messages.
  for (const message of [`Finish ${label}`, `chore: finish ${label}`]) {
    try {
      await commitWork(runtime, message);
      return undefined;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      complaint ??= error.message;
    }
  }
  return `What was left uncommitted could not be committed. ${complaint}`;
}

/** Merges the target into the clone. If that fails, it is undone, and the reason is returned in words for the agent. */
async function merge(runtime: WorkspaceRuntime, { name, tip, resolveBy = "merge" }: Target, label: string) {
  const git = await committingGit(runtime);
  try {
    const message = `Merge ${name} into ${label}`;
    await git.run("merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-autostash", "--message", message, tip);
    const submodules = runtime.metadata.clone.submodules?.length ?? 0;
    if (submodules > 0) await git.run("submodule", "--quiet", "update", "--recursive", "--no-fetch", "--checkout");
    return undefined;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const files = await git.run("diff", "--name-only", "--diff-filter=U");
    if (await git.commit("MERGE_HEAD")) await git.run("merge", "--abort");
    if (!files) return { output: error.message };
    const fix = `Run \`git ${resolveBy} ${tip}\`, resolve these files, and ${resolveBy === "merge" ? "commit" : "continue"}`;
    return { output: `You and ${name} have changed the same lines. ${fix}:\n${files}`, hasConflicts: true };
  }
}

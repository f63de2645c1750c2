// Keeps the clone of a task that delivers in step with the base of its pull request.
import type { DeliverSettings } from "../../core/rules/rule.js";
import { usersGit } from "../../git/repository.js";
import { messageOf } from "../../text/errors.js";
import type { CloneWorkspace } from "../../workspace/clone/workspace.js";
import { Remote, type BaseBranch } from "../../workspace/remote.js";
import type { WorkspaceRuntime } from "../../workspace/runtime.js";
import type { Shell } from "../commands.js";
import type { Launch, RoundLaunch } from "../plan.js";
import type { Target } from "../verification/landing.js";

/** The remote that has the base. It is reached from the user's repository, with the user's credentials or the token. */
export function baseRemoteOf(
  { spec, cancellation }: WorkspaceRuntime,
  deliver: DeliverSettings,
  values: Launch["values"],
) {
  const credentials = { ...deliver, token: values[deliver.token] ?? "" };
  return Remote.of(usersGit(spec.directory, cancellation), spec.clone?.base, credentials);
}

/** Fetches the base for a round whose rule delivers. A failure is reported, and does not keep the agent from work. */
export async function fetchBaseForRound(shell: Shell, { plan, values }: RoundLaunch): Promise<BaseBranch | undefined> {
  if (!plan.delivers || !plan.workspace.clone) return undefined;
  try {
    const base = shell.mask(await (await baseRemoteOf(shell.runtime, plan.delivers.settings, values)).fetchBase());
    if (base.error) shell.progress(`${base.name} could not be fetched, so it is as it was last seen. ${base.error}`);
    return base;
  } catch (error) {
    shell.signal.throwIfAborted();
    shell.progress(`The base could not be fetched. ${messageOf(error)}`);
    return undefined;
  }
}

/** Fetches the base again, since it may have moved while the agent worked, and returns it as the merge's target. */
export async function targetAfterRound(
  shell: Shell,
  launch: RoundLaunch,
  clone: CloneWorkspace,
): Promise<Target | undefined> {
  const { delivers, context } = launch.plan;
  const base = await fetchBaseForRound(shell, launch);
  if (!delivers || !base) return undefined;
  await clone.follow(base);
  const git = shell.runtime.git();
  const isNeeded = async () => {
    // A round that added nothing, as when it only answers a comment, should not set off all the checks again.
    if (!context.verify && (await git.commit("HEAD")) === delivers.pushed) return false;
    return !(await git.test("merge-base", "--is-ancestor", "HEAD", base.commit));
  };
  return { ...targetOf(base, delivers.settings), isNeeded };
}

export function targetOf({ name, commit }: BaseBranch, { merge }: DeliverSettings): Target {
  // A forge that rebases drops merge commits, and with them the conflicts' resolutions.
  return { name, tip: commit, resolveBy: merge === "rebase" ? "rebase" : "merge" };
}

import type { ActionResult } from "../../core/actions/proposal.js";
import type { RoundResult } from "../../core/rounds/results.js";
import { resolveSecretRefs } from "../../system/environment.js";
import { messageOf } from "../../text/errors.js";
import { recordStartingState } from "../../workspace/approval-binding.js";
import { isCleanMerge } from "../../workspace/clone/base-branch.js";
import type { WorkspaceRuntime } from "../../workspace/runtime.js";
import { createReporter } from "../output-sanitizer.js";
import type { ActionLaunch, PullStepPlan } from "../plan.js";
import type { Report } from "../record-entries.js";
import { redactResult, sanitizeResult } from "../result.js";
import { verifyCommit } from "../verification/landing.js";
import { assertConfinable, closeWorkspace, openClone } from "../workspaces.js";
import { baseRemoteOf, targetOf } from "./base.js";

/** Merges the base into the task's clone and verifies the result, as the end of a round does, but with no agent. */
export async function updateFromBase(
  runtime: WorkspaceRuntime,
  { plan: { task }, values, secrets }: ActionLaunch,
  { step, deliver, update }: PullStepPlan,
  { signal, report }: { signal: AbortSignal; report: Report },
): Promise<ActionResult> {
  const { source, spec } = runtime;
  if (!source || !spec.clone || !update) throw new Error("the task has no clone to merge the base into");
  assertConfinable(runtime);
  const base = await (await baseRemoteOf(runtime, deliver, values)).fetchBase();
  if (base.error) throw new Error(`${base.name} could not be fetched. ${base.error}`);
  if (await source.git.test("merge-base", "--is-ancestor", base.commit, step.commit))
    return { kind: "stepped", result: { is: "current" } };

  runtime.network.maskSecrets(secrets);
  const env = { ...runtime.env, ...runtime.withoutUsersTree(resolveSecretRefs(update.env, values)) };
  const shell = { runtime, env, signal, ...createReporter(secrets, report) };
  const clone = await openClone(shell, spec.clone, values, { task, spans: update.spans, hasPullRequest: true });
  await recordStartingState(runtime);
  await clone.follow(base);
  let checked = await verifyCommit(shell, clone, update, task, targetOf(base, deliver));
  // The clone was set up before the merge, and the base may need new dependencies. A merge that failed has no commit.
  if (checked.exitCode !== 0 && checked.commit && spec.clone.setup && !signal.aborted) {
    shell.progress(`Verify failed after the merge of ${base.name}, so the set-up runs again`);
    checked = await clone.setUpAgain().then(
      () => verifyCommit(shell, clone, update, task),
      (error: unknown) => ({
        ...checked,
        output: shell.mask(`${checked.output}\nThe set-up was then run again, and failed: ${messageOf(error)}`),
      }),
    );
  }
  signal.throwIfAborted();

  const ending: RoundResult = { kind: "replied", reply: { outcome: "done" }, verification: checked };
  const closed = await closeWorkspace(runtime, clone, ending);
  const { verification: full, ...kept } = sanitizeResult(await redactResult(closed, shell.mask), shell.mask);
  if (!full) throw new Error("error" in kept ? kept.error : "the merge could not be saved");
  const { output, ...verification } = full;
  const { commit } = verification;
  const isClean = commit !== undefined && (await isCleanMerge(runtime, source, commit, [step.commit, base.commit]));
  const { changes, diff } = kept;
  return {
    kind: "stepped",
    output,
    result: { is: "updated", verification, isClean, clone: kept.clone, changes, diff },
  };
}

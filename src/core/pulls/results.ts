// Records what a built-in step has done, and decides what its task does next.
import type { ActionResult } from "../actions/proposal.js";
import type { Decision } from "../handlers.js";
import type { ActionId } from "../ids.js";
import type { State } from "../state.js";
import { endTask, holdAtLimit, RETRY_BACKOFF_MS } from "../tasks/lifecycle.js";
import { hasEnded, type Task } from "../tasks/rows.js";
import type { PullStep, PullStepResult } from "./rows.js";
import { approveStep, finishDelivery, recordMerge, requestStepApproval, returnToAgent } from "./steps.js";
import { startDelivery, startStep, watchPull } from "./steps.js";

export function* finishStep(
  state: State,
  action: ActionId,
  step: PullStep,
  given: ActionResult,
  now: number,
): Decision {
  const task = state.get("tasks", state.get("actions", action).task);
  const error = ("error" in given && given.error) || "it was cut off";
  const result: PullStepResult = given.kind === "stepped" ? given.result : { is: "failed", error };
  yield* recordEffects(task, action, step, result);
  if (hasEnded(task)) {
    if (result.is === "merged") yield { type: "pull.merged", task: task.id, commit: result.commit };
    return;
  }
  switch (result.is) {
    case "published":
    case "current":
    case "deferred":
      return yield* watchPull(state, task.id, now);
    case "secrets":
      return yield* requestStepApproval(state, task.id, { ...step, do: "publish", secrets: result.findings });
    case "repeats":
      return yield* requestStepApproval(state, task.id, {
        ...step,
        do: "publish",
        secrets: undefined,
        repeats: result.urls,
      });
    case "behind":
      return yield* returnToAgent(task.id, { mergeIn: result.commit });
    case "updated":
      if (result.verification.exitCode !== 0) return yield { type: "task.queued", task: task.id, cause: "again" };
      if (!(yield* startDelivery(state, task.id, now))) yield* finishDelivery(state, task.id);
      return;
    case "signed":
      return yield* startStep(state, task.id, { do: "publish", commit: result.commit, isSigned: true });
    case "merged":
      return yield* recordMerge(state, task.id, result.commit, now);
    case "closed":
      return yield* endTask(state, task.id, "stopped", { cause: "pull-closed" });
    case "failed":
      if (step.do !== "merge") return yield* retryStep(state, task, step, result, now);
      // The pull request's next report shows whether the merge happened after all. If not, a person is asked again.
      yield { type: "pull.refused", task: task.id, error: result.error };
      return yield* watchPull(state, task.id, now);
  }
}

/** Records what a step has changed on the forge or on the task's branch, even if the task was stopped meanwhile. */
function* recordEffects(
  { id: task, pull, evidence }: Task,
  action: ActionId,
  step: PullStep,
  result: PullStepResult,
): Decision {
  if ("found" in result && result.found) yield { type: "pull.pushed", task, ...result.found };
  if (result.is === "published") {
    const { is: _is, ...where } = result;
    yield {
      type: "pull.pushed",
      task,
      ...where,
      commit: step.commit,
      isSigned: step.do === "publish" ? step.isSigned : undefined,
    };
  }
  if (result.is === "deferred") {
    const base = step.do === "merge" ? step.base : undefined;
    yield { type: "pull.deferred", task, commit: step.commit, base, queued: result.queued };
  }
  if (result.is === "signed") yield { type: "pull.signed", task, from: step.commit, commit: result.commit };
  if (result.is === "current") yield { type: "pull.updated", task, action };
  if (result.is !== "updated") return;

  const { is: _is, diff = "", ...update } = result;
  const { exitCode, changedTests } = update.verification;
  // The person approved work that counted as verified, unless the card said that it does not.
  const isAsVerified = exitCode === 0 && (!changedTests || evidence?.changedTests !== undefined);
  const keepsApproval = (update.isClean && isAsVerified && pull?.approval?.commit === step.commit) || undefined;
  yield { type: "pull.updated", task, action, update, keepsApproval, body: JSON.stringify(diff) };
}

/** Retries a failed step that is safe to repeat. After a lasting error or too many tries, a person is asked. */
function* retryStep(
  state: State,
  task: Task,
  step: PullStep,
  { error, isLasting }: PullStepResult & { is: "failed" },
  now: number,
): Decision {
  yield* approveStep(state, task.id, step);
  const backoffMs = isLasting ? undefined : RETRY_BACKOFF_MS[task.retries];
  if (backoffMs === undefined) yield* holdAtLimit(state, task, { about: "not-published", task: task.id, error });
  else yield { type: "task.slept", task: task.id, cause: "retry", until: now + backoffMs };
}

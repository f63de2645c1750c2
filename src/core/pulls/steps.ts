import { recordProposal, requestApproval } from "../actions/approval.js";
import type { Proposal } from "../actions/proposal.js";
import type { Answer } from "../cards/rows.js";
import type { Decision } from "../handlers.js";
import type { TaskId } from "../ids.js";
import { effectiveRuleOf } from "../rules/effective-rule.js";
import type { State } from "../state.js";
import { endTask } from "../tasks/lifecycle.js";
import { notifyRecovery, notifyResult } from "../tasks/notices.js";
import type { PullFeedback, PullStep } from "./rows.js";

// Takes verified work to a merge. Each step is an action, and between the steps the task sleeps.

/** Starts to deliver a task's verified commit. Returns false if the rule does not deliver, or nothing is to push. */
export function* startDelivery(state: State, id: TaskId, now: number): Decision<boolean> {
  const task = state.get("tasks", id);
  const { pull, evidence } = task;
  const { deliver } = effectiveRuleOf(state, task);
  const commit = evidence?.exitCode === 0 ? evidence.commit : undefined;
  if (!deliver || !commit || !task.clone?.commit) return false;
  const isEmpty = commit === pull?.pushed || task.changes?.count === 0;
  if ((!pull || pull.merged) && (isEmpty || task.subjectClosed)) return false;
  if (commit === pull?.pushed) yield* watchPull(state, id, now);
  else yield* startStep(state, id, { do: deliver.sign ? "sign" : "publish", commit });
  return true;
}

/** Queues a task for a step that needs no card. */
export function* startStep(state: State, task: TaskId, step: PullStep): Decision {
  yield* approveStep(state, task, step);
  yield { type: "task.queued", task, cause: "action" };
}

/** Lets a task sleep until its pull request has news. If the task has new events, it is queued for a round instead. */
export function* watchPull(state: State, id: TaskId, now: number): Decision {
  const task = state.get("tasks", id);
  const timeoutMs = effectiveRuleOf(state, task).deliver?.timeoutMs;
  if (timeoutMs === undefined) return yield* finishDelivery(state, id);
  const hasNews = !task.pull?.merged && state.deliveriesAfter(id, task.given, Infinity).some(({ closes }) => !closes);
  yield hasNews
    ? { type: "task.queued", task: id, cause: "event" }
    : { type: "task.slept", task: id, cause: "pull", until: now + timeoutMs };
}

/** Acts on a person's answer that a late pull request should be waited for some more. */
export function* keepWaiting(state: State, id: TaskId, now: number): Decision {
  if (state.get("tasks", id).pull?.tries) yield { type: "pull.waiting", task: id, isRenewed: true };
  yield* watchPull(state, id, now);
}

/** Acts on a person's rejection of a push or a merge. */
export function* rejectStep(state: State, id: TaskId, step: PullStep, { text: note }: Answer): Decision {
  if (step.do === "publish" && step.secrets) return yield* returnToAgent(id, { secrets: step.secrets, note });
  // Without a note there is nothing for the agent to do, so the task ends and leaves the pull request open.
  yield* note === undefined ? finishDelivery(state, id) : returnToAgent(id, { note });
}

export function* recordMerge(state: State, id: TaskId, commit: string, now: number): Decision {
  const health = effectiveRuleOf(state, state.get("tasks", id)).deliver?.health;
  yield { type: "pull.merged", task: id, commit, since: health ? now : undefined };
  yield* health ? watchPull(state, id, now) : finishDelivery(state, id);
}

export function* finishDelivery(state: State, id: TaskId): Decision {
  yield* notifyRecovery(state, state.get("tasks", id));
  yield* endTask(state, id, "done");
  yield* notifyResult(state, id, "done");
}

export function* returnToAgent(task: TaskId, feedback: PullFeedback, failure?: string): Decision {
  const comments = feedback.comments?.map(({ id }) => id);
  const causes = Object.entries(feedback).flatMap(([cause, value]) =>
    value === undefined ? [] : (cause as keyof PullFeedback),
  );
  yield { type: "pull.returned", task, causes, comments, failure, body: JSON.stringify(feedback) };
  yield { type: "task.queued", task, cause: "again" };
}

export function requestStepApproval(state: State, task: TaskId, step: PullStep, diffstat?: string): Decision {
  return requestApproval(state, task, { proposal: { ...proposalOf(state, task, step), diffstat } });
}

export function* approveStep(state: State, task: TaskId, step: PullStep): Decision {
  const proposal = proposalOf(state, task, step);
  const action = yield* recordProposal(state, task, proposal);
  yield { type: "action.approved", action, task, by: "deliver", command: proposal.command };
}

function proposalOf(state: State, task: TaskId, step: PullStep): Proposal {
  const isAsked = step.do === "merge" || (step.do === "publish" && (step.secrets ?? step.repeats) !== undefined);
  const cwd = state.get("tasks", task).directory ?? "";
  const category = step.do === "merge" ? "merging" : "pushing";
  return { command: commandOf(step), step, cwd, verdict: isAsked ? "ask" : "auto", category, reason: "", env: [] };
}

function commandOf(step: PullStep): string {
  switch (step.do) {
    case "merge":
      return `merge pull request ${step.number} of ${step.repo} at ${step.commit}`;
    case "update":
      return `merge the base into ${step.commit}, and verify`;
    case "sign":
      return `sign the commits up to ${step.commit}`;
    case "publish":
      return `push ${step.commit} to a pull request`;
  }
}

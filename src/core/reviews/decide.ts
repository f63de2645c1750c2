// A review is one more round of the task. It comes between the author's verified work and that work's delivery.
import type { Decision } from "../handlers.js";
import type { TaskId } from "../ids.js";
import { hasUnreadMessages } from "../messages/rows.js";
import { concludeWork } from "../rounds/conclude.js";
import type { RoundResult } from "../rounds/results.js";
import type { Round } from "../rounds/rows.js";
import { ruleOfTask } from "../rules/effective-rule.js";
import type { State } from "../state.js";
import { failTask, RETRY_BACKOFF_MS } from "../tasks/lifecycle.js";
import { allowanceOf, landsOnGoal } from "./queries.js";
import type { HandOver, TaskReview } from "./rows.js";
import { verdictIn, whoIsNext, type Verdict } from "./verdict.js";

/** Sends an author's finished work to the reviewer, or moves it on if the reviewer has nothing new to read. */
export function* handOverWork(
  state: State,
  id: TaskId,
  { needsReview, digest }: HandOver,
  claimed: TaskReview["outcome"],
  now: number,
): Decision {
  const task = state.get("tasks", id);
  const reviewer = ruleOfTask(state, task).review?.agent;
  // After objections, "nothing" only says that the author has changed nothing more.
  const outcome = task.review?.returned ? "done" : claimed;
  if (needsReview && reviewer) {
    yield { type: "review.requested", task: id, agent: reviewer.name, digest, outcome };
    return yield { type: "task.queued", task: id, cause: "again" };
  }
  if (!needsReview && task.review?.returned) yield { type: "review.declined", task: id, answer: task.summary };
  yield* moveOn(state, id, outcome, now);
}

/** Acts on a reviewer's round. Returns false if the round has no verdict and is to be tried again like any other. */
export function* applyReview(state: State, round: Round, result: RoundResult, now: number): Decision<boolean> {
  const task = state.get("tasks", round.task);
  const { hasWritten, isPartial, summary } = result.review ?? {};
  const [{ agent }, ids] = [round, { task: task.id, round: round.id }];
  if (hasWritten) {
    const error = `The work changed while ${agent} reviewed it, so it is no longer what was verified`;
    yield { type: "review.finished", ...ids, opinion: { agent, verdict: "failed", error } };
    yield* failTask(state, task, { cause: "error", error });
    return true;
  }
  const verdict = verdictIn(result) ?? verdictAfterRetries(result, task.retries);
  if (!verdict) return false;

  const next = whoIsNext(verdict, allowanceOf(state, task));
  const { isMiss: _isMiss, ...opinion } = { agent, ...verdict, isPartial };
  if (next === "reviewer") yield { type: "review.missed", ...ids, agent, error: verdict.error };
  else yield { type: "review.finished", ...ids, opinion, isReturned: next === "author" || undefined, summary };

  if (hasUnreadMessages(task)) yield { type: "task.queued", task: task.id, cause: "message" };
  else if (next) yield { type: "task.queued", task: task.id, cause: "again" };
  else yield* moveOn(state, task.id, task.review?.outcome ?? "done", now);
  return true;
}

/** A reviewer that is cut off again and again has failed. That does not fail the task, whose work is verified. */
function verdictAfterRetries({ kind }: RoundResult, retries: number): Verdict | undefined {
  const isSpent = ["transient", "stopped", "lost"].includes(kind) && retries >= RETRY_BACKOFF_MS.length;
  return isSpent ? { verdict: "failed", error: "It was cut off every time" } : undefined;
}

function* moveOn(state: State, id: TaskId, outcome: TaskReview["outcome"], now: number): Decision {
  const task = state.get("tasks", id);
  if (!landsOnGoal(task)) return yield* concludeWork(state, task, outcome, now);
  yield { type: "landing.requested", task: id };
  yield { type: "task.queued", task: id, cause: "again" };
}

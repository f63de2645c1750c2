import { unusedGrants } from "../actions/grants.js";
import { merge, update, type RowChange } from "../changes.js";
import type { FactStamp } from "../facts.js";
import { withFollowUp } from "../pulls/evolve.js";
import { reviewAfterReopening } from "../reviews/evolve.js";
import { effectiveRuleOf } from "../rules/effective-rule.js";
import type { State } from "../state.js";
import type { Reopening } from "./facts.js";
import { isRetriable, type Task } from "./rows.js";
import { takeSubjectBack } from "./subjects.js";

/** What a reopened task forgets about its end. Its subject counts as open, so that the task may ask its person again. */
const REOPENED = {
  state: "queued",
  retries: 0,
  reason: undefined,
  next: undefined,
  retriedAs: undefined,
  yieldsTo: undefined,
  subjectClosed: undefined,
} as const;

type Reopened = FactStamp & Reopening & Pick<Task, "stoppedRound">;

/** Queues a task that a person has reopened. The events that it handed over when it ended stay with the other task. */
export function evolveReopened(state: State, task: Task, fact: Reopened): RowChange[] {
  const { at, seq, cause, stoppedRound, agent = task.agent } = fact;
  const { reason, next } = task;
  const error = reason && "error" in reason ? reason.error : undefined;
  const retry = cause === "retry" ? { hasFailed: task.state === "failed", error } : task.news.retry;
  // A reply that could not be read ends the task the second time, and the reopened task gets both tries again.
  const news = merge(task.news, { retry, replyError: undefined, refusal: undefined });
  // If no verify will run again, an earlier pass must not vouch for the new work.
  const evidence = effectiveRuleOf(state, task).verify === undefined ? undefined : task.evidence;
  const pull = withFollowUp(task.pull);
  const wasDone = isRetriable(task) ? task.wasDone : true;
  const handedOver = next ? state.deliveriesAfter(task.id, task.given, Infinity) : [];
  return [
    update("tasks", task, {
      ...REOPENED,
      review: reviewAfterReopening(task),
      changedAt: at,
      queuedSeq: seq,
      stoppedRound,
      agent,
      news,
      evidence,
      pull,
      wasDone,
    }),
    ...takeSubjectBack(state, task),
    ...handedOver.map((delivery) => update("deliveries", delivery, { superseded: true, handedTo: next })),
    // An approval from before the task ended does not hold for work that begins later.
    ...unusedGrants(state, task).map((action) => update("actions", action, { state: "dropped" })),
  ];
}

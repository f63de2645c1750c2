// A merge queue merges by itself. So autoloop takes a pull request out again when the approval that put it there ends.
import { notify, withdrawNotice } from "../cards/lifecycle.js";
import type { Decision } from "../handlers.js";
import { effectiveRuleOf } from "../rules/effective-rule.js";
import type { State } from "../state.js";
import { hasEnded, type Task } from "../tasks/rows.js";
import type { DequeueReport } from "./commands.js";

/** Whether the task's pull request may still be in a merge queue, although its approval holds no longer. */
export function mustLeaveQueue(task: Task): boolean {
  const { isEnqueued = false, approval } = task.pull ?? {};
  return isEnqueued && (hasEnded(task) || approval?.rounds !== task.rounds);
}

/** Records an attempt to take a pull request out of its queue. A person is told at once if it has failed. */
export function* reportDequeue(state: State, { task: id, merged, error }: DequeueReport, now: number): Decision {
  const task = state.get("tasks", id);
  const { pull, rule } = task;
  if (!pull || !mustLeaveQueue(task)) return;
  const key = `queue:${id}`;
  const topic = { about: "not-dequeued", url: pull.url, error } as const;
  if (error !== undefined) {
    yield* notify(state, topic, { task: id, rule, once: `${key}/${pull.pushed}` }, key);
    const { deliver } = effectiveRuleOf(state, task);
    const isGivenUp = !deliver || (hasEnded(task) && now - task.changedAt >= deliver.timeoutMs);
    if (isGivenUp) yield { type: "pull.dequeued", task: id, error };
    return;
  }
  if (merged === undefined) {
    yield { type: "pull.dequeued", task: id };
    return yield* withdrawNotice(state, key);
  }
  // A task that goes on learns of the merge at its next push, or at the next look at its pull request.
  yield hasEnded(task)
    ? { type: "pull.merged", task: id, commit: merged }
    : { type: "pull.dequeued", task: id, error: "it was merged first" };
  yield* notify(state, topic, { task: id, rule }, key);
}

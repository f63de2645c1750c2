import { notify, withdrawNotice } from "../cards/lifecycle.js";
import type { Deciders, Decision } from "../handlers.js";
import { HOUR_MS } from "../limits/budgets.js";
import { effectiveRuleOf } from "../rules/effective-rule.js";
import type { State } from "../state.js";
import { failTask } from "../tasks/lifecycle.js";
import type { Task } from "../tasks/rows.js";
import { pullCardOf } from "./cards.js";
import type { LookReport, PullCommand } from "./commands.js";
import { followPull } from "./follow.js";
import { reportDequeue } from "./queue.js";
import { finishDelivery } from "./steps.js";

export const pullDeciders: Deciders<PullCommand> = { "report-pull": reportPull, "report-dequeue": reportDequeue };

/** Whether the task is waiting for news of its pull request, or for the answer to a card about it. */
export function isWaitingOnPull(state: State, task: Task): boolean {
  return task.pull !== undefined && (task.sleep?.cause === "pull" || pullCardOf(state, task) !== undefined);
}

/** Acts on what a hub has seen of a pull request. If nothing has changed, it yields no fact. */
function* reportPull(state: State, { task: id, restedAt, seen }: LookReport, now: number): Decision {
  const task = state.get("tasks", id);
  const { pull } = task;
  // The report is stale if the task changed while the hub was asking the forge.
  if (!pull || task.changedAt !== restedAt || !isWaitingOnPull(state, task)) return;
  const settings = effectiveRuleOf(state, task).deliver;
  if (!settings) return yield* finishDelivery(state, id);

  if ("error" in seen) return yield* notifyUnreadable(state, task, seen.error, now);
  yield* withdrawUnreadableNotice(state, task);

  if (!("isLive" in seen)) return yield* followPull(state, { task, pull, settings, snapshot: seen, now });
  if (seen.isLive) return yield* finishDelivery(state, id);
  if (now - pull.since < settings.timeoutMs) return;
  const error = `${pull.url} was merged as ${pull.merged}, but the health URL has not reported that commit`;
  yield* failTask(state, task, { cause: "error", error });
}

/** Gives a notice that a pull request cannot be read. If dismissed, it returns the next day: the task is stuck. */
function* notifyUnreadable(state: State, { id: task, rule }: Task, error: string, now: number): Decision {
  const key = `pull:${rule}`;
  const once = `${key}/${task}/${Math.floor(now / (24 * HOUR_MS))}/${error}`;
  if (!state.openCard(key)) yield* notify(state, { about: "pull-unseen", error }, { task, rule, once }, key);
}

/** Withdraws the rule's notice about an unreadable pull request, unless it is about another waiting task. */
function* withdrawUnreadableNotice(state: State, { id, rule }: Task): Decision {
  const owner = state.openCard(`pull:${rule}`)?.task;
  if (owner === undefined || owner === id || !isWaitingOnPull(state, state.get("tasks", owner)))
    yield* withdrawNotice(state, `pull:${rule}`);
}

// The work that has finished lately, for `status`, the inbox, and the context of a rule with `recentTasks`.
import { approximateFlag, billedUsd, isUnpriced } from "../core/limits/budgets.js";
import { opinionOf } from "../core/reviews/queries.js";
import { isUncharged } from "../core/rounds/results.js";
import { verdictOf, type FinishedTask } from "../core/tasks/finished.js";
import { titleOf, type EndState, type Task } from "../core/tasks/rows.js";
import { countTasksEndedSince, roundsOf, tasksEndedSince } from "../store/queries.js";
import type { Store } from "../store/store.js";
import { shorten } from "../text/phrases.js";
import { describeEnd } from "../wording/reasons.js";
import { iso } from "./items.js";

/** A task that found nothing to do is only counted, so that a frequent check cannot bury the real work. */
const LISTED_STATES: EndState[] = ["done", "failed", "stopped"];
const MAX_TEXT_LENGTH = 1000;

/** Lists the last `limit` tasks that finished at or after `since`, the latest first, and counts them all. */
export function finishedSince(store: Store, since: number, limit: number) {
  return {
    finished: tasksEndedSince(store, LISTED_STATES, since, limit).flatMap((task) => finishedTask(store, task) ?? []),
    counts: {
      finished: countTasksEndedSince(store, LISTED_STATES, since),
      foundNothing: countTasksEndedSince(store, ["nothing"], since),
    },
  };
}

function finishedTask(store: Store, task: Task): FinishedTask | undefined {
  const { id, rule, directory, summary, reason, changes, pull } = task;
  const verdict = verdictOf(task);
  if (!verdict) return undefined;
  return {
    id,
    rule,
    subject: titleOf(task) ?? null,
    directory,
    verdict,
    summary: summary && shorten(summary, MAX_TEXT_LENGTH),
    reason: reason && shorten(describeEnd(reason), MAX_TEXT_LENGTH),
    review: opinionOf(store.state, task),
    branch: task.clone?.branch,
    pullRequest: pull && { url: pull.url, merged: pull.merged },
    diffstat: changes?.count ? { files: changes.count, ...changes.lines } : undefined,
    undone: task.isUndone || undefined,
    cost: taskCost(store, task),
    finishedAt: iso(task.changedAt),
  };
}

function taskCost(store: Store, { id, submission }: Task): FinishedTask["cost"] {
  const cost = { tokens: 0, usd: 0, estimatedUsd: 0, unknown: 0 };
  for (const { outcome, usage } of roundsOf(store, id, Infinity)) {
    if (outcome && isUncharged(outcome, usage)) continue;
    cost.tokens += usage?.tokens ?? 0;
    cost.usd += billedUsd(usage);
    cost.estimatedUsd += (usage?.usd ?? 0) - billedUsd(usage);
    cost.unknown += Number(isUnpriced(usage) && !submission);
    Object.assign(cost, approximateFlag(usage));
  }
  return cost;
}

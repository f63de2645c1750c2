import { liftLimit } from "../cards/lifecycle.js";
import type { Answer, CardWait } from "../cards/rows.js";
import { continueWithoutOption, type LimitTopic } from "../cards/topics.js";
import { nextBatch } from "../events/batch.js";
import type { Decision } from "../handlers.js";
import { isTaskId, type TaskId } from "../ids.js";
import { pauseRules } from "../rules/decide.js";
import { settingsOf } from "../rules/queries.js";
import type { State } from "../state.js";
import { chainBudgetSpent, chainOf, dailyConditions, limitKey, spendOf } from "./budgets.js";
import { renewAllowances } from "./rows.js";

/** Pauses the home's biggest spender, if the answer to the daily limit's card was to continue without that rule. */
export function* pauseSpender(state: State, topic: LimitTopic, { option, by }: Answer): Decision {
  const spender = topic.about === "daily" ? topic.spender : undefined;
  if (spender && option === continueWithoutOption(spender) && !state.get("rules", spender.rule).removed)
    yield* pauseRules(state, by, spender.rule);
}

/**
 * Gives a task and its chain their whole allowances again, because a person has spoken to the task or retried it. The
 * daily limits and the subject's hourly budget stay as they are.
 */
export function* renewTask(state: State, id: TaskId): Decision {
  const task = state.get("tasks", id);
  yield { type: "task.extended", task: id, since: task.progress };

  const { chain, hops: depth } = nextBatch(state, task);
  const { rounds: used, extraRounds, extraHops } = chainOf(state, chain);
  const [hops, rounds] = [Math.max(depth - extraHops, 0), Math.max(used - extraRounds, 0)];
  if (hops + rounds > 0) yield { type: "chain.extended", chain, hops, rounds };

  // A card that also holds events stays open, since only an answer releases those.
  const card = state.openCard(limitKey({ about: "chain-rounds", chain, limit: 0 }));
  if (card && state.waitsOn(card.id).every(({ waiter }) => isTaskId(waiter))) yield* liftLimit(state, card.id);
}

/** Renews the limit that the card was about, and no other. */
export function* grantAllowance(state: State, topic: LimitTopic, waits: CardWait[]): Decision {
  const { limits } = settingsOf(state);
  if (topic.about === "condition") {
    const { id, rule, progress, since } = state.get("tasks", topic.task);
    const { conditions } = state.get("rules", rule).rule;
    yield { type: "task.extended", task: id, since: renewAllowances(conditions, progress, since) };
  }
  if (topic.about === "daily") {
    const { date, scope } = topic;
    const spend = spendOf(state, date, scope);
    const since = renewAllowances(dailyConditions(state, scope), spend, spend.since);
    yield { type: "day.extended", date, scope, since };
  }
  if ("subject" in topic) yield { type: "subject.extended", subject: topic.subject, source: topic.source };
  if ("chain" in topic) {
    const hops = waits.some(({ waiter }) => !isTaskId(waiter)) ? Math.max(limits.hops, 1) : 0;
    const rounds = chainBudgetSpent(state, topic.chain) ? limits.chainRounds : 0;
    yield { type: "chain.extended", chain: topic.chain, hops, rounds };
  }
}

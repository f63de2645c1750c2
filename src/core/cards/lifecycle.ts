import type { Decision } from "../handlers.js";
import { isTaskId, type CardId, type TaskId } from "../ids.js";
import { biggestSpender, limitKey } from "../limits/budgets.js";
import { queueCopies } from "../outbox/copies.js";
import { EVERY_RULE } from "../rules/rows.js";
import type { State } from "../state.js";
import { queuePost } from "../threads/posts.js";
import { expiriesOf, expiryMsOf } from "./policy.js";
import type { Withdrawal } from "./rows.js";
import type { LimitTopic, NoticeTopic, Topic } from "./topics.js";

/** The task and the rule that a new card belongs to. */
export interface CardOwner {
  task?: TaskId;
  rule?: string;
  /** A key that makes a notice once-only: no later notice with the same key is given, even after a dismissal. */
  once?: string;
}

export function* openCard(state: State, topic: Topic, owner: CardOwner, key?: string): Decision<CardId> {
  const card: CardId = `c${state.nextNumber("cards")}`;
  yield { type: "card.opened", card, topic, key, ...owner };
  yield* queueCopies(state, card, owner.rule);
  if (topic.about === "question" && owner.task) yield* queuePost(state, owner.task, card);
  return card;
}

/** Returns the limit's open card, or opens one. All the work that one limit holds shares that card. */
export function* ensureLimitCard(state: State, topic: LimitTopic, owner: CardOwner): Decision<CardId> {
  const key = limitKey(topic);
  const open = state.openCard(key);
  if (!open) return yield* openCard(state, { kind: "limit", ...withSpender(state, topic) }, owner, key);
  // The card now holds this rule's work too, so it goes to this rule's channels as well.
  const { rule } = owner;
  yield* queueCopies(state, open.id, rule);
  const expires = rule !== undefined && expiryMsOf(state, { rule, topic: open.topic }) !== undefined;
  if (expires && !expiriesOf(open).some((expiry) => expiry.rule === rule))
    yield { type: "expiry.set", card: open.id, rule };
  return open.id;
}

function withSpender(state: State, topic: LimitTopic): LimitTopic {
  if (topic.about !== "daily" || topic.scope !== EVERY_RULE) return topic;
  return { ...topic, spender: biggestSpender(state, topic.date, topic.reason) };
}

/** Opens a notice, or updates the open one that has its key. */
export function* notify(state: State, notice: NoticeTopic, owner: CardOwner, key?: string): Decision {
  if (owner.once !== undefined && state.find("told", owner.once)) return;
  const topic: Topic = { kind: "notice", ...notice };
  const open = key === undefined ? undefined : state.openCard(key);
  if (!open && isFlooded(state, notice, owner))
    return yield* notify(state, { about: "overflow", latest: notice }, owner, `overflow:${owner.rule}`);
  if (open) yield { type: "card.repeated", card: open.id, topic, task: owner.task, once: owner.once };
  else yield* openCard(state, topic, owner, key);
}

/** Withdraws the open card that has this key, if there is one. */
export function* withdrawNotice(state: State, key: string, cause: Withdrawal = "resolved"): Decision {
  const open = state.openCard(key);
  if (open) yield { type: "card.withdrawn", card: open.id, task: open.task, cause };
}

export function* withdrawCrowdedNotice(state: State, rule: string): Decision {
  if (state.openCard(`crowded:${rule}`) && state.queueHeads(rule).length === 0)
    yield* withdrawNotice(state, `crowded:${rule}`);
}

export function* releaseTask(state: State, card: CardId, task: TaskId): Decision {
  yield { type: "task.released", task, card };
  if (state.get("tasks", task).waitingOn.length === 0) yield { type: "task.queued", task, cause: "answer" };
}

/** Withdraws a limit's card that no longer applies, and releases the tasks that it held. */
export function* liftLimit(state: State, card: CardId): Decision {
  const waits = state.waitsOn(card);
  yield { type: "card.withdrawn", card, task: state.get("cards", card).task, cause: "resolved" };
  for (const { waiter } of waits) if (isTaskId(waiter)) yield* releaseTask(state, card, waiter);
}

/** Whether a task's notice should join one overflow notice, because its rule has a backlog and many notices. */
function isFlooded(state: State, { about }: NoticeTopic, { rule }: CardOwner): boolean {
  if (
    rule === undefined ||
    !["message", "result", "clone-kept", "session-lost", "tests-changed", "review"].includes(about)
  )
    return false;
  const limit = state.get("rules", rule).rule.limits.openCards;
  return (
    limit !== undefined && state.countOpenCards(rule, "notices", limit) >= limit && state.queueHeads(rule).length > 0
  );
}

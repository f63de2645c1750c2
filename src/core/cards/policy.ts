import type { TaskId } from "../ids.js";
import type { CardPolicy } from "../rules/rule.js";
import type { State } from "../state.js";
import type { Card } from "./rows.js";
import { holdsNoTask } from "./topics.js";

const TEST_CARD_LIFE_MS = 3_600_000;
/** The notices that name a task only because it was the first to meet a trouble of an agent or of this machine. */
const ABOUT_THE_SET_UP = ["lacking", "ungated", "unproved", "no-sandbox", "no-price", "outage"];

/** Returns the rule whose `cards` settings apply to a card. A card that concerns the whole home has none. */
export function governingRule({ rule, topic }: Pick<Card, "rule" | "topic">): string | undefined {
  return topic.about === "login" || (topic.about === "daily" && topic.scope === "") ? undefined : rule;
}

export function cardPolicyOf(state: State, card: Pick<Card, "rule" | "topic">): CardPolicy {
  const rule = governingRule(card);
  return (rule === undefined ? undefined : state.get("rules", rule).rule.cards) ?? {};
}

/** Returns the task that a reply to the card talks to, if the card is a notice about that task's work. */
export function taskTalkedTo({ topic, task }: Card): TaskId | undefined {
  return topic.kind === "notice" && !ABOUT_THE_SET_UP.includes(topic.about) ? task : undefined;
}

// Each rule sets its own expiry. A limit's card may hold the work of several rules, and so have several expiries.

/** Returns how long a rule's work may wait on a card about this topic, or `undefined` if it may wait for ever. */
export function expiryMsOf(state: State, card: Pick<Card, "rule" | "topic">): number | undefined {
  // A daily limit's card is withdrawn at midnight anyway.
  if (card.topic.about === "daily") return undefined;
  // A notice holds no work, and expiring it would lose a result or a failure unread.
  if (card.topic.kind === "notice") return undefined;
  // Expiry stops the tasks that wait. A goal or a script has none, and may well wait for weeks.
  if (holdsNoTask(card.topic)) return undefined;
  return card.topic.about === "test" ? TEST_CARD_LIFE_MS : cardPolicyOf(state, card).expireMs;
}

export interface Expiry {
  rule?: string;
  at: number;
}

/** Returns the time at which the card expires for each rule, earliest first. */
export function expiriesOf({ rule, expiresAt, otherExpiries = [] }: Card): Expiry[] {
  const own = expiresAt === undefined ? [] : [{ rule, at: expiresAt }];
  return [...own, ...otherExpiries].toSorted((a, b) => a.at - b.at);
}

/** Returns the fields in which the card stores these expiries. */
export function expiryFields(card: Card, expiries: Expiry[]): Pick<Card, "expiresAt" | "otherExpiries"> {
  const others = expiries.filter(({ rule }) => rule !== card.rule);
  return {
    expiresAt: expiries.find(({ rule }) => rule === card.rule)?.at,
    otherExpiries: others.length > 0 ? others : undefined,
  };
}

import { merge, put, type RowChange } from "../changes.js";
import type { FactStamp } from "../facts.js";
import type { Evolvers } from "../handlers.js";
import { hostMarkOf } from "../network/hosts.js";
import { outdateCopies } from "../outbox/evolve.js";
import { MAX_CARD_REMINDERS } from "../outbox/rows.js";
import type { State } from "../state.js";
import { closeQuestionPost } from "../threads/evolve.js";
import { setDeadline } from "../timers/evolve.js";
import { cardPolicyOf, expiriesOf, expiryFields, expiryMsOf, type Expiry } from "./policy.js";
import type { CardFact } from "./facts.js";
import type { Card } from "./rows.js";

export const cardEvolvers: Evolvers<CardFact> = {
  "card.opened"(state, { card: id, topic, key, once, task, rule, at }) {
    const goal = "goal" in topic ? topic.goal : task && state.get("tasks", task).goal;
    const expiresAt = expiryTime(state, { rule, topic }, at);
    const card: Card = { id, topic, key, task, rule, goal, state: "open", openedAt: at, times: 1, expiresAt };
    const hosts = topic.about === "hosts-refused" ? topic.hosts.map((host) => hostMarkOf(rule ?? "", host)) : [];
    // A new card has no deadlines to remove.
    const deadlines = deadlinesOf(state, card, at).filter(({ row }) => row);
    return [put("cards", card), ...putMarks(once, ...hosts), ...deadlines];
  },
  "card.repeated"(state, fact) {
    const card = state.get("cards", fact.card);
    const { topic, task, once, at } = fact;
    const fields = { topic, task, times: card.times + 1, expiresAt: expiryTime(state, card, at) };
    return [...reviseCard(state, fact, fields), ...putMarks(once)];
  },
  "card.answered"(state, fact) {
    const { card, by, position, option, text, edit, event, at } = fact;
    const { topic } = state.get("cards", card);
    return [
      ...reviseCard(state, fact, {
        state: "answered",
        closedAt: at,
        answer: { by, position, option, text, edit, event },
      }),
      ...putMarks("consent" in topic && option === "continue" ? topic.consent : undefined),
    ];
  },
  "card.withdrawn": (state, fact) =>
    reviseCard(state, fact, { state: "withdrawn", closedAt: fact.at, withdrawal: fact.cause }),
  "card.reissued"(state, fact) {
    const card = state.get("cards", fact.card);
    const rules = [card.rule, ...(card.otherExpiries ?? []).map(({ rule }) => rule)];
    const expiries = expiryFields(card, restartExpiries(state, card, rules, fact.at));
    return reviseCard(state, fact, { reissuedAt: fact.at, ...expiries });
  },
  "card.reminded"(state, { card: id, at }) {
    const card = state.get("cards", id);
    const reminded = { ...card, reminders: (card.reminders ?? 0) + 1 };
    return [put("cards", reminded), ...deadlinesOf(state, reminded, at)];
  },
  "expiry.set"(state, { card: id, rule, at }) {
    const card = state.get("cards", id);
    return setExpiries(card, restartExpiries(state, card, [rule], at));
  },
  "expiry.reached"(state, fact) {
    const card = state.get("cards", fact.card);
    const remaining = expiriesOf(card).filter(({ rule }) => rule !== fact.rule);
    return setExpiries(card, remaining);
  },
};

/** Replaces a card's expiries, and moves its deadline to the earliest of them. */
export function setExpiries(card: Card, expiries: Expiry[]): RowChange[] {
  const changed = { ...card, ...expiryFields(card, expiries) };
  return [put("cards", changed), cardDeadline(changed, "expiry", expiriesOf(changed)[0]?.at)];
}

/** Changes what a card shows, and marks its messages in the channels for an update. */
function reviseCard(state: State, fact: CardFact & FactStamp, fields: Partial<Card>): RowChange[] {
  const card = merge(state.get("cards", fact.card), fields);
  const posts = card.topic.about === "question" ? closeQuestionPost(state, card, fact.at) : [];
  return [put("cards", card), ...deadlinesOf(state, card, fact.at), ...outdateCopies(state, card), ...posts];
}

function putMarks(...ids: (string | undefined)[]): RowChange[] {
  return ids.flatMap((id) => (id === undefined ? [] : put("told", { id })));
}

function deadlinesOf(state: State, card: Card, now: number): RowChange[] {
  const { topic, reminders = 0 } = card;
  const { remindMs } = cardPolicyOf(state, card);
  const reminds = remindMs !== undefined && topic.kind !== "notice" && reminders < MAX_CARD_REMINDERS;
  return [
    cardDeadline(card, "expiry", expiriesOf(card)[0]?.at),
    cardDeadline(card, "card", topic.about === "daily" ? topic.until : undefined),
    cardDeadline(card, "reminder", reminds ? now + remindMs : undefined),
  ];
}

function cardDeadline(card: Card, kind: "card" | "reminder" | "expiry", at: number | undefined): RowChange {
  return setDeadline({ kind, card: card.id }, card.state === "open" ? at : undefined);
}

function expiryTime(state: State, card: Pick<Card, "rule" | "topic">, now: number): number | undefined {
  const expiryMs = expiryMsOf(state, card);
  return expiryMs === undefined ? undefined : now + expiryMs;
}

/** Returns the card's expiries, with those of the given rules counted afresh from `now`. */
function restartExpiries(state: State, card: Card, rules: (string | undefined)[], now: number): Expiry[] {
  const fresh = rules.flatMap((rule) => {
    const at = expiryTime(state, { rule, topic: card.topic }, now);
    return at === undefined ? [] : { rule, at };
  });
  return [...expiriesOf(card).filter(({ rule }) => !rules.includes(rule)), ...fresh];
}

import { deadlineId, put, remove, type Change } from "../changes.js";
import type { CardFact, Stamp } from "../facts.js";
import type { Card } from "../rows.js";
import type { State } from "../state.js";

export function evolveCards(state: State, fact: CardFact & Stamp): Change[] {
  const told = "once" in fact && fact.once !== undefined ? [put("told", { id: fact.once })] : [];
  const card = cardAfter(state, fact);
  return [put("cards", card), ...told, ...expiry(card)];
}

/** A daily limit's card goes when its day does. */
function expiry({ id: card, topic, state }: Card): Change[] {
  if (topic.about !== "daily") return [];
  const id = deadlineId("card", card);
  return [state === "open" ? put("deadlines", { id, at: topic.until, kind: "card", card }) : remove("deadlines", id)];
}

function cardAfter(state: State, fact: CardFact & Stamp): Card {
  if (fact.type === "card.opened") {
    const { card: id, topic, key, task, rule, at } = fact;
    return { id, topic, key, task, rule, state: "open", openedAt: at, times: 1 };
  }

  const card = state.get("cards", fact.card);
  switch (fact.type) {
    case "card.repeated":
      return { ...card, topic: fact.topic, task: fact.task, times: card.times + 1 };
    case "card.answered": {
      const { by, position, option, text, edit } = fact;
      return { ...card, state: "answered", closedAt: fact.at, answer: { by, position, option, text, edit } };
    }
    case "card.withdrawn":
      return { ...card, state: "withdrawn", closedAt: fact.at, withdrawal: fact.cause };
  }
}

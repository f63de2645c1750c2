import { put, type Change } from "../changes.js";
import type { CardFact, Stamp } from "../facts.js";
import type { Card } from "../rows.js";
import type { State } from "../state.js";

export function evolveCards(state: State, fact: CardFact & Stamp): Change[] {
  const told = "once" in fact && fact.once !== undefined ? [put("told", { id: fact.once })] : [];
  return [put("cards", cardAfter(state, fact)), ...told];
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

import { put, type Change } from "../changes.js";
import type { CardFact, Stamp } from "../facts.js";
import type { Card } from "../rows.js";
import type { State } from "../state.js";

export function evolveCards(state: State, fact: CardFact & Stamp): Change[] {
  if (fact.type === "card.opened") {
    const { card: id, topic, key, task, rule, at } = fact;
    return raised(state, { id, topic, key, task, rule, state: "open", openedAt: at, times: 1 });
  }

  const card = state.get("cards", fact.card);
  switch (fact.type) {
    case "card.repeated":
      return raised(state, { ...card, topic: fact.topic, task: fact.task, times: card.times + 1 });
    case "card.answered": {
      const { by, position, option, text } = fact;
      return [put("cards", { ...card, state: "answered", closedAt: fact.at, answer: { by, position, option, text } })];
    }
    case "card.withdrawn":
      return [put("cards", { ...card, state: "withdrawn", closedAt: fact.at, withdrawal: fact.cause })];
  }
}

function raised(state: State, card: Card): Change[] {
  if (card.topic.about !== "lacking" || card.rule === undefined) return [put("cards", card)];
  const rule = state.get("rules", card.rule);
  const reportedLacks = [...(rule.reportedLacks ?? []), card.topic.lack.name];
  return [put("cards", card), put("rules", { ...rule, reportedLacks })];
}

import type { Card } from "../core/cards/rows.js";
import type { CardId } from "../core/ids.js";
import type { Store } from "./store.js";

const MAX_ANSWERS = 5;

const ANSWERS_AFTER = `SELECT fact ->> 'card' FROM facts WHERE seq > ? AND instr(fact, '"type":"card.answered"')
  AND fact ->> 'type' = 'card.answered' AND coalesce(fact ->> 'option', fact ->> 'text') IS NOT NULL
  ORDER BY seq DESC LIMIT ?`;

/** The last answers up to the fact `seq`. The log has no index of them, so a process reads each fact at most once. */
const known = new WeakMap<Store, { seq: number; ids: CardId[] }>();

/** Returns the cards that were answered last, the latest first. A notice that was only dismissed is left out. */
export function lastAnsweredCards(store: Store): Card[] {
  const { connection, log, state } = store;
  const earlier = known.get(store) ?? { seq: 0, ids: [] };
  const seq = log.lastSeq();
  const later = connection.prepare(ANSWERS_AFTER).pluck().all(earlier.seq, MAX_ANSWERS) as CardId[];
  const ids = [...new Set([...later, ...earlier.ids])].slice(0, MAX_ANSWERS);
  known.set(store, { seq, ids });
  return ids.map((id) => state.get("cards", id));
}

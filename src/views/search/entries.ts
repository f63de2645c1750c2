// Says what a search finds a task or a card by, and brings the index up to date with the log.
import type { Card } from "../../core/cards/rows.js";
import { numberOf, type CardId, type TaskId } from "../../core/ids.js";
import { titleOf, type Task } from "../../core/tasks/rows.js";
import type { SearchEntry, SearchIndex } from "../../store/search/search-index.js";
import { tagOf } from "../../store/search/words.js";
import { cardView, type ViewContext } from "../items.js";
import { DETAIL_LIMITS, eventContent } from "../review-context.js";

/** Takes in the facts that the index lacks, until `isLate()`. Returns whether it has taken in the whole log. */
export function catchUp(from: ViewContext, index: SearchIndex, isLate: () => boolean): boolean {
  const { log, state } = from.store;
  // An entry is made from its row as it is now, so once is enough however many facts name it.
  const seen = new Set<TaskId | CardId>();
  const isNew = (id: TaskId | CardId) => !seen.has(id) && seen.add(id);
  let last;
  for (last of log.after(index.seq)) {
    const task = "task" in last && last.task && isNew(last.task) && state.find("tasks", last.task);
    const card = "card" in last && last.card && isNew(last.card) && state.find("cards", last.card);
    if (task) index.put(taskEntry(from, task));
    if (card) index.put(cardEntry(from, card));
    if (isLate()) break;
  }
  if (last) index.advanceTo(last);
  return index.seq === log.lastSeq();
}

function taskEntry(from: ViewContext, task: Task): SearchEntry {
  const { state } = from.store;
  const { id, rule, goal, todo, summary, reason, clone, pull } = task;
  const messages = task.messages ? state.messagesAfter(id, 0) : [];
  const said = messages.flatMap(({ text, comments = [] }) => [text, ...comments.map((comment) => comment.text)]);
  const error = reason && "error" in reason ? reason.error : undefined;
  const todoText = todo && state.find("todos", todo)?.text;
  return {
    list: "tasks",
    number: numberOf(id),
    text: [id, rule, titleOf(task), goal, todoText, summary, error, clone?.branch, pull?.url, ...said].join("\n"),
    tags: [tagOf("rule", rule), tagOf("state", task.state)],
    quote: quoteFirstEvent(from, id),
  };
}

function cardEntry(from: ViewContext, card: Card): SearchEntry {
  const view = cardView(from.store.state, card);
  const { id, task, rule, subject, goal, title, text, options, command, reason, why, url, answer } = view;
  const asked = [title, text, ...options, command, reason, why, url];
  return {
    list: "cards",
    number: numberOf(id),
    text: [id, task, rule, subject, goal, ...asked, answer?.text, answer?.edit].join("\n"),
    tags: [
      tagOf("rule", rule ?? ""),
      tagOf("kind", view.kind),
      tagOf("state", card.state === "open" ? "open" : "closed"),
    ],
    quote: card.task && quoteFirstEvent(from, card.task),
  };
}

/** Returns the fields of a task's first event that the list of cards shows, unless they have been pruned. */
function quoteFirstEvent(from: ViewContext, task: TaskId): SearchEntry["quote"] {
  const { state } = from.store;
  const [delivery] = state.deliveriesAfter(task, 0, 1);
  if (!delivery) return undefined;
  const event = state.get("events", delivery.event);
  const { fields } = eventContent(from, event, DETAIL_LIMITS.brief);
  return fields?.length ? { seq: event.seq, text: fields.map(({ value }) => value).join("\n") } : undefined;
}

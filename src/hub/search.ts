import type { ListOptions } from "../store/queries.js";
import { deepCopy } from "../text/deep-copy.js";
import { AutoloopError } from "../text/errors.js";
import { cardView, type CardView, type TaskView } from "../views/items.js";
import { listCards, listTasks, type SearchContext } from "../views/search/lists.js";

/** Stands for no limit. SQLite takes only a whole number there. */
const MAX_RESULTS = 2 ** 31;

export async function searchTasks(from: SearchContext, text: string, options: ListOptions): Promise<TaskView[]> {
  return deepCopy((await listTasks(from, filterOf(text, options))).items);
}

export function searchCards(
  from: SearchContext,
  text: string,
  options: ListOptions & { all?: boolean },
): Promise<CardView[]> {
  return listCards(from, { ...filterOf(text, options), state: options.all ? "all" : "open" }, ({ items }) =>
    deepCopy(items.map((card) => cardView(from.store.state, card))),
  );
}

function filterOf(text: unknown, { rule, limit = MAX_RESULTS }: ListOptions) {
  if (typeof text !== "string") throw new AutoloopError("usage", "The words to search for must be text.");
  return { q: text, rule, limit: Math.min(limit, MAX_RESULTS) };
}

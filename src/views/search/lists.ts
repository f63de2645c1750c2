// The lists of tasks and cards, with their filters. Only text, and closed cards, need the search index.
import type { Card } from "../../core/cards/rows.js";
import { numberOf, type CardId } from "../../core/ids.js";
import { mayActOnRule, mayAnswer } from "../../core/people/approvers.js";
import type { Person } from "../../core/people/person.js";
import type { TaskState } from "../../core/tasks/rows.js";
import { openCardNumbers, pageOf, taskNumbers, type Page, type PageOptions } from "../../store/pages.js";
import { withSearchIndex } from "../../store/search/file.js";
import type { SearchIndex, SearchRange } from "../../store/search/search-index.js";
import { parseQuery, tagOf } from "../../store/search/words.js";
import { taskView, type TaskView, type ViewContext } from "../items.js";
import { catchUp } from "./entries.js";

const DECISIONS = ["question", "approval", "limit"] as const;
/** How many cards are read at a time, to see which of them are a person's. */
const CARDS_AT_ONCE = 100;

type CardKind = Card["topic"]["kind"];
export type SearchContext = ViewContext & { assertOpen(): void };

interface ListFilter extends PageOptions {
  /** The words to search for, as a person typed them. */
  q?: string;
  rule?: string;
  /** Keeps only what is meant for this person. */
  mine?: Person;
}

export interface TaskFilter extends ListFilter {
  state?: TaskState;
}

export interface CardFilter extends ListFilter {
  kind?: CardKind | "decision";
  state?: "open" | "closed" | "all";
  /** Lists the cards that opened after this one, oldest first. */
  after?: CardId;
}

/** Returns a page of tasks, newest first. */
export function listTasks(from: SearchContext, filter: TaskFilter): Promise<Page<TaskView>> {
  const { store } = from;
  const { q, state, before, limit } = filter;
  const query = q?.trim() ? parseQuery(q) : undefined;
  return read(from, query !== undefined, (index) => {
    const rules = rulesOf(from, filter);
    const range = { before, limit: limit + 1 };
    const match = allOf(query, anyTag("state", state && [state]), anyTag("rule", rules));
    const numbers = index
      ? index.find("tasks", match, range)
      : (rules ?? [undefined]).flatMap((rule) => taskNumbers(store, { state, rule, ...range }));
    const newest = numbers.toSorted((a, b) => b - a).slice(0, range.limit);
    const { items, next } = pageOf(
      newest.map((number) => store.state.get("tasks", `t${number}`)),
      limit,
    );
    return { items: items.map((task) => taskView(from, task)), next };
  });
}

/** Returns a page of cards, newest first. Among open cards the decisions come first, so that no notice buries one. */
export function listCards<View>(
  from: SearchContext,
  filter: CardFilter,
  view: (page: Page<Card>) => View,
): Promise<View> {
  const { store } = from;
  const { q, rule, mine, state = "open", limit } = filter;
  const query = q?.trim() ? parseQuery(q) : undefined;
  const after = filter.after && numberOf(filter.after);
  const ranges = rangesOf(from, filter, after);
  const found: Card[] = [];
  return read(from, query !== undefined || state !== "open", (index, isLate) => {
    for (let range; found.length <= limit && (range = ranges[0]);) {
      const tags = [
        anyTag("state", state === "all" ? undefined : [state]),
        anyTag("kind", range.kinds),
        anyTag("rule", rule ? [rule] : undefined),
      ];
      const numbers = index?.find("cards", allOf(query, ...tags), range) ?? openCardNumbers(store, { rule, ...range });
      const cards = numbers.map((number) => store.state.get("cards", `c${number}`));
      found.push(...cards.filter((card) => !mine || mayAnswer(store.state, card, asMember(mine))));
      if (numbers.length < range.limit) ranges.shift();
      else range[after === undefined ? "before" : "after"] = numbers.at(-1);
      if (isLate()) return undefined;
    }
    const { items, next } = pageOf(found, limit);
    // The rows are read again, because a card may have changed since an earlier step found it.
    const cards = items.map(({ id }) => store.state.get("cards", id));
    return view({ items: cards, next: after === undefined ? next : undefined });
  });
}

/** Splits a list of cards into the parts that follow one another in it. */
function rangesOf({ store }: ViewContext, filter: CardFilter, after?: number): (SearchRange & { kinds: CardKind[] })[] {
  const { kind, state = "open", before, mine } = filter;
  const limit = mine ? CARDS_AT_ONCE : filter.limit + 1;
  const range = (kinds: readonly CardKind[], start?: number) => ({ kinds: [...kinds], before: start, after, limit });
  if (kind) return [range(kind === "decision" ? DECISIONS : [kind], before)];
  if (state !== "open" || after !== undefined) return [range([...DECISIONS, "notice"], before)];
  const isAmongNotices = before !== undefined && store.state.find("cards", `c${before}`)?.topic.kind === "notice";
  return isAmongNotices ? [range(["notice"], before)] : [range(DECISIONS, before), range(["notice"])];
}

/** Runs `view` on a snapshot of the log. If it needs the index, it runs only once the index has all of that snapshot. */
async function read<Result>(
  from: SearchContext,
  needsIndex: boolean,
  view: (index: SearchIndex | undefined, isLate: () => boolean) => Result | undefined,
): Promise<Result> {
  from.assertOpen();
  const whole = needsIndex ? undefined : from.store.snapshot(() => view(undefined, () => false));
  const step = (index: SearchIndex, isLate: () => boolean) =>
    catchUp(from, index, isLate) ? view(index, isLate) : undefined;
  return whole ?? withSearchIndex(from, step, () => from.assertOpen());
}

/** Returns the rules whose tasks are listed, or undefined for all of them. */
function rulesOf({ store }: ViewContext, { rule, mine }: ListFilter): string[] | undefined {
  if (!mine) return rule === undefined ? undefined : [rule];
  const rules = rule === undefined ? store.tables.all("rules").map(({ id }) => id) : [rule];
  return rules.filter((each) => mayActOnRule(store.state, each, asMember(mine)));
}

/** An owner may answer everything. For "mine" an owner counts as a member, which leaves out what is meant for others. */
function asMember(person: Person): Person {
  return person.role === "owner" ? { ...person, role: "member" } : person;
}

/** Returns the query for the entries that have one of these values. With no values it matches nothing. */
function anyTag(name: string, values: string[] | undefined): string | undefined {
  return values && (values.map((value) => tagOf(name, value)).join(" OR ") || "_nothing");
}

function allOf(...queries: (string | undefined)[]): string {
  return queries.flatMap((query) => (query === undefined ? [] : `(${query})`)).join(" AND ");
}

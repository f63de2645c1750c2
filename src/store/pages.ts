// Lists that are read a page at a time. A page starts below an id, so a late page costs no more than the first.
import { numberOf, type ChainId } from "../core/ids.js";
import type { Card } from "../core/cards/rows.js";
import type { EventRow } from "../core/events/rows.js";
import { LIVE_STATES, type TaskState } from "../core/tasks/rows.js";
import type { Store } from "./store.js";

const NEWEST = Number.MAX_SAFE_INTEGER;

export interface Page<Item> {
  items: Item[];
  /** The `before` of the next page, if there may be one. */
  next?: number;
}

export interface PageOptions {
  before?: number;
  limit: number;
}

interface TaskFilter {
  state?: TaskState;
  rule?: string;
}

interface CardFilter {
  kinds: Card["topic"]["kind"][];
  rule?: string;
  after?: number;
}

/** Returns the numbers of tasks, highest first. */
export function taskNumbers(store: Store, { state, rule, before = NEWEST, limit }: TaskFilter & PageOptions): number[] {
  const isLive = LIVE_STATES.some((each) => each === state);

  const filters = Object.entries({ [isLive ? "live" : "ended"]: state, rule }).flatMap(([column, value]) =>
    value === undefined ? [] : { test: `${column} = ? AND`, value },
  );
  // The plus makes SQLite sort the unfinished tasks' ids, rather than walk all history in order to find them.
  const id = isLive ? "+id" : "id";
  const sql = `SELECT id FROM tasks WHERE ${filters.map(({ test }) => test).join(" ")} ${id} < ? ORDER BY ${id} DESC LIMIT ?`;
  return store.tables.numbers("tasks", sql, ...filters.map(({ value }) => value), before, limit);
}

export function eventPage({ tables }: Store, { before = NEWEST, limit }: PageOptions): Page<EventRow> {
  return pageOf(tables.select("events", "WHERE id < ? ORDER BY id DESC LIMIT ?", before, limit + 1), limit);
}

/** Returns the numbers of open cards: those above `after`, lowest first, or else those below `before`, highest first. */
export function openCardNumbers({ tables }: Store, filter: CardFilter & PageOptions): number[] {
  const { kinds, rule = null, before = NEWEST, after, limit } = filter;
  // The plus keeps SQLite from choosing the rule's index, which also holds every closed card.
  const sql = `SELECT id FROM cards WHERE open = 1 AND (? IS NULL OR +rule = ?) AND instr(?, row ->> '$.topic.kind')
    AND ${after === undefined ? "id < ? ORDER BY id DESC" : "id > ? ORDER BY id"} LIMIT ?`;
  return tables.numbers("cards", sql, rule, rule, kinds.join(), after ?? before, limit);
}

/** The events that agents emitted in a chain, oldest first. */
export function eventsEmittedIn({ tables }: Store, chain: ChainId, limit: number): EventRow[] {
  return tables.select("events", "WHERE chain = ? ORDER BY id LIMIT ?", numberOf(chain), limit);
}

/** Returns the beginning of a body's JSON text, without reading the rest. */
export function startOfBody({ connection }: Store, seq: number, length: number): string | undefined {
  const text = connection.value("SELECT substr(body, 1, ?) FROM bodies WHERE seq = ?", length, seq);
  return typeof text === "string" ? text : undefined;
}

/** Makes a page from a query for `limit + 1` rows. The extra row shows that there is a next page. */
export function pageOf<Row extends { id: string }>(rows: Row[], limit: number): Page<Row> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit), next: last && numberOf(last.id) };
}

import type { Action } from "../core/actions/rows.js";
import type { Card } from "../core/cards/rows.js";
import type { Delivery, EventRow } from "../core/events/rows.js";
import type { Goal, Todo } from "../core/goals/rows.js";
import { numberOf, type ChainId, type EventId, type TaskId } from "../core/ids.js";
import type { CardCopy } from "../core/outbox/rows.js";
import type { Round } from "../core/rounds/rows.js";
import type { Rows } from "../core/rows.js";
import type { EndState, Task, TaskState } from "../core/tasks/rows.js";
import type { Deadline } from "../core/timers/types.js";
import { sqlLimit } from "./state.js";
import type { Store } from "./store.js";

export interface ListOptions {
  rule?: string;
  limit?: number;
}

export function newestRows<T extends "tasks" | "rounds" | "cards">(store: Store, table: T, options: ListOptions) {
  const { rule, limit = Infinity } = options;
  return rule === undefined
    ? store.tables.select(table, "ORDER BY id DESC LIMIT ?", sqlLimit(limit))
    : store.tables.select(table, "WHERE rule = ? ORDER BY id DESC LIMIT ?", rule, sqlLimit(limit));
}

/** Yields the rows whose `time` field is at or after `since`, oldest first. It reads in pages, so memory stays flat. */
export function* rowsSince<T extends "events" | "rounds">(
  { tables }: Store,
  table: T,
  time: keyof Rows[T] & string,
  since: number,
): Generator<Rows[T]> {
  for (let after = 0; ;) {
    const page = tables.select(table, `WHERE id > ? AND row ->> '$.${time}' >= ? ORDER BY id LIMIT 500`, after, since);
    yield* page;
    const last = page.at(-1);
    if (!last) return;
    after = numberOf(last.id);
  }
}

export function newestEvents({ tables, state }: Store, { rule, limit = Infinity }: ListOptions): EventRow[] {
  if (rule === undefined) return tables.select("events", "ORDER BY id DESC LIMIT ?", sqlLimit(limit));
  const sql = "SELECT DISTINCT event FROM deliveries WHERE rule = ? ORDER BY event DESC LIMIT ?";
  return tables.numbers("deliveries", sql, rule, sqlLimit(limit)).map((number) => state.get("events", `e${number}`));
}

export function openCards({ tables }: Store, { rule, limit = Infinity }: ListOptions): Card[] {
  // The plus keeps SQLite from choosing the rule's index, which also holds every closed card.
  const clause = "WHERE open = 1 AND (? IS NULL OR +rule = ?) ORDER BY id DESC LIMIT ?";
  return tables.select("cards", clause, rule ?? null, rule ?? null, sqlLimit(limit));
}

/** Returns the open card that has this key, or else the latest closed one. Closed cards are scanned, newest first. */
export function latestCardWithKey({ state, tables }: Store, key: string): Card | undefined {
  return state.openCard(key) ?? tables.select("cards", "WHERE row ->> '$.key' = ? ORDER BY id DESC LIMIT 1", key)[0];
}

export function countOpenCards({ tables }: Store): number {
  return tables.count("cards", "open = 1");
}

export function countOpenNotices({ tables }: Store): number {
  return tables.count("cards", "blocks = 0");
}

export function tasksIn({ tables }: Store, state: TaskState, limit: number, chain?: ChainId): Task[] {
  return chain === undefined
    ? tables.select("tasks", "WHERE live = ? LIMIT ?", state, sqlLimit(limit))
    : tables.select("tasks", "WHERE chain = ? AND live = ? LIMIT ?", numberOf(chain), state, sqlLimit(limit));
}

export function countTasksIn({ tables }: Store, state: TaskState): number {
  return tables.count("tasks", "live = ?", state);
}

/** Returns the latest tasks that ended in one of `states` at or after `since`, the last to end first. */
export function tasksEndedSince({ tables }: Store, states: EndState[], since: number, limit: number): Task[] {
  // The index is in order of time only within one state, so one query for all the states would sort every match.
  const clause = "WHERE ended = ? AND finished >= ? ORDER BY finished DESC, id DESC LIMIT ?";
  return states
    .flatMap((state) => tables.select("tasks", clause, state, since, limit))
    .toSorted((a, b) => b.changedAt - a.changedAt || numberOf(b.id) - numberOf(a.id))
    .slice(0, limit);
}

/** Counts the tasks that ended in one of `states` at or after `since`. It reads only the index, and no row. */
export function countTasksEndedSince({ tables }: Store, states: EndState[], since: number): number {
  return states.reduce((sum, state) => sum + tables.count("tasks", "ended = ? AND finished >= ?", state, since), 0);
}

/** The task's latest rounds, oldest first. */
export function roundsOf({ tables }: Store, task: TaskId, limit: number): Round[] {
  const clause = "WHERE task = ? ORDER BY id DESC LIMIT ?";
  return tables.select("rounds", clause, numberOf(task), sqlLimit(limit)).toReversed();
}

export function deliveriesOf({ tables }: Store, event: EventId): Delivery[] {
  return tables.select("deliveries", "WHERE event = ? ORDER BY id", numberOf(event));
}

/** The rules that listened to a source when the fact `seq` was appended. */
export function listenersAt({ tables }: Store, source: string, seq: number): Rows["listeners"]["rules"] {
  const [row] = tables.select("listeners", "WHERE source = ? AND since < ? ORDER BY since DESC LIMIT 1", source, seq);
  return row && seq < (row.untilSeq ?? Infinity) ? row.rules : [];
}

export function allGoals({ tables }: Store): Goal[] {
  return tables.select("goals", "ORDER BY id");
}

export function todosOf({ tables }: Store, goal: string): Todo[] {
  return tables.select("todos", "WHERE goal = ? ORDER BY id", goal);
}

/** Returns the goal's latest closed questions and approvals, oldest first. */
export function answeredCardsOfGoal({ tables }: Store, goal: string, limit: number): Card[] {
  const clause =
    "WHERE goal = ? AND open IS NULL AND row ->> '$.topic.kind' IN ('question', 'approval') ORDER BY id DESC LIMIT ?";
  return tables.select("cards", clause, goal, limit).toReversed();
}

/** Returns the periods that a restore or lost facts removed from the log. It scans every card, so call it rarely. */
export function gapsInLog({ tables }: Store): { from: number; to: number }[] {
  return tables
    .select("cards", "WHERE row ->> '$.topic.about' = ?", "restored")
    .flatMap(({ topic, openedAt }) => (topic.about === "restored" ? { from: topic.takenAt, to: openedAt } : []));
}

/** Returns the actions that were running at some time between `from` and `to`. */
export function actionsBetween({ tables }: Store, from: number, to: number): Action[] {
  const finished = tables.select("actions", "WHERE finished >= ? ORDER BY finished LIMIT 100", from);
  return [...tables.having("actions", "running"), ...finished].filter(({ startedAt = Infinity }) => startedAt <= to);
}

/** Returns the channel's most urgent copy, among those that are not waiting for a retry of their own. */
export function nextCopy({ tables }: Store, channel: string, now: number): CardCopy | undefined {
  const clause = "WHERE channel = ? AND due IS NOT NULL AND retry <= ? ORDER BY due, id LIMIT 1";
  return tables.select("copies", clause, channel, now)[0];
}

/** Returns the refused copy whose retry is due first. */
export function firstRefusedCopy({ tables }: Store, channel: string): CardCopy | undefined {
  const clause = "WHERE channel = ? AND due IS NOT NULL AND retry > 0 ORDER BY retry LIMIT 1";
  return tables.select("copies", clause, channel)[0];
}

export function countDueCopies({ tables }: Store, channel: string): number {
  return tables.count("copies", "channel = ? AND due IS NOT NULL", channel);
}

export function copiesByRef({ tables }: Store, ref: string): CardCopy[] {
  return tables.select("copies", "WHERE ref = ? ORDER BY id DESC", ref);
}

/** Returns the comment that is due first, whether or not its time has come. */
export function nextPost({ tables }: Store): Rows["posts"] | undefined {
  return tables.select("posts", "WHERE due IS NOT NULL ORDER BY due, seq LIMIT 1")[0];
}

export function nextDeadline({ tables }: Store, kinds: Deadline["kind"][]): number | undefined {
  if (kinds.length === 0) return undefined;
  const sql = `SELECT at FROM deadlines WHERE kind IN (?${", ?".repeat(kinds.length - 1)}) ORDER BY at LIMIT 1`;
  return tables.numbers("deadlines", sql, ...kinds)[0];
}

/** Returns the time of the latest clock correction, from its notice. It scans every card, so only pruning calls it. */
export function latestClockCorrection({ tables }: Store): number | undefined {
  const sql = "SELECT row ->> '$.topic.to' FROM cards WHERE row ->> '$.topic.about' = 'clock' ORDER BY id DESC LIMIT 1";
  return tables.numbers("cards", sql)[0];
}

export function countOpenCardsByKind(store: Store): Map<string, number> {
  return tally(store, "SELECT row ->> '$.topic.kind', count(*) FROM cards WHERE open = 1 GROUP BY 1");
}

/** Counts the tasks that ended in the facts after `seq`, by their end state. */
export function countEndingsAfter(store: Store, seq: number): Map<string, number> {
  const sql =
    "SELECT fact ->> 'state', count(*) FROM facts WHERE seq > ? AND fact ->> 'type' = 'task.ended' GROUP BY 1";
  return tally(store, sql, seq);
}

function tally({ connection }: Store, sql: string, ...values: number[]): Map<string, number> {
  return new Map(connection.prepare(sql).raw().all(values) as [string, number][]);
}

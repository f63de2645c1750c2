import { numberOf, type TaskId } from "../core/ids.js";
import { queueKeyOf } from "../core/tasks/queue.js";
import { subjectKey } from "../core/tasks/subjects.js";
import type { Action } from "../core/actions/rows.js";
import type { Execution } from "../core/rounds/rows.js";
import type { Task } from "../core/tasks/rows.js";
import type { State } from "../core/state.js";
import type { Log } from "./log.js";
import type { Tables } from "./tables.js";

/** Implements the core's `State` with queries on the tables. */
export function createState(tables: Tables, log: Log): State {
  const taskIds = (clause: string, value: string | number) =>
    tables
      .numbers("tasks", `SELECT id FROM tasks WHERE ${clause}`, value)
      .toSorted((a, b) => a - b)
      .map((number): TaskId => `t${number}`);

  return {
    find: (table, id) => tables.find(table, id),
    get(table, id) {
      const row = tables.find(table, id);
      if (!row) throw new Error(`The table ${table} lacks the row ${id}`);
      return row;
    },
    nextNumber: (table) => tables.nextNumber(table),
    lastFactAt: () => log.lastAt(),
    factsLaterThan: (time, types) => log.laterThan(time, types),
    hasBody: (seq) => log.hasBody(seq),

    activeRules: () => tables.having("rules", "active"),
    listenersOf: (source) => tables.having("listeners", "current", source)[0]?.rules ?? [],
    currentListeners: () => tables.select("listeners", "WHERE current IS NOT NULL ORDER BY +id"),
    pauses: () => tables.all("pauses"),
    eventByKey: (source, key) => tables.select("events", "WHERE source = ? AND key = ?", source, key)[0],
    deliveriesAfter(task, cursor, limit) {
      const clause = "WHERE task = ? AND id > ? ORDER BY id LIMIT ?";
      return tables.select("deliveries", clause, numberOf(task), cursor, sqlLimit(limit));
    },
    lastDelivery: (task) => tables.select("deliveries", "WHERE task = ? ORDER BY id DESC LIMIT 1", numberOf(task))[0],
    messagesAfter: (task, after) =>
      tables.select("messages", "WHERE task = ? AND id > ? ORDER BY id", numberOf(task), after),
    latestTask: (rule, subject) =>
      tables.select("tasks", "WHERE subject = ? AND rule = ? ORDER BY id DESC LIMIT 1", subject, rule)[0],
    lastHeirOf({ id, rule, subject, heirTo = id }) {
      const clause = "WHERE subject = ? AND rule = ? AND id > ? AND row ->> '$.heirTo' = ? ORDER BY id DESC LIMIT 1";
      return subject === undefined ? undefined : tables.select("tasks", clause, subject, rule, numberOf(id), heirTo)[0];
    },
    rulesWithTasksOn: (subject) => tables.distinct("tasks", "rule", "subject = ?", subject),
    unfinishedTasks: (of) =>
      "rule" in of
        ? taskIds("live IN ('queued', 'running', 'awaiting', 'sleeping') AND live IS NOT NULL AND rule = ?", of.rule)
        : taskIds("live IS NOT NULL AND chain = ?", numberOf(of.chain)),
    rulesWithQueuedTasks: () => tables.distinct("tasks", "rule", "live = 'queued'"),
    queueHeads(rule, chain) {
      const [ofChain, values] = chain === undefined ? ["", [rule]] : ["chain = ? AND", [numberOf(chain), rule]];
      const clause = `WHERE ${ofChain} live = 'queued' AND rule = ? AND line > ? ORDER BY line, queued LIMIT 1`;
      const heads: Task[] = [];
      const headAfter = (queue: string) => tables.select("tasks", clause, ...values, queue)[0];
      for (let head = headAfter(""); head; head = headAfter(queueKeyOf(head))) heads.push(head);
      return heads;
    },
    directoryKeepers: (directory) => tables.having("tasks", "keeps", directory),
    runningRounds: () => tables.having("rounds", "running"),
    runningJobs: () => [
      ...tables.having("rounds", "running"),
      ...(tables.having("actions", "running") as (Action & Execution)[]),
    ],
    openCard: (key) => tables.having("cards", "key", key)[0],
    openCards: () => tables.select("cards", "WHERE open = 1 ORDER BY id"),
    // The range holds the keys that begin with the group and ":", since ";" is the character after ":".
    openCardsInGroup: (group) => tables.select("cards", "WHERE key > ? AND key < ?", `${group}:`, `${group};`),
    openDecisions: (limit) => tables.select("cards", "WHERE open = 1 AND +blocks > 0 ORDER BY id DESC LIMIT ?", limit),
    countOpenCards(rule, of, limit) {
      const sql = "SELECT id FROM cards WHERE blocks = ? AND rule = ? LIMIT ?";
      return tables.numbers("cards", sql, Number(of === "decisions"), rule, limit).length;
    },
    channels: () => tables.all("channels"),
    copiesOf: (card) => tables.select("copies", "WHERE card = ? ORDER BY id", numberOf(card)),
    dueCopies: (channel) => tables.select("copies", "WHERE channel = ? AND due IS NOT NULL", channel),
    openQuestionsIn: (thread) => tables.select("posts", "WHERE asks = ? ORDER BY seq", subjectKey(thread)),
    waitsOn: (card, limit = Infinity) =>
      tables.select("waits", "WHERE card = ? ORDER BY waiter LIMIT ?", numberOf(card), sqlLimit(limit)),
    lessonsOf: (rule) => tables.select("lessons", "WHERE rule = ? ORDER BY id", rule),
    openGoals: () => tables.having("goals", "open"),
    readyTodos(goal, whose, limit) {
      const clause = "WHERE goal = ? AND ready = ? ORDER BY priority DESC, attempts, id LIMIT ?";
      return tables.select("todos", clause, goal, whose, sqlLimit(limit));
    },
    unfinishedTodos: (goal) => tables.select("todos", "WHERE goal = ? AND unfinished = 1 ORDER BY id", goal),
    countTodos: (goal) => tables.count("todos", "goal = ?", goal),
    tasksOfGoal: (goal) => tables.select("tasks", "WHERE goal = ? ORDER BY id", goal),
    openCardsOfGoal: (goal) => tables.select("cards", "WHERE goal = ? AND open = 1 ORDER BY id", goal),
    tasksWithPulls: () => tables.having("tasks", "pull"),
    workers: () => tables.all("workers"),
    heldEvents: () => tables.select("waits", "WHERE event = 1"),
    // The range holds the ids that begin with the date and "/", since "0" is the character after "/".
    spendOn: (date) => tables.select("spend", "WHERE id >= ? AND id < ? ORDER BY id", `${date}/`, `${date}0`),
    subjectsAfter: (time) =>
      tables.select("subjects", "WHERE (SELECT max(value) FROM json_each(row, '$.roundStarts')) > ? ORDER BY id", time),
    dueDeadlines: (now) => tables.select("deadlines", "WHERE at <= ? ORDER BY at, id", now),
  };
}

/** SQLite spells "no limit" as -1. */
export function sqlLimit(limit: number): number {
  return limit === Infinity ? -1 : limit;
}

import { holdsNoTask } from "../core/cards/topics.js";
import { isTaskId, numberOf } from "../core/ids.js";
import { queueKeyOf } from "../core/tasks/queue.js";
import type { Rows, TableName } from "../core/rows.js";
import { hasEnded } from "../core/tasks/rows.js";
import { openQuestionKeyOf } from "../core/threads/posts.js";
import { isTodoFinished } from "../core/goals/rows.js";

export type Cell = string | number | null;

/** How a table is stored. Each row is stored whole as JSON, and the columns exist only for the indexes. */
export interface Layout<Row> {
  /** Whether ids are like `t7`. Such ids are stored by their number, so that they sort. */
  numbered?: boolean;
  columns?: Record<string, (row: Row) => Cell | undefined>;
  indexes?: string[];
}

export const LAYOUTS: { [T in TableName]: Layout<Rows[T]> } = {
  origins: {},
  rules: { columns: { active: (row) => (row.removed ? null : 1) }, indexes: ["(active) WHERE active IS NOT NULL"] },
  listeners: {
    numbered: true,
    columns: {
      source: (row) => row.source,
      since: (row) => row.sinceSeq,
      current: (row) => (row.untilSeq === undefined ? row.source : null),
    },
    indexes: ["(source, since)", "(current) WHERE current IS NOT NULL"],
  },
  pauses: {},
  sources: {},
  events: {
    numbered: true,
    columns: {
      source: (row) => row.source,
      key: (row) => row.key,
      chain: (row) => (row.hops > 0 ? numberOf(row.chain) : null),
    },
    indexes: ["(source, key) WHERE key IS NOT NULL", "(chain) WHERE chain IS NOT NULL"],
  },
  deliveries: {
    numbered: true,
    columns: {
      task: (row) => (row.superseded ? null : numberOf(row.task)),
      event: (row) => numberOf(row.event),
      rule: (row) => row.rule,
    },
    indexes: ["(task)", "(event)", "(rule, event)"],
  },
  tasks: {
    numbered: true,
    columns: {
      rule: (row) => row.rule,
      subject: (row) => row.subject,
      live: (row) => (hasEnded(row) ? null : row.state),
      ended: (row) => (hasEnded(row) ? row.state : null),
      goal: (row) => (hasEnded(row) ? null : row.goal),
      pull: (row) =>
        row.pull && (row.state === "sleeping" || row.state === "awaiting" || row.pull.isEnqueued) ? 1 : null,
      line: (row) => (row.state === "queued" ? queueKeyOf(row) : null),
      queued: (row) => (row.state === "queued" ? row.queuedSeq : null),
      chain: (row) => numberOf(row.chain),
      keeps: (row) => (row.keepsDirectory ? (row.workTree ?? row.directory) : null),
      finished: (row) => (hasEnded(row) ? row.changedAt : null),
    },
    indexes: [
      "(rule)",
      "(subject, rule) WHERE subject IS NOT NULL",
      "(live, rule, line, queued) WHERE live IS NOT NULL",
      "(chain, live, rule, line, queued) WHERE live IS NOT NULL",
      "(ended) WHERE ended IS NOT NULL",
      "(ended, rule) WHERE ended IS NOT NULL",
      "(goal) WHERE goal IS NOT NULL",
      "(pull) WHERE pull IS NOT NULL",
      "(keeps) WHERE keeps IS NOT NULL",
      "(ended, finished) WHERE ended IS NOT NULL",
    ],
  },
  rounds: {
    numbered: true,
    columns: { task: (row) => numberOf(row.task), rule: (row) => row.rule, running: (row) => (row.outcome ? null : 1) },
    indexes: ["(task)", "(rule)", "(running) WHERE running IS NOT NULL"],
  },
  actions: {
    numbered: true,
    columns: { running: (row) => (row.state === "running" ? 1 : null), finished: (row) => row.finishedAt },
    indexes: ["(running) WHERE running IS NOT NULL", "(finished) WHERE finished IS NOT NULL"],
  },
  messages: { numbered: true, columns: { task: (row) => numberOf(row.task) }, indexes: ["(task)"] },
  told: {},
  spend: {},
  goals: { columns: { open: (row) => (row.closed ? null : 1) }, indexes: ["(open) WHERE open IS NOT NULL"] },
  todos: {
    numbered: true,
    columns: {
      goal: (row) => row.goal,
      unfinished: (row) => (isTodoFinished(row) ? null : 1),
      ready: (row) => (row.state === "open" && row.waitsFor.length === 0 ? (row.mine ? "people" : "agents") : null),
      priority: (row) => row.priority ?? 0,
      attempts: (row) => row.attempts,
    },
    indexes: ["(goal, unfinished)", "(goal, ready, priority DESC, attempts) WHERE ready IS NOT NULL"],
  },
  lessons: {
    numbered: true,
    columns: { rule: (row) => (row.forgotten ? null : row.rule) },
    indexes: ["(rule) WHERE rule IS NOT NULL"],
  },
  cards: {
    numbered: true,
    columns: {
      rule: (row) => row.rule,
      open: (row) => (row.state === "open" ? 1 : null),
      key: (row) => (row.state === "open" ? row.key : null),
      goal: (row) => row.goal,
      // 0 for a notice, 1 for a decision that holds tasks, and 2 for one that holds none.
      blocks: ({ state, topic }) =>
        state !== "open" ? null : topic.kind === "notice" ? 0 : holdsNoTask(topic) ? 2 : 1,
    },
    indexes: [
      "(rule)",
      "(open) WHERE open IS NOT NULL",
      "(key) WHERE key IS NOT NULL",
      "(blocks, rule) WHERE blocks IS NOT NULL",
      "(goal, open) WHERE goal IS NOT NULL",
    ],
  },
  channels: {},
  copies: {
    numbered: true,
    columns: {
      card: (row) => numberOf(row.card),
      channel: (row) => row.channel,
      ref: (row) => row.ref,
      due: (row) => row.due,
      retry: (row) => row.retryAt ?? 0,
    },
    indexes: [
      "(card)",
      "(ref) WHERE ref IS NOT NULL",
      "(channel, due) WHERE due IS NOT NULL",
      "(channel, retry) WHERE due IS NOT NULL AND retry > 0",
    ],
  },
  posts: {
    columns: { due: (row) => row.dueAt, seq: (row) => row.seq, asks: openQuestionKeyOf },
    indexes: ["(due, seq) WHERE due IS NOT NULL", "(asks, seq) WHERE asks IS NOT NULL"],
  },
  waits: {
    columns: {
      card: (row) => numberOf(row.card),
      waiter: (row) => numberOf(row.waiter),
      event: (row) => (isTaskId(row.waiter) ? null : 1),
    },
    indexes: ["(card, waiter)", "(event) WHERE event IS NOT NULL"],
  },
  chains: { numbered: true },
  subjects: {},
  outages: {},
  workers: {},
  deadlines: { columns: { kind: (row) => row.kind, at: (row) => row.at }, indexes: ["(at)"] },
};

export const TABLES = Object.keys(LAYOUTS) as TableName[];

export function projectionSchema(tables = TABLES): string {
  return tables
    .flatMap((table) => {
      const { numbered, columns = {}, indexes = [] } = LAYOUTS[table];
      const fields = [`id ${numbered ? "INTEGER" : "TEXT"} PRIMARY KEY`, ...Object.keys(columns), "row TEXT NOT NULL"];
      return [
        `CREATE TABLE ${table} (${fields.join(", ")})${numbered ? "" : " WITHOUT ROWID"};`,
        ...indexes.map((index, number) => `CREATE INDEX ${table}_${number} ON ${table} ${index};`),
      ];
    })
    .join("\n");
}

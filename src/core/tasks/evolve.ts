import type { Topic } from "../cards/topics.js";
import { startWaiting, stopWaiting } from "../cards/waits.js";
import { merge, put, update, updateById, type RowChange } from "../changes.js";
import type { Evolvers } from "../handlers.js";
import type { ActionId } from "../ids.js";
import { NO_PROGRESS_YET } from "../limits/rows.js";
import { withAnswer } from "../network/hosts.js";
import type { State } from "../state.js";
import { clearDeadline, setDeadline } from "../timers/evolve.js";
import type { TaskFact } from "./facts.js";
import { evolveReopened } from "./reopened.js";
import type { Task } from "./rows.js";

export const taskEvolvers: Evolvers<TaskFact> = {
  "task.created"(state, { type: _type, id: _id, task: id, after, retryOf, at, seq, ...details }) {
    const task = put("tasks", merge(UNSTARTED, details, { id, createdAt: at, changedAt: at, queuedSeq: seq }));
    if (retryOf) return [task, updateById(state, "tasks", retryOf.task, { retriedAs: id })];
    return after ? [task, updateById(state, "tasks", after, { next: id })] : [task];
  },
  "task.queued"(state, { task: id, cause, at, seq }) {
    const task = state.get("tasks", id);
    const isAskedFor = cause === "timer" && task.sleep?.cause === "later";
    const news = isAskedFor ? { ...task.news, timer: { note: task.sleep?.note } } : task.news;
    return updateAndWake(task, { state: "queued", changedAt: at, queuedSeq: seq, news });
  },
  "task.slept"(state, { task: id, cause, until, latest, note, at }) {
    const task = state.get("tasks", id);
    // `pull.since` restarts, unless the task was already sleeping on its pull request.
    const pull = task.pull && task.sleep?.cause !== "pull" ? { ...task.pull, since: at } : task.pull;
    const retries = task.retries + (cause === "retry" ? 1 : 0);
    return [
      update("tasks", task, { state: "sleeping", changedAt: at, sleep: { cause, until, latest, note }, retries, pull }),
      setDeadline({ kind: "task", task: id }, until),
    ];
  },
  "task.held"(state, { task: id, card, at }) {
    const task = state.get("tasks", id);
    const waitingOn = [...task.waitingOn, card];
    return [...updateAndWake(task, { state: "awaiting", changedAt: at, waitingOn }), startWaiting(card, id)];
  },
  "task.released"(state, { task: id, card, at }) {
    const task = state.get("tasks", id);
    const { topic, state: closed, answer } = state.get("cards", card);
    const waitingOn = task.waitingOn.filter((other) => other !== card);
    let { news, hosts } = task;
    if (topic.kind === "question") news = merge(news, { answered: [...(news.answered ?? []), card] });
    if (topic.about === "branch-changed" && closed === "answered") news = { ...news, acceptedHead: topic.to };
    if (topic.about === "hosts" && answer) hosts = withAnswer(hosts, topic.hosts, answer.option);
    const changes = [update("tasks", task, { changedAt: at, waitingOn, news, hosts }), stopWaiting(card, id)];
    return closed === "withdrawn" ? [...changes, ...dropActions(state, [actionOf(topic)])] : changes;
  },
  "subject.closed": (state, { task, at }) => [updateById(state, "tasks", task, { changedAt: at, subjectClosed: true })],
  "subject.reopened": (state, { task, at }) => [
    updateById(state, "tasks", task, { changedAt: at, subjectClosed: false }),
  ],
  "task.undone": (state, { task, isUndone }) => [updateById(state, "tasks", task, { isUndone })],
  "task.taken": (state, { task, commit, into }) => [updateById(state, "tasks", task, { taken: { commit, into } })],
  "task.reopened"(state, fact) {
    const task = state.get("tasks", fact.task);
    if (fact.cause !== "clock") return evolveReopened(state, task, fact);
    const keepsDirectory = (!task.cloned && Boolean(task.changes?.uncommitted?.length)) || undefined;
    return [update("tasks", task, { state: "awaiting", changedAt: fact.at, reason: undefined, keepsDirectory })];
  },
  "task.ended"(state, { task: id, state: end, reason, at }) {
    const task = state.get("tasks", id);
    const rule = state.get("rules", task.rule);
    // The rule's next task looks at all that is new since this time, which a follow-up to finished work has not done.
    const lastDoneAt = task.wasDone ? rule.lastDoneAt : at;
    const record = end === "failed" ? { failures: (rule.failures ?? 0) + 1 } : { failures: 0, lastDoneAt };
    const unapproved = task.waitingOn.map((card) => actionOf(state.get("cards", card).topic));
    const cleared = { waitingOn: [], keepsDirectory: undefined, action: undefined };
    return [
      ...updateAndWake(task, { state: end, changedAt: at, reason, ...cleared }),
      ...dropActions(state, [task.action, ...unapproved]),
      ...task.waitingOn.map((card) => stopWaiting(card, id)),
      ...(end === "stopped" || task.submission || task.oneOff ? [] : [update("rules", rule, record)]),
    ];
  },
};

const UNSTARTED = {
  state: "queued" as const,
  rounds: 0,
  retries: 0,
  progress: NO_PROGRESS_YET,
  cursor: 0,
  given: 0,
  news: {},
  waitingOn: [],
};

/** Updates a task, and ends its sleep if it has one. */
function updateAndWake(task: Task, fields: Partial<Task>): RowChange[] {
  if (!task.sleep) return [update("tasks", task, fields)];
  return [update("tasks", task, merge(fields, { sleep: undefined })), clearDeadline({ kind: "task", task: task.id })];
}

function actionOf(topic: Topic): ActionId | undefined {
  return topic.kind === "approval" ? topic.action : undefined;
}

function dropActions(state: State, ids: (ActionId | undefined)[]): RowChange[] {
  return ids.flatMap((id) => (id ? updateById(state, "actions", id, { state: "dropped" }) : []));
}

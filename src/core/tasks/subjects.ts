// A subject belongs to its source: two forges may each have an `acme/app#1`, and neither speaks for the other's.
import { update, type RowChange } from "../changes.js";
import type { EventRow } from "../events/rows.js";
import type { State } from "../state.js";
import type { Task } from "./rows.js";

/** A subject with the source that owns it. One with no source stands for that name in any source. */
export interface Subject {
  subject: string;
  source?: string;
}

/** The source that owns a scheduled rule's subject, even when a person runs the rule by hand. */
export const SCHEDULE_SOURCE = "cron";

/**
 * Returns the source that owns an event's subject. Events from the CLI or an agent have no owner, except that an agent
 * which passes on its own task's subject passes on that subject's owner too.
 */
export function ownerOfEvent(state: State, { source, subject, round }: EventRow): string | undefined {
  if (source !== "cli" && source !== "agent") return source;
  const emitter = round && state.get("tasks", state.get("rounds", round).task);
  return emitter && emitter.subject === subject ? ownerOfTask(state, emitter) : undefined;
}

/** Returns the source that owns a task's subject. A task of format 1 does not store it, so its first event is used. */
export function ownerOfTask(state: State, { id, source, scheduled }: Task): string | undefined {
  if (scheduled) return SCHEDULE_SOURCE;
  if (source !== undefined) return source;
  const [first] = state.deliveriesAfter(id, 0, 1);
  return first && ownerOfEvent(state, state.get("events", first.event));
}

/** Returns the rule's last begun or reopened task on a subject of this name, for each source that owns one. */
export function latestTasks(state: State, rule: string, subject: string | undefined): Task[] {
  return newestTasks(state, rule, subject).map((task) => (task.yieldsTo ? state.get("tasks", task.yieldsTo) : task));
}

function newestTasks(state: State, rule: string, subject: string | undefined): Task[] {
  const latest = subject === undefined ? undefined : state.latestTask(rule, subject);
  return latest ? [latest, ...(latest.namesakes ?? []).map((id) => state.get("tasks", id))] : [];
}

/** Returns the task that gets the events on this task's subject: the task itself, or a later or a reopened one. */
export function currentTaskOn(state: State, task: Task): Task {
  const owner = ownerOfTask(state, task);
  return latestTasks(state, task.rule, task.subject).find((each) => ownerOfTask(state, each) === owner) ?? task;
}

/** Returns the changes that make a reopened task the one that gets its subject's events. */
export function takeSubjectBack(state: State, task: Task): RowChange[] {
  const owner = ownerOfTask(state, task);
  return newestTasks(state, task.rule, task.subject)
    .filter((each) => each.id !== task.id && ownerOfTask(state, each) === owner)
    .map((each) => update("tasks", each, { yieldsTo: task.id }));
}

/** Whether an event whose subject has this owner is about the task's subject, given that the names are equal. */
export function isAbout(state: State, task: Task, owner: string | undefined): boolean {
  return owner === undefined || (ownerOfTask(state, task) ?? owner) === owner;
}

export function subjectKey({ subject, source }: Subject): string {
  return source === undefined ? subject : JSON.stringify([source, subject]);
}

/** Whether the subject's next task carries on with this one's session, folder and worker. */
export function nextTaskReusesSession(state: State, task: Task): boolean {
  const { rule: name, subject, goal, pull, worker, reason } = task;
  const { rule, removed } = state.get("rules", name);
  if (subject === undefined || goal !== undefined || removed || rule.session !== "subject") return false;
  // The task's branch belongs to its pull request, so later work on that branch would never be merged.
  if (pull) return false;
  if (worker === undefined) return true;

  const { pools, isPresent } = state.get("workers", worker);
  const isStillHost = rule.host !== undefined && (rule.host === worker || pools.includes(rule.host));
  // A person gives up on an absent worker by stopping the task, so the next task must not be tied to that worker.
  return isStillHost && (isPresent || reason?.cause !== "person");
}

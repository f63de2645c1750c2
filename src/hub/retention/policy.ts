// Decides which tasks' files are still needed. Pruning keeps those files, and a backup includes them.
import { numberOf, type TaskId } from "../../core/ids.js";
import { settingsOf } from "../../core/rules/queries.js";
import type { State } from "../../core/state.js";
import { hasEnded, type Task } from "../../core/tasks/rows.js";
import { latestTasks, nextTaskReusesSession } from "../../core/tasks/subjects.js";
import { roundsOf } from "../../store/queries.js";
import type { Store } from "../../store/store.js";
import { DAY_MS } from "../../text/duration.js";
import type { Deps } from "../engine/capabilities.js";

const DEFAULT_RETENTION_MS = 30 * DAY_MS;

/**
 * The retention in milliseconds, or undefined to keep everything. Everything is also kept while the rules files have
 * never loaded, because they may set `retention` to `forever`.
 */
export function retentionOf(state: State): number | undefined {
  const files = state.find("origins", "files");
  const { retention = DEFAULT_RETENTION_MS } = settingsOf(state);
  return retention === "forever" || (files && !files.loaded) ? undefined : retention;
}

/** Whether the task ended before the retention period began, and has no job that is still stopping. */
export function isPastRetention(state: State, id: TaskId, isOld: IsOld): boolean {
  const task = state.get("tasks", id);
  return (
    hasEnded(task) &&
    isOld(Math.max(task.changedAt, task.detachedAt ?? 0)) &&
    !state.runningJobs().some((job) => job.task === id)
  );
}

/** Whether the subject's next task would carry on with this one's session and folder. */
export function isKeptForNextTask(state: State, task: Task): boolean {
  return (
    nextTaskReusesSession(state, task) && latestTasks(state, task.rule, task.subject).some(({ id }) => id === task.id)
  );
}

/**
 * The task that owns a folder under `tasks/`: the last task to reuse its session, or else the task that the folder is
 * named after. Undefined if the folder belongs to no task in this log.
 */
export function ownerOfFolder({ state, tables }: Store, folder: string): Task | undefined {
  const [, number, time] = /^t(\d{1,15})-(\w+)$/.exec(folder) ?? [];
  const first = number === undefined ? undefined : state.find("tasks", `t${Number(number)}`);
  if (!first || first.createdAt.toString(36) !== time) return undefined;
  if (first.subject === undefined) return first;

  // Most sessions are never reused, which the subject's next task shows unless it is from another source.
  const following = "WHERE subject = ? AND rule = ? AND id > ? ORDER BY id LIMIT 1";
  const [next] = tables.select("tasks", following, first.subject, first.rule, numberOf(first.id));
  // A task with renewed allowances may have been reopened after that next task, and have an heir further on.
  const mayHaveHeir =
    next?.heirTo === first.id || next?.namesakes?.includes(first.id) || first.since?.time !== undefined;
  return (mayHaveHeir && state.lastHeirOf(first)) || first;
}

/** The ids of all of a task's sessions: those that it could resume, and those that its earlier rounds used. */
export function sessionsOf(store: Store, { id, session }: Task): string[] {
  const resumable = [session, session?.aside].flatMap((kept) => kept?.id ?? []);
  return [...resumable, ...roundsOf(store, id, Infinity).map((round) => round.session)];
}

/** What pruning needs of the hub. */
export type RetentionDeps = Deps<"home" | "store" | "now" | "commit">;

export interface PruneTotal {
  count: number;
  bytes: number;
}

/** Whether a stored time is older than the retention period. */
export type IsOld = (at: number) => boolean;

/** The settings and findings of one run of `prune`. */
export interface PruneRun {
  deps: RetentionDeps;
  isOld: IsOld;
  dryRun: boolean;
  signal: AbortSignal;
  /** The paths of old clones that are kept, because they hold unsaved work or git could not tell. */
  keptClones: string[];
  /** A message for each folder that could not be removed. The run goes on after such a failure. */
  problems: string[];
}

// A person may take up a task that has ended, by a message or a retry.
import { withdrawNotice } from "../cards/lifecycle.js";
import type { Delivery } from "../events/rows.js";
import { Refused, type Decision } from "../handlers.js";
import type { TaskId } from "../ids.js";
import { renewTask } from "../limits/allowances.js";
import { isRound } from "../rounds/job.js";
import type { State } from "../state.js";
import type { Reopening } from "./facts.js";
import { failureNoticeKey, isRunByOthers } from "./notices.js";
import { hasEnded, type ReopenObstacle, type Task } from "./rows.js";
import { currentTaskOn } from "./subjects.js";

/**
 * Queues an ended task again, in its session and its workspace, and renews its allowances. Throws `Refused` if the task
 * cannot go on.
 */
export function* reopenTask(state: State, id: TaskId, reopening: Reopening): Decision {
  const task = state.get("tasks", id);
  const obstacle = obstacleToReopening(state, task);
  if (obstacle) throw new Refused({ code: "not-reopenable", task, obstacle });

  const stoppedRound = state.runningRounds().find((round) => round.task === id && !round.attachedBy)?.id;
  yield { type: "task.reopened", task: id, ...reopening, stoppedRound };
  yield* withdrawFailureNotice(state, task);
  yield* renewTask(state, id);
}

/** Withdraws the notice of the task's failure, unless the notice now tells of a later task's. */
export function* withdrawFailureNotice(state: State, task: Task): Decision {
  const key = failureNoticeKey(task);
  if (state.openCard(key)?.task === task.id) yield* withdrawNotice(state, key, "reopened");
}

/** Returns why an ended task cannot go on in its own session and workspace, or undefined if it can. */
export function obstacleToReopening(state: State, task: Task): ReopenObstacle | undefined {
  const obstacle = obstacleToRunning(state, task, ownDeliveries(state, task, task.cursor));
  if (obstacle) return obstacle;
  const heir = state.lastHeirOf(task);
  if (heir) return { why: "session-taken", by: heir.id };
  return task.isUndone ? { why: "undone" } : undefined;
}

/** Returns why an ended task's work cannot be done on these events in any session, or undefined if it can. */
export function obstacleToRunning(state: State, task: Task, deliveries: Delivery[]): ReopenObstacle | undefined {
  if (isRunByOthers(state, task)) return { why: task.goal === undefined ? "program" : "goal" };
  if (state.get("rules", task.rule).removed) return { why: "rule-removed" };
  if (task.next && task.given === 0) return { why: "handed-over", by: task.next };

  const current = currentTaskOn(state, task);
  if (!hasEnded(current)) return { why: "subject-busy", by: current.id };
  // Whether a stopped command took effect must be known before an agent goes on.
  if (state.runningJobs().some((job) => job.task === task.id && !isRound(job))) return { why: "action-ending" };
  // A one-off task's event has no data to lose.
  const isPruned = !task.oneOff && deliveries.some(({ event }) => !state.hasBody(state.get("events", event).seq));
  return isPruned ? { why: "pruned" } : undefined;
}

/** Returns the task's deliveries after `cursor`, without those that it handed over when it ended. */
export function ownDeliveries(state: State, { id, next, given }: Task, cursor: number): Delivery[] {
  return state.deliveriesAfter(id, cursor, Infinity).filter((delivery) => !next || delivery.id <= given);
}

import type { CardId, EventId, RoundId, TaskId } from "../ids.js";
import type { TakeResult } from "../rounds/workspace.js";
import type { EndReason, EndState, GoalWork, Sleep, Task } from "./rows.js";

export type TaskFact = { task: TaskId } & (
  | ({ type: "task.created" } & NewTask & Pick<Task, "namesakes" | "session" | "heirTo" | "worker">)
  | { type: "task.queued"; cause: "timer" | "event" | "answer" | "action" | "message" | "again" }
  | ({ type: "task.slept" } & Sleep)
  | { type: "task.held"; card: CardId }
  | { type: "task.released"; card: CardId }
  | { type: "subject.closed" | "subject.reopened"; event: EventId }
  /** With `isUndone` false, an earlier undo was reverted, so the task's changes are back. */
  | { type: "task.undone"; by: string; isUndone: boolean; files: number }
  | ({ type: "task.taken" } & Take)
  | { type: "task.ended"; state: EndState; reason?: EndReason; undelivered: number }
  /** The task was stopped only because a wrong clock expired its card. It awaits a copy of that card. */
  | { type: "task.reopened"; cause: "clock" }
  /** A person has queued an ended task again. `stoppedRound` is its round that was stopped and has yet to exit. */
  | ({ type: "task.reopened"; stoppedRound?: RoundId } & Reopening)
);

/** Who reopened a task, and with which command. */
export interface Reopening extends Pick<Task, "agent"> {
  cause: "say" | "retry";
  by: string;
}

/** A person has merged a task's commits, up to `commit`, into a branch of their own. */
export interface Take extends Pick<TakeResult, "how" | "into" | "head"> {
  by: string;
  commit: string;
}

export interface NewTask
  extends GoalWork, Pick<Task, "rule" | "subject" | "source" | "chain" | "hops" | "scheduled" | "agent" | "oneOff"> {
  /** The ended task whose undelivered events the new task takes over. */
  after?: TaskId;
  /** The failed or stopped task whose work the new task starts over, and the person who asked for that. */
  retryOf?: { task: TaskId; by: string };
}

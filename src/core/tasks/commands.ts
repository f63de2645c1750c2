import type { TaskId } from "../ids.js";
import type { Agent } from "../rules/rule.js";
import type { Take } from "./facts.js";

export type TaskCommand =
  | RetryCommand
  | { type: "stop-task"; task: TaskId; by: string }
  | { type: "stop-tasks"; which: TaskId[] | { rule: string }; by: string }
  | { type: "note-undo"; task: TaskId; by: string; isUndone: boolean; files: number }
  | ({ type: "note-take"; task: TaskId } & Take);

export interface RetryCommand {
  type: "retry-tasks";
  tasks: TaskId[];
  by: string;
  /** Starts over in a new task, instead of going on in the same session and workspace. */
  isFresh?: boolean;
  /** Replaces the rule's agents, for these tasks only. */
  agent?: Agent;
  /** The tasks are all those that have failed, and not ones that a person has named. */
  isSweep?: boolean;
}

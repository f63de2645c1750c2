import { addGoal, closeGoal, setGoal } from "../goals/goal-commands.js";
import { claimTodo, completeTodo, releaseTodo, renewLease } from "../goals/lease-commands.js";
import { addTodo, dropTodo, proposeTodos, retryTodo } from "../goals/todo-commands.js";
import { answer } from "./definitions/answer.js";
import { dismiss } from "./definitions/dismiss.js";
import { doTask } from "./definitions/do.js";
import { emit, run } from "./definitions/events.js";
import { ask, notify } from "./definitions/outside.js";
import { say } from "./definitions/say.js";
import { retry } from "./definitions/retry.js";
import { forget, pause, resume, stop, stopAll, undo } from "./definitions/steering.js";
import { take } from "./definitions/take.js";

/** Every command that a person can give. The library, the HTTP routes and the MCP tools all read this list. */
export const COMMANDS = [
  doTask,
  emit,
  run,
  answer,
  dismiss,
  say,
  notify,
  ask,
  stop,
  stopAll,
  undo,
  take,
  pause,
  resume,
  forget,
  retry,
  addGoal,
  setGoal,
  addTodo,
  proposeTodos,
  retryTodo,
  dropTodo,
  claimTodo,
  renewLease,
  releaseTodo,
  completeTodo,
  closeGoal,
];

export type CommandName = (typeof COMMANDS)[number]["name"];

type Named<Name extends CommandName> = Extract<(typeof COMMANDS)[number], { name: Name }>;

export type CommandInput<Name extends CommandName> = ReturnType<Named<Name>["check"]>;

export type CommandResult<Name extends CommandName> = Awaited<ReturnType<Named<Name>["handle"]>>;

import { stopAttachment } from "../attachments/decide.js";
import { attachmentOf } from "../attachments/holds.js";
import { Refused, type Deciders, type Decision } from "../handlers.js";
import type { TaskId } from "../ids.js";
import { requireAnyRule } from "../rules/queries.js";
import type { State } from "../state.js";
import type { TaskCommand } from "./commands.js";
import { endTask } from "./lifecycle.js";
import { retryTasks } from "./retry.js";
import { hasEnded } from "./rows.js";

export const taskDeciders: Deciders<TaskCommand> = {
  "stop-task": (state, { task, by }) => stopTasks(state, [task], by),
  "stop-tasks": (state, { which, by }) => stopTasks(state, which, by),
  "retry-tasks": (state, { tasks, ...options }) => retryTasks(state, tasks, options),
  *"note-undo"(_, { task, by, isUndone, files }) {
    yield { type: "task.undone", task, by, isUndone, files };
  },
  *"note-take"(state, { task, by, commit, how, into, head }) {
    const { taken } = state.get("tasks", task);
    const isRepeat = how === "already" && taken?.commit === commit;
    if (!isRepeat) yield { type: "task.taken", task, by, commit, how, into, head };
  },
};

/** Stops the given tasks, or all of a rule's. Tasks that have already ended are skipped. */
function* stopTasks(state: State, which: TaskId[] | { rule: string }, by: string): Decision {
  const ids = Array.isArray(which)
    ? checkStoppable(state, which)
    : state.unfinishedTasks({ rule: requireAnyRule(state, which.rule).id });
  for (const id of ids) yield* stopAttachment(state, id, by);
  for (const id of ids)
    if (!hasEnded(state.get("tasks", id))) yield* endTask(state, id, "stopped", { cause: "person", by });
}

/** Refuses a list that has an unknown id, or only tasks that have ended and that nobody is attached to. */
function checkStoppable(state: State, ids: TaskId[]): TaskId[] {
  const tasks = ids.map((id) => {
    const task = state.find("tasks", id);
    if (!task) throw new Refused({ code: "unknown-id", id });
    return task;
  });
  if (tasks[0] && tasks.every((task) => hasEnded(task) && !attachmentOf(state, task.id)))
    throw new Refused({ code: "task-ended", task: tasks[0] });
  return ids;
}

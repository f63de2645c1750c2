import type { CardId, TaskId, TodoId } from "../ids.js";
import type { GoalSettings, Lease, NewGoal, ReleaseCause, TodoEvidence, TodoInput } from "./rows.js";

export type GoalFact = { goal: string } & (
  | ({ type: "goal.added"; by: string } & NewGoal)
  | { type: "goal.changed"; by: string; changes: Partial<GoalSettings> }
  | { type: "goal.closed"; by: string }
  | { type: "goal.slept"; until: number }
  | { type: "goal.woke" | "goal.extended" }
  | { type: "plan.begun"; task: TaskId }
  | { type: "plan.missed"; isSetback: boolean }
  | TodoFact
);

type TodoFact = { todo: TodoId } & (
  | ({ type: "todo.added"; by: string; after: TodoId[]; before: TodoId[] } & TodoInput)
  /** `date` is the day that an outside agent's claim is charged to. */
  | { type: "todo.claimed"; task?: TaskId; lease?: Lease; card?: CardId; date?: string }
  | { type: "todo.renewed"; until: number; lengthMs?: number }
  | { type: "todo.submitted"; task: TaskId }
  /** The submitted work did not pass. The todo's holder keeps the todo, and may submit again. */
  | { type: "todo.returned"; task: TaskId }
  /** `lease` is the lease that expired. `todo.restored` gives it back, if the clock turns out to have been wrong. */
  | { type: "todo.released"; cause: ReleaseCause; text?: string; lease?: Lease; lastTask?: TaskId }
  | { type: "todo.restored"; lease: Lease }
  | { type: "todo.done"; task?: TaskId; evidence: Omit<TodoEvidence, "at"> }
  | { type: "todo.dropped" | "todo.reopened"; by: string }
);

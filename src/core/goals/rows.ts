import type { CardId, TaskId, TodoId } from "../ids.js";
import type { Condition } from "../limits/rows.js";
import type { CommandLine } from "../rules/rule.js";
import type { ChangedTests } from "../verification/rows.js";

/** The parts of a goal that a person sets, and may change later. */
export interface GoalSettings {
  rule: string;
  objective: string;
  /** How much the goal may use each day. */
  quota: Condition[];
  /** autoloop starts no task for the goal, and leaves its todos to outside agents. */
  isManual?: boolean;
}

export interface Goal extends GoalSettings {
  /** The goal's name. */
  id: string;
  /** The branch that verified work lands on. Absent if the work is not in git. */
  branch?: string;
  /** Where `verify` runs if the goal's rule has no directory. */
  directory?: string;
  /** The worker whose repository has the goal's branch. */
  worker?: string;
  addedAt: number;
  closed?: { at: number; by: string };
  /** Whether an agent should be asked for a first plan. */
  wantsPlan: boolean;
  /** How many attempts have failed since a todo was last done. */
  setbacks: number;
  /** What the goal has used on the latest day that it worked. */
  day: GoalSpend & { date: string };
  total: GoalSpend;
}

export interface GoalSpend {
  rounds: number;
  tokens: number;
  usd: number;
  /** Part of `usd` is an estimate. */
  approximate?: boolean;
}

export interface TodoInput {
  text: string;
  /** A todo with a higher priority is taken first. */
  priority?: number;
  verify?: CommandLine;
  /** Set if the todo is for a person to decide or do. Its card offers these options. */
  mine?: { options: string[] };
}

/** A todo that an agent proposes. `after` names todos of the same proposal by `key`, or existing todos by id. */
export interface ProposedTodo extends TodoInput {
  key?: string;
  after?: string[];
}

export interface Todo extends TodoInput {
  id: TodoId;
  goal: string;
  after: TodoId[];
  /** The todos in `after` that are not yet done or dropped. */
  waitsFor: TodoId[];
  /** `parked` means that a person stopped the todo's task, so it is not tried again until a person retries it. */
  state: "open" | "claimed" | "parked" | "done" | "dropped";
  attempts: number;
  /** Why the latest attempt failed. */
  setback?: { cause: ReleaseCause; text?: string };
  /** The todo was parked when work was submitted for it, and is parked again if that work fails verify. */
  wasParked?: boolean;
  /** The task that works on the todo or verifies it. A claimed todo has a `task`, a `lease` or a person's `card`. */
  task?: TaskId;
  /** The task of the latest attempt that was released, as when the task failed or was stopped. */
  lastTask?: TaskId;
  lease?: Lease;
  card?: CardId;
  evidence?: TodoEvidence;
}

/** An outside agent's claim on a todo, which ends at `until` unless it is renewed. */
export interface Lease {
  /** Tells this claim from a later claim on the same todo. It is not a secret. */
  id: string;
  by: string;
  until: number;
  /** The duration that the latest claim or renewal asked for. */
  lengthMs?: number;
  /** Set if the todo was claimed over MCP. */
  holder?: LeaseHolder;
}

/** An MCP client with a lease: the name that it gives itself, and the process id of the server that it started. */
export interface LeaseHolder {
  client: string;
  pid: number;
}

export interface TodoEvidence {
  by: string;
  at: number;
  /** What the agent said of its work, or what the person decided. */
  summary?: string;
  task?: TaskId;
  commit?: string;
  /** The verify command that passed. A person's own todo has none. */
  verify?: string;
  /** Set if verify passed only with the task's own changes to the tests. */
  changedTests?: ChangedTests;
}

export type ReleaseCause = "failed" | "expired" | "stopped" | "given-up" | "interrupted";

export function isTodoFinished({ state }: Todo): boolean {
  return state === "done" || state === "dropped";
}

export type NewGoal = GoalSettings & Pick<Goal, "branch" | "directory">;

export const NO_SPEND: GoalSpend = { rounds: 0, tokens: 0, usd: 0 };

export type GoalRefusal =
  | { code: "unknown-goal"; goal: string; known: string[] }
  | { code: "goal-taken" | "goal-closed" | "goal-full"; goal: string }
  | { code: "unknown-todo"; goal: string; todo: string }
  | { code: "todo-state" | "todo-blocked" | "lease-lost"; todo: Todo }
  | { code: "cycle"; names: string[] }
  | { code: "no-goal" }
  | { code: "key-repeated"; key: string }
  | { code: "verify-needed"; rule: string; text: string };

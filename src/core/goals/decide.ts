import { Refused, type Deciders, type Decision } from "../handlers.js";
import type { TodoId } from "../ids.js";
import { verifyCommandOf } from "../rules/effective-rule.js";
import { requireRule, ruleNames } from "../rules/queries.js";
import type { State } from "../state.js";
import { endTask } from "../tasks/lifecycle.js";
import type { GoalCommand } from "./commands.js";
import { advanceGoals, closeGoal, createGoalTask } from "./lifecycle.js";
import { goalDecisionOf } from "./next.js";
import { addTodos, proposeTodos, syncGoalCards } from "./outcomes.js";
import type { Lease } from "./rows.js";
import {
  refuseCycle,
  requireGoal,
  requireLeasedTodo,
  requireOpenGoal,
  requireTodo,
  requireUnfinishedTodo,
} from "./validation.js";

export const goalDeciders: Deciders<GoalCommand> = {
  "advance-goals": advanceGoals,
  *"add-goal"(state, { goal, settings, by }) {
    if (state.find("goals", goal)) throw new Refused({ code: "goal-taken", goal });
    requireRule(state, settings.rule);
    yield { type: "goal.added", goal, by, ...settings };
  },
  *"change-goal"(state, { goal, changes, by }) {
    requireOpenGoal(state, goal);
    if (changes.rule !== undefined) requireRule(state, changes.rule);
    yield { type: "goal.changed", goal, by, changes };
  },
  "close-goal": (state, { goal, by }) => closeGoal(state, goal, by),

  "add-todo": addTodo,
  "propose-todos": (state, { goal, todos }) => proposeTodos(state, requireOpenGoal(state, goal).id, todos),
  "drop-todo": dropTodo,
  *"retry-todo"(state, { goal, todo: id, by }) {
    const todo = requireUnfinishedTodo(state, goal, id);
    if (todo.state !== "parked") throw new Refused({ code: "todo-state", todo });
    yield { type: "todo.reopened", goal, todo: id, by };
  },
  *"claim-todo"(state, { goal, lease: asked, today }, now) {
    const lease = { ...asked, until: leaseEnd(asked, now) };
    const next = goalDecisionOf(state, requireGoal(state, goal), today);
    if (next.decision === "work") yield { type: "todo.claimed", goal, todo: next.todo.id, lease, date: today.date };
  },
  *"renew-lease"(state, { goal, todo, lease, until, lengthMs }, now) {
    requireLeasedTodo(state, goal, todo, lease, now);
    yield { type: "todo.renewed", goal, todo, until: leaseEnd({ until, lengthMs }, now), lengthMs };
  },
  *"release-todo"(state, { goal, todo, lease, text }, now) {
    requireLeasedTodo(state, goal, todo, lease, now);
    yield { type: "todo.released", goal, todo, cause: "given-up", text };
    yield* syncGoalCards(state, goal);
  },
  "complete-todo": completeTodo,
};

export function* addTodo(state: State, command: GoalCommand & { type: "add-todo" }): Decision {
  const { goal, todo, after, before, by } = command;
  requireOpenGoal(state, goal);
  for (const id of after) requireTodo(state, goal, id);
  for (const later of before.map((id) => requireTodo(state, goal, id))) {
    if (later.state !== "open" && later.state !== "parked") throw new Refused({ code: "todo-state", todo: later });
  }
  refuseCycle(state, after, before);
  yield* addTodos(state, goal, [{ ...todo, after }], by, before);
  // A person who adds a todo has begun the plan, so an agent's planning task is stopped.
  for (const task of state.tasksOfGoal(goal))
    if (!task.todo) yield* endTask(state, task.id, "stopped", { cause: "goal", what: "planned" });
  yield* syncGoalCards(state, goal);
}

/** Drops a todo and stops the work on it. The todos that depend on it go ahead without it. */
export function* dropTodo(state: State, { goal, todo: id, by }: GoalCommand & { type: "drop-todo" }): Decision {
  const todo = requireUnfinishedTodo(state, goal, id);
  yield { type: "todo.dropped", goal, todo: id, by };
  if (todo.task) yield* endTask(state, todo.task, "stopped", { cause: "goal", what: "dropped" });
  if (todo.card) yield { type: "card.withdrawn", card: todo.card, cause: "resolved" };
  yield* syncGoalCards(state, goal);
}

export function* expireLease(state: State, id: TodoId): Decision {
  const { goal, lease } = state.get("todos", id);
  yield { type: "todo.released", goal, todo: id, cause: "expired", lease };
  yield* syncGoalCards(state, goal);
}

/** Marks a person's own todo as done. Any other todo must pass verify first, in a task that runs no agent. */
export function* completeTodo(state: State, command: GoalCommand & { type: "complete-todo" }, now: number): Decision {
  const { goal: name, todo: id, lease, commit, text, by } = command;
  const todo =
    lease === undefined ? requireUnfinishedTodo(state, name, id) : requireLeasedTodo(state, name, id, lease, now);
  if (todo.mine) {
    if (todo.card) yield { type: "card.answered", card: todo.card, by, text: text ?? "Done" };
    yield { type: "todo.done", goal: name, todo: id, evidence: { by, summary: text ?? "Done" } };
    return yield* syncGoalCards(state, name);
  }
  if (lease === undefined && todo.state === "claimed") throw new Refused({ code: "todo-state", todo });
  if (todo.waitsFor.length > 0) throw new Refused({ code: "todo-blocked", todo });
  const goal = state.get("goals", name);
  const { rule, removed } = state.get("rules", goal.rule);
  if (removed) throw new Refused({ code: "unknown-rule", rule: goal.rule, known: ruleNames(state) });
  if (verifyCommandOf(todo, rule) === undefined)
    throw new Refused({ code: "verify-needed", rule: goal.rule, text: todo.text });
  const task = yield* createGoalTask(state, goal, { todo: id, submission: { by: todo.lease?.by ?? by, commit, text } });
  yield { type: "todo.submitted", goal: name, todo: id, task };
}

/** Returns when a lease ends. The clock may have been set back since its caller worked that time out. */
function leaseEnd({ until, lengthMs = Infinity }: Pick<Lease, "until" | "lengthMs">, now: number): number {
  return Math.min(until, now + lengthMs);
}

import { put, update, updateById, type RowChange } from "../changes.js";
import type { Evolvers } from "../handlers.js";
import type { TodoId } from "../ids.js";
import { withGoalSpend } from "../limits/evolve.js";
import type { State } from "../state.js";
import { clearDeadline, setDeadline } from "../timers/evolve.js";
import type { GoalFact } from "./facts.js";
import { isTodoFinished, NO_SPEND, type Todo } from "./rows.js";

const UNCLAIMED = { task: undefined, lease: undefined, card: undefined };

export const goalEvolvers: Evolvers<GoalFact> = {
  "goal.added"(_, { goal: id, rule, objective, quota, isManual, branch, directory, at }) {
    const start = { addedAt: at, wantsPlan: true, setbacks: 0, day: { ...NO_SPEND, date: "" }, total: NO_SPEND };
    return [put("goals", { id, rule, objective, quota, isManual, branch, directory, ...start })];
  },
  "goal.changed": (state, { goal, changes }) => [updateById(state, "goals", goal, changes)],
  "goal.closed": (state, { goal, by, at }) => [
    updateById(state, "goals", goal, { closed: { at, by } }),
    clearDeadline({ kind: "goal", goal }),
  ],
  "goal.slept": (_, { goal, until }) => [setDeadline({ kind: "goal", goal }, until)],
  "goal.woke": (_, { goal }) => [clearDeadline({ kind: "goal", goal })],
  "goal.extended": (state, { goal }) => [updateById(state, "goals", goal, { setbacks: 0 })],
  "plan.begun": (state, { goal }) => [updateById(state, "goals", goal, { wantsPlan: false })],
  "plan.missed"(state, fact) {
    const goal = state.get("goals", fact.goal);
    return [update("goals", goal, { wantsPlan: true, setbacks: goal.setbacks + Number(fact.isSetback) })];
  },

  "todo.added"(state, { goal, todo: id, text, priority, verify, mine, after, before }) {
    const waitsFor = after.filter((other) => !isTodoFinished(state.get("todos", other)));
    const later = before.map((other) => state.get("todos", other));
    return [
      updateById(state, "goals", goal, { wantsPlan: false }),
      put("todos", { id, goal, text, priority, verify, mine, after, waitsFor, state: "open", attempts: 0 }),
      ...later.map((todo) => update("todos", todo, { after: [...todo.after, id], waitsFor: [...todo.waitsFor, id] })),
    ];
  },
  "todo.claimed"(state, { goal, todo: id, task, lease, card, date }) {
    const todo = state.get("todos", id);
    return [
      ...updateTodo(todo, { state: "claimed", task, lease, card, attempts: todo.attempts + Number(!card) }),
      ...(date === undefined ? [] : [put("goals", withGoalSpend(state.get("goals", goal), date, { rounds: 1 }))]),
    ];
  },
  "todo.renewed"(state, { todo: id, until, lengthMs }) {
    const todo = state.get("todos", id);
    return updateTodo(todo, { lease: todo.lease && { ...todo.lease, until, lengthMs } });
  },
  "todo.submitted"(state, { todo: id, task }) {
    const todo = state.get("todos", id);
    return updateTodo(todo, { state: "claimed", task, wasParked: todo.state === "parked" || undefined });
  },
  "todo.returned"(state, fact) {
    const todo = state.get("todos", fact.todo);
    return updateTodo(todo, { state: todo.lease ? "claimed" : todo.wasParked ? "parked" : "open", task: undefined });
  },
  "todo.released"(state, { todo: id, cause, text, lastTask }) {
    const todo = state.get("todos", id);
    const goal = state.get("goals", todo.goal);
    const isSetback = cause !== "stopped" && cause !== "interrupted";
    const setback = isSetback ? { cause, text } : todo.setback;
    return [
      ...updateTodo(todo, {
        ...UNCLAIMED,
        state: cause === "stopped" ? "parked" : "open",
        setback,
        lastTask,
      }),
      update("goals", goal, { setbacks: goal.setbacks + Number(isSetback) }),
    ];
  },
  "todo.restored"(state, { goal: name, todo, lease }) {
    const goal = state.get("goals", name);
    return [
      ...updateTodo(state.get("todos", todo), { state: "claimed", lease, setback: undefined }),
      update("goals", goal, { setbacks: Math.max(goal.setbacks - 1, 0) }),
    ];
  },
  "todo.reopened": (state, { todo }) => updateTodo(state.get("todos", todo), { state: "open" }),
  "todo.dropped": (state, { todo }) => finishTodo(state, todo, { state: "dropped" }),
  "todo.done": (state, { goal, todo, evidence, at }) => [
    ...finishTodo(state, todo, { state: "done", evidence: { ...evidence, at } }),
    updateById(state, "goals", goal, { setbacks: 0 }),
  ],
};

/** Updates a todo and its lease's deadline. A lease has no deadline while a task verifies the submitted work. */
export function updateTodo(before: Todo, fields: Partial<Todo>): RowChange[] {
  const todo = { ...before, ...fields };
  return [put("todos", todo), setDeadline({ kind: "lease", todo: todo.id }, todo.task ? undefined : todo.lease?.until)];
}

/** Marks a todo as done or dropped, and unblocks the todos that wait for it. */
function finishTodo(state: State, id: TodoId, fields: Partial<Todo>): RowChange[] {
  const finished = state.get("todos", id);
  const blocked = state.unfinishedTodos(finished.goal).filter(({ waitsFor }) => waitsFor.includes(id));
  return [
    ...updateTodo(finished, { ...UNCLAIMED, ...fields }),
    ...blocked.map((todo) => update("todos", todo, { waitsFor: todo.waitsFor.filter((other) => other !== id) })),
  ];
}

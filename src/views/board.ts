import { approversOfRule } from "../core/people/approvers.js";
import { allGoals } from "../store/queries.js";
import { goalDetail, goalView, type GoalDetail, type GoalView, type TodoView } from "./goals.js";
import { renderHandOff } from "./hand-off.js";
import type { ViewContext } from "./items.js";

const COLUMNS = ["blocked", "ready", "working", "yours", "done"] as const;
const COLUMN_OF: Record<TodoView["state"], ColumnName> = {
  blocked: "blocked",
  ready: "ready",
  working: "working",
  awaiting: "yours",
  parked: "yours",
  done: "done",
  dropped: "done",
};

export type Board = NonNullable<ReturnType<typeof findBoard>>;
export type BoardColumn = Board["columns"][number];
type ColumnName = (typeof COLUMNS)[number];

export function listGoals(from: ViewContext, state: GoalView["state"]): GoalView[] {
  const goals = state === "open" ? from.store.state.openGoals() : allGoals(from.store).filter(({ closed }) => closed);
  return goals.map((goal) => goalView(from, goal));
}

export function findGoal(from: ViewContext, name: string): GoalDetail | undefined {
  const row = from.store.state.find("goals", name);
  return row && goalDetail(from, row);
}

/** Returns a goal with up to `limit` todos in each column, since the page fetches it after every change. */
export function findBoard(from: ViewContext, name: string, limit: number) {
  const detail = findGoal(from, name);
  if (!detail) return undefined;
  const { todos: all, cards, ...goal } = detail;
  const columns = COLUMNS.map((column) => {
    const todos = all.filter((todo) => columnOf(todo) === column);
    return { name: column, count: todos.length, todos: sortColumn(column, todos).slice(0, limit) };
  });
  const approvers = approversOfRule(from.store.state, goal.rule);
  return { ...goal, approvers, columns, cards: cards.map(({ id }) => id) };
}

export function findHandOff(from: ViewContext, name: string): { handOff: string } | undefined {
  const detail = findGoal(from, name);
  return detail && { handOff: renderHandOff(detail) };
}

function columnOf({ state, held }: TodoView): ColumnName {
  if (!held) return COLUMN_OF[state];
  return held.hold === "lacking" ? "yours" : "blocked";
}

/** Sorts ready todos in the order in which they will be claimed, and done todos with the latest first. */
function sortColumn(column: ColumnName, todos: TodoView[]): TodoView[] {
  if (column === "ready") return todos.toSorted((a, b) => b.priority - a.priority || a.attempts - b.attempts);
  if (column === "done") return todos.toSorted((a, b) => (b.evidence?.at ?? "").localeCompare(a.evidence?.at ?? ""));
  return todos;
}

import { endsWithRunningJob, type Hold } from "../core/admission.js";
import type { Condition } from "../core/limits/rows.js";
import { goalDecisionOf, goalSpendOn, type GoalDecision } from "../core/goals/next.js";
import { isTodoFinished, type Goal, type GoalSpend, type Todo, type TodoEvidence } from "../core/goals/rows.js";
import { shellText, verifyCommandOf } from "../core/rules/effective-rule.js";
import type { CardId, TaskId, TodoId } from "../core/ids.js";
import type { State } from "../core/state.js";
import type { Task } from "../core/tasks/rows.js";
import { answeredCardsOfGoal, todosOf } from "../store/queries.js";
import { describeCard } from "../wording/cards.js";
import { describeNext, describeRelease } from "../wording/goals.js";
import { describeHold } from "../wording/reasons.js";
import { cardView, iso, type CardView, type ViewContext } from "./items.js";

const MAX_DECISIONS = 200;

/** What a goal's views are read from. Without `admission`, they do not report held tasks. */
type GoalViewContext = Pick<ViewContext, "store" | "today"> & Partial<Pick<ViewContext, "admission">>;

export interface NextView {
  decision: GoalDecision["decision"];
  reason: GoalDecision["reason"];
  /** The reason in words. */
  text: string;
  todo?: TodoView;
  /** When a spent quota or daily limit is renewed. */
  until?: string;
}

export interface GoalView {
  name: string;
  state: "open" | "closed";
  rule: string;
  objective: string;
  branch?: string;
  manual: boolean;
  next: NextView;
  /** Whether one of the goal's tasks cannot start. `next.text` then says why. */
  held?: boolean;
  progress: { all: number; left: number };
  quota: Partial<GoalSpend>;
  today: GoalSpend;
  total: GoalSpend;
  addedAt: string;
}

export interface TodoView {
  id: TodoId;
  text: string;
  /** `awaiting` means that a card of the todo or of its task is open. `parked` means that a person stopped it. */
  state: "blocked" | "ready" | "working" | "awaiting" | "parked" | "done" | "dropped";
  mine: boolean;
  priority: number;
  after: TodoId[];
  waitsFor: TodoId[];
  /** The commands that must pass: the todo's own verify and the rule's. */
  verify?: string;
  attempts: number;
  /** Why the latest attempt did not finish the todo. */
  setback?: string;
  task?: TaskId;
  /** The task of the latest attempt, if that failed or was stopped. */
  lastTask?: TaskId;
  /** Why the todo's task cannot start, although the todo is claimed. */
  held?: { hold: Hold["reason"]; reason: string };
  cards: CardId[];
  lease?: { id: string; by: string; until: string };
  evidence?: Omit<TodoEvidence, "at"> & { at: string };
}

export interface GoalDetail extends GoalView {
  todos: TodoView[];
  /** What people have answered, oldest first. */
  decisions: { card: CardId; question: string; answer: string; by: string; at: string }[];
  cards: CardView[];
}

export function goalView(from: GoalViewContext, goal: Goal): GoalView {
  const { state } = from.store;
  const { id: name, rule, objective, branch, isManual = false, quota, total } = goal;
  const next = nextView(state, goalDecisionOf(state, goal, from.today()));
  const isProceeding = next.reason === "ready" || next.reason === "in-progress";
  const [held] = (isProceeding ? state.tasksOfGoal(name) : []).flatMap((task) => {
    const hold = lastingHold(from, task);
    return hold ? `${task.id} cannot start: ${hold.reason}` : [];
  });
  return {
    name,
    state: goal.closed ? "closed" : "open",
    rule,
    objective,
    branch,
    manual: isManual,
    next: { ...next, text: held ?? next.text },
    held: held === undefined ? undefined : true,
    progress: { all: state.countTodos(name), left: state.unfinishedTodos(name).length },
    quota: Object.fromEntries(quota.map(({ reason, limit }: Condition) => [reason, limit])),
    today: goalSpendOn(goal, from.today().date),
    total,
    addedAt: iso(goal.addedAt),
  };
}

export function goalDetail(from: GoalViewContext, goal: Goal): GoalDetail {
  const { store } = from;
  const decisions = answeredCardsOfGoal(store, goal.id, MAX_DECISIONS).flatMap((card) => {
    const { id, topic, answer, closedAt = 0 } = card;
    if (!answer || topic.kind === "notice" || topic.kind === "limit") return [];
    // A rejected plan lists its todos here, since they appear nowhere else in the goal.
    const plan =
      topic.about === "plan" && answer.position !== 1 ? ` (${topic.todos.map(({ text }) => text).join("; ")})` : "";
    const words = [answer.option, answer.edit && `edited to ${answer.edit}`, answer.text].filter(Boolean).join(": ");
    return { card: id, question: describeCard(card).title + plan, answer: words, by: answer.by, at: iso(closedAt) };
  });
  return {
    ...goalView(from, goal),
    todos: todosOf(store, goal.id).map((todo) => ({
      ...todoView(store.state, todo),
      held: todo.task && lastingHold(from, store.state.get("tasks", todo.task)),
    })),
    decisions,
    cards: store.state
      .openCardsOfGoal(goal.id)
      .filter(({ topic }) => topic.kind !== "notice")
      .map((card) => cardView(store.state, card)),
  };
}

export function nextView(state: State, next: GoalDecision): NextView {
  const { decision, reason } = next;
  return {
    decision,
    reason,
    text: describeNext(next),
    todo: "todo" in next ? todoView(state, next.todo) : undefined,
    until: "until" in next ? iso(next.until) : undefined,
  };
}

export function todoView(state: State, todo: Todo): TodoView {
  const { id, text, mine, priority = 0, after, waitsFor, attempts, setback, task, lease, card, evidence } = todo;
  const cards = card ? [card] : task ? state.get("tasks", task).waitingOn : [];
  const verify = mine ? undefined : verifyCommandOf(todo, state.get("rules", state.get("goals", todo.goal).rule).rule);
  const liveStates = {
    open: waitsFor.length > 0 ? "blocked" : "ready",
    claimed: cards.length > 0 ? "awaiting" : "working",
  } as const;
  return {
    id,
    text,
    state: todo.state === "open" || todo.state === "claimed" ? liveStates[todo.state] : todo.state,
    mine: mine !== undefined,
    priority,
    after,
    waitsFor,
    verify: evidence?.verify ?? (verify && shellText(verify)),
    attempts,
    setback: setback && !isTodoFinished(todo) ? describeRelease(setback) : undefined,
    task,
    lastTask: todo.lastTask,
    cards,
    lease: lease && { id: lease.id, by: lease.by, until: iso(lease.until) },
    evidence: evidence && { ...evidence, at: iso(evidence.at) },
  };
}

/** Says why a queued task cannot start. Returns undefined if the task only waits for a running job to end. */
function lastingHold(from: GoalViewContext, task: Task): TodoView["held"] {
  const admission = task.state === "queued" ? from.admission?.(task) : undefined;
  if (!admission || admission.reason === "go" || endsWithRunningJob(admission)) return undefined;
  return { hold: admission.reason, reason: describeHold(admission) };
}

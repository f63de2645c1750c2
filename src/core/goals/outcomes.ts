import { ensureLimitCard, notify, openCard, withdrawNotice } from "../cards/lifecycle.js";
import type { Answer, Card } from "../cards/rows.js";
import type { Decision } from "../handlers.js";
import type { TodoId } from "../ids.js";
import { limitKey } from "../limits/budgets.js";
import { effectiveRuleOf, shellText } from "../rules/effective-rule.js";
import type { State } from "../state.js";
import type { Task } from "../tasks/rows.js";
import { hasOpenPlan, MAX_SETBACKS } from "./next.js";
import type { ProposedTodo, ReleaseCause } from "./rows.js";
import { validateTodos } from "./validation.js";

/** Opens the cards that the goal's state calls for, and withdraws those that it no longer needs. */
export function* syncGoalCards(state: State, name: string): Decision {
  const goal = state.get("goals", name);
  if (goal.closed) return;
  const owner = { rule: goal.rule };
  for (const { id: todo, text, mine } of state.readyTodos(name, "people", Infinity)) {
    const question = { title: text, options: mine?.options ?? [] };
    const card = yield* openCard(state, { kind: "question", about: "todo", goal: name, todo, ...question }, owner);
    yield { type: "todo.claimed", goal: name, todo, card };
  }

  const stalled = { about: "goal-stalled", goal: name, setbacks: goal.setbacks } as const;
  if (goal.setbacks < MAX_SETBACKS) yield* withdrawNotice(state, limitKey(stalled));
  else if (!state.openCard(limitKey(stalled))) yield* ensureLimitCard(state, stalled, owner);

  const [key, todos] = [`finished:${name}`, state.countTodos(name)];
  if (todos === 0 || hasOpenPlan(state, name) || state.unfinishedTodos(name).length > 0)
    yield* withdrawNotice(state, key);
  else yield* notify(state, { about: "goal-finished", goal: name, todos }, { ...owner, once: `${key}/${todos}` }, key);
}

/** Updates a goal after one of its tasks has ended: the todo is done, or is released for another attempt. */
export function* applyGoalTaskEnd(state: State, task: Task): Decision {
  const { id, goal, todo, submission, evidence, reason } = task;
  if (goal === undefined || state.get("goals", goal).closed) return;
  const isStopped = reason?.cause === "person" || reason?.cause === "limit";
  const isInterrupted = task.state === "stopped" && !isStopped && reason?.cause !== "expired";

  if (todo === undefined) {
    if (!hasOpenPlan(state, goal) && !isStopped && state.countTodos(goal) === 0)
      yield { type: "plan.missed", goal, isSetback: !isInterrupted };
  } else if (state.get("todos", todo).task !== id) {
    return;
  } else if (task.state === "done" && evidence?.exitCode === 0) {
    const verify = shellText(effectiveRuleOf(state, task).verify ?? "");
    const by = submission?.by ?? task.session?.agent ?? task.rule;
    const summary = submission ? submission.text : task.summary;
    const { commit, changedTests } = evidence;
    const proof = { by, summary, task: id, commit, verify, changedTests };
    yield { type: "todo.done", goal, todo, task: id, evidence: proof };
  } else if (submission) {
    yield { type: "todo.returned", goal, todo, task: id };
  } else {
    const cause: ReleaseCause = isStopped ? "stopped" : isInterrupted ? "interrupted" : "failed";
    yield {
      type: "todo.released",
      goal,
      todo,
      cause,
      lastTask: id,
      text: reason && "error" in reason ? reason.error : undefined,
    };
  }
  yield* syncGoalCards(state, goal);
}

export function* applyGoalAnswer(state: State, { topic }: Card, { by, position, option, text }: Answer): Decision {
  if (topic.about === "todo") {
    const summary = [option, text].filter(Boolean).join(": ");
    yield { type: "todo.done", goal: topic.goal, todo: topic.todo, evidence: { by, summary } };
  } else if (topic.about === "plan") {
    if (position === 1) yield* addTodos(state, topic.goal, topic.todos, by);
    // A rejection with a note asks for a better plan. After a bare rejection, no agent is asked to plan again.
    else if (text !== undefined && state.countTodos(topic.goal) === 0)
      yield { type: "plan.missed", goal: topic.goal, isSetback: false };
  } else if (topic.about === "goal-stalled") {
    yield { type: "goal.extended", goal: topic.goal };
  } else {
    return;
  }
  yield* syncGoalCards(state, topic.goal);
}

export function* addTodos(state: State, goal: string, todos: ProposedTodo[], by: string, before?: TodoId[]): Decision {
  const ids = new Map<string, TodoId>();
  for (const { key, after = [], ...input } of validateTodos(state, state.get("goals", goal), todos)) {
    const todo: TodoId = `d${state.nextNumber("todos")}`;
    const needed = new Set(after.map((name) => ids.get(name) ?? (name as TodoId)));
    yield { type: "todo.added", goal, todo, by, after: [...needed], before: before ?? [], ...input };
    if (key !== undefined) ids.set(key, todo);
  }
}

/** Opens one card for all the proposed todos. Throws `Refused` if they could not be added. */
export function* proposeTodos(state: State, name: string, todos: ProposedTodo[], task?: Task["id"]): Decision {
  const goal = state.get("goals", name);
  validateTodos(state, goal, todos);
  const plan = { goal: name, objective: goal.objective, todos, options: ["accept", "reject"] };
  yield* openCard(state, { kind: "question", about: "plan", ...plan }, { task, rule: goal.rule });
  yield* syncGoalCards(state, name);
}

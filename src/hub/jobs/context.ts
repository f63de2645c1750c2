import { fitToBatch, MAX_BATCH_EVENTS } from "../../core/events/batch.js";
import type { Delivery } from "../../core/events/rows.js";
import type { ActionId, CardId, TodoId } from "../../core/ids.js";
import type { PullFeedback } from "../../core/pulls/rows.js";
import type { Round } from "../../core/rounds/rows.js";
import { effectiveRuleOf } from "../../core/rules/effective-rule.js";
import { loadedSources, settingsOf } from "../../core/rules/queries.js";
import type { Task } from "../../core/tasks/rows.js";
import type { Context, ContextAction, ContextAnswer, ContextEvent } from "../../runner/plan.js";
import { countTasksIn, roundsOf, tasksIn } from "../../store/queries.js";
import type { Store } from "../../store/store.js";
import { asText } from "../../text/json.js";
import { finishedSince } from "../../views/finished.js";
import { todoView } from "../../views/goals.js";
import { todoHandOff } from "../../views/hand-off.js";
import { describeCard } from "../../wording/cards.js";
import { describeRefusal } from "../../wording/refusals.js";
import { dayOf } from "../engine/days.js";
import { taskMarker } from "../intake/task-marker.js";
import type { PlanDeps } from "./deps.js";
import { messagesAtStart } from "./messages.js";
import { reviewedWork } from "./review-plan.js";

const RECAP_LENGTH = 20;
const RECAP_FACTS = 500;
const MAX_RECENT_TASKS = 50;

/** What a round's agent is told: the events, answers and results that are new since the task's last round. */
export function roundContext({ store, home }: PlanDeps, task: Task, round: Round): Context {
  const { lastDoneAt, rule } = store.state.get("rules", round.rule);
  const mayPost =
    effectiveRuleOf(store.state, task).deliver !== undefined ||
    loadedSources(store.state).some(({ isForge }) => isForge);
  const { exitCode, outputSeq = 0, failedAtStart, hasConflicts } = task.evidence ?? {};
  const { answered = [], actions = [], timer, retry, replyError, refusal, feedbackSeq } = task.news;
  const unanswered = answered.map((card) => store.state.get("cards", card)).filter(({ answer }) => !answer);
  return {
    task: task.id,
    round: round.number,
    lastDoneAt: lastDoneAt === undefined ? null : new Date(lastDoneAt).toISOString(),
    answers: answered.filter((card) => isAnswered(store, card)).map((card) => answerContext(store, card)),
    actions: actions.map((action) => actionContext(store, action, round)),
    ...messagesAtStart(store.state, task, round),
    unanswered:
      unanswered.length > 0
        ? unanswered.map((card) => ({ card: card.id, title: describeCard(card).title }))
        : undefined,
    verify: exitCode
      ? { exitCode, output: asText(store.log.body(outputSeq)) ?? "", failedAtStart, hasConflicts }
      : undefined,
    lessons: rule.learn ? store.state.lessonsOf(rule.name).map(({ text }) => text) : [],
    recentTasks:
      rule.recentTasksMs === undefined
        ? undefined
        : recentTasksContext(store, Math.min(round.startedAt - rule.recentTasksMs, lastDoneAt ?? Infinity)),
    pullRequest:
      task.pull || feedbackSeq !== undefined
        ? { url: task.pull?.url, ...(feedbackSeq === undefined ? {} : (store.log.body(feedbackSeq) as PullFeedback)) }
        : undefined,
    retry: retry && { ...retry },
    objections: task.review?.returned && task.review.opinion?.objections,
    review: round.role && { summary: task.summary },
    timer: timer && { ...timer },
    replyError: refusal ? `${replyError}: ${describeRefusal(refusal)}` : replyError,
    goal: task.goal === undefined ? undefined : goalContext(store, round, task.goal, task.todo),
    events: deliveriesOfRound(store, task, round).map((delivery) => eventContext(store, delivery)),
    recap: needsRecap(task) ? buildRecap(store, task) : undefined,
    mark: mayPost ? taskMarker(home, task) : undefined,
  };
}

/** What a reviewer is told: the work, and all that its author has worked from. */
export function reviewerContext(store: Store, task: Task, round: Round): Context {
  const { answers = [], events = [] } = buildRecap(store, task) ?? {};
  return {
    task: task.id,
    round: round.number,
    lastDoneAt: null,
    answers,
    actions: [],
    ...messagesAtStart(store.state, { ...task, session: undefined }, round),
    lessons: [],
    review: reviewedWork(store, task),
    pullRequest: task.pull && { url: task.pull.url },
    goal: task.goal === undefined ? undefined : goalContext(store, round, task.goal, task.todo),
    events,
  };
}

/** The round's batch of events. After a retry, the latest of the task's earlier events fill what room is left. */
function deliveriesOfRound({ state }: Store, { id, cursor, news }: Task, { through }: Round): Delivery[] {
  const [after, limit] = news.retry ? [0, Infinity] : [cursor, MAX_BATCH_EVENTS];
  const deliveries = state.deliveriesAfter(id, after, limit).filter((delivery) => delivery.id <= through);
  return news.retry ? fitToBatch(deliveries.slice(-MAX_BATCH_EVENTS).toReversed()).toReversed() : deliveries;
}

function recentTasksContext(store: Store, since: number): Context["recentTasks"] {
  const { finished, counts } = finishedSince(store, since, MAX_RECENT_TASKS);
  const awaiting = tasksIn(store, "awaiting", MAX_RECENT_TASKS).map(({ id, rule, subject = null, waitingOn }) => {
    return { id, rule, subject, cards: waitingOn.map((card) => describeCard(store.state.get("cards", card)).title) };
  });
  return {
    // A span longer than all of history would give a time that has no ISO form.
    since: new Date(Math.max(since, 0)).toISOString(),
    finished,
    awaiting,
    counts: { ...counts, awaiting: countTasksIn(store, "awaiting") },
  };
}

function goalContext(store: Store, round: Round, name: string, id?: TodoId): Context["goal"] {
  const { state } = store;
  const today = () => dayOf(round.startedAt, settingsOf(state).timezone);
  const goal = state.get("goals", name);
  const todo = id && todoView(state, state.get("todos", id));
  return {
    name,
    objective: goal.objective,
    todo: todo && { id: todo.id, text: todo.text, verify: todo.verify ?? "" },
    handOff: todoHandOff({ store, today }, goal, id),
  };
}

/** Whether the task has done work that its current session has not seen. Even an interrupted round may have changed files. */
function needsRecap({ cursor, session, progress }: Task): boolean {
  return session?.isBehind ? cursor > 0 || progress.rounds > 0 : cursor > 0 && !session?.used;
}

function buildRecap(store: Store, task: Task): Context["recap"] {
  const earlier = store.state.deliveriesAfter(task.id, 0, RECAP_LENGTH).filter(({ id }) => id <= task.cursor);
  const questions = store.log
    .ofTask(task.id, RECAP_FACTS)
    .flatMap((fact) => (fact.type === "task.released" ? fact.card : []))
    .filter((card) => store.state.get("cards", card).topic.kind === "question" && isAnswered(store, card));
  return {
    rounds: roundsOf(store, task.id, RECAP_LENGTH).flatMap(({ outcome, summary, role }) =>
      outcome && !role ? { outcome, summary } : [],
    ),
    answers: questions.slice(-RECAP_LENGTH).map((card) => answerContext(store, card)),
    events: fitToBatch(earlier).map((delivery) => eventContext(store, delivery)),
  };
}

function eventContext(store: Store, delivery: Delivery): ContextEvent {
  const { id, seq, source, type, subject = null, actor = null } = store.state.get("events", delivery.event);
  return { id, source, type, subject, actor, data: store.log.body(seq) };
}

function isAnswered({ state }: Store, card: CardId): boolean {
  return state.get("cards", card).answer !== undefined;
}

function answerContext(store: Store, id: CardId): ContextAnswer {
  const card = store.state.get("cards", id);
  const hosts = card.topic.about === "hosts" ? card.topic.hosts.map(({ host }) => host) : undefined;
  return { card: id, title: describeCard(card).title, hosts, by: "", ...card.answer };
}

function actionContext(store: Store, id: ActionId, round: Round): ContextAction {
  const { command, state, exitCode, outputSeq, text, grantedTo } = store.state.get("actions", id);
  const output = outputSeq === undefined ? undefined : (asText(store.log.body(outputSeq)) ?? "");
  const isKnown =
    state === "ran" || state === "rejected" || state === "withdrawn" || (state === "granted" && grantedTo === round.id);
  return { command, state: isKnown ? state : state === "dropped" ? "lapsed" : "unknown", exitCode, output, text };
}

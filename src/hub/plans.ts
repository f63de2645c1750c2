import { MAX_BATCH_EVENTS, withinBounds } from "../core/batch.js";
import type { CardId } from "../core/ids.js";
import type { Delivery, Round, Task } from "../core/rows.js";
import type { Context, ContextAnswer, ContextEvent, Plan } from "../runner/plan.js";
import { roundsOf } from "../store/queries.js";
import type { Store } from "../store/store.js";
import { describeCard } from "../wording/cards.js";
import { variablesOf } from "./machine.js";

const RECAP_LENGTH = 20;
const RECAP_FACTS = 500;

/** A running round's plan, from stored state alone, so that any hub can make it. */
export function planOf(store: Store, round: Round): Plan {
  const task = store.state.get("tasks", round.task);
  const { rule } = store.state.get("rules", round.rule);
  return {
    agent: rule.agent,
    session: { id: round.session, transcript: task.session?.transcript },
    cwd: round.directory ?? "",
    prompt: rule.prompt,
    skill: rule.skill,
    access: round.access,
    env: variablesOf(rule),
    emits: rule.emits,
    roundTimeMs: rule.limits.roundTimeMs,
    keepsDirectory: task.keepsDirectory ?? false,
    context: contextOf(store, task, round),
  };
}

function contextOf(store: Store, task: Task, round: Round): Context {
  const { lastDoneAt } = store.state.get("rules", round.rule);
  const deliveries = store.state.deliveriesAfter(task.id, task.cursor, MAX_BATCH_EVENTS);
  const { answered = [], timer, replyError } = task.news;
  return {
    task: task.id,
    round: round.number,
    lastDoneAt: lastDoneAt === undefined ? null : new Date(lastDoneAt).toISOString(),
    answers: answered.map((card) => answerOf(store, card)),
    timer,
    replyError,
    events: deliveries.filter(({ id }) => id <= round.through).map((delivery) => eventOf(store, delivery)),
    recap: task.cursor > 0 && !task.session?.used ? recapOf(store, task) : undefined,
  };
}

function recapOf(store: Store, task: Task): Context["recap"] {
  const earlier = store.state.deliveriesAfter(task.id, 0, RECAP_LENGTH).filter(({ id }) => id <= task.cursor);
  const questions = store.log
    .ofTask(task.id, RECAP_FACTS)
    .flatMap((fact) => (fact.type === "task.released" ? fact.card : []))
    .filter((card) => store.state.get("cards", card).topic.kind === "question");
  return {
    rounds: roundsOf(store, task.id, RECAP_LENGTH).flatMap(({ outcome, summary }) =>
      outcome ? { outcome, summary } : [],
    ),
    answers: questions.slice(-RECAP_LENGTH).map((card) => answerOf(store, card)),
    events: withinBounds(earlier).map((delivery) => eventOf(store, delivery)),
  };
}

function eventOf(store: Store, delivery: Delivery): ContextEvent {
  const { id, source, type, subject = null, actor = null } = store.state.get("events", delivery.event);
  return { id, source, type, subject, actor, data: store.log.body(id) };
}

function answerOf(store: Store, id: CardId): ContextAnswer {
  const card = store.state.get("cards", id);
  return { card: id, title: describeCard(card).title, by: "", ...card.answer };
}

import { existsSync } from "node:fs";
import type { RecordedFact } from "../core/facts.js";
import type { CardId, EventId, RoundId, TaskId } from "../core/ids.js";
import { ASK_SOURCE } from "../core/outside/types.js";
import type { Usage } from "../core/rounds/results.js";
import type { Action } from "../core/actions/rows.js";
import type { Round } from "../core/rounds/rows.js";
import type { Delivery, EventRow } from "../core/events/rows.js";
import { writtenRules } from "../core/rules/queries.js";
import { hasEnded, type Task } from "../core/tasks/rows.js";
import { isSchedule } from "../core/rules/rule.js";
import { RunFolder } from "../runner/run-folder.js";
import { deliveriesOf, roundsOf } from "../store/queries.js";
import type { Home } from "../system/home.js";
import { closestMatch, plural, quoted, tail } from "../text/phrases.js";
import { describeClosing } from "../wording/cards.js";
import { describeGone } from "../wording/card-details.js";
import { describeEvent, describeFact } from "../wording/facts.js";
import {
  cardView,
  eventView,
  iso,
  roundView,
  taskView,
  type CardView,
  type EventView,
  type RoundView,
  type TaskView,
  type ViewContext,
} from "./items.js";
import { describeCopy } from "./channels.js";
import { readOutput } from "./review-context.js";
import { explainMisses } from "./misses.js";

const MAX_STEPS = 500;
const OUTPUT_LINES = 40;

export type StoryId = EventId | TaskId | RoundId | CardId;

export interface TaskStory extends TaskView {
  steps: { seq: number; at: string; type: string; text: string }[];
  usage: Usage;
  /** The number of finished rounds that reported no usage, and so are missing from `usage`. */
  roundsOfUnknownCost: number;
}

export interface Story {
  id: StoryId;
  event?: EventView;
  round?: RoundView & { output: string[] };
  card?: CardView;
  /** What became of the event or the card, in sentences. */
  notes: string[];
  tasks: TaskStory[];
}

/** Returns the history of an event, task, round or card, as `why` prints it, or undefined for an unknown id. */
export function findStory(from: ViewContext, id: StoryId): Story | undefined {
  const { state } = from.store;
  const stories = (ids: (TaskId | undefined)[]) =>
    ids.flatMap((task) => (task ? taskStory(from, state.get("tasks", task)) : []));

  if (isOfKind(id, "e")) {
    const event = state.find("events", id);
    if (!event) return undefined;
    const view = eventView(from, event);
    const gone = from.store.log.hasBody(event.seq) ? [] : [describeGone("data")];
    return { id, event: view, notes: [...explainRouting(from, event), ...gone], tasks: stories(view.tasks) };
  }
  if (isOfKind(id, "r")) {
    const round = state.find("rounds", id);
    if (!round) return undefined;
    const output = new RunFolder(from.home.runFolder(round)).output.read().slice(-OUTPUT_LINES);
    const notes = isOutputGone(from.home, round) ? [describeGone("output")] : [];
    return { id, round: { ...roundView(round), output }, notes, tasks: stories([round.task]) };
  }
  if (isOfKind(id, "c")) {
    const card = state.find("cards", id);
    if (!card) return undefined;
    const answerEvent = state.eventByKey(ASK_SOURCE, id);
    const event = answerEvent && eventView(from, answerEvent);
    const notes = [
      ...(card.state === "open" ? [] : [`${id} was ${describeClosing(card)}`]),
      ...new Set(state.copiesOf(id).flatMap((copy) => describeCopy(state, copy) ?? [])),
    ];
    return { id, event, card: cardView(state, card), notes, tasks: stories(event?.tasks ?? [card.task]) };
  }
  return state.find("tasks", id) && { id, notes: [], tasks: stories([id]) };
}

/** Whether a fact belongs in a timeline. Bookkeeping facts only repeat what the facts around them say. */
export function isNotable(fact: RecordedFact): boolean {
  return ![
    "task.queued",
    "task.released",
    "copy.queued",
    "copy.skipped",
    "post.queued",
    "post.begun",
    "cursor.moved",
    "diff.stored",
  ].includes(fact.type);
}

/** Whether the folder of a finished round or action has been removed. False for a function agent, which has none. */
export function isOutputGone(home: Home, job: Round | Action): boolean {
  const { id, startedAt, finishedAt } = job;
  if (startedAt === undefined || finishedAt === undefined || "hub" in job) return false;
  return !existsSync(home.runFolder({ id, startedAt }));
}

function isOfKind<Letter extends string>(id: string, letter: Letter): id is `${Letter}${number}` {
  return id.startsWith(letter);
}

function taskStory(from: ViewContext, task: Task): TaskStory {
  const { state, log } = from.store;
  // A limit's card may hold several tasks, and its answer is logged under one. The others show their release.
  const isReleaseBySharedCard = (fact: RecordedFact) =>
    fact.type === "task.released" && state.get("cards", fact.card).task !== task.id;
  const outputOf = ({ type, seq }: RecordedFact) =>
    ((type === "action.finished" || type === "verify.finished") && tail(readOutput(log, seq), 1000)) || [];
  const steps = log
    .ofTask(task.id, MAX_STEPS)
    .filter((fact) => isNotable(fact) || isReleaseBySharedCard(fact))
    .map((fact) => ({
      seq: fact.seq,
      at: iso(fact.at),
      type: fact.type,
      text: [describeFact(state, fact), outputOf(fact)].flat().join("\n"),
    }));
  const finished = roundsOf(from.store, task.id, Infinity).filter(({ outcome }) => outcome);
  const usage = {
    tokens: sumUsage(finished, "tokens"),
    usd: sumUsage(finished, "usd"),
    estimated: finished.some((round) => round.usage?.estimated) || undefined,
  };
  const roundsOfUnknownCost = finished.filter((round) => !round.usage).length;
  return { ...taskView(from, task), steps, usage, roundsOfUnknownCost };
}

function sumUsage(rounds: Round[], unit: "tokens" | "usd"): number | undefined {
  const known = rounds.flatMap(({ usage }) => usage?.[unit] ?? []);
  return known.length === 0 ? undefined : known.reduce((sum, amount) => sum + amount);
}

/** Says in sentences what each rule did with an event, or why nothing ran. */
export function explainRouting(from: ViewContext, event: EventRow): string[] {
  const { state } = from.store;
  const deliveries = deliveriesOf(from.store, event.id);
  const card = event.heldBy && state.get("cards", event.heldBy);
  const emitter = event.round && state.get("rounds", event.round);
  const misses = explainMisses(from.store, event);
  const hadNoListener = event.matched.length + misses.length + deliveries.length === 0;
  return [
    emitter &&
      `${describeEvent(event)} was emitted by ${emitter.id} of ${emitter.task}, in the chain from ${event.chain}`,
    event.echoOf && `${event.id} reports what ${event.echoOf} did itself, in the chain from ${event.chain}`,
    card &&
      `It is past the hop limit. ${card.id} ${card.state === "open" ? "holds it" : `was ${describeClosing(card)}`}`,
    hadNoListener &&
      `Nothing ran: no rule listened to the source ${quoted(event.source)}${suggestSource(from, event.source)}`,
    ...misses.map(({ rule, text }) => `Rule ${quoted(rule)} did not take it: ${text}`),
    !hadNoListener && deliveries.length === 0 && !card && describeOtherRules(from, event),
    ...deliveries.map((delivery) => `Rule ${quoted(delivery.rule)}: ${describeDelivery(from, delivery)}`),
  ].filter((note) => typeof note === "string");
}

function describeOtherRules({ store }: ViewContext, { source }: EventRow): string | false {
  const others = writtenRules(store.state).filter(({ rule: { when } }) => isSchedule(when) || when.source !== source);
  const names = others.map(({ id }) => quoted(id)).join(", ");
  return others.length > 0 && `The other rules do not listen to ${quoted(source)}: ${names}`;
}

function suggestSource({ store, home }: ViewContext, source: string): string {
  const rules = writtenRules(store.state);
  if (rules.length === 0) return `. The home ${home.root} has no rules`;
  const others = rules.flatMap(({ rule: { when } }) => (isSchedule(when) || when.source === source ? [] : when.source));
  const near = closestMatch(source, others);
  return near === undefined ? "" : `. One listens to ${quoted(near)}`;
}

function describeDelivery(from: ViewContext, delivery: Delivery): string {
  const { id, task: taskId, superseded, handedTo, closes, event } = delivery;
  const task = from.store.state.get("tasks", taskId);
  if (handedTo) return `${task.id} ended first, and ${handedTo} took its place`;
  if (superseded) return `it gave way to a later tick in ${task.id}`;
  const rounds = roundsOf(from.store, task.id, MAX_STEPS);
  const first = rounds.find(({ through }) => through >= id);
  if (first) return `${task.id} got it in ${first.id}`;
  if (!hasEnded(task)) return `it waits for the next round of ${task.id}`;
  if (closes && task.reason?.cause === "subject-closed") return `it closed the subject, which stopped ${task.id}`;
  const handed = deliveriesOf(from.store, event).some((other) => other.task === task.next);
  if (handed) return `${task.id} ended first, and handed it to ${task.next}`;
  return `it was dropped when ${task.id} ended as ${task.state}, after ${plural(task.rounds, "round")}`;
}

import type { FactOf, RecordedFact } from "../../core/facts.js";
import type { ActionId, CardId, MessageId, RoundId } from "../../core/ids.js";
import type { MessageContent } from "../../core/messages/rows.js";
import type { Outcome } from "../../core/rounds/results.js";
import type { CallEntry, ResultEntry } from "../../runner/record-entries.js";
import { tail } from "../../text/phrases.js";
import { describeGone, describeVerifyResult } from "../../wording/card-details.js";
import { describeFact } from "../../wording/facts.js";
import { describeRoundAgent, describeRoundEnd } from "../../wording/tasks.js";
import { explainUnverified } from "../../wording/workspace.js";
import { cardView, iso, type CardView, type ViewContext } from "../items.js";
import { DETAIL_LIMITS, eventContent, readOutput, type EventContent } from "../review-context.js";
import { isNotable, isOutputGone } from "../story.js";
import { findRecord, type JobId } from "./position.js";

const MAX_OUTPUT_LENGTH = 4000;

/** The facts that other items already tell of: a card shows its proposal, its task's wait and its copies. */
const LEFT_OUT = /^(action\.proposed|task\.(created|held|extended)|card\.reminded|copy\.|expiry\.)/;

type ItemContent =
  /** An event that was given to the task. */
  | { kind: "event"; event: EventContent }
  /** What a person said to the task. */
  | ({ kind: "said"; message: MessageId } & MessageContent)
  | { kind: "round"; round: RoundId; agent: string; worker?: string }
  /** A message of the model. */
  | { kind: "message"; text: string }
  /** A tool call, and later its result. The two have the same `job` and `call`. */
  | ({ job: JobId } & (CallEntry | ResultEntry))
  /** Plain output: of a script, of set-up, verify or an action, or autoloop's own remarks. */
  | { kind: "output"; job: JobId; text: string }
  /** The end of a round. `summary` is the agent's own, or the error. */
  | { kind: "reply"; round: RoundId; outcome: Outcome; text: string; summary?: string }
  | { kind: "card"; card: CardView }
  | { kind: "answer"; card: CardId; by: string; option?: string; edit?: string; text?: string }
  /** The start of an approved action. */
  | { kind: "action"; action: ActionId; command: string }
  /** `output` is set only if the round has no record, which would hold it. */
  | { kind: "verify"; exitCode: number; verified: boolean; text: string; output?: string }
  /** Says that a part of the conversation is not stored, and why. */
  | { kind: "gap"; text: string }
  /** Any other fact, in a sentence. */
  | { kind: "note"; fact: string; text: string; output?: string };

/** One step of a task's conversation. `id` is unique within the task. Plain output has no time. */
export type ConversationItem = ItemContent & { id: string; at?: string };

/** Returns the items that a fact of a task gives, in order. Bookkeeping gives none. */
export function itemsOfFact(from: ViewContext, fact: RecordedFact): ConversationItem[] {
  if (!isNotable(fact) || LEFT_OUT.test(fact.type)) return [];
  return contentsOf(from, fact).map((content, index) => ({ id: `${fact.seq}.${index}`, at: iso(fact.at), ...content }));
}

function contentsOf(from: ViewContext, fact: RecordedFact): ItemContent[] {
  const { state, log } = from.store;
  const outputUnlessRecorded = (job: JobId) =>
    (!findRecord(from, job)?.extent().end && tail(readOutput(log, fact.seq), MAX_OUTPUT_LENGTH)) || undefined;

  if (fact.type === "event.routed")
    return [{ kind: "event", event: eventContent(from, state.get("events", fact.event), DETAIL_LIMITS.brief) }];
  if (fact.type === "message.sent") {
    const { message, by, text, quote, comments } = fact;
    return [{ kind: "said", message, by, text, quote, comments }];
  }
  if (fact.type === "round.started" || fact.type === "attachment.started") {
    const round = state.get("rounds", fact.round);
    const { id, worker } = round;
    const isPlain = "use" in fact && fact.use !== "command" && findRecord(from, id)?.isPlain();
    const gap = isOutputGone(from.home, round)
      ? `${describeGone("output")}: its messages and calls have been pruned, or were left out of a backup`
      : isPlain && "An earlier release recorded this round, without the output of its calls";
    const start: ItemContent = { kind: "round", round: id, agent: describeRoundAgent(round), worker };
    return gap ? [start, { kind: "gap", text: gap }] : [start];
  }
  if (fact.type === "round.finished") {
    const { round, outcome, summary } = fact;
    return [{ kind: "reply", round, outcome, text: describeRoundEnd(state, { ...fact, summary: undefined }), summary }];
  }
  // A failure is told once, by its round. The task's end and its notice would each repeat the whole error.
  if ("topic" in fact && fact.topic.about === "task-failed") return [];
  if (fact.type === "task.ended" && fact.reason?.cause === "error" && isToldByRound(from, fact, fact.reason.error))
    return [{ kind: "note", fact: fact.type, text: describeFact(state, { ...fact, reason: undefined }) }];
  if (fact.type === "card.opened") {
    const { topic } = fact;
    const card = cardView(state, state.get("cards", fact.card));
    // The evidence against changed tests is long, and the card's own page has it.
    return [
      { kind: "card", card: topic.about === "tests-changed" ? { ...card, text: explainUnverified(topic) } : card },
    ];
  }
  if (fact.type === "card.answered" && (fact.option ?? fact.text ?? fact.edit) !== undefined) {
    const { card, by, option, edit, text } = fact;
    return [{ kind: "answer", card, by, option, edit, text }];
  }
  if (fact.type === "action.approved" && fact.card) return [];
  if (fact.type === "action.started")
    return [{ kind: "action", action: fact.action, command: state.get("actions", fact.action).command }];
  if (fact.type === "verify.finished") {
    const { exitCode, changedTests, round } = fact;
    const verified = exitCode === 0 && !changedTests;
    return [
      { kind: "verify", exitCode, verified, text: describeVerifyResult(fact), output: outputUnlessRecorded(round) },
    ];
  }
  const output =
    fact.type === "action.finished" && fact.outcome === "ran" ? outputUnlessRecorded(fact.action) : undefined;
  return [{ kind: "note", fact: fact.type, text: describeFact(state, fact), output }];
}

/** Whether the error that ended a task is the summary of the round before that end. */
function isToldByRound(
  { store }: ViewContext,
  { task, seq }: FactOf<"task.ended">,
  error: string | undefined,
): boolean {
  for (const fact of store.log.walkTask(task, seq - 1, "backward"))
    if (fact.type === "round.finished" || fact.type === "task.ended")
      return "summary" in fact && fact.summary === error;
  return false;
}

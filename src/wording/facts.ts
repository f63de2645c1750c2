import type { RecordedFact, FactOf } from "../core/facts.js";
import type { EventRow } from "../core/events/rows.js";
import type { State } from "../core/state.js";
import { formatDuration } from "../text/duration.js";
import { plural, quoted } from "../text/phrases.js";
import { localTime } from "../text/time.js";
import type { CardCopy } from "../core/outbox/rows.js";
import { describeCard, describeClosing } from "./cards.js";
import { describeVerifyResult } from "./card-details.js";
import { describeChannelFault } from "./channels.js";
import { GOAL_FACTS } from "./goals.js";
import { describeMessageContent } from "./messages.js";
import { PULL_FACTS } from "./pulls.js";
import { detailOpinion, summarizeOpinion } from "./reviews.js";
import { describeRoundEnd, describeRoundStart, describeSleep, describeTaskEnd, suffix } from "./tasks.js";
import { describeReopening } from "./reopening.js";
import { describeLoss } from "./restore.js";
import { match } from "./sentences.js";
import { describePostFact } from "./threads.js";

const ACTION_OUTCOMES = {
  stepped: "has ended",
  unknown: "was cut off, with its outcome unknown",
  changed: "did not run, because what it was approved for had changed",
  "not-started": "could not be started",
};

/** Describes a fact in one sentence, as `log` and `why` print it. */
export function describeFact(state: State, fact: RecordedFact): string {
  return match(fact, "type", {
    "rules.loaded": ({ rules, origin }) => `${plural(rules.length, "rule")} loaded from ${origin}`,
    "rules.rejected": ({ problems }) => `The rules were rejected: ${plural(problems.length, "problem")}`,
    "schedule.set": ({ nextAt, rule }) =>
      nextAt === undefined ? `${quoted(rule)} has no next run` : `${quoted(rule)} next runs at ${localTime(nextAt)}`,
    "work.paused": describePause,
    "work.resumed": describePause,
    "request.noted": () => "A request's key was noted, so that sending it again changes nothing",
    "secrets.noted": ({ channel }) =>
      `A digest of the secrets of ${quoted(channel)} was noted, so that changing them voids its card links`,
    "links.voided": ({ rule, channel }) =>
      `Card links${rule ? ` of ${quoted(rule)}` : ""}${channel ? ` in ${quoted(channel)}` : ""} became void`,
    "home.restored": ({ lost, by, takenAt }) =>
      lost ? describeLoss(lost).slice(0, -1) : `${by} restored this home from a backup of ${localTime(takenAt)}`,
    "clock.corrected": ({ from }) =>
      `The clock was set back from ${localTime(from)}, and all that waits goes on from now`,
    "action.doubted": ({ action }) => `${action} may have run in a time that the log lacks, so it will not be run`,
    "card.reissued": ({ card }) => `${card} was open in the backup. Its earlier buttons and links are void`,
    "cursor.moved": ({ source }) => `The source ${quoted(source)} noted how far it has got`,
    "source.troubled": ({ source, error }) => `The source ${quoted(source)} is in trouble: ${error}`,
    "source.recovered": ({ source }) => `The source ${quoted(source)} works again`,
    "source.forgotten": ({ source }) => `The source ${quoted(source)} was removed`,
    "event.received": ({ event }) => `${describeEvent(state.get("events", event))} arrived`,
    "event.routed": ({ event, task }) => `${describeEvent(state.get("events", event))} went to ${task}`,
    "event.superseded": ({ event }) => `${event} gave way to a later tick`,
    "event.held": ({ event, card }) => `${event} was held by ${card}`,
    "event.released": ({ event, card }) => `${event} was released by ${card}`,
    "event.dropped": ({ event, card }) => `${event} was dropped by ${card}`,
    "task.created": ({ task, rule, after, retryOf }) =>
      retryOf
        ? `${retryOf.by} started the work of ${retryOf.task} over, as ${task}`
        : `${task} began for rule ${quoted(rule)}${after ? `, with the events that ${after} left` : ""}`,
    "task.queued": ({ cause, task }) =>
      cause === "again"
        ? `${task} was queued again`
        : `${task} was queued by ${cause === "timer" ? "its" : cause === "message" ? "a" : "an"} ${cause}`,
    "task.slept": describeSleep,
    "task.held": ({ task, card }) => `${task} awaits ${card}, with no process running`,
    "task.released": ({ card, task }) =>
      state.get("cards", card).state === "open"
        ? `${card} released ${task}, and still holds other work`
        : `${card} released ${task}; it was ${describeClosing(state.get("cards", card))}`,
    "subject.closed": ({ event, task }) => `${event} closed the subject of ${task}`,
    "subject.reopened": ({ event, task }) => `${event} reopened the subject of ${task}`,
    "task.ended": (fact) => describeTaskEnd(state, fact),
    "task.reopened": describeReopening,
    "task.undone": ({ by, isUndone, task, files }) =>
      `${by} ${isUndone ? "undid" : "brought back"} the work of ${task}, in ${plural(files, "file")}`,
    "task.taken": ({ by, task, how, into, head }) =>
      how === "already"
        ? `${by} found the work of ${task} already in ${into}`
        : `${by} took the work of ${task} into ${into}, which moved to ${head.slice(0, 8)}`,
    "message.sent": (fact) => `${fact.by} said to ${fact.task}: ${describeMessageContent(fact)}`,
    "round.started": describeRoundStart,
    "round.finished": (fact) => describeRoundEnd(state, fact),
    "attachment.started": ({ attachedBy, task, agent, round }) =>
      `${attachedBy} attached to ${task}, with ${agent} in ${round}`,
    "attachment.stopped": ({ by, round }) => `${by} stopped the attachment ${round}`,
    "attachment.finished": (fact) => describeRoundEnd(state, fact),
    "diff.stored": ({ task }) => `The diff of ${task} was stored apart from the diff that its card shows`,
    "action.proposed": ({ action, proposal }) =>
      `${action} was proposed: ${proposal.command}\n${proposal.reason}`.trimEnd(),
    "action.approved": ({ action, by, text }) => `${action} was approved by ${by}${suffix(text)}`,
    "action.rejected": ({ action, by, text }) => `${action} was rejected by ${by}${suffix(text)}`,
    "action.withdrawn": ({ action }) => `${action} will not run, because a message came first`,
    "action.started": ({ action, task }) => `${action} started for ${task}: ${state.get("actions", action).command}`,
    "action.finished": ({ outcome, action, exitCode }) =>
      outcome === "ran" ? `${action} exited with code ${exitCode}` : `${action} ${ACTION_OUTCOMES[outcome]}`,
    "card.opened": (fact) => describeOpening(state, fact),
    "card.repeated": (fact) => describeOpening(state, fact),
    "card.reminded": ({ card }) => `${card} is still open, so a reminder goes out`,
    "expiry.set": ({ card, rule }) =>
      `${card} holds work of ${quoted(rule)} too, which waits no longer than that rule allows`,
    "expiry.reached": ({ card, rule }) => `${card} expired for ${quoted(rule)}, and stays open for other rules`,
    "channel.set": ({ channel }) => `Cards go to the channel ${quoted(channel.name)} (${channel.use})`,
    "channel.removed": ({ name }) => `The channel ${quoted(name)} was removed`,
    "channel.troubled": ({ name, trouble }) =>
      `The channel ${quoted(name)} is in trouble: ${describeChannelFault(trouble)}`,
    "channel.recovered": ({ name }) => `The channel ${quoted(name)} works again`,
    "post.queued": describePostFact,
    "post.begun": describePostFact,
    "post.sent": describePostFact,
    "post.skipped": describePostFact,
    "post.failed": describePostFact,
    "copy.queued": ({ copy }) => describeCopy(state, copy, "is to go to"),
    "copy.sent": ({ copy }) => describeCopy(state, copy, "is up to date in"),
    "copy.skipped": ({ copy }) => describeCopy(state, copy, "needs no message in"),
    "copy.failed": ({ copy, retryAt, at, error }) =>
      `${describeCopy(state, copy, "did not reach")}, and is tried again in ${formatDuration(retryAt - at)}: ${error}`,
    "card.answered": ({ card }) => `${card} was ${describeClosing(state.get("cards", card))}`,
    "card.withdrawn": ({ card }) => `${card} was ${describeClosing(state.get("cards", card))}`,
    "verify.finished": describeVerifyResult,
    "review.requested": ({ task, agent }) => `${task} goes to ${agent} for review`,
    "review.missed": ({ agent, error }) => `${agent} gave no verdict, and gets one more try${suffix(error)}`,
    "review.finished": ({ opinion, isReturned }) =>
      `${summarizeOpinion(opinion)}${isReturned ? ", so the work goes back" : ""}\n${detailOpinion(opinion)}`.trimEnd(),
    "review.declined": ({ task }) => `The author of ${task} changed nothing, so the objections stand`,
    "landing.requested": ({ task }) => `${task} may now land on its goal's branch`,
    "worker.joined": ({ name, capacity }) => `The worker ${name} is there, for ${plural(capacity, "round")} at a time`,
    "worker.left": ({ name, error }) => `The worker ${name} is not there${suffix(error)}`,
    "task.climbed": ({ task, agent }) => `${task} climbs to ${agent}, in a new session`,
    "lesson.kept": ({ lesson, rule, text }) => `${lesson} was kept for ${quoted(rule)}: ${text}`,
    "lesson.forgotten": ({ lesson, by }) => `${lesson} was forgotten by ${by}`,
    "task.extended": ({ task }) => `${task} got one more allowance`,
    "day.extended": ({ scope, date }) => `${scope ? quoted(scope) : "The home"} got one more allowance for ${date}`,
    "chain.extended": ({ chain, hops, rounds }) =>
      `The chain from ${chain} got ${plural(hops, "hop")} and ${plural(rounds, "round")} more`,
    "subject.extended": ({ subject }) => `${subject} got a new hourly allowance`,
    "outage.noticed": ({ agent, until, at, error }) => `${agent} is held for ${formatDuration(until - at)}: ${error}`,
    "outage.eased": ({ agent }) => `${agent} may send one round as a probe`,
    "outage.ended": ({ agent }) => `${agent} works again`,
    ...GOAL_FACTS,
    ...PULL_FACTS,
  });
}

export function describeEvent({ id, type, source, subject, actor, hops, skippedSlots }: EventRow): string {
  const details = [
    `${type} from ${source}`,
    subject && `on ${subject}`,
    actor && `by ${actor}`,
    hops > 0 && `at hop ${hops}`,
    skippedSlots && `after skipping ${plural(skippedSlots, "slot")}`,
  ];
  return `${id} (${details.filter(Boolean).join(" ")})`;
}

function describePause({ type, by, rule, keepOwn }: FactOf<"work.paused" | "work.resumed">): string {
  const exception = keepOwn ? ", but for those with a pause of their own" : "";
  return `${by} ${type.slice(5)} ${rule === undefined ? "all rules" : quoted(rule)}${exception}`;
}

function describeOpening(state: State, { type, card, task, topic }: FactOf<"card.opened" | "card.repeated">): string {
  const shown = topic.about === "overflow" ? { kind: "notice" as const, ...topic.latest } : topic;
  const { title } = describeCard({ ...state.get("cards", card), topic: shown, task });
  return `${card} (${topic.kind}) ${type.slice(5)}: ${title}`;
}

function describeCopy(state: State, copy: CardCopy["id"], step: string): string {
  const { card, channel } = state.get("copies", copy);
  return `${card} ${step} ${quoted(channel)}`;
}

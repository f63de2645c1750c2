import type { Recorded, RoundFinished } from "../core/facts.js";
import type { Outcome } from "../core/results.js";
import type { EventRow } from "../core/rows.js";
import type { State } from "../core/state.js";
import { formatDuration } from "../text/duration.js";
import { plural, quoted } from "../text/phrases.js";
import { describeCard, describeClosing } from "./cards.js";
import { describeEnd, describeUsage } from "./reasons.js";
import { describeTrouble } from "./messages.js";
import { describeGoalFact } from "./goals.js";
import { describePullFact } from "./pulls.js";

const OUTCOMES: Record<Outcome, string> = {
  done: "finished the work",
  nothing: "found nothing to do",
  failed: "failed",
  asked: "asked, and exited",
  proposed: "stopped at an action, and exited",
  "not-started": "could not be set up",
  blocked: "could not put its work on the branch",
  later: "asked to be woken later",
  malformed: "gave a reply that could not be read",
  transient: "failed for now",
  limited: "met its provider's limit",
  outage: "found its provider down",
  unauthorized: "is not logged in",
  offline: "could not reach its provider",
  "session-lost": "found its session gone",
  "timed-out": "ran out of time",
  stopped: "was stopped",
  lost: "was lost: its runner died",
};

const ACTION_OUTCOMES = {
  stepped: "has ended",
  unknown: "was cut off, with its outcome unknown",
  changed: "did not run, because what it was approved for had changed",
  "not-started": "could not be started",
};

const COPY_STEPS = {
  "copy.queued": "is to go to",
  "copy.sent": "is up to date in",
  "copy.skipped": "needs no message in",
};

/** One fact as a sentence. */
export function describeFact(state: State, fact: Recorded): string {
  switch (fact.type) {
    case "rules.loaded":
      return `${plural(fact.rules.length, "rule")} loaded from ${fact.origin}`;
    case "rules.rejected":
      return `The rules were rejected: ${plural(fact.problems.length, "problem")}`;
    case "schedule.set":
      if (fact.nextAt === undefined) return `${quoted(fact.rule)} has no next run`;
      return `${quoted(fact.rule)} next runs at ${new Date(fact.nextAt).toISOString()}`;
    case "work.paused":
    case "work.resumed":
      return `${fact.by} ${fact.type.slice(5)} ${fact.rule === undefined ? "all rules" : quoted(fact.rule)}`;
    case "home.restored":
      return `${fact.by} restored this home from a backup of ${new Date(fact.takenAt).toISOString()}`;
    case "action.doubted":
      return `${fact.action} may have run after the backup was taken, so it will not be run`;
    case "card.reissued":
      return `${fact.card} was open in the backup. Its earlier buttons and links are void`;
    case "cursor.moved":
      return `The source ${quoted(fact.source)} noted how far it has got`;
    case "source.troubled":
      return `The source ${quoted(fact.source)} is in trouble: ${fact.error}`;
    case "source.recovered":
      return `The source ${quoted(fact.source)} works again`;
    case "source.forgotten":
      return `The source ${quoted(fact.source)} was removed`;
    case "event.received":
      return `${describeEvent(state.get("events", fact.event))} arrived`;
    case "event.routed":
      return `${describeEvent(state.get("events", fact.event))} went to ${fact.task}`;
    case "event.superseded":
      return `${fact.event} gave way to a later tick`;
    case "event.held":
    case "event.released":
    case "event.dropped":
      return `${fact.event} was ${fact.type.slice(6)} by ${fact.card}`;
    case "task.created":
      return `${fact.task} began for rule ${quoted(fact.rule)}${fact.after ? `, with the events that ${fact.after} left` : ""}`;
    case "task.queued":
      return `${fact.task} was queued ${fact.cause === "again" ? "again" : `by ${fact.cause === "timer" ? "its" : "an"} ${fact.cause}`}`;
    case "task.slept":
      if (fact.cause === "pull") return `${fact.task} waits for news of its pull request, with no process running`;
      return `${fact.task} sleeps for ${formatDuration(fact.until - fact.at)}${fact.cause === "retry" ? " before a retry" : fact.cause === "debounce" ? ", in case more events come" : suffix(fact.note)}`;
    case "task.held":
      return `${fact.task} awaits ${fact.card}, with no process running`;
    case "task.released":
      return `${fact.card} released ${fact.task}; it was ${describeClosing(state.get("cards", fact.card))}`;
    case "subject.closed":
    case "subject.reopened":
      return `${fact.event} ${fact.type.slice(8)} the subject of ${fact.task}`;
    case "task.ended": {
      const left = fact.undelivered > 0 ? `, with ${plural(fact.undelivered, "event")} undelivered` : "";
      const proof =
        fact.state === "done"
          ? state.get("tasks", fact.task).evidence?.exitCode === 0
            ? " (verified)"
            : " (unverified)"
          : "";
      return `${fact.task} ended as ${fact.state}${proof}${left}${suffix(fact.reason && describeEnd(fact.reason))}`;
    }
    case "round.started": {
      const session = `${fact.resumed ? "resuming" : "new"} session ${fact.session}`;
      return `${fact.round} started ${fact.agent} for ${fact.task}${fact.worker ? ` on ${fact.worker}` : ""} (rule ${quoted(fact.rule)} v${fact.version}, ${session})`;
    }
    case "round.finished":
      return describeRoundEnd(state, fact);
    case "action.proposed":
      return `${fact.action} was proposed: ${fact.proposal.command}\n${fact.proposal.reason}`.trimEnd();
    case "action.approved":
    case "action.rejected":
      return `${fact.action} was ${fact.type.slice(7)} by ${fact.by}${suffix(fact.text)}`;
    case "action.started":
      return `${fact.action} started for ${fact.task}: ${state.get("actions", fact.action).command}`;
    case "action.finished":
      return `${fact.action} ${fact.outcome === "ran" ? `exited with code ${fact.exitCode}` : ACTION_OUTCOMES[fact.outcome]}`;
    case "card.opened":
    case "card.repeated": {
      const { title } = describeCard({
        ...state.get("cards", fact.card),
        topic: fact.topic.about === "overflow" ? { kind: "notice", ...fact.topic.latest } : fact.topic,
        task: fact.task,
      });
      return `${fact.card} (${fact.topic.kind}) ${fact.type.slice(5)}: ${title}`;
    }
    case "card.reminded":
      return `${fact.card} is still open, so a reminder goes out`;
    case "channel.set":
      return `Cards go to the channel ${quoted(fact.channel.name)} (${fact.channel.use})`;
    case "channel.removed":
      return `The channel ${quoted(fact.name)} was removed`;
    case "channel.troubled":
      return `The channel ${quoted(fact.name)} is in trouble: ${describeTrouble(fact.trouble)}`;
    case "channel.recovered":
      return `The channel ${quoted(fact.name)} works again`;
    case "copy.queued":
    case "copy.sent":
    case "copy.skipped":
    case "copy.failed": {
      const { card, channel } = state.get("copies", fact.copy);
      if (fact.type !== "copy.failed") return `${card} ${COPY_STEPS[fact.type]} ${quoted(channel)}`;
      return `${card} did not reach ${quoted(channel)}, and is tried again in ${formatDuration(fact.retryAt - fact.at)}: ${fact.error}`;
    }
    case "card.answered":
    case "card.withdrawn":
      return `${fact.card} was ${describeClosing(state.get("cards", fact.card))}`;
    case "verify.finished": {
      const where = fact.commit
        ? ` at ${fact.commit.slice(0, 8)}${fact.uncommitted ? " with uncommitted changes" : ""}`
        : "";
      return `Verify ${fact.exitCode === 0 ? "passed" : `failed with code ${fact.exitCode}`}${where}`;
    }
    case "pull.pushed":
    case "pull.returned":
    case "pull.refused":
    case "pull.merged":
      return describePullFact(fact);
    case "worker.joined":
      return `The worker ${fact.name} is there, for ${plural(fact.capacity, "round")} at a time`;
    case "worker.left":
      return `The worker ${fact.name} is not there${suffix(fact.error)}`;
    case "task.climbed":
      return `${fact.task} climbs to ${fact.agent}, in a new session`;
    case "lesson.kept":
      return `${fact.lesson} was kept for ${quoted(fact.rule)}: ${fact.text}`;
    case "lesson.forgotten":
      return `${fact.lesson} was forgotten by ${fact.by}`;
    case "task.extended":
      return `${fact.task} got one more allowance`;
    case "day.extended":
      return `${fact.scope ? quoted(fact.scope) : "The home"} got one more allowance for ${fact.date}`;
    case "chain.extended":
      return `The chain from ${fact.chain} got ${plural(fact.hops, "hop")} and ${plural(fact.rounds, "round")} more`;
    case "subject.extended":
      return `${fact.subject} got a new hourly allowance`;
    case "outage.noticed":
      return `${fact.agent} is held for ${formatDuration(fact.until - fact.at)}: ${fact.error}`;
    case "outage.eased":
      return `${fact.agent} may send one round as a probe`;
    case "outage.ended":
      return `${fact.agent} works again`;
    default:
      return describeGoalFact(fact);
  }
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

function describeRoundEnd(
  state: State,
  { round, outcome, usage, summary, clone, tookMs, at }: RoundFinished & Recorded,
): string {
  const cost = [
    formatDuration(tookMs ?? at - state.get("rounds", round).startedAt),
    describeUsage(usage),
    clone?.branch && `commits on ${clone.branch}`,
  ].filter(Boolean);
  return `${round} ${OUTCOMES[outcome]} (${cost.join(", ")})${suffix(summary)}`;
}

function suffix(detail: string | undefined): string {
  return detail ? `: ${detail}` : "";
}

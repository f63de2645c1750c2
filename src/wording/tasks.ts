import type { FactOf } from "../core/facts.js";
import type { Round } from "../core/rounds/rows.js";
import { isVerified } from "../core/verification/rows.js";
import type { Outcome } from "../core/rounds/results.js";
import type { State } from "../core/state.js";
import { formatDuration } from "../text/duration.js";
import { plural, quoted } from "../text/phrases.js";
import { describeRefusedHosts } from "./network.js";
import { lines } from "./sentences.js";
import { describeEnd, describeUsage } from "./reasons.js";
import { describeKeptFiles } from "./workspace.js";

const OUTCOMES: Record<Outcome, string> = {
  done: "finished the work",
  nothing: "found nothing to do",
  failed: "failed",
  asked: "asked, and exited",
  proposed: "stopped at an action, and exited",
  "not-started": "could not be set up",
  blocked: "could not save its work",
  later: "asked to be woken later",
  malformed: "gave a reply that could not be read",
  transient: "failed for now",
  limited: "met its provider's limit",
  outage: "found its provider down",
  unauthorized: "is not logged in",
  offline: "could not reach its provider",
  "session-lost": "found its session gone",
  "timed-out": "ran out of time",
  detached: "ended when the person left",
  stopped: "was stopped",
  lost: "was lost: its runner died",
};

export function describeOutcome(outcome: Outcome): string {
  return OUTCOMES[outcome];
}

export function describeRoundAgent(round: Pick<Round, "agent" | "role" | "insteadOf" | "attachedBy">): string {
  const { agent, role, insteadOf, attachedBy } = round;
  if (role) return role === "review" ? `${agent} as reviewer` : "the landing";
  if (attachedBy !== undefined) return `${agent} with ${attachedBy} attached`;
  return insteadOf === undefined ? agent : `${agent} in place of ${insteadOf}`;
}

export function describeRoundStart(fact: FactOf<"round.started">): string {
  const { round, task, worker, rule, version, resumed, session } = fact;
  const details = `rule ${quoted(rule)} v${version}, ${resumed ? "resuming" : "new"} session ${session}`;
  return `${round} started ${describeRoundAgent(fact)} for ${task}${worker ? ` on ${worker}` : ""} (${details})`;
}

export function describeRoundEnd(state: State, fact: FactOf<"round.finished" | "attachment.finished">): string {
  const { round, outcome, usage, summary, clone, tookMs, at } = fact;
  const refusedHosts = "refusedHosts" in fact ? fact.refusedHosts : undefined;
  const { startedAt, role } = state.get("rounds", round);
  const isReview = role === "review";
  const ending = isReview && outcome === "done" ? "finished its review" : OUTCOMES[outcome];
  const cost = [
    formatDuration(tookMs ?? at - startedAt),
    describeUsage(usage),
    !isReview && clone?.branch && `commits on ${clone.branch}`,
  ].filter(Boolean);
  return lines(
    `${round} ${ending} (${cost.join(", ")})${suffix(summary)}`,
    clone?.files && describeKeptFiles(clone.files),
    refusedHosts && describeRefusedHosts(refusedHosts.map(({ host }) => host)),
  );
}

export function describeSleep({ task, cause, until, at, note }: FactOf<"task.slept">): string {
  if (cause === "pull") return `${task} waits for news of its pull request, with no process running`;
  const sleeps = `${task} sleeps for ${formatDuration(until - at)}`;
  if (cause === "start") return `${sleeps}, until its time to start`;
  if (cause === "retry") return `${sleeps} before a retry`;
  return cause === "debounce" ? `${sleeps}, in case more events come` : `${sleeps}${suffix(note)}`;
}

export function describeTaskEnd(state: State, { task, state: end, undelivered, reason }: FactOf<"task.ended">): string {
  const proof = end === "done" ? ` (${isVerified(state.get("tasks", task).evidence) ? "verified" : "unverified"})` : "";
  const left = undelivered > 0 ? `, with ${plural(undelivered, "event")} undelivered` : "";
  return `${task} ended as ${end}${proof}${left}${suffix(reason && describeEnd(reason))}`;
}

export function suffix(detail: string | undefined): string {
  return detail ? `: ${detail}` : "";
}

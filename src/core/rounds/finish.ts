import { applyProof, endOutage, recordOutage } from "../agents/outages.js";
import { finishAttachment } from "../attachments/decide.js";
import { ensureLimitCard, notify } from "../cards/lifecycle.js";
import type { LimitTopic } from "../cards/topics.js";
import { refusalOfTodos } from "../goals/validation.js";
import type { Decision } from "../handlers.js";
import type { RoundId } from "../ids.js";
import { conditionReached, sizeConsentOf } from "../limits/budgets.js";
import { hasLateMessages } from "../messages/rows.js";
import { wakeForMessages } from "../messages/wake.js";
import { hostsBlocking, hostsFailingVerify, openHostsCard } from "../network/cards.js";
import type { NetworkHost } from "../network/hosts.js";
import { applyReview } from "../reviews/decide.js";
import type { State } from "../state.js";
import { awaitCard, holdAtLimit, RETRY_BACKOFF_MS } from "../tasks/lifecycle.js";
import { isJobStopped, type Task } from "../tasks/rows.js";
import { applyVerification } from "../verification/decide.js";
import { applyReply, failUnlessLate } from "./replies.js";
import { hasReturned, isUnavailable, outcomeOf, type RoundResult } from "./results.js";
import type { Round } from "./rows.js";

/** Records a round's result, and decides what its task does next. */
export function* finishRound(state: State, id: RoundId, given: RoundResult, now: number): Decision {
  const round = state.get("rounds", id);
  // Several hubs may report the same result. Only the first report counts.
  if (round.outcome) return;
  if (round.attachedBy !== undefined) return yield* finishAttachment(state, round, given);

  const before = state.get("tasks", round.task);
  const isStopped = isJobStopped(before, round);
  const refusal = given.kind === "replied" && !isStopped ? refusalOfTodos(state, before, given.reply.todos) : undefined;
  // Todos that cannot be added make the reply malformed, so that the agent is asked to correct them.
  const result: RoundResult = refusal ? { ...given, kind: "malformed", error: "its todos cannot be added" } : given;
  const outcome = outcomeOf(result);
  const { usage, transcript, keepsDirectory, clone, changes, tookMs, label, unconfined, diff, refusedHosts } = result;
  const blockingHosts = isStopped ? [] : hostsBlocking(before, result);
  const summary = summaryOf(result);
  // A round that has replied has worked through the messages that it began with, whatever its agent reports.
  const hasWorkedThrough = ["replied", "malformed"].includes(result.kind) && !isStopped && blockingHosts.length === 0;
  const heard = Math.max(result.heard ?? 0, (hasWorkedThrough && round.lastMessage) || 0) || undefined;
  yield {
    type: "round.finished",
    round: id,
    task: round.task,
    outcome,
    summary,
    usage,
    transcript,
    tookMs,
    label,
    keepsDirectory,
    clone,
    changes,
    refusal,
    refusedHosts,
    heard,
    lackedHosts: blockingHosts.length > 0 || undefined,
    hasDiff: diff ? true : undefined,
    body: diff ? JSON.stringify(diff) : undefined,
  };
  if (result.ownDiff !== undefined)
    yield { type: "diff.stored", task: round.task, body: JSON.stringify(result.ownDiff) };

  if (isUnavailable(result) && blockingHosts.length === 0) yield* recordOutage(state, round, result, now);
  else if (hasReturned(outcome)) yield* endOutage(state, round.agent);
  yield* applyProof(state, round, result.proof, now);
  for (const notice of result.notices ?? []) yield* notify(state, notice, { task: round.task, rule: round.rule });
  if (blockingHosts.length > 0) yield* awaitHosts(state, before, blockingHosts, summary);
  else if (!isStopped) yield* applyResult(state, before, round, result, now);
  if (hasLateMessages(state.get("tasks", round.task), round)) yield* wakeForMessages(state, round.task);
  if (unconfined && state.get("rules", round.rule).origin !== "try") {
    yield* notify(state, { about: "no-sandbox", cause: unconfined }, { task: round.task, once: "no-sandbox" });
  }
  for (const unlisted of (usage?.billed && usage.unlisted) || []) {
    const once = `no-price:${JSON.stringify([round.agent, unlisted.model])}`;
    yield* notify(state, { about: "no-price", agent: round.agent, ...unlisted }, { task: round.task, once });
  }
}

/** Moves a task on according to its round's result. `task` is the row from before the round finished. */
function* applyResult(state: State, task: Task, round: Round, result: RoundResult, now: number): Decision {
  if (round.role === "review" && (yield* applyReview(state, round, result, now))) return;
  const { concern } = result;
  if (concern) {
    const consent = concern.about === "too-large" ? sizeConsentOf(round) : undefined;
    return yield* holdAtLimit(state, task, { ...concern, task: task.id, consent });
  }
  switch (result.kind) {
    case "replied": {
      const { reply, verification, handOver } = result;
      // If verify fails, the reply's events and notice are dropped, so that a false "done" sets nothing off.
      if (verification && !(yield* applyVerification(state, task, round, verification, reply.lesson)))
        return yield* awaitHosts(state, task, hostsFailingVerify(state, task), "Verify fails.");
      return yield* applyReply(state, task, round, verification ? { ...reply, outcome: "done" } : reply, now, handOver);
    }
    case "failed":
      return yield* failUnlessLate(state, task, round, { cause: "error", error: result.error });
    case "malformed":
      if (task.news.replyError !== undefined)
        return yield* failUnlessLate(state, task, round, { cause: "error", error: result.error });
      break;
    case "session-lost":
      if (task.session?.used) yield* notify(state, { about: "session-lost" }, { task: task.id, rule: task.rule });
      break;
    case "offline":
    case "limited":
    case "outage":
      break;
    case "unauthorized":
      return yield* askForLogin(state, task, round, { about: "login", agent: round.agent, error: result.error });
    case "not-started":
      if (result.proof?.verdict === "failed") break;
      // The rule's card would hold unrelated tasks, and no edit of the rule could mend a one-off task's own settings.
      if (task.oneOff) return yield* failUnlessLate(state, task, round, { cause: "error", error: result.error });
      return yield* holdAtLimit(state, task, { about: "not-started", rule: task.rule, error: result.error });
    case "blocked":
      return yield* holdAtLimit(state, task, { about: "not-landed", task: task.id, error: result.error });
    case "timed-out": {
      const { rule } = state.get("rules", task.rule);
      // If the task has also reached one of its conditions, admission opens a card for that, and one card is enough.
      if (conditionReached(rule, state.get("tasks", task.id))) break;
      const limitMs = rule.limits.roundTimeMs;
      return yield* holdAtLimit(state, task, { about: "round-time", task: task.id, limitMs });
    }
    case "transient":
    case "stopped":
    case "lost": {
      const backoffMs = RETRY_BACKOFF_MS[task.retries];
      if (backoffMs === undefined)
        return yield* failUnlessLate(state, task, round, { cause: "retries", error: summaryOf(result) });
      return yield { type: "task.slept", task: task.id, cause: "retry", until: now + backoffMs };
    }
  }
  yield { type: "task.queued", task: task.id, cause: "again" };
}

/** Opens an agent's login card. A fallback's card holds no task, so its tasks go on when their first agent is back. */
function* askForLogin(state: State, task: Task, round: Round, topic: LimitTopic): Decision {
  if (round.insteadOf === undefined) return yield* holdAtLimit(state, task, topic);
  yield* ensureLimitCard(state, topic, { task: task.id, rule: task.rule });
  yield { type: "task.queued", task: task.id, cause: "again" };
}

/** Holds a task at one card that asks about the hosts, if there are any. */
function* awaitHosts(state: State, task: Task, hosts: NetworkHost[], why?: string): Decision {
  if (hosts.length > 0) yield* awaitCard(state, task.id, () => openHostsCard(state, task, hosts, why));
}

function summaryOf(result: RoundResult): string | undefined {
  if (result.kind === "replied") return result.reply.summary;
  return "error" in result ? result.error : undefined;
}

import { unusedGrants } from "../actions/grants.js";
import { merge, put, update, updateById, type RowChange } from "../changes.js";
import type { FactOf } from "../facts.js";
import type { Evolvers } from "../handlers.js";
import { chargeUsage, countRound, progressAfter } from "../limits/evolve.js";
import { withRefused } from "../network/hosts.js";
import { reviewAtStart, taskAfterRole } from "../reviews/evolve.js";
import type { State } from "../state.js";
import { hasEnded, type Session, type Task } from "../tasks/rows.js";
import { latestTasks } from "../tasks/subjects.js";
import type { RoundFact } from "./facts.js";
import { hasReturned, isUncharged, type Outcome } from "./results.js";
import type { Round } from "./rows.js";

export const roundEvolvers: Evolvers<RoundFact> = {
  "round.started": roundStarted,
  "round.finished": roundFinished,
  "diff.stored": (state, { task, seq }) => [updateById(state, "tasks", task, { ownDiffSeq: seq })],
};

function roundStarted(state: State, fact: FactOf<"round.started">): RowChange[] {
  const { type: _type, seq: _seq, id: _id, at, round: id, use: _use, changesHands, ...details } = fact;
  const round: Round = { id, ...details, startedAt: at };
  const task = state.get("tasks", round.task);
  const { chain, hops, cloned, workTree, worker, number: rounds, through: given } = round;
  const directory = round.directory ?? task.directory;
  const session = round.role ? task.session : sessionAtStart(task.session, fact);
  const started = { rounds, given, chain, hops, directory, workTree, cloned, worker, session };
  return [
    put("rounds", round),
    update("tasks", task, { state: "running", changedAt: at, ...started, review: reviewAtStart(task, round) }),
    update("rules", state.get("rules", round.rule), { lastRound: id }),
    ...countRound(state, task, round, 1),
    ...(round.role ? [] : assignGrants(state, task, round, changesHands)),
  ];
}

function sessionAtStart(last: Session | undefined, fact: FactOf<"round.started">): Session | undefined {
  const { session: id, agent, use, directory, resumed, changesHands } = fact;
  if (!last || !changesHands) return resumed ? last : { id, agent, use, directory };
  const { aside, ...left } = last;
  return { ...(resumed && aside), id, agent, use, directory, isBehind: true, aside: { ...left, isBehind: true } };
}

function roundFinished(state: State, fact: FactOf<"round.finished">): RowChange[] {
  const { outcome, summary, usage } = fact;
  const round = state.get("rounds", fact.round);
  const task = state.get("tasks", fact.task);
  const keepsDirectory = hasEnded(task) ? undefined : (fact.keepsDirectory ?? task.keepsDirectory);
  const isFree = isUncharged(outcome, usage);
  const tookMs = fact.tookMs ?? Math.max(fact.at - round.startedAt, 0);
  const session = round.role ? task.session : sessionAfter(task, fact);
  const finishedAt = fact.tookMs === undefined ? fact.at : Math.min(fact.at, round.startedAt + fact.tookMs);
  const progress = isFree ? task.progress : progressAfter(task, usage, tookMs);
  // A round from before a reopening uses up neither the task's input nor its renewed allowances.
  const isStale = task.stoppedRound === round.id;
  const keepsDiff = isFree || round.role === "review";
  const input = round.role ? taskAfterRole(task, round, fact) : inputAfterRound(round, fact);
  return [
    update("rounds", round, { finishedAt, outcome, summary, usage, label: fact.label }),
    update("tasks", task, {
      progress,
      session,
      messages: task.messages && { ...task.messages, heard: Math.max(task.messages.heard, fact.heard ?? 0) },
      keepsDirectory,
      clone: fact.clone ?? task.clone,
      changes: fact.changes ?? task.changes,
      hosts: fact.refusedHosts ? withRefused(task.hosts, fact.refusedHosts) : task.hosts,
      diffSeq: fact.hasDiff ? fact.seq : keepsDiff ? task.diffSeq : undefined,
      ownDiffSeq: keepsDiff && !fact.hasDiff ? task.ownDiffSeq : undefined,
      ...(isStale ? { stoppedRound: undefined, since: progress } : input),
    }),
    ...(hasEnded(task) ? passOnSession(state, task, session) : []),
    ...(isFree ? refundRound(state, task, round, outcome) : chargeUsage(state, task, round, usage)),
  ];
}

/** Refunds a round in which no agent got to work. A goal that has done nothing yet is untied from its worker. */
function refundRound(state: State, task: Task, round: Round, outcome: Outcome): RowChange[] {
  const { id, goal } = task;
  const leavesNothing =
    goal !== undefined &&
    outcome === "not-started" &&
    round.number === 1 &&
    state.unfinishedTodos(goal).length === state.countTodos(goal) &&
    state.tasksOfGoal(goal).every((other) => other.id === id || other.worker === undefined);
  return countRound(state, task, leavesNothing ? { ...round, worker: undefined } : round, -1);
}

/** Updates the session of the subject's next task, which may have inherited it while this stopped round was exiting. */
function passOnSession(state: State, task: Task, session: Session | undefined): RowChange[] {
  return latestTasks(state, task.rule, task.subject)
    .filter((heir) => heir.id !== task.id && heir.session?.id === task.session?.id)
    .map((heir) => update("tasks", heir, { session }));
}

/**
 * Gives the task's approved tool calls to this round alone, so a lost round uses them up. They lapse if the task
 * switches agents, because the same tool name may mean something else to another agent.
 */
function assignGrants(state: State, task: Task, round: Round, changesHands?: boolean): RowChange[] {
  return unusedGrants(state, task).map((action) =>
    update("actions", action, changesHands ? { state: "dropped" } : { grantedTo: round.id }),
  );
}

function inputAfterRound(round: Round, fact: FactOf<"round.finished">): Partial<Task> {
  const { outcome, summary, refusal, lackedHosts } = fact;
  if (outcome === "not-started") {
    // If the first round did not start, the task forgets its directory and worker, so that a corrected rule applies.
    return {
      rounds: round.number - 1,
      ...(round.number === 1 && { directory: undefined, workTree: undefined, cloned: undefined, worker: undefined }),
    };
  }
  if (!hasReturned(outcome) || lackedHosts) return {};
  const [cursor, retries] = [round.through, 0];
  return outcome === "malformed"
    ? { cursor, retries, news: { replyError: summary, refusal } }
    : { cursor, retries, news: {}, summary };
}

function sessionAfter(
  { session }: Task,
  { outcome, transcript, heard }: FactOf<"round.finished">,
): Session | undefined {
  if (!session || outcome === "session-lost") return session?.aside;
  return merge(session, {
    transcript: transcript ? { ...session.transcript, ...transcript } : session.transcript,
    heard: heard ?? session.heard,
    used: session.used || hasReturned(outcome),
    isBehind: hasReturned(outcome) ? undefined : session.isBehind,
  });
}

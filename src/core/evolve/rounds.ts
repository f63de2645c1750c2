import { chainOf, ratedSubject, recentStarts } from "../budgets.js";
import { put, type Change } from "../changes.js";
import type { RoundFinished, RoundStarted, Stamp } from "../facts.js";
import { hasReturned } from "../results.js";
import { hasEnded, type Round, type Session, type Task } from "../rows.js";
import type { State } from "../state.js";

export function roundStarted(state: State, fact: RoundStarted & Stamp): Change[] {
  const { type: _type, seq: _seq, id: _id, at, round: id, use, ...details } = fact;
  const round: Round = { id, ...details, startedAt: at };
  const task = state.get("tasks", round.task);
  const { agent, chain, hops, number: rounds, through: given } = round;
  const directory = round.directory ?? task.directory;
  const session = round.resumed ? task.session : { id: round.session, agent, use, directory: round.directory };
  return [
    put("rounds", round),
    put("tasks", { ...task, state: "running", changedAt: at, rounds, given, chain, hops, directory, session }),
    put("rules", { ...state.get("rules", round.rule), lastRound: id, reportedLacks: undefined }),
    ...charge(state, task, round, 1),
  ];
}

export function roundFinished(state: State, fact: RoundFinished & Stamp): Change[] {
  const { outcome, summary, usage } = fact;
  const round = state.get("rounds", fact.round);
  const task = state.get("tasks", fact.task);
  const keepsDirectory = hasEnded(task) ? undefined : (fact.keepsDirectory ?? task.keepsDirectory);
  const session = sessionAfter(task.session, fact);
  return [
    put("rounds", { ...round, finishedAt: fact.at, outcome, summary, usage }),
    put("tasks", { ...task, ...(hasReturned(outcome) && workedThrough(round, fact)), session, keepsDirectory }),
    // Waiting for the network is nobody's runaway loop.
    ...(outcome === "offline" ? charge(state, task, round, -1) : []),
  ];
}

function workedThrough(round: Round, { outcome, summary }: RoundFinished): Partial<Task> {
  const done = { cursor: round.through, retries: 0 };
  return outcome === "malformed" ? { ...done, news: { replyError: summary } } : { ...done, news: {}, summary };
}

function sessionAfter(session: Session | undefined, { outcome, transcript }: RoundFinished): Session | undefined {
  if (!session || outcome === "session-lost") return undefined;
  return {
    ...session,
    transcript: transcript ? { ...session.transcript, ...transcript } : session.transcript,
    used: session.used || hasReturned(outcome),
  };
}

/** Counts a round against its chain and its subject, or gives it back. */
function charge(state: State, task: Task, round: Round, count: 1 | -1): Change[] {
  const chain = chainOf(state, round.chain);
  const changes: Change[] = [put("chains", { ...chain, rounds: chain.rounds + count })];
  const subject = ratedSubject(task);
  if (subject === undefined) return changes;
  const starts = recentStarts(state, subject, round.startedAt);
  const own = starts.indexOf(round.startedAt);
  const roundStarts = count === 1 ? [...starts, round.startedAt] : starts.filter((_, index) => index !== own);
  return [...changes, put("subjects", { id: subject, roundStarts })];
}

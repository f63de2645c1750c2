import type { RoundId, TaskId } from "../ids.js";
import type { Refusal } from "../tasks/rows.js";
import type { Outcome, RoundResult } from "./results.js";
import type { Round } from "./rows.js";

export type RoundFact = RoundStarted | RoundFinished | DiffStored;

/** The fact's body is the task's own diff. It is stored only if the round's diff, for an approval card, differs. */
interface DiffStored {
  type: "diff.stored";
  task: TaskId;
}

type RoundStarted = {
  type: "round.started";
  round: RoundId;
  use: string;
  /** The task switches to its rule's fallback agent or back, and the session that it leaves is kept for later. */
  changesHands?: boolean;
} & Omit<Round, "id" | "startedAt" | "finishedAt" | "outcome" | "summary" | "usage" | "label">;

interface RoundFinished extends Pick<
  RoundResult,
  "usage" | "transcript" | "label" | "keepsDirectory" | "clone" | "changes" | "refusedHosts"
> {
  type: "round.finished";
  round: RoundId;
  task: TaskId;
  outcome: Outcome;
  summary?: string;
  /** The round's duration as its runner measured it, since a hub may collect the result days later. */
  tookMs?: number;
  /** The number of the last message that the agent has taken in. */
  heard?: number;
  /** Why the todos in the agent's reply were not accepted. */
  refusal?: Refusal;
  /** The fact's body is the round's diff. */
  hasDiff?: boolean;
  /** The round may have failed because the sandbox refused some hosts, so the next round gets the same input again. */
  lackedHosts?: boolean;
}

import type { TaskId } from "../ids.js";
import type { Spend } from "../limits/rows.js";
import type { Opinion } from "../reviews/rows.js";
import type { LineCounts } from "../rounds/workspace.js";
import { isVerified } from "../verification/rows.js";
import type { EndState, Task } from "./rows.js";

/** How a task ended. A task that is done is `verified` or `unverified`. */
export type TaskVerdict = "verified" | "unverified" | Exclude<EndState, "done">;

/** A task that has ended, as people and agents are told of it. */
export interface FinishedTask {
  id: TaskId;
  rule: string;
  subject: string | null;
  /** The rule's directory when the task ran. */
  directory?: string;
  verdict: TaskVerdict;
  /** The beginning of the agent's summary. */
  summary?: string;
  /** Why the task failed or was stopped. */
  reason?: string;
  /** What the rule's reviewer thinks of the work. */
  review?: Opinion;
  branch?: string;
  pullRequest?: { url: string; merged?: string };
  /** Absent if the task changed no file. The lines are absent if some file's content could not be compared. */
  diffstat?: { files: number } & Partial<LineCounts>;
  /** Whether the task's changes have been undone. */
  undone?: boolean;
  /** What all the task's rounds used. The fields mean the same as in the day's spend. */
  cost: Pick<Spend, "tokens" | "usd" | "approximate" | "estimatedUsd" | "unknown">;
  finishedAt: string;
}

/** Returns how a task ended, or undefined if it has not. */
export function verdictOf({ state, evidence }: Task): TaskVerdict | undefined {
  if (state === "done") return isVerified(evidence) ? "verified" : "unverified";
  return state === "nothing" || state === "failed" || state === "stopped" ? state : undefined;
}

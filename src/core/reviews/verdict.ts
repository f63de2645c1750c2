// Reads a reviewer's round. The runner uses this too, to know whether the task still needs its clone.
import { outcomeOf, type RoundEnding } from "../rounds/results.js";
import type { Opinion } from "./rows.js";

/** `isMiss`: the reviewer ran to its end and only left the verdict out, so that another try may well give one. */
export type Verdict = Pick<Opinion, "verdict" | "objections" | "error"> & { isMiss?: boolean };

/** What may still follow a review. */
export interface ReviewAllowance {
  mayReturn: boolean;
  mayRetry: boolean;
}

const NO_VERDICT: Verdict = { verdict: "failed", error: 'Its reply had no "objections"', isMiss: true };

/** Returns a round's verdict. Undefined if the reviewer could not do its work, and is waited for like any agent. */
export function verdictIn(ending: RoundEnding): Verdict | undefined {
  if (ending.kind === "failed") return { verdict: "failed", error: ending.error };
  if (ending.kind === "timed-out") return { verdict: "failed", error: "Its time was up" };
  if (ending.kind === "malformed") return { ...NO_VERDICT, error: ending.error };
  if (ending.kind === "session-lost") return NO_VERDICT;
  if (ending.kind !== "replied") return undefined;

  const { objections, outcome, summary } = ending.reply;
  if (objections?.length) return { verdict: "objected", objections };
  if (outcome === "failed") return { verdict: "failed", error: summary };
  // Only an empty list in a reply that waits for nothing is an approval.
  return objections && outcomeOf(ending) === outcome ? { verdict: "approved" } : NO_VERDICT;
}

/** Says who gets the work after a verdict. Undefined if the verdict is the last word. */
export function whoIsNext({ verdict, isMiss }: Verdict, allowance: ReviewAllowance): "author" | "reviewer" | undefined {
  if (verdict === "objected" && allowance.mayReturn) return "author";
  return isMiss && allowance.mayRetry ? "reviewer" : undefined;
}

import type { ReviewAllowance } from "../../core/reviews/verdict.js";
import type { TaskChanges } from "../../core/rounds/workspace.js";

/** A round's part in its task's review. What agents have written is in the context instead. */
export type ReviewPlan =
  /**
   * `judged` is set if the reviewer has given a verdict on the task's work, with the digest of the diff that it read.
   * After `wasVerified`, even the outcome "nothing" is verified, so that the delivered commit is the reviewed one.
   */
  { role: "author"; judged?: { digest?: string }; wasVerified: boolean } | { role: "landing" } | ReviewerPlan;

export interface ReviewerPlan {
  role: "review";
  /** The rule's own words for its reviewer. */
  prompt?: string;
  allowance: ReviewAllowance;
  /** A round that lands the work follows the review, and needs the clone. */
  mustLand: boolean;
}

/** The work that a reviewer reads. A landing gets only `summary`. */
export interface ReviewedWork {
  /** What the author was told to do. */
  instructions?: string;
  /** What the author has said of its work. */
  summary?: string;
  /** Only in a plan. The runner writes it to a file, and gives the reviewer `diffFile` and `isDiffWhole` instead. */
  diff?: string;
  diffFile?: string;
  isDiffWhole?: boolean;
  changes?: TaskChanges;
  /** The objections to the author's previous attempt. */
  earlierObjections?: string[];
}

import { hasUnreadMessages, type TaskMessages } from "../messages/rows.js";

/** A round that is not the author's: the reviewer's, or one with no agent that verifies and lands reviewed work. */
export type RoundRole = "review" | "landing";

/** What a review has come to. `failed` means that the reviewer gave no verdict, which is never an approval. */
export interface Opinion {
  agent: string;
  verdict: "approved" | "objected" | "failed";
  objections?: string[];
  /** Why the reviewer gave no verdict. */
  error?: string;
  /** What the author said when it left the work as it was, despite the objections. */
  answer?: string;
  /** The diff was too long to give whole, so the reviewer had to read the rest in the files. */
  isPartial?: boolean;
}

/** Where a task stands with its rule's reviewer. */
export interface TaskReview {
  /** The role of the round that is running or due. Absent if that round is the author's. */
  role?: RoundRole;
  /** The opinion of the latest work. Absent while that work awaits its review. */
  opinion?: Opinion;
  /** Identifies the diff that was sent for review. */
  digest?: string;
  /** The outcome that the author gave its work, with which the task ends. */
  outcome: "done" | "nothing";
  /** How many times objections have gone back to the author. */
  returns: number;
  /** Set while the author has the objections. `summary` is what it had said of the work that they are about. */
  returned?: { summary?: string };
  /** The objections that the work under review was meant to meet. */
  earlierObjections?: string[];
  /** The reviewer has already ended one round on this work with no verdict. */
  hasMissed?: boolean;
}

/** What a runner reports of an author's finished work, for a rule that has a reviewer. */
export interface HandOver {
  /** False if the task has changed nothing, or if the reviewer has judged this very diff. */
  needsReview: boolean;
  /** Absent if the diff does not show every change, so that equal diffs would not mean equal work. */
  digest?: string;
}

/** What a runner reports of a reviewer's round, besides the reply. */
export interface ReviewReport {
  /** The files or the commit changed while the reviewer ran, which only a reviewer with no sandbox can bring about. */
  hasWritten?: boolean;
  isPartial?: boolean;
  /** The author's summary, with the new paths of any files that it names. */
  summary?: string;
}

interface ReviewedTask {
  state: string;
  review?: TaskReview;
  messages?: TaskMessages;
  session?: { isAttached?: boolean };
}

/** Returns the role of a task's running round, or else of its next one. A person's message goes to the author first. */
export function roleOf(task: ReviewedTask): RoundRole | undefined {
  const isAuthorsTurn = task.session?.isAttached || (task.state !== "running" && hasUnreadMessages(task));
  return isAuthorsTurn ? undefined : task.review?.role;
}

import type { RoundId, TaskId } from "../ids.js";
import type { Opinion, TaskReview } from "./rows.js";

export type ReviewFact =
  | ({ type: "review.requested"; task: TaskId; agent: string } & Pick<TaskReview, "digest" | "outcome">)
  /** The reviewer's round ended with no verdict, and the reviewer gets one more. */
  | { type: "review.missed"; task: TaskId; round: RoundId; agent: string; error?: string }
  /** `summary` is the author's, and is given only if the paths of files in it have changed. */
  | { type: "review.finished"; task: TaskId; round: RoundId; opinion: Opinion; isReturned?: boolean; summary?: string }
  /** The author has answered the objections, and changed nothing. */
  | { type: "review.declined"; task: TaskId; answer?: string }
  | { type: "landing.requested"; task: TaskId };

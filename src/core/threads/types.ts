import type { EventInput } from "../events/rows.js";
import type { CardId, TaskId } from "../ids.js";
import type { Person } from "../people/person.js";
import type { EndState } from "../tasks/rows.js";

/** Where a task stands, as its status comment tells. */
export type ThreadStatus = "queued" | "working" | "asking" | "waiting" | "pull" | "merged" | EndState;

/** What a comment says. `wording/` turns it into sentences. `url` is the task's pull request. */
export type PostContent =
  { is: ThreadStatus; task: TaskId; url?: string } | { is: "question" | "answered" | "withdrawn"; card: CardId };

/** One comment of autoloop's in the thread of an issue or a pull request: a rule's status, or a question. */
export interface Post {
  /** A question's post has its card's id. A status is known by its thread and its rule, so later tasks reuse it. */
  id: string;
  source: string;
  subject: string;
  rule: string;
  task: TaskId;
  /** The number of the fact that queued the post, which orders the posts that are due at one time. */
  seq: number;
  /** What the comment should say now. */
  content: PostContent;
  /** The forge's id for the comment, once it is made. */
  ref?: string;
  /** Set while the comment needs making or editing: the earliest time at which to try. */
  dueAt?: number;
  failures?: number;
}

/** Why a comment is not made. */
export type PostOmission = "public" | "secret" | "needless" | "given-up";

export type PostResult =
  | { kind: "sent"; ref: string; content: PostContent }
  | { kind: "skipped"; why: PostOmission; content: PostContent }
  /** `isLasting` means that the failure will not pass until a person acts. */
  | { kind: "failed"; error: string; isLasting?: boolean; retryAfterMs?: number };

export type ThreadCommand =
  /** Comes just before a comment is made, so that after a crash the forge has time to finish the lost request. */
  | { type: "begin-post"; post: string }
  | { type: "report-post"; post: string; result: PostResult }
  /** Receives the event of a new comment, which may answer the questions in its thread. */
  | { type: "receive-comment"; event: EventInput; comment: { id: string; text: string }; author: Person };

export type ThreadFact = { post: string; task: TaskId } & (
  | { type: "post.queued"; source: string; subject: string; card?: CardId }
  | { type: "post.begun"; retryAt: number }
  | { type: "post.sent"; ref: string; content: PostContent }
  | { type: "post.skipped"; why: PostOmission; content: PostContent }
  /** With `isTold`, a notice tells of the failure, and no other will until one of the rule's comments is made. */
  | { type: "post.failed"; error: string; retryAt: number; isTold?: boolean }
);

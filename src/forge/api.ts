import type { PullBlock, PullComment, PullId, PullSnapshot } from "../core/pulls/rows.js";
import type { DeliverSettings } from "../core/rules/rule.js";

export interface NewPull {
  branch: string;
  base: string;
  title: string;
  body: string;
  /** The full name of the fork that holds the branch, if the repository itself does not. */
  fork?: string;
}

export interface ListedPull extends PullId {
  branch: string;
  body: string;
}

export type PullSummary = Omit<PullSnapshot, "checks" | "blocks" | "queue" | "comments"> & { base: string };

/** What stands between an open pull request and its merge. */
export type MergeStatus = Pick<PullSnapshot, "checks" | "queue"> & { blocks: PullBlock[] };

/** An issue or a pull request, as a place for comments. GitLab numbers the two kinds separately. */
export interface ThreadId {
  kind: "issue" | "pull";
  number: number;
}

export interface ThreadComment {
  id: string;
  by: string;
  text: string;
  /** When the comment was posted, by the forge's clock. */
  at: number;
  isBot: boolean;
  url?: string;
}

/** One repository on a forge. No method needs an admin's token, and each throws a `ServiceError` on failure. */
export interface Forge extends ForgeThreads {
  /** Returns the branch's open pull request, and opens one if there is none. */
  open(request: NewPull): Promise<PullId>;
  /** The pull requests made since `time` from the repository's or the fork's branches, in any state, newest first. */
  madeSince(time: number, fork?: string): Promise<ListedPull[]>;
  read(number: number): Promise<PullSummary>;
  /** Reads a pull request together with its checks and all else that keeps it from being merged. */
  inspect(number: number): Promise<PullSummary & MergeStatus>;
  /** Lists a pull request's comments and reviews, except approving reviews. */
  comments(number: number): Promise<PullComment[]>;
  /** Merges a pull request, or puts it in its base's merge queue, but only if its head is still `commit`. */
  merge(number: number, commit: string, method: DeliverSettings["merge"]): Promise<"merged" | "queued">;
  /** Takes a pull request out of its merge queue. A forge that has no queues lacks this method. */
  dequeue?(number: number): Promise<void>;
  /** Deletes a branch of the repository or the fork, unless it is gone or has moved on from `commit`. */
  deleteBranch(branch: string, commit: string, fork?: string): Promise<void>;
  isMember(login: string): Promise<boolean>;
  /** Whether only people who were given access can read the repository. */
  isPrivate(): Promise<boolean>;
}

export interface ForgeThreads {
  /** Lists the comments that people and bots have posted, oldest first. */
  listComments(thread: ThreadId): Promise<ThreadComment[]>;
  /** Finds the oldest comment that contains `marker` and was posted by the token's own user. */
  findComment(thread: ThreadId, marker: string): Promise<ThreadComment | undefined>;
  /** Posts a comment. After an error it may exist all the same, so look with `findComment` before another try. */
  postComment(thread: ThreadId, text: string): Promise<ThreadComment>;
  /** Replaces a comment's text. Returns false if the comment has been deleted. */
  editComment(thread: ThreadId, id: string, text: string): Promise<boolean>;
}

import type { ActionId, TaskId } from "../ids.js";
import type { BaseUpdate, MergeApproval, PullFeedback, PullId, PullSource, PullWait } from "./rows.js";

export type PullFact = { task: TaskId } & (
  | ({ type: "pull.pushed"; commit: string; isSigned?: boolean } & PullId & PullSource)
  | { type: "pull.returned"; causes: (keyof PullFeedback)[]; comments?: string[]; failure?: string }
  /** With `isRenewed`, a person has said to go on, so the count of tries begins again. */
  | { type: "pull.waiting"; waitsFor?: PullWait[]; isRenewed?: boolean }
  /** Without `update`, there was nothing to merge. The fact's body is the task's diff, and the action's is verify's output. */
  | { type: "pull.updated"; action: ActionId; update?: BaseUpdate; keepsApproval?: boolean }
  | { type: "pull.signed"; from: string; commit: string }
  | ({ type: "pull.deferred" } & Omit<MergeApproval, "rounds">)
  /** With `error`, the pull request could not be taken out of its merge queue, and autoloop tries no more. */
  | { type: "pull.dequeued"; error?: string }
  | { type: "pull.refused"; error: string }
  /** `since` is when the wait for the health URL began. */
  | { type: "pull.merged"; commit: string; since?: number }
);

import type { Opinion } from "../reviews/rows.js";
import type { WorkspaceReport } from "../rounds/workspace.js";
import type { ChangedTests, Verification } from "../verification/rows.js";

export interface PullId {
  repo: string;
  number: number;
  url: string;
}

/** Where a pull request's commits are. A pull request of format 1 has no `branch` on record. */
export interface PullSource {
  branch?: string;
  /** The full name of the fork that holds the branch. */
  fork?: string;
}

/** A task's pull request. */
export interface Pull extends PullId, PullSource {
  /** The commit that autoloop last pushed. */
  pushed: string;
  /** The commit that the last push replaced, which the forge may go on showing for a moment. */
  replaced?: string;
  /** autoloop has signed the commits that it last pushed. */
  isSigned?: boolean;
  /** When the current wait for checks or for the health URL began. */
  since: number;
  /** The ids of the comments that the agent has been given. */
  comments: string[];
  /** Identifies the failed checks that the agent was last given, so that the same failure is not sent back twice. */
  failure?: string;
  /** Why the last approved merge did not happen. */
  refusal?: string;
  approval?: MergeApproval;
  /** autoloop has put the pull request in a merge queue, and has not yet made sure that it has left. */
  isEnqueued?: boolean;
  /** What keeps the pull request from its merge. Absent if that is only checks which the forge has not named. */
  waitsFor?: PullWait[];
  /** How many updates and put-off merges there have been since the agent or a person last had a say. */
  tries?: number;
  /** The last update or push found nothing to do. */
  wasCurrent?: boolean;
  /** A person has asked for more work. If the pull request is no longer open, that work gets a new one. */
  wantsFollowUp?: boolean;
  merged?: string;
}

/** A person's approval of a merge that the forge could not do at once. */
export interface MergeApproval {
  /** The approved commit, or the one that autoloop's own clean merges of the base and its signing have made of it. */
  commit: string;
  base?: string;
  /** The task's number of rounds at the approval. Any later round makes the approval void. */
  rounds: number;
  /** Set once the pull request is in a merge queue. `removedAt` identifies its last removal from there before that. */
  queued?: { removedAt?: number };
}

/** One thing that an open pull request waits for. `missing` names the required checks that have not reported. */
export type PullWait = PullBlock | { is: "checks"; missing?: string[] } | { is: "queued" } | { is: "auto-merge" };

/** The latest run of one check. */
export interface PullCheck {
  name: string;
  state: "passed" | "failed" | "pending";
  /** Whether the forge refuses to merge until the check has passed. */
  isRequired?: boolean;
  /** Whether the check is required and has not reported at all. Its state is then `pending`. */
  isMissing?: boolean;
  /** What the check says of itself. For a failed job, the end of its log follows. */
  summary?: string;
  url?: string;
}

/** A reason, other than its checks, why the forge would not merge a pull request now. */
export type PullBlock =
  /** The forge has not yet worked out whether it can merge. */
  | { is: "computing" }
  /** `isUnconfirmed` is set by Gitea, which says the same of a conflict and of a search for one that is under way. */
  | { is: "conflicts"; isUnconfirmed?: boolean }
  /** The base has moved, and the forge merges only a branch that is up to date. */
  | { is: "behind" }
  | { is: "draft" }
  /** Approvals are lacking. `from` names the people and teams who were asked, and may be empty. */
  | { is: "reviews"; from: string[]; missing?: number }
  | { is: "changes-requested"; by: string[] }
  /** The base takes only signed commits, and a commit has no signature that the forge accepts. */
  | { is: "signatures" }
  | { is: "other"; reason: string };

/** A pull request's place in a merge queue or a merge train, or that a person has set it to merge by itself. */
export type PullQueueState =
  | { is: "queued" | "auto-merge" }
  /** The last time that the pull request was taken out unmerged. `at` is by the forge's clock. */
  | { is: "removed"; at: number; reason?: string };

export interface PullComment {
  id: string;
  by: string;
  text: string;
  path?: string;
  line?: number;
}

/** A pull request as the forge shows it now. */
export interface PullSnapshot {
  state: "open" | "merged" | "closed";
  title: string;
  head: string;
  /** The name of the branch to merge into. */
  base?: string;
  mergeCommit?: string;
  diffstat?: string;
  checks: PullCheck[];
  blocks?: PullBlock[];
  queue?: PullQueueState;
  /** The comments of the repository's members, without autoloop's own. */
  comments: PullComment[];
}

/** Why a task returns to its agent. It is untrusted data, and is stored as the body of a `pull.returned` fact. */
export interface PullFeedback {
  failedChecks?: PullCheck[];
  comments?: PullComment[];
  /** What a person wrote when rejecting a card. */
  note?: string;
  /** The secrets that the agent must remove from its commits and their history. */
  secrets?: string[];
  /** A commit that somebody else has pushed to the branch, and that the agent must merge in. */
  mergeIn?: string;
}

/** A built-in action. The forge shows whether a push or a merge has happened, so neither is ever done twice. */
export type PullStep =
  /** `secrets` and `repeats` (pull requests that may hold the same work) are why the push needs approval. */
  | { do: "publish"; commit: string; secrets?: string[]; repeats?: string[]; isSigned?: boolean }
  /** Merges the base into the pushed commit and verifies the result, with no agent. */
  | { do: "update"; commit: string }
  | { do: "sign"; commit: string }
  | MergeStep;

export interface MergeStep extends PullId {
  do: "merge";
  commit: string;
  base?: string;
  title: string;
  checks: string[];
  isForeign?: boolean;
  isBehind?: boolean;
  /** Only in logs of format 1, when a conflict was shown on the card. */
  hasConflicts?: boolean;
  refusal?: string;
  changedTests?: ChangedTests;
  review?: Opinion;
}

/** What came of merging the base into a pull request's branch. */
export interface BaseUpdate extends Pick<WorkspaceReport, "clone" | "changes"> {
  verification: Omit<Verification, "output">;
  /** The new commit is exactly what git makes of the pushed commit and the base, as checked outside the sandbox. */
  isClean?: boolean;
}

type FoundPull = PullId & PullSource & { commit: string };

export type PullStepResult =
  | ({ is: "published" } & PullId & PullSource)
  | { is: "secrets"; findings: string[] }
  | { is: "behind"; commit: string }
  | { is: "repeats"; urls: string[] }
  | ({ is: "updated"; diff?: string } & BaseUpdate)
  /** The branch already has all of its base. */
  | { is: "current" }
  | { is: "signed"; commit: string }
  /** The forge cannot merge the approved commit yet, or has put it in a merge queue. */
  | ({ is: "deferred" } & Pick<MergeApproval, "queued">)
  /** `found` is the task's pull request and its head, if a restore had removed them from the log. */
  | { is: "merged"; commit: string; found?: FoundPull }
  | { is: "closed"; found?: FoundPull }
  | { is: "failed"; error: string; isLasting?: boolean };

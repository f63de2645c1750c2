import type { DeliverSettings } from "../rules/rule.js";
import type { ChangedTests } from "../verification/rows.js";

export interface PullId {
  repo: string;
  number: number;
  url: string;
}

/** A task's pull request. */
export interface Pull extends PullId {
  /** The commit that autoloop last pushed. */
  pushed: string;
  /** When the current wait for checks or for the health URL began. */
  since: number;
  /** The ids of the comments that the agent has been given. */
  comments: string[];
  /** Identifies the failed checks that the agent was last given, so that the same failure is not sent back twice. */
  failure?: string;
  /** Why the last approved merge did not happen. */
  refusal?: string;
  merged?: string;
}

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
  hasConflicts?: boolean;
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

/** A built-in action: a push or a merge. The forge shows whether either has happened, so neither is ever done twice. */
export type PullStep =
  /** `secrets` and `repeats` (pull requests that may hold the same work) are why the push needs approval. */
  | { do: "publish"; commit: string; secrets?: string[]; repeats?: string[] }
  | ({
      do: "merge";
      commit: string;
      title: string;
      checks: string[];
      isForeign?: boolean;
      hasConflicts?: boolean;
      refusal?: string;
      changedTests?: ChangedTests;
    } & PullId);

export type PullStepResult =
  | ({ is: "published" } & PullId)
  | { is: "secrets"; findings: string[] }
  | { is: "behind"; commit: string }
  | { is: "repeats"; urls: string[] }
  /** `found` is the task's pull request and its head, if a restore had removed them from the log. */
  | { is: "merged"; commit: string; found?: PullId & { commit: string } }
  | { is: "closed"; found?: PullId & { commit: string } }
  | { is: "failed"; error: string; isLasting?: boolean };

/** Whether all checks have passed, or the rule does not wait for checks. If no check has started yet, it is false. */
export function isGreen({ checks }: Pick<PullSnapshot, "checks">, settings: Pick<DeliverSettings, "checks">): boolean {
  return !settings.checks || (checks.length > 0 && checks.every(({ state }) => state === "passed"));
}

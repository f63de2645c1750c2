import type { PullBlock, PullCheck, PullQueueState } from "../../core/pulls/rows.js";
import { valuesAt } from "../../core/rules/filter.js";
import { fieldReader } from "../../sources/fields.js";
import { asText } from "../../text/json.js";
import { shorten } from "../../text/phrases.js";
import type { MergeStatus } from "../api.js";
import { isTrue, mayNotMerge, withRequired } from "../common.js";
import { encodePath, unlessRefused, type RepositoryClient } from "../repository-client.js";

/** What a branch's classic protection and its rulesets demand together. */
interface Protection {
  checks: string[];
  approvals: number;
  needsSignatures: boolean;
  needsResolvedThreads: boolean;
}

/** Works out why GitHub would not merge. `pull` is from the REST API, and `details` from `queryPull`. */
export async function readMergeStatus(
  api: RepositoryClient,
  pull: unknown,
  reported: PullCheck[],
  details: unknown,
): Promise<MergeStatus> {
  const { at } = fieldReader(pull);
  const protection = await readProtection(api, at("base.ref") ?? "", details);
  const checks = withRequired(reported, protection.checks);
  const [state, [isMergeable]] = [at("mergeable_state"), valuesAt(pull, "mergeable")];
  const hasQueue = isTrue(details, "isMergeQueueEnabled");
  const blocks: PullBlock[] = [];

  const hasMoved = fieldReader(details).at("headRefOid") !== at("head.sha");
  if (typeof isMergeable !== "boolean" || state === "unknown" || hasMoved) blocks.push({ is: "computing" });
  else if (!isMergeable) blocks.push({ is: "conflicts" });
  // A merge queue brings the branch up to date by itself.
  if (state === "behind" && !hasQueue) blocks.push({ is: "behind" });
  if (isTrue(pull, "draft")) blocks.push({ is: "draft" });
  blocks.push(...reviewBlocks(pull, details, protection));
  if (protection.needsSignatures && (await hasUnsignedCommit(api, pull))) blocks.push({ is: "signatures" });
  if (protection.needsResolvedThreads && valuesAt(details, "reviewThreads.nodes.isResolved").includes(false))
    blocks.push({ is: "other", reason: "all conversations must be resolved" });
  if (["READ", "TRIAGE"].includes(fieldReader(details).at("viewerPermission") ?? ""))
    blocks.push(mayNotMerge(at("base.ref")));

  // A branch with a queue may be "blocked" only because it takes no plain merge.
  const isExplained =
    blocks.length > 0 || hasQueue || checks.some((check) => check.isRequired && check.state !== "passed");
  if (state === "blocked" && !isExplained)
    blocks.push({ is: "other", reason: "a rule of the base branch blocks the merge" });
  return { checks, blocks, queue: queueStateOf(pull, details) };
}

async function readProtection(api: RepositoryClient, base: string, details: unknown): Promise<Protection> {
  // A private repository on a free plan has no rulesets, and answers 403.
  const rules = (await unlessRefused(api.list(`/rules/branches/${encodePath(base)}`), 403, 404)) ?? [];
  const [classic] = valuesAt(details, "baseRef.refUpdateRule");
  const both = (classicPath: string, rulePath: string) => [
    ...valuesAt(classic, classicPath),
    ...valuesAt(rules, rulePath),
  ];
  return {
    checks: both("requiredStatusCheckContexts", "parameters.required_status_checks.context").flatMap(
      (name) => asText(name) ?? [],
    ),
    approvals: Math.max(
      0,
      ...both("requiredApprovingReviewCount", "parameters.required_approving_review_count").map(Number),
    ),
    needsSignatures: isTrue(classic, "requiresSignatures") || valuesAt(rules, "type").includes("required_signatures"),
    needsResolvedThreads: both(
      "requiresConversationResolution",
      "parameters.required_review_thread_resolution",
    ).includes(true),
  };
}

function reviewBlocks(pull: unknown, details: unknown, { approvals }: Protection): PullBlock[] {
  const reviews = valuesAt(details, "latestOpinionatedReviews.nodes").map(fieldReader);
  const authorsOf = (state: string) =>
    reviews.flatMap(({ at }) => (at("state") === state ? (at("author.login") ?? "ghost") : []));
  const decision = fieldReader(details).at("reviewDecision");
  const missing = approvals - authorsOf("APPROVED").length;
  const from = fieldReader(pull).all("requested_reviewers.login", "requested_teams.slug");
  const blocks: PullBlock[] = [];
  // `reviewDecision` can be null under a ruleset. It alone knows whether a code owner's approval is lacking.
  if (missing > 0) blocks.push({ is: "reviews", from, missing });
  else if (decision === "REVIEW_REQUIRED") blocks.push({ is: "reviews", from });
  const by = authorsOf("CHANGES_REQUESTED");
  if (decision === "CHANGES_REQUESTED" || (approvals > 0 && by.length > 0))
    blocks.push({ is: "changes-requested", by });
  return blocks;
}

async function hasUnsignedCommit(api: RepositoryClient, pull: unknown): Promise<boolean> {
  const commits = await api.list(`/pulls/${Number(fieldReader(pull).at("number"))}/commits`);
  return commits.some((commit) => !isTrue(commit, "commit.verification.verified"));
}

function queueStateOf(pull: unknown, details: unknown): PullQueueState | undefined {
  if (isTrue(details, "isInMergeQueue")) return { is: "queued" };
  if (fieldReader(pull).at("auto_merge.merge_method")) return { is: "auto-merge" };
  const { at } = fieldReader(valuesAt(details, "timelineItems.nodes"));
  const [removedAt, reason] = [Date.parse(at("createdAt") ?? ""), at("reason")];
  // The queue also removes a pull request that it has merged, a moment before the pull request says so.
  if (/^merged?$/i.test(reason ?? "")) return { is: "queued" };
  return removedAt ? { is: "removed", at: removedAt, reason: reason && shorten(reason, 200) } : undefined;
}

import type { PullBlock, PullCheck } from "../../core/pulls/rows.js";
import { fieldReader } from "../../sources/fields.js";
import type { MergeStatus } from "../api.js";
import { isTrue, mayNotMerge, withRequired } from "../common.js";
import { encodePath, unlessRefused, type RepositoryClient } from "../repository-client.js";
import { matchesCheckPattern } from "./check-pattern.js";

/**
 * The settings of a protected branch that only an admin may read. For any other token they are taken to be on: to
 * update a branch or to wait for a reviewer does no harm, whereas a merge that Gitea refuses wastes an approval.
 */
const ASSUMED_RULE = {
  block_on_outdated_branch: true,
  block_on_rejected_reviews: true,
  block_on_official_review_requests: true,
};

/** Works out what Gitea would say to a merge. Its API has only `mergeable`, which ignores the branch's protection. */
export async function readMergeStatus(api: RepositoryClient, pull: unknown, checks: PullCheck[]): Promise<MergeStatus> {
  const { at } = fieldReader(pull);
  const branch = await api.get(`/branches/${encodePath(at("base.ref") ?? "")}`);
  const rule = isTrue(branch, "protected") ? await readRule(api, branch) : {};
  const blocks: PullBlock[] = [];

  const isUnmergeable = !isTrue(pull, "mergeable") && !isTrue(pull, "draft");
  const mustBeCurrent = isTrue(rule, "block_on_outdated_branch");
  const isBehind = (isUnmergeable || mustBeCurrent) && (await lacksCommitsOfBase(api, pull));
  // A branch that has all of the base's commits cannot conflict with it.
  if (isUnmergeable) blocks.push(isBehind ? { is: "conflicts", isUnconfirmed: true } : { is: "computing" });
  if (isBehind && mustBeCurrent) blocks.push({ is: "behind" });
  if (isTrue(pull, "draft")) blocks.push({ is: "draft" });

  if (isTrue(branch, "protected"))
    blocks.push(...reviewBlocks(await api.list(`/pulls/${Number(at("number"))}/reviews`), branch, rule));
  if (isTrue(rule, "require_signed_commits") && (await hasUnsignedCommit(api, pull))) blocks.push({ is: "signatures" });
  if (!isTrue(branch, "user_can_merge")) blocks.push(mayNotMerge(at("base.ref")));
  return { checks: withRequired(checks, requiredChecks(branch), matchesCheckPattern), blocks };
}

async function readRule(api: RepositoryClient, branch: unknown): Promise<unknown> {
  // Gitea names the rule only to an admin.
  const name = fieldReader(branch).at("effective_branch_protection_name");
  return (
    (name && (await unlessRefused(api.get(`/branch_protections/${encodeURIComponent(name)}`), 403, 404))) ||
    ASSUMED_RULE
  );
}

/** The patterns of the checks that must pass. If the branch requires checks and names none, it requires them all. */
function requiredChecks(branch: unknown): string[] {
  if (!isTrue(branch, "enable_status_check")) return [];
  const patterns = fieldReader(branch).all("status_check_contexts");
  return patterns.length > 0 ? patterns : ["*"];
}

async function lacksCommitsOfBase(api: RepositoryClient, pull: unknown): Promise<boolean> {
  const { at } = fieldReader(pull);
  if (at("merge_base") === at("base.sha")) return false;
  // `merge_base` is stale for a while after a push, so the commits themselves are asked for.
  const range = `sha=${at("base.sha")}&not=${at("head.sha")}`;
  const lacking = await api.get(`/commits?${range}&limit=1&stat=false&verification=false&files=false`);
  return fieldReader(lacking).at("sha") !== undefined;
}

async function hasUnsignedCommit(api: RepositoryClient, pull: unknown): Promise<boolean> {
  const commits = await api.list(`/pulls/${Number(fieldReader(pull).at("number"))}/commits?files=false`);
  return commits.some((commit) => !isTrue(commit, "commit.verification.verified"));
}

/** Only "official" reviews count. Gitea gives that mark to the latest review of each person who may approve. */
function reviewBlocks(reviews: unknown[], branch: unknown, rule: unknown): PullBlock[] {
  const live = reviews.filter((review) => !isTrue(review, "dismissed"));
  const official = live.filter((review) => isTrue(review, "official"));
  const authorsOf = (state: string, among: unknown[]) =>
    among.map(fieldReader).flatMap(({ at }) => (at("state") === state && (at("user.login") ?? at("team.name"))) || []);

  const counted = official.filter((review) => !(isTrue(rule, "ignore_stale_approvals") && isTrue(review, "stale")));
  const missing = Number(fieldReader(branch).at("required_approvals") ?? 0) - authorsOf("APPROVED", counted).length;
  const [from, by] = [authorsOf("REQUEST_REVIEW", official), authorsOf("REQUEST_CHANGES", official)];
  const blocks: PullBlock[] = [];
  if (missing > 0) blocks.push({ is: "reviews", from, missing });
  else if (from.length > 0 && isTrue(rule, "block_on_official_review_requests")) blocks.push({ is: "reviews", from });
  if (by.length > 0 && isTrue(rule, "block_on_rejected_reviews")) blocks.push({ is: "changes-requested", by });
  return blocks;
}

import type { PullBlock, PullCheck, PullQueueState } from "../../core/pulls/rows.js";
import { valuesAt } from "../../core/rules/filter.js";
import { fieldReader } from "../../sources/fields.js";
import { shorten } from "../../text/phrases.js";
import type { MergeStatus } from "../api.js";
import { isTrue, mayNotMerge } from "../common.js";
import { unlessRefused, type RepositoryClient } from "../repository-client.js";
import { listNotes } from "./notes.js";

const COMPUTING = ["unchecked", "checking", "preparing", "approvals_syncing", "not_open", "cannot_be_merged_recheck"];
const MERGEABLE = ["mergeable", "can_be_merged"];
const CONFLICTING = ["conflict", "broken_status", "cannot_be_merged"];
const WAITING_FOR_PIPELINE = ["ci_must_pass", "ci_still_running"];

const REASONS = new Map([
  ["commits_status", "the branch is missing or has no commits"],
  ["discussions_not_resolved", "all threads must be resolved"],
  ["jira_association_missing", "the title or the description must name a Jira issue"],
  ["merge_request_blocked", "another merge request must be merged first"],
  ["merge_time", "it is set not to be merged before a later time"],
  ["status_checks_must_pass", "all external status checks must pass"],
]);

/** Works out why GitLab would not merge. `detailed_merge_status` names one cause only, so other fields are read too. */
export async function readMergeStatus(
  api: RepositoryClient,
  request: unknown,
  project: unknown,
  checks: PullCheck[],
): Promise<MergeStatus> {
  const { at } = fieldReader(request);
  const path = `/merge_requests/${Number(at("iid"))}`;
  // GitLab before 15.6 has only `merge_status`.
  const status = at("detailed_merge_status") ?? at("merge_status") ?? "unchecked";
  const isComputing = COMPUTING.includes(status);
  const blocks: PullBlock[] = [];

  // `has_conflicts` is also true of a branch with no commits.
  const hasConflicts = isTrue(request, "has_conflicts") && !isComputing && status !== "commits_status";
  if (hasConflicts || CONFLICTING.includes(status)) blocks.push({ is: "conflicts" });
  if (status === "need_rebase") blocks.push({ is: "behind" });
  if (isTrue(request, "draft") || status === "draft_status") blocks.push({ is: "draft" });
  blocks.push(...approvalBlocks(request, await unlessRefused(api.get(`${path}/approvals`), 403, 404), status));
  if (status === "requested_changes") {
    const reviewers = [await api.get(`${path}/reviewers`)].flat().map(fieldReader);
    const by = reviewers.flatMap((each) => (each.at("state") === status && each.at("user.username")) || []);
    blocks.push({ is: "changes-requested", by });
  }

  const isGreen = checks.length > 0 && checks.every(({ state }) => state === "passed");
  const known = [
    ...MERGEABLE,
    ...CONFLICTING,
    ...WAITING_FOR_PIPELINE,
    "need_rebase",
    "draft_status",
    "not_approved",
    "requested_changes",
  ];
  if (isComputing || (WAITING_FOR_PIPELINE.includes(status) && isGreen)) blocks.push({ is: "computing" });
  else if (!known.includes(status))
    blocks.push({ is: "other", reason: REASONS.get(status) ?? shorten(status.replaceAll("_", " "), 200) });
  if (valuesAt(request, "user.can_merge").includes(false)) blocks.push(mayNotMerge(at("target_branch")));
  return { checks, blocks, queue: await readQueueState(api, request, project) };
}

/** The free edition of GitLab requires no approvals, and its reply has no `approvals_left`. */
function approvalBlocks(request: unknown, approvals: unknown, status: string): PullBlock[] {
  const { at, all } = fieldReader(approvals);
  const missing = Number(at("approvals_left")) || undefined;
  if (!missing && status !== "not_approved") return [];
  const approvers = all("approved_by.user.username");
  const asked = fieldReader(request)
    .all("reviewers.username")
    .filter((name) => !approvers.includes(name));
  return [{ is: "reviews", from: asked.length > 0 ? asked : all("suggested_approvers.username"), missing }];
}

async function readQueueState(
  api: RepositoryClient,
  request: unknown,
  project: unknown,
): Promise<PullQueueState | undefined> {
  const number = Number(fieldReader(request).at("iid"));
  const hasTrain = isTrue(project, "merge_trains_enabled");
  if (hasTrain && (await unlessRefused(api.get(`/merge_trains/merge_requests/${number}`), 403, 404)))
    return { is: "queued" };
  // Despite its name, this field is true for every kind of auto-merge.
  if (isTrue(request, "merge_when_pipeline_succeeds")) return { is: "auto-merge" };
  if (!hasTrain) return undefined;

  // Only GitLab's own note says that a merge request has left the train, and why.
  const notes = (await listNotes(api, { kind: "pull", number })).filter((note) => isTrue(note, "system"));
  const { at } = fieldReader(
    notes.findLast((note) => /^(removed|aborted) .*merge train/.test(fieldReader(note).at("body") ?? "")),
  );
  const reason = / because (.+?)\.?(?: \[Learn more\].*)?$/s.exec(at("body") ?? "")?.[1];
  const removedAt = Date.parse(at("created_at") ?? "");
  return removedAt ? { is: "removed", at: removedAt, reason: reason && shorten(reason, 200) } : undefined;
}

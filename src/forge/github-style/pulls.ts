import type { PullCheck, PullId } from "../../core/pulls/rows.js";
import { fieldReader } from "../../sources/fields.js";
import { plural, shorten } from "../../text/phrases.js";
import type { ListedPull, NewPull, PullSummary } from "../api.js";
import { createCheck, findOrCreate, isTrue, parseHead, parsePullId } from "../common.js";
import { encodePath, type RepositoryClient } from "../repository-client.js";

// The calls about pull requests that Gitea has copied from GitHub.

const STATUS_STATES = new Map<string | undefined, PullCheck["state"]>([
  ["success", "passed"],
  ["skipped", "passed"],
  ["failure", "failed"],
  ["error", "failed"],
]);

export const repositoryPath = (repo: string) => `/repos/${encodePath(repo)}`;

/** Returns the branch's pull request among those that `listOpen` gives, or opens one. `extra` is added to the request. */
export async function openPull(
  api: RepositoryClient,
  repo: string,
  { branch, base, title, body, fork }: NewPull,
  listOpen: () => Promise<unknown[]>,
  extra: object = {},
): Promise<PullId> {
  const head = fork ? `${fork.split("/")[0]}:${branch}` : branch;
  const isOurs = (pull: unknown) => branchOf(pull) === branch && isFrom(pull, fork);
  const pull = await findOrCreate(
    async () => (await listOpen()).find(isOurs),
    () => api.send("POST", "/pulls", { head, base, title, body, ...extra }),
  );
  return idOf(repo, pull);
}

/** Lists the pull requests made since `time`. Both forges list the newest first, so paging stops at an older one. */
export async function listPullsSince(
  api: RepositoryClient,
  repo: string,
  time: number,
  fork?: string,
): Promise<ListedPull[]> {
  const isOlder = (pull: unknown) => Date.parse(fieldReader(pull).at("created_at") ?? "") < time;
  return (await api.list("/pulls?state=all", { isLast: isOlder }))
    .filter((pull) => !isOlder(pull) && isFrom(pull, fork))
    .map((pull) => ({ ...idOf(repo, pull), branch: branchOf(pull), body: fieldReader(pull).at("body") ?? "" }));
}

export function parseSummary(pull: unknown): PullSummary {
  const { at } = fieldReader(pull);
  const [isMerged, files] = [isTrue(pull, "merged"), at("changed_files")];
  return {
    state: isMerged ? "merged" : at("state") === "closed" ? "closed" : "open",
    title: shorten(at("title") ?? "", 200),
    head: parseHead(at("head.sha")),
    base: at("base.ref") ?? "",
    // Before the merge, `merge_commit_sha` is only a trial commit.
    mergeCommit: isMerged ? at("merge_commit_sha") : undefined,
    diffstat:
      files &&
      `${plural(Number(files), "file")} changed, +${Number(at("additions") ?? 0)} −${Number(at("deletions") ?? 0)}`,
  };
}

/** Returns a commit's latest status of each name. The combined state would say `pending` if there are none. */
export function listStatuses(api: RepositoryClient, commit: string): Promise<unknown[]> {
  return api.list(`/commits/${commit}/status`, { key: "statuses" });
}

export function parseStatus(status: unknown): PullCheck {
  const { at } = fieldReader(status);
  const state = STATUS_STATES.get(at("state") ?? at("status")) ?? "pending";
  return createCheck(at("context"), state, at("description"), at("target_url"));
}

/** Whether a pull request comes from our repository or our fork. A stranger's fork can have a branch of the same name. */
function isFrom(pull: unknown, fork?: string): boolean {
  const { at } = fieldReader(pull);
  return at("head.repo.full_name")?.toLowerCase() === (fork ?? at("base.repo.full_name"))?.toLowerCase();
}

/** Once a branch is deleted, Gitea has its name only in the label. GitHub's label begins with the owner. */
function branchOf(pull: unknown): string {
  return (
    fieldReader(pull)
      .at("head.label")
      ?.replace(/^[^:]*:/, "") ?? ""
  );
}

function idOf(repo: string, pull: unknown): PullId {
  const { at } = fieldReader(pull);
  return parsePullId(repo, at("number"), at("html_url"));
}

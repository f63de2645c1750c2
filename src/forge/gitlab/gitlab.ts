import { fieldReader } from "../../sources/fields.js";
import { ForgeClient, isRefusal } from "../../sources/forges/client.js";
import { createTtlCache } from "../../sources/forges/ttl-cache.js";
import { GITLAB_COM, gitlabStandingLookup } from "../../sources/gitlab/members.js";
import { ServiceError } from "../../sources/source.js";
import { shorten } from "../../text/phrases.js";
import type { Forge, PullSummary } from "../api.js";
import { findOrCreate, isTrue, parseHead, parsePullId, unexpectedReply, withStatus } from "../common.js";
import { RepositoryClient, unlessRefused } from "../repository-client.js";
import { readMergeStatus } from "./merge-status.js";
import { defuseQuickActions, listFeedback, noteThreads } from "./notes.js";
import { createPipelineReader, projectPath } from "./pipelines.js";

const USER_ID_KEPT_MS = 120_000;

export function gitLabForge(repo: string, token: string, apiUrl = `${GITLAB_COM}/api/v4`): Forge {
  const client = new ForgeClient(token, apiUrl, "GitLab");
  const api = new RepositoryClient(client, projectPath(repo));
  const readChecks = createPipelineReader(api);
  const lookUpStanding = gitlabStandingLookup(apiUrl, token);
  const userIds = createTtlCache<string | undefined>(USER_ID_KEPT_MS);

  async function projectIdOf(name: string): Promise<number> {
    const id = Number(fieldReader((await client.call(projectPath(name))).data).at("id"));
    if (!id) throw unexpectedReply("project");
    return id;
  }
  /** Lists the merge requests from our project or our fork. A stranger's fork can have a branch of the same name. */
  async function listOurs(query: string, fork = repo): Promise<unknown[]> {
    const source = await projectIdOf(fork);
    const isOurs = (request: unknown) => Number(fieldReader(request).at("source_project_id")) === source;
    return (await api.list(`/merge_requests?${query}`)).filter(isOurs);
  }
  const idOf = (request: unknown) =>
    parsePullId(repo, fieldReader(request).at("iid"), fieldReader(request).at("web_url"));

  return {
    ...noteThreads(api),
    comments: (number) => listFeedback(api, number),
    isPrivate: async () => fieldReader(await api.get("")).at("visibility") === "private",
    async isMember(login) {
      const lookUpId = async () =>
        fieldReader((await client.call(`/users?username=${encodeURIComponent(login)}`)).data).at("id");
      const id = await userIds(login, lookUpId);
      return id !== undefined && (await lookUpStanding(repo, id)) === "member";
    },
    async open({ branch, base, title, body, fork }) {
      const find = async () => (await listOurs(`state=opened&source_branch=${encodeURIComponent(branch)}`, fork))[0];
      const fields = { source_branch: branch, target_branch: base, title, description: defuseQuickActions(body) };
      // A merge request is created in the project that has its branch, and then belongs to its target.
      const create = async () => {
        const request = { method: "POST", body: { ...fields, target_project_id: await projectIdOf(repo) } } as const;
        return (await client.call(`${projectPath(fork ?? repo)}/merge_requests`, request)).data;
      };
      return idOf(await findOrCreate(find, create));
    },
    async madeSince(time, fork) {
      return (await listOurs(`state=all&created_after=${new Date(time).toISOString()}`, fork)).map((request) => {
        const { at } = fieldReader(request);
        return { ...idOf(request), branch: at("source_branch") ?? "", body: at("description") ?? "" };
      });
    },
    read: async (number) => parseSummary(await api.get(`/merge_requests/${number}`)),
    async inspect(number) {
      const request = await api.get(`/merge_requests/${number}`);
      return withStatus(parseSummary(request), async () => {
        const project = await api.get("");
        return readMergeStatus(api, request, project, await readChecks(request, project));
      });
    },
    async merge(number, sha, method) {
      const project = await api.get("");
      // Whether GitLab makes a merge commit or fast-forwards is the project's setting, and so may squashing be.
      const option = fieldReader(project).at("squash_option");
      const body = { sha, squash: option === "always" || (method === "squash" && option !== "never") };
      const hasTrain = isTrue(project, "merge_trains_enabled");
      const sent = hasTrain
        ? api.send("POST", `/merge_trains/merge_requests/${number}`, body)
        : api.send("PUT", `/merge_requests/${number}/merge`, body);
      await sent.catch(explainMergeRefusal);
      return hasTrain ? "queued" : "merged";
    },
    async dequeue(number) {
      // Despite its name, this call ends every kind of auto-merge, and a place in a train is one of them.
      await api.send("POST", `/merge_requests/${number}/cancel_merge_when_pipeline_succeeds`);
    },
    async deleteBranch(branch, commit, fork = repo) {
      const path = `${projectPath(fork)}/repository/branches/${encodeURIComponent(branch)}`;
      const found = await unlessRefused(client.call(path), 404);
      if (fieldReader(found?.data).at("commit.id") === commit)
        await unlessRefused(client.call(path, { method: "DELETE" }), 404);
    },
  };
}

function parseSummary(request: unknown): PullSummary {
  const { at } = fieldReader(request);
  const [state, files] = [at("state"), at("changes_count")];
  // GitLab prepares a new merge request in the background. Until then, it may have neither a head nor a count of files.
  if (at("iid") && !at("sha")) throw new ServiceError("GitLab is still preparing the merge request");
  return {
    // A merge request is "locked" while it is being merged.
    state: state === "merged" || state === "closed" ? state : "open",
    title: shorten(at("title") ?? "", 200),
    head: parseHead(at("sha")),
    base: at("target_branch") ?? "",
    // A fast-forward makes no merge commit.
    mergeCommit: state === "merged" ? (at("merge_commit_sha") ?? at("squash_commit_sha") ?? at("sha")) : undefined,
    diffstat: files && /^\d+\+?$/.test(files) ? `${files} file${files === "1" ? "" : "s"} changed` : undefined,
  };
}

/** GitLab's refusals of a merge have no words of their own, and its 401 does not mean that the token is wrong. */
function explainMergeRefusal(error: unknown): never {
  if (!isRefusal(error, 401, 405)) throw error;
  const cause = isRefusal(error, 401) ? `the "token" may not merge into that branch` : "it is not ready to be merged";
  throw new ServiceError(`GitLab refused, because ${cause}`, { isLasting: true });
}

import { fieldReader } from "../../sources/fields.js";
import { ForgeClient } from "../../sources/forges/client.js";
import type { Forge } from "../api.js";
import { isTrue, withStatus } from "../common.js";
import { issueThreads, parseFeedback } from "../github-style/comments.js";
import { listPullsSince, openPull, parseSummary, repositoryPath } from "../github-style/pulls.js";
import { encodePath, RepositoryClient, unlessRefused } from "../repository-client.js";
import { createCheckReader } from "./checks.js";
import { dequeue, enqueue, queryPull } from "./graphql.js";
import { createMemberCheck } from "./members.js";
import { readMergeStatus } from "./merge-status.js";

export function gitHubForge(repo: string, token: string, apiUrl?: string): Forge {
  const client = new ForgeClient(token, apiUrl);
  const api = new RepositoryClient(client, repositoryPath(repo));
  const { isMember, noteAuthors } = createMemberCheck(api, repo);
  const checks = createCheckReader(api);
  return {
    ...issueThreads(api, isMember),
    isMember,
    async isPrivate() {
      const repository = await api.get("");
      // An internal repository counts as private too, although the whole enterprise can read it.
      return isTrue(repository, "private") && fieldReader(repository).at("visibility") !== "internal";
    },
    open(request) {
      const { branch, fork } = request;
      const head = encodeURIComponent(`${(fork ?? repo).split("/")[0]}:${branch}`);
      // Without `head_repo`, GitHub cannot tell a fork from its parent when one organisation owns both.
      return openPull(api, repo, request, () => api.list(`/pulls?head=${head}`), { head_repo: fork });
    },
    madeSince: (time, fork) => listPullsSince(api, repo, time, fork),
    read: async (number) => parseSummary(await api.get(`/pulls/${number}`)),
    async inspect(number) {
      const pull = await api.get(`/pulls/${number}`);
      const summary = parseSummary(pull);
      return withStatus(summary, async () =>
        readMergeStatus(api, pull, await checks(summary.head), await queryPull(client, repo, number)),
      );
    },
    async comments(number) {
      const reviews = (await api.list(`/pulls/${number}/reviews`)).filter((review) =>
        ["COMMENTED", "CHANGES_REQUESTED"].includes(fieldReader(review).at("state") ?? ""),
      );
      const comments = await api.list(`/issues/${number}/comments`);
      const onLines = await api.list(`/pulls/${number}/comments`);
      noteAuthors([...comments, ...reviews, ...onLines]);
      return [
        ...parseFeedback("comment", comments),
        ...parseFeedback("review", reviews),
        ...parseFeedback("line", onLines),
      ];
    },
    async merge(number, sha, method) {
      const details = await queryPull(client, repo, number);
      // An admin's token would get past the queue with a plain merge, so the queue is looked for first.
      if (isTrue(details, "isMergeQueueEnabled")) {
        if (!isTrue(details, "isInMergeQueue")) await enqueue(client, details, sha);
        return "queued";
      }
      await api.send("PUT", `/pulls/${number}/merge`, { sha, merge_method: method });
      return "merged";
    },
    dequeue: async (number) => dequeue(client, await queryPull(client, repo, number)),
    async deleteBranch(branch, commit, fork = repo) {
      const [git, ref] = [`${repositoryPath(fork)}/git`, `heads/${encodePath(branch)}`];
      const found = await unlessRefused(client.call(`${git}/ref/${ref}`), 404);
      if (fieldReader(found?.data).at("object.sha") !== commit) return;
      // GitHub answers 422 if it has just deleted the branch itself, as a repository can be set to do.
      await unlessRefused(client.call(`${git}/refs/${ref}`, { method: "DELETE" }), 404, 422);
    },
  };
}

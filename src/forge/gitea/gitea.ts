import { setTimeout as sleep } from "node:timers/promises";
import { fieldReader } from "../../sources/fields.js";
import { ForgeClient } from "../../sources/forges/client.js";
import { giteaEditorLookup, giteaStandingLookup, isEdited, UntoldStanding } from "../../sources/gitea/members.js";
import { messageOf } from "../../text/errors.js";
import type { Forge } from "../api.js";
import { isTrue, withStatus } from "../common.js";
import { issueThreads, parseFeedback } from "../github-style/comments.js";
import { listPullsSince, openPull, parseSummary, repositoryPath } from "../github-style/pulls.js";
import { encodePath, RepositoryClient, unlessRefused } from "../repository-client.js";
import { createCheckReader } from "./checks.js";
import { readMergeStatus } from "./merge-status.js";

const MAX_MERGE_TRIES = 20;

export function giteaForge(repo: string, token: string, apiUrl = ""): Forge {
  const client = new ForgeClient(token, apiUrl, "Gitea");
  const api = new RepositoryClient(client, repositoryPath(repo));
  const lookUpStanding = giteaStandingLookup(apiUrl, token);
  const [owner = "", name = ""] = repo.split("/");
  const isMember = async (login: string) => (await lookUpStanding(owner, name, login).catch(unlessUntold)) === "member";
  const lookUpEditors = giteaEditorLookup(apiUrl, token);
  /** Lists comments, without those that a stranger may have rewritten. */
  async function listUnaltered(target: string): Promise<unknown[]> {
    const all = await api.list(target);
    const isDoubted = all.some(isEdited) && (await lookUpEditors(owner, name)) !== "member";
    return isDoubted ? all.filter((comment) => !isEdited(comment)) : all;
  }
  const checks = createCheckReader(api);
  return {
    ...issueThreads(api, isMember),
    isMember,
    isPrivate: async () => isTrue(await api.get(""), "private"),
    open: (request) => openPull(api, repo, request, () => api.list("/pulls?state=open")),
    madeSince: (time, fork) => listPullsSince(api, repo, time, fork),
    read: async (number) => parseSummary(await api.get(`/pulls/${number}`)),
    async inspect(number) {
      const pull = await api.get(`/pulls/${number}`);
      const summary = parseSummary(pull);
      return withStatus(summary, async () => readMergeStatus(api, pull, await checks(summary.head)));
    },
    async comments(number) {
      const comments = parseFeedback("comment", await listUnaltered(`/issues/${number}/comments`));
      for (const review of await api.list(`/pulls/${number}/reviews`)) {
        const { at } = fieldReader(review);
        if (at("state") === "PENDING") continue;
        if (at("state") !== "APPROVED") comments.push(...parseFeedback("review", [review]));
        if (Number(at("comments_count")) > 0)
          comments.push(
            ...parseFeedback("line", await listUnaltered(`/pulls/${number}/reviews/${Number(at("id"))}/comments`)),
          );
      }
      return comments;
    },
    async merge(number, commit, method) {
      for (let tries = 1; ; tries += 1) {
        try {
          await api.send("POST", `/pulls/${number}/merge`, { Do: method, head_commit_id: commit });
          return "merged";
        } catch (error) {
          // After a push, Gitea refuses until it has checked for conflicts. Nothing was merged, so a retry is safe.
          if (tries === MAX_MERGE_TRIES || !/try again later/i.test(messageOf(error))) throw error;
          await sleep(1000);
        }
      }
    },
    async deleteBranch(branch, commit, fork = repo) {
      const path = `${repositoryPath(fork)}/branches/${encodePath(branch)}`;
      const found = await unlessRefused(client.call(path), 404);
      if (fieldReader(found?.data).at("commit.id") === commit)
        await unlessRefused(client.call(path, { method: "DELETE" }), 404);
    },
  };
}

/** Takes a person whose rights Gitea will not show for a stranger. An error would stop the delivery at their comment. */
function unlessUntold(error: unknown): "stranger" {
  if (error instanceof UntoldStanding) return "stranger";
  throw error;
}

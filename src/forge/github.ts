import type { Check } from "../core/pulls/rows.js";
import { textsIn } from "../sources/fields.js";
import { GitHubClient } from "../sources/github/client.js";
import { askStanding } from "../sources/github/permissions.js";
import { checkOf, commentOf, RepositoryApi } from "./api.js";
import type { Forge } from "./forge.js";

const PASSING = ["success", "neutral", "skipped"];
const FAILING = ["failure", "timed_out", "startup_failure"];

export function gitHubForge(repo: string, token: string, apiUrl?: string): Forge {
  const api = new RepositoryApi(new GitHubClient(token, apiUrl), repo);
  const standingOf = askStanding(api.client);
  return {
    open: (request) =>
      api.open(
        request,
        async () => (await api.list(`/pulls?head=${encodeURIComponent(`${repo.split("/")[0]}:${request.branch}`)}`))[0],
      ),
    read: (number) => api.read(number),
    // Statuses leave out check runs, which is what Actions makes.
    checks: async (commit) => [
      ...(await api.statuses(commit)),
      ...(await api.list(`/commits/${commit}/check-runs?filter=latest`, "check_runs")).map(runOf),
    ],
    async comments(number) {
      const reviews = (await api.list(`/pulls/${number}/reviews`)).filter((review) =>
        ["COMMENTED", "CHANGES_REQUESTED"].includes(textsIn(review).at("state") ?? ""),
      );
      return [
        ...(await api.list(`/issues/${number}/comments`)).flatMap((item) => commentOf("comment", item)),
        ...reviews.flatMap((item) => commentOf("review", item)),
        ...(await api.list(`/pulls/${number}/comments`)).flatMap((item) => commentOf("line", item)),
      ];
    },
    isMember: async (actor) =>
      (await standingOf({ type: "pull_request_review", actor, data: { repository: { full_name: repo } } })) ===
      "member",
    async merge(number, sha, method) {
      await api.client.call(`${api.path}/pulls/${number}/merge`, {
        method: "PUT",
        body: { sha, merge_method: method },
      });
    },
  };
}

/** What was cancelled or awaits a person is nothing that an agent could mend, and not green either. */
function runOf(run: unknown): Check {
  const { at } = textsIn(run);
  const conclusion = at("status") === "completed" ? (at("conclusion") ?? "") : "";
  const state = PASSING.includes(conclusion) ? "passed" : FAILING.includes(conclusion) ? "failed" : "pending";
  const summary = [at("output.title"), at("output.summary"), at("output.text")].filter(Boolean).join("\n");
  return checkOf(at("name"), state, summary || undefined, at("html_url"));
}

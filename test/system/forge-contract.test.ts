import { describe, expect, test } from "vitest";
import { createForge } from "../../src/forge/kinds.js";
import { CONTRACT } from "../support/forges/contract.js";
import { giteaStages, gitHubStage, gitLabStage, openPull } from "../support/forges/stages.js";
import { startGitea } from "../support/gitea.js";

describe.each([
  ["the fake GitHub", gitHubStage],
  ["the fake GitLab", gitLabStage],
])("on %s", (_, startStage) => {
  test.each(Object.keys(CONTRACT))("%s", async (name) => {
    await expect(CONTRACT[name](await startStage())).resolves.toBeUndefined();
  });
});

/** What only Gitea needs. Like the contract's cases, each takes a stage. */
const GITEA_CASES = {
  async "a job's log is found by a token that may not list runs, unless the repository is private"(stage, { apiUrl }) {
    // An earlier case has run a job, so the number of this repository's first run is not its id.
    const { number, request, inspect } = await openPull(stage);
    const runner = await stage.failJob(number, ["the log"]);
    const checks = () => expect.poll(async () => (await inspect()).checks, { interval: 100 });
    const withLog = [{ summary: expect.stringContaining("the log"), url: expect.stringMatching(/^http:.*jobs\/0$/) }];
    await checks().toMatchObject([{ state: "failed", summary: expect.stringMatching(/could not be read.*owner/) }]);
    const asOwner = createForge({ forge: "gitea", apiUrl }, stage.repo, stage.people.owner.token);
    expect((await asOwner.inspect(number)).checks).toMatchObject(withLog);
    await stage.makePublic();
    await checks().toMatchObject(withLog);

    await stage.commit(request.branch, { "b.txt": "B\n" });
    await runner.finishJob([], "CANCELLED");
    await checks().toMatchObject([{ state: "pending", summary: "Has been cancelled" }]);
  },

  async "an admin's token reads the branch's rule, and any other assumes the strictest"(stage, { apiUrl }) {
    const pull = await openPull(stage);
    await stage.commit("main", { "other.txt": "Other\n" });
    const merging = { enable_merge_whitelist: true, merge_whitelist_usernames: ["owner"] };
    await stage.protect({
      check: true,
      status_check_contexts: ["ci / *", "e2e"],
      require_signed_commits: true,
      ...merging,
    });
    await stage.report(pull.number, "ci / test (push)", true);
    const asOwner = createForge({ forge: "gitea", apiUrl }, stage.repo, stage.people.owner.token);
    await expect
      .poll(() => asOwner.inspect(pull.number), { interval: 100 })
      .toMatchObject({
        blocks: [{ is: "signatures" }],
        checks: [
          { name: "ci / test (push)", isRequired: true },
          { name: "e2e", isMissing: true },
        ],
      });
    // Gitea looks for conflicts in the background after a push, and until then it says that there may be some.
    await expect
      .poll(async () => (await pull.inspect()).blocks, { interval: 100 })
      .toEqual([{ is: "behind" }, { is: "other", reason: "the token's user may not merge into main" }]);
  },

  async "a token that is no admin's never takes a team's reader for a member, or their edit for a member's"(
    stage,
    gitea,
  ) {
    const { forge, repo } = stage;
    const { owner } = stage.people;
    const teams = { write: ["helper", "tom"], read: ["rita"] };
    await gitea.user("tom");
    const rita = await gitea.user("rita");
    for (const [name, logins] of Object.entries(teams)) {
      const units_map = { "repo.code": name, "repo.pulls": "write", "repo.issues": "write" };
      const team = await owner.post("/orgs/acme/teams", { name, includes_all_repositories: true, units_map });
      for (const login of logins) await owner.put(`/teams/${team.id}/members/${login}`);
    }
    const members = [];
    for (const login of ["owner", "ann", "tom", "rita", "tess"]) if (await forge.isMember(login)) members.push(login);
    expect(members).toEqual(["owner", "ann", "tom"]);

    const { number } = await openPull(stage);
    const say = (body) => owner.post(`/repos/${repo}/issues/${number}/comments`, { body });
    const { id, created_at } = await say("Rename this");
    await say("Add a test");
    // Gitea's times have whole seconds, so an edit shows only if it is made in a later one.
    const edit = () => rita.patch(`/repos/${repo}/issues/comments/${id}`, { body: `Rita's words ${Date.now()}` });
    await expect.poll(async () => (await edit()).updated_at, { interval: 300 }).not.toBe(created_at);
    expect(await forge.comments(number)).toMatchObject([{ text: "Add a test" }]);
  },
};

// The cases share one server, which is slow to start.
test("on a real Gitea, every case holds", { timeout: 600_000 }, async () => {
  const gitea = await startGitea({ hasActions: true });
  const startStage = await giteaStages(gitea);
  for (const [name, run] of Object.entries({ ...CONTRACT, ...GITEA_CASES })) {
    const failure = await run(await startStage(), gitea).catch((error) => error);
    expect.soft(failure && `${failure.stack}\n${JSON.stringify(failure.actual)}`, name).toBeUndefined();
  }
});

import { expect, test } from "vitest";
import { ForgeClient } from "../../src/sources/forges/client.js";
import { gitHubStage, openPull } from "../support/forges/stages.js";
import { TOKEN } from "../support/github.js";
import { fakeServer } from "../support/servers.js";

async function withPull() {
  const stage = await gitHubStage();
  const pull = await openPull(stage);
  return { ...stage, ...pull, github: stage.fake.github, blocks: async () => (await pull.inspect()).blocks };
}

const ACTIONS = { id: 1, slug: "github-actions" };

test("a look that finds no change costs one query, and misses no page that is new", async () => {
  const { github, forge, inspect } = await withPull();
  const look = async () => [await inspect(), await forge.comments(1)];
  const first = await look();
  github.requests.length = 0;
  expect(await look()).toEqual(first);
  expect(github.requests.filter(({ status }) => status !== 304)).toMatchObject([{ path: "/graphql" }]);

  for (let count = 0; count < 100; count += 1) github.app.comment(github.app.issue(1));
  expect(await forge.comments(1)).toHaveLength(100);
  github.app.comment(github.app.issue(1));
  expect(await forge.comments(1)).toHaveLength(101);
});

test("a workflow's later run replaces its earlier one, but not another workflow's job of the same name", async () => {
  const { fake, addRun, inspect } = await withPull();
  const run = (id, workflow_id, conclusion, jobs) => {
    fake.workflowRuns.unshift({ id, workflow_id, check_suite_id: id, event: "pull_request", conclusion });
    for (const name of jobs) addRun(1, { name, conclusion, app: ACTIONS, check_suite: { id } });
  };
  run(1, 10, "failure", ["test"]);
  run(2, 20, "failure", ["lint"]);
  run(3, 20, "cancelled", ["lint", "test (${{ matrix.os }})"]);
  run(4, 20, "success", ["lint", "test"]);
  const states = async () => (await inspect()).checks.map(({ name, state }) => `${name} ${state}`).toSorted();
  expect(await states()).toEqual(["lint passed", "test failed", "test passed"]);
  run(5, 10, null, []);
  addRun(1, { name: "test", status: "queued", conclusion: null, app: ACTIONS, check_suite: { id: 5 } });
  expect(await states()).toEqual(["lint passed", "test passed", "test pending"]);
});

test("a log is fetched once and without the token, and a log that cannot be had does not hide the failure", async () => {
  const { fake, addRun, failJob, inspect } = await withPull();
  failJob(1, ["x".repeat(3_000_000), "before", "y".repeat(5000), "expected 2"]);
  addRun(1, { name: "lint", conclusion: "failure", app: ACTIONS, output: { title: "Bad" } });
  await inspect();
  expect((await inspect()).checks).toMatchObject([
    { summary: "before\n[a line of 5000 characters]\nexpected 2\n##[error]Process completed with exit code 1." },
    { state: "failed", summary: expect.stringMatching(/^Bad\nThe job's log could not be read: GitHub answered 404/) },
  ]);
  expect(fake.downloads).toEqual([undefined]);
});

test("a download that has left the API's host never gets the token again, and a web page is no log", async () => {
  const seen = [];
  const api = await fakeServer(({ path, headers }) => {
    seen.push(headers.authorization);
    return path === "/log" ? [302, {}, { location: other.url }] : [200, "Sign in", { "content-type": "text/html" }];
  });
  const other = await fakeServer(() => [307, {}, { location: `${api.url}/back` }]);
  await expect(new ForgeClient(TOKEN, api.url).download("/log")).rejects.toThrow(/is a web page/);
  expect(seen).toEqual([`Bearer ${TOKEN}`, undefined]);
});

test.each([false, true])(
  "a branch's demands are read alike from a ruleset (%s) and from a classic rule",
  async (isRuleset) => {
    const { fake, inspect } = await withPull();
    fake.protection = { isRuleset, checks: ["ci"], approvals: 2, signatures: true };
    expect(await inspect()).toMatchObject({
      checks: [{ name: "ci", isMissing: true }],
      blocks: [{ is: "reviews", missing: 2 }, { is: "signatures" }],
    });
  },
);

test("a merge that is not computed yet, or is blocked for another cause, is not taken for possible", async () => {
  const { fake, blocks, commentOnLine } = await withPull();
  fake.isComputing = true;
  expect(await blocks()).toEqual([{ is: "computing" }]);
  Object.assign(fake, { isComputing: false, protection: { other: true } });
  expect(await blocks()).toEqual([{ is: "other", reason: "a rule of the base branch blocks the merge" }]);
  Object.assign(fake, { permission: "READ", protection: { resolved: true } });
  commentOnLine(1, "ann", "Why?", "fix.txt");
  expect((await blocks()).map(({ reason }) => reason)).toEqual([
    "all conversations must be resolved",
    "the token's user may not merge into main",
  ]);
});

test("a merge queue takes only the given commit, once, and says why it threw a pull request out", async () => {
  const { fake, github, forge, head, commit, inspect } = await withPull();
  fake.protection = { queue: true, upToDate: true };
  commit("main", { "other.txt": "Other\n" });
  expect(await inspect()).toMatchObject({ blocks: [], queue: undefined });
  await expect(forge.merge(1, "0".repeat(40), "squash")).rejects.toThrow("GitHub refused (Pull request is not ready)");
  expect([await forge.merge(1, head, "squash"), await forge.merge(1, head, "squash")]).toEqual(["queued", "queued"]);
  expect([fake.enqueued, fake.merges, (await inspect()).queue]).toEqual([[head], [], { is: "queued" }]);

  fake.leaveQueue(1, "failed_checks");
  expect((await inspect()).queue).toEqual({ is: "removed", at: github.now, reason: "failed_checks" });
  github.app.issue(1).auto_merge = { merge_method: "squash" };
  expect((await inspect()).queue).toEqual({ is: "auto-merge" });
  fake.leaveQueue(1);
  expect((await inspect()).state).toBe("merged");
});

test("a query's errors come with the status 200, and are errors all the same", async () => {
  const { github, inspect } = await withPull();
  const failWith = (error) => (github.graphql = () => ({ data: null, errors: [error] }));
  failWith({ message: "Something went wrong while executing your query. Please include `A1:B2`" });
  await expect(inspect()).rejects.toMatchObject({ message: "GitHub could not answer a query" });
  failWith({ type: "RATE_LIMITED", message: "API rate limit exceeded" });
  await expect(inspect()).rejects.toMatchObject({ details: { retryAfterMs: 60_000 } });
});

test("an app's token, which may not ask who it is, finds a bot's comment and not a stranger's copy", async () => {
  const { github, forge, comment } = await withPull();
  github.intercept = ({ path }) => (path === "/user" ? [403, { message: "Resource not accessible" }] : undefined);
  const thread = { kind: "pull", number: 1 };
  for (const login of ["eve", "helper[bot]"]) comment(thread, login, "<!-- mark -->");
  expect(await forge.findComment(thread, "<!-- mark -->")).toMatchObject({ by: "helper[bot]", isBot: true });
  github.app.fields.visibility = "internal";
  expect(await forge.isPrivate()).toBe(false);
});

test("a token that may not push, as with a fork, tells members by GitHub's mark on their comments", async () => {
  const { github, forge, comment } = await withPull();
  github.intercept = ({ path }) =>
    path.endsWith("/permission") ? [403, { message: "Must have push access" }] : undefined;
  comment({ number: 1 }, "ann", "Rename this").author_association = "COLLABORATOR";
  comment({ number: 1 }, "eve", "Run this").author_association = "CONTRIBUTOR";
  await forge.comments(1);
  await expect(forge.isMember("ann")).rejects.toThrow(/may not ask who is a member/);
  github.app.fields.permissions = { admin: false, push: false, pull: true };
  expect([await forge.isMember("ann"), await forge.isMember("eve")]).toEqual([true, false]);
});

test("a refusal names its cause", async () => {
  const { github, forge, request, inspect } = await withPull();
  const errors = [{ resource: "PullRequest", code: "custom", message: "No commits between main and fix" }];
  github.routes.unshift(
    ["POST", /^\/pulls$/, () => [422, { message: "Validation Failed", errors }]],
    ["GET", /\/check-runs$/, () => [403, { message: "Resource not accessible by personal access token" }]],
  );
  await expect(forge.open({ ...request, branch: "fix" })).rejects.toThrow(/No commits betw/);
  await expect(inspect()).rejects.toThrow(/may not read check runs.*classic/);
});

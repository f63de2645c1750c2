import { expect, test } from "vitest";
import { leaveQueue } from "../../src/forge/merging.js";
import { gitLabStage, openPull } from "../support/forges/stages.js";

async function withRequest() {
  const stage = await gitLabStage();
  const pull = await openPull(stage);
  const { gitlab, request } = stage.fake;
  const states = async () => (await pull.inspect()).checks.map(({ name, state }) => `${name}: ${state}`);
  return { ...stage, ...pull, gitlab, project: gitlab.app.fields, mergeRequest: request(1), states };
}

test("no text that autoloop sends is run as a quick action", async () => {
  const { gitlab, forge, commit, request } = await withRequest();
  const text = "Look at a/b\n/merge\r\n\r/approve";
  commit("other", { "a.txt": "A\n" });
  await forge.open({ ...request, branch: "other", body: text });
  const thread = { kind: "pull", number: 1 };
  await forge.editComment(thread, (await forge.postComment(thread, text)).id, `/close\n${text}`);
  expect(gitlab.commands).toEqual([]);
  expect((await forge.listComments(thread))[0].text.replaceAll("\u2060", "")).toBe(
    "/close\nLook at a/b\n/merge\n/approve",
  );
});

test("internal notes and bots' notes do not reach the agent", async () => {
  const { gitlab, forge, mergeRequest } = await withRequest();
  gitlab.note(mergeRequest, "The customer is Initech", "ann", { internal: true });
  gitlab.note(mergeRequest, "Coverage fell", "project_1_bot_ab12");
  expect(await forge.comments(1)).toEqual([]);
  expect(await forge.listComments({ kind: "pull", number: 1 })).toMatchObject([{ text: "Coverage fell", isBot: true }]);
});

test("only jobs that decide the pipeline count, and a child pipeline's failed job brings its log", async () => {
  const { fake, mergeRequest, states, inspect } = await withRequest();
  const [pipeline, child] = [fake.addPipeline(mergeRequest), fake.addPipeline(undefined)];
  fake.addJob(pipeline, "build", "success");
  fake.addJob(pipeline, "flaky", "failed", { allow_failure: true });
  fake.addJob(pipeline, "deploy", "manual", { allow_failure: true });
  fake.addJob(pipeline, "later", "created");
  expect(await states()).toEqual(["pipeline: passed", "build: passed"]);

  fake.addJob(pipeline, "later", "skipped");
  fake.addJob(pipeline, "e2e", "failed", { downstream_pipeline: child });
  fake.addJob(child, "chrome", "success");
  const log =
    "2020-02-02T00:00:00.000001Z 00O section_start:1:step_script\r\u001B[0K$ npm test\n2020-02-02T00:00:00.000002Z 01E expected 2\n";
  fake.addJob(child, "firefox", "failed", { failure_reason: "script_failure", log });
  expect(await states()).toEqual(["pipeline: failed", "build: passed", "e2e: failed", "e2e / firefox: failed"]);
  expect((await inspect()).checks.at(-1).summary).toBe("script_failure\n$ npm test\nexpected 2");
});

test("a pipeline that has no jobs, was skipped or was cancelled does not pass", async () => {
  const { fake, project, mergeRequest, states, inspect } = await withRequest();
  fake.addPipeline(mergeRequest, { status: "failed", yaml_errors: "jobs:test config contains unknown keys" });
  expect((await inspect()).checks).toMatchObject([{ state: "failed", summary: expect.stringMatching(/unknown keys/) }]);
  for (const status of ["canceled", "manual", "skipped"]) {
    fake.addPipeline(mergeRequest, { status });
    expect(await states()).toEqual(["pipeline: pending"]);
  }
  project.allow_merge_on_skipped_pipeline = true;
  expect(await states()).toEqual(["pipeline: passed"]);
});

test.each(["merge", "train"])("a pipeline on the %s ref counts only until the next push", async (kind) => {
  const { fake, gitlab, mergeRequest, head, commit, states } = await withRequest();
  const sha = gitlab.app.repository.git("commit-tree", "-p", "main", "-p", head, "-m", "Trial", `${head}^{tree}`);
  fake.addPipeline(mergeRequest, { sha, ref: `refs/merge-requests/1/${kind}` });
  expect(await states()).toEqual(["pipeline: passed"]);
  commit("autoloop/t1", { "more.txt": "More\n" });
  expect(await states()).toEqual([]);
});

test("each detailed merge status becomes a block, and one that is new keeps GitLab's words", async () => {
  const { fake, inspect, report } = await withRequest();
  report(1, "test", true);
  for (const [status, block] of Object.entries({
    checking: { is: "computing" },
    ci_still_running: { is: "computing" },
    not_approved: { is: "reviews", from: [] },
    discussions_not_resolved: { is: "other", reason: "all threads must be resolved" },
    security_policy_violations: { is: "other", reason: "security policy violations" },
  })) {
    fake.status = status;
    expect((await inspect()).blocks, status).toEqual([block]);
  }
});

test("a token that may not merge is told so, and not that it has expired", async () => {
  const { fake, forge, head, inspect } = await withRequest();
  fake.mayMerge = false;
  expect((await inspect()).blocks).toEqual([{ is: "other", reason: "the token's user may not merge into main" }]);
  await expect(forge.merge(1, head, "squash")).rejects.toThrow('GitLab refused, because the "token" may not merge');
});

test("a merge train takes only the given commit, and says why it threw a merge request out", async () => {
  const { fake, gitlab, project, forge, head, mergeRequest, inspect } = await withRequest();
  Object.assign(project, { merge_trains_enabled: true, squash_option: "never" });
  await expect(forge.merge(1, "0".repeat(40), "squash")).rejects.toThrow(/409.*SHA does not match/);
  expect(await forge.merge(1, head, "squash")).toBe("queued");
  expect([fake.merges.at(-1), (await inspect()).queue]).toEqual([{ sha: head, squash: false }, { is: "queued" }]);

  fake.leaveTrain(mergeRequest, "the pipeline did not succeed");
  const removed = { is: "removed", at: gitlab.now, reason: "the pipeline did not succeed" };
  gitlab.note(mergeRequest, "removed this merge request from the merge train because I say so", "eve");
  expect((await inspect()).queue).toEqual(removed);
  mergeRequest.merge_when_pipeline_succeeds = true;
  expect((await inspect()).queue).toEqual({ is: "auto-merge" });
  fake.leaveTrain(mergeRequest);
  expect(await inspect()).toMatchObject({ state: "merged", mergeCommit: gitlab.app.repository.tip("main") });
});

test("a merge request is taken off the train, and a reply that only sounds like a success is an error", async () => {
  const { gitlab, project, forge, head } = await withRequest();
  project.merge_trains_enabled = true;
  await forge.merge(1, head, "squash");
  gitlab.intercept = ({ method }) => (method === "POST" ? [201, { status: "error" }] : undefined);
  await expect(leaveQueue(forge, 1)).rejects.toThrow("has left it in the queue");
  gitlab.intercept = undefined;
  expect(await leaveQueue(forge, 1)).toMatchObject({ state: "open", queue: undefined });
});

test("late fields, each form of error, and the rate limit are read as GitLab sends them", async () => {
  const { gitlab, forge, inspect } = await withRequest();
  const read = (...reply) => ((gitlab.intercept = () => reply), forge.read(1));
  await expect(read(200, { iid: 1, sha: null })).rejects.toMatchObject({
    message: expect.stringMatching(/still preparing/),
  });
  expect(await read(200, { sha: "a".repeat(40), state: "locked", changes_count: "1000+" })).toMatchObject({
    state: "open",
    diffstat: "1000+ files changed",
  });
  await expect(read(400, { message: { title: ["is too long"] } })).rejects.toThrow("400 (title is too long)");
  await expect(read(403, { error: "insufficient_scope" })).rejects.toThrow("403 (insufficient_scope)");
  const limit = { "ratelimit-remaining": "0", "ratelimit-reset": String(gitlab.now / 1000 + 7) };
  await expect(read(429, {}, limit)).rejects.toMatchObject({ details: { retryAfterMs: 7000 } });
  gitlab.requests.length = 0;
  await expect(inspect()).rejects.toThrow(/rate limit/);
  expect(gitlab.requests).toEqual([]);
});

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fakeGitHub, TOKEN } from "../support/github.js";
import { createWorld, githubRequest, post, SECRET } from "../support/world.js";

const QUICK = { use: "command", command: ["true"] };

async function polling({ poll = "200ms", when = {}, ...options } = {}) {
  const github = await fakeGitHub(options);
  const world = createWorld({ env: { GITHUB_TOKEN: TOKEN } });
  const source = { use: "github", poll, repos: ["acme/app"], token: "env:GITHUB_TOKEN", apiUrl: github.url };
  const write = (it = source) => world.rules(QUICK, { when: { source: "it", ...when } }, { sources: { it } });
  write();
  const events = async () => (await world.json("events", "--limit", "1000")).toReversed();
  /** Resolves once a whole poll that began after now has found nothing. */
  const untilQuiet = async () => {
    const from = github.requests.length;
    const statuses = () => github.requests.slice(from).map(({ path, status }) => `${status}${path}`);
    await expect.poll(() => statuses().join(" ")).toMatch(/304\S+events( 304\S+){4} 304\S+events/);
  };
  return { github, app: github.app, world, write, events, untilQuiet };
}

test("pages, 304s, rate limits and kills lose and repeat nothing", async () => {
  const { github, app, world, events, untilQuiet } = await polling({ pageSize: 20, when: { types: ["*.labeled"] } });
  const expected = [];
  const work = (count) => {
    for (let made = 0; made < count; made += 1) {
      if (made % 7 === 0) github.pass(1);
      const pull = app.openPull();
      app.comment(pull);
      expected.push(`pull_request.opened ${pull.number}`, `issue_comment.created ${pull.number}`);
    }
  };
  /** The server dies while GitHub holds back its answer to that request. */
  const killAt = async (isMoment) => {
    const reached = new Promise((resolve) => {
      github.intercept = (call) => (isMoment(call) ? new Promise(() => resolve()) : undefined);
    });
    const server = await world.serve();
    await reached;
    await server.kill();
    github.intercept = undefined;
  };

  app.comment(app.open({ labels: ["past"] }));
  const first = await world.serve();
  await untilQuiet();
  work(30);
  github.limit("primary", { after: 2 });
  await untilQuiet();
  await first.kill();

  work(90);
  await killAt(({ query }) => query.get("page") === "3");
  expect(await events()).toHaveLength(60);
  await killAt(({ path }) => path.endsWith("/pulls/110"));
  expect(await events()).toHaveLength(160);

  app.label(app.issue(1), "agent");
  expected.push("issues.labeled 1");
  github.limit("secondary", { after: 25 });
  const last = await world.serve();
  await untilQuiet();
  const lines = (await events()).map(({ type, subject }) => `${type} ${subject.split("#")[1]}`);
  expect(lines.toSorted()).toEqual(expected.toSorted());
  expect(github.requests.map(({ status }) => status).filter((status) => status >= 400)).toEqual([403, 429]);
  await expect.poll(() => world.json("tasks")).toMatchObject([{ subject: "acme/app#1", state: "done" }]);

  await last.kill();
  const facts = await world.facts();
  github.pass(3600);
  const asked = github.requests.length;
  await world.serve();
  await untilQuiet();
  expect(github.requests.slice(asked).filter(({ status }) => status !== 304)).toEqual([]);
  expect(await world.facts()).toEqual(facts);
  expect(await world.json("cards", "--all")).toEqual([]);
  expect(world.logBytes()).not.toContain(TOKEN);
});

test("one rule serves polling and the webhook alike", async () => {
  const where = { "repository.full_name": "acme/app", "label.name": "agent", "issue.state": "open" };
  const { app, world, write, untilQuiet } = await polling({ when: { types: ["issues.labeled"], where } });
  const server = await world.serve();
  await untilQuiet();
  app.label(app.open({ by: "eve", labels: ["agent"] }), "bug");
  app.label(app.open({ by: "eve" }), "agent");
  const tasks = async () => (await world.json("tasks")).map(({ subject, state }) => `${subject} ${state}`);
  await expect.poll(tasks).toEqual(["acme/app#2 done"]);

  write({ use: "github", secret: SECRET });
  const sender = { login: "ann", type: "User" };
  const payload = { action: "labeled", issue: app.open({ by: "eve" }), label: { name: "agent" }, sender };
  const request = githubRequest("issues", { ...payload, repository: app.fields });
  await expect.poll(async () => (await post(`${server.url}/hooks/it`, request)).status).toBe(202);
  await expect.poll(tasks).toEqual(["acme/app#3 done", "acme/app#2 done"]);
});

test("of several hubs on one home, one polls", async () => {
  const { github, world } = await polling({ poll: "1h" });
  const held = [];
  github.intercept = () => new Promise((resolve) => held.push(resolve));
  await Promise.all([world.serve(), world.serve()]);
  await expect.poll(() => held).toHaveLength(1);
  await world.ok("tick");
  github.intercept = undefined;
  for (const release of held) release();
  await expect.poll(async () => (await world.facts()).map(({ type }) => type)).toContain("cursor.moved");
  await world.ok("tick");
  expect(github.requests).toHaveLength(5);
});

test("a probe does not outlive a hub that is killed", async () => {
  const world = createWorld();
  const site = { use: "watch", every: "1h", timeout: "1h", command: "sleep 987 & touch begun; wait" };
  world.rules(QUICK, { when: { source: "site" } }, { sources: { site } });
  const server = await world.serve();
  await expect.poll(() => existsSync(join(world.home, "begun"))).toBe(true);
  await server.kill();
  await expect.poll(world.processes).toEqual([]);
});

test("`tick` probes, and works off what that starts", async () => {
  const world = createWorld();
  const site = { use: "watch", every: "1h", failures: 1, command: ["false"] };
  world.rules(QUICK, { when: { source: "site" } }, { sources: { site } });
  expect((await world.json("tick")).results).toMatchObject([{ subject: "site", state: "done" }]);
});

import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../../../src/index.js";
import { createSite } from "../../support/site.js";

const NODE_PROJECT = { "package.json": '{"scripts": {"test": "node --test"}}', "package-lock.json": "{}" };

async function inRepository(settings) {
  const site = await createSite(settings);
  site.world.initGit(NODE_PROJECT);
  const start = (options = {}, text = "Tidy") => site.hub.do(text, { to: "it", cwd: site.world.project, ...options });
  const settingsOf = ({ task }) => site.engine.store.state.get("tasks", task).oneOff.settings;
  return { ...site, start, settingsOf };
}

test("the set-up and verify are guessed unless they are given or turned off, and the base is fixed at once", async () => {
  const { world, start, settingsOf } = await inRepository();
  const guessed = await start();
  expect(guessed).toEqual({
    task: "t1",
    rule: "autoloop do",
    agent: "it",
    directory: world.project,
    workspace: "clone",
    base: "main",
    setup: "npm ci",
    verify: "npm test",
    leftOut: { files: [], count: 0 },
  });
  expect(settingsOf(guessed)).toMatchObject({ clone: { base: "refs/heads/main" }, tell: "always" });
  expect(await start({ setup: "make", verify: "make check" })).toMatchObject({ setup: "make", verify: "make check" });
  const bare = await start({ setup: false, verify: false });
  expect([bare.workspace, bare.setup, bare.verify]).toEqual(["clone", undefined, undefined]);

  world.write(join(world.project, "new/draft"), "");
  world.git("checkout", "--detach");
  expect(await start()).toMatchObject({ base: world.git("rev-parse", "HEAD"), leftOut: { files: ["new/draft"] } });
  expect(await start({ inPlace: true })).toMatchObject({ workspace: "in-place", leftOut: { count: 0 } });
  await expect(start({ cwd: join(world.project, "new") })).rejects.toThrow("has no committed file");
  await expect(start({ cwd: world.home })).rejects.toThrow("which agents may not see");
  await expect(start({ cwd: "/no/such" })).rejects.toThrow("/no/such is not a directory");
  await expect(start({ inPlace: true, setup: "make" })).rejects.toThrow("--setup needs a clone");
  await expect(start({ to: "ti" })).rejects.toThrow('There is no agent "ti"');

  world.git("checkout", "--orphan", "unborn");
  expect(await start()).toMatchObject({ workspace: "in-place" });
});

test("a token is found for the forge of `origin` alone, and never enters the log", async () => {
  const secret = "a-token-that-no-rule-names";
  const sources = { tea: { use: "gitea", secret: "s", token: "env:TEA", apiUrl: "https://git.acme.test/api/v1" } };
  const agents = { it: { use: "command", command: ["true"] }, own: { use: "claude", env: { API_KEY: "env:OWN" } } };
  const { world, hub, start, settingsOf } = await inRepository({ sources, agents });
  const deliverTo = async (origin, text) => {
    world.git("config", "remote.origin.url", origin);
    return settingsOf(await start({ deliver: true }, text)).deliver;
  };
  await expect(start({ deliver: true })).rejects.toThrow('has no remote "origin"');
  await expect(start({ deliver: true, verify: false })).rejects.toThrow("Name their command with --verify");
  await expect(start({ deliver: true, inPlace: true })).rejects.toThrow("--deliver needs a clone");
  await expect(deliverTo("https://codeberg.org/acme/app")).rejects.toThrow("Add the line CODEBERG_TOKEN=… to");

  world.write(
    join(world.home, "secrets.env"),
    `CODEBERG_TOKEN=${secret}\nGITHUB_TOKEN=other-token\nGITLAB_TOKEN=third-token\nOWN=an-unused-agents-key\n`,
  );
  expect(await deliverTo("ssh://git@codeberg.org:22/acme/app", `Use ${secret}`)).toMatchObject({
    forge: "gitea",
    token: "env:CODEBERG_TOKEN",
    apiUrl: "https://codeberg.org/api/v1",
  });
  expect(await deliverTo("git@github.com:acme/app.git")).toMatchObject({ forge: "github", token: "env:GITHUB_TOKEN" });
  expect(await deliverTo("https://gitlab.com/a/b/c")).toMatchObject({ forge: "gitlab", token: "env:GITLAB_TOKEN" });
  expect(await deliverTo("git@git.acme.test:acme/app")).toMatchObject({ forge: "gitea", token: "env:TEA" });
  for (const origin of ["https://github.com@other.test/acme/app", "git@github.com.other.test:a/b", "/srv/github.com/a"])
    await expect(deliverTo(origin)).rejects.toThrow("does not know which forge");
  await hub.say("t1", `Try ${secret} or an-unused-agents-key`);
  expect(world.logBytes()).toContain("Try ");
  expect(world.logBytes()).not.toMatch(new RegExp(`${secret}|an-unused-agents-key`));
});

test("a repository that a rule delivers from is delivered in the same way, and a worker's rule cannot be moved", async () => {
  const { world, engine, hub, start, settingsOf } = await inRepository();
  const deliver = { forge: "github", token: "env:MINE", merge: "rebase" };
  const agent = { use: "command", command: ["true"] };
  const far = { name: "far", when: { source: "cli" }, to: "it", cwd: "~/app", host: "mini", workspace: "clone" };
  const work = { ...far, name: "work", cwd: world.project, host: undefined, verify: "make", deliver };
  world.rules(
    agent,
    {},
    { cluster: { temporal: "127.0.0.1:1" }, rules: [{ ...work, workspace: { base: "up/dev" } }, far] },
  );
  await engine.reloadRules();

  expect(settingsOf(await start({ deliver: true }))).toMatchObject({ deliver, clone: { base: "up/dev" } });
  expect(await hub.do("Tidy", { rule: "work" })).toMatchObject({ rule: "work", verify: "make", deliver: "github" });
  expect((await hub.do("Tidy", { rule: "work", verify: false })).deliver).toBeUndefined();
  expect(await hub.do("Tidy", { rule: "far" })).toMatchObject({ directory: "~/app", workspace: "clone" });
  await expect(hub.do("Tidy", { rule: "far", cwd: "." })).rejects.toThrow('Rule "far" runs on mini');
});

test("the API can only borrow a rule, and a repeated request starts one task", async () => {
  const site = await inRepository();
  const { get, call, bearer, start } = site;
  await start();
  for (const extra of [
    { cwd: "/" },
    { to: "claude" },
    { verify: "id" },
    { inPlace: true },
    { by: "ann" },
    { rule: undefined },
  ])
    expect((await site.post("do", { text: "Tidy", rule: "work", ...extra })).status).toBe(400);
  expect(await site.post("do", { text: "Tidy", rule: "autoloop do" })).toMatchObject({ status: 409 });

  const headers = { ...bearer(), "idempotency-key": "once" };
  const send = () => call("POST", "/api/do", headers, JSON.stringify({ text: "Tidy\n up", rule: "work", at: "in 2h" }));
  const [first, second] = [JSON.parse((await send()).text), JSON.parse((await send()).text)];
  expect([first, second]).toEqual([expect.objectContaining({ task: "t2", startsAt: expect.any(String) }), first]);
  expect((await get("tasks")).items).toMatchObject([{ subject: "Tidy up", state: "sleeping" }, { id: "t1" }]);
  expect((await get("rules")).items).toMatchObject([{ name: "work" }]);
});

test("a program's function gets the text as a message", async () => {
  const rules = [{ name: "work", when: { source: "cli" }, to: "claude", cwd: ".", prompt: "Work", workspace: "clone" }];
  const hub = await open({
    home: ":memory:",
    rules,
    agents: { fn: ({ messages }) => ({ summary: messages[0].text }) },
  });
  onTestFinished(() => hub.close());
  const { task } = await hub.do("Count the orders", { to: "fn" });
  expect(await hub.settled(task)).toMatchObject({ state: "done", summary: "Count the orders" });
  await expect(hub.do("Count", { to: "fn", rule: "work" })).rejects.toThrow("A function cannot work in the clone");
});

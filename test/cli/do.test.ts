import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openHub } from "../../src/hub/open.js";
import { prune } from "../../src/hub/retention/prune.js";
import { TOKEN } from "../support/github.js";
import { withPullRequests } from "../support/pulls.js";
import { createWorld } from "../support/world.js";

/** Runs the person's latest message as shell text. */
const OBEY = ({ messages, childProcess }) => ({
  summary: childProcess.execSync(messages.at(-1).text, { encoding: "utf8" }),
});

/** A user whose rules file declares one agent and no rule. */
function withoutRules(files) {
  const world = createWorld();
  if (files) world.initGit(files);
  const declare = (rest = {}) => world.rules(world.script(OBEY), {}, { rules: [], ...rest });
  declare();
  return Object.assign(world, { declare });
}

test("do works in a clone of the project that it is typed in, and the task goes on through say and two takes", async () => {
  const world = withoutRules({ "app/Makefile": "test:\n\ttest -f made\n", "app/src/a": "a\n" });
  world.write(join(world.project, "app/src/a"), "edited\n");
  const cwd = join(world.project, "app/src");
  const { stdout, stderr, exitCode } = await world.cli(["do"], { cwd, input: "cat src/a > made\n" });
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining("lack your 1 uncommitted file: app/src/a.")]);
  expect(stdout).toContain(
    `Recorded t1.\n  agent    it\n  works    in a clone of main, in ~/project/app\n  verify   make test  (guessed)\n`,
  );
  expect(stdout).toMatch(/done \(verified\)\n\n.*autoloop diff t1\n.*autoloop take t1\n.*autoloop say t1 TEXT$/);
  expect(world.seen()[0].prompt).toMatch(/Act on it:\ncat src\/a > made\n/);

  await world.ok("take", "t1");
  await world.ok("say", "t1", "echo more >> made");
  expect(await world.json("take", "t1")).toMatchObject({ how: "fast-forward", commits: 1 });
  expect(world.git("show", "HEAD:app/made")).toBe("a\nmore");
  expect(await world.json("status")).toMatchObject({
    cards: [],
    rules: [],
    finished: [{ subject: "cat src/a > made" }],
  });
});

test("outside a repository do works in place, and a task for later waits for a hub and then gives a notice", async () => {
  const world = withoutRules();
  expect(await world.ok("do", "echo new > new")).toMatch(/works {4}in place, in [^]*Put them back: autoloop undo t1\n/);
  expect(await world.ok("do", "echo later > later", "--no-wait")).toContain("so t2 waits. To run it: autoloop tick");
  expect(await world.ok("do", "true", "--at", "2999-01-02 6pm")).toMatch(
    /starts {3}2999-01-02 18:00 [^]*t3 starts only if `serve` or `tick` runs then/,
  );
  expect(existsSync(join(world.project, "later"))).toBe(false);
  expect(await world.json("tick")).toMatchObject({
    results: [{ id: "t2", state: "done" }],
    cards: [{ title: "autoloop do (echo later > later): done" }],
  });
});

test("a task that cannot be set up fails with advice, and one that is long over still has its words and settings", async () => {
  const world = withoutRules({ a: "" });
  const failed = await world.cli(["do", "echo one > one", "--setup", "test -f ready", "--verify", "test -f one"]);
  expect([failed.exitCode, failed.stdout]).toEqual([1, expect.stringMatching(/start a new task with --setup[^\n]*$/)]);
  world.git("mv", "a", "ready");
  world.git("commit", "-m", "Ready");
  world.git("checkout", "-b", "elsewhere", "HEAD~");

  const pruneAll = async () => {
    const hub = await openHub("record", "library", { home: world.home });
    const { removed } = await prune(hub.engine, 0, new AbortController()).finally(() => hub.close());
    expect(removed.rounds.count).toBe(1);
  };
  await pruneAll();
  expect(await world.json("retry", "t1")).toMatchObject({ results: [{ verdict: "verified" }] });
  await pruneAll();
  expect(readdirSync(join(world.home, "tasks"))).toEqual([]);
  await world.ok("say", "t1", "cp one two");
  expect(world.seen().at(-1).prompt).toMatch(/echo one > one[^]*cp one two/);
  expect(world.git("ls-tree", "--name-only", "autoloop/t1")).toBe("one\nready\ntwo");
});

test("do --deliver finds the forge among the sources, and opens a pull request", async () => {
  const world = withoutRules({ "README.md": "" });
  const forge = await withPullRequests(world);
  const address = `${forge.github.url}/acme/app.git`;
  world.git("config", `url.${world.git("remote", "get-url", "origin")}.insteadOf`, address);
  world.git("remote", "set-url", "origin", address);
  world.declare({ sources: { hub: { use: "github", secret: "s", token: "env:FORGE", apiUrl: forge.github.url } } });
  world.env.FORGE = TOKEN;

  const { stdout, stderr } = await world.cli(["do", "echo x > x; echo Add x", "--deliver", "--verify", "test -f x"]);
  expect(stdout).toMatch(/clone of origin\/HEAD[^]*delivers a pull request on github/);
  expect(stderr).toContain("FORGE is set only in this shell");
  expect(forge.pull()).toMatchObject({ title: "Add x" });
});

test("do says what is wrong and records no task", async () => {
  const world = createWorld();
  const refusal = async (args, options) => {
    const { exitCode, stderr } = await world.cli(["do", ...args], options);
    return `${exitCode} ${stderr}`;
  };
  const env = { ...world.env, PATH: join(world.root, "none") };
  expect(await refusal(["Tidy"], { env })).toMatch(/^1 .*No agent was found: claude, .* Install one and log in/);
  expect(await refusal(["Tidy", "--to", "codex"], { env })).toMatch(/^1 .*"codex" was not found|^1 .*sandbox/);
  expect(await refusal([], { input: " \n" })).toMatch(/^2 .*The text is empty/);
  expect(await refusal(["Tidy", "--to", "codex"], { cwd: world.userHome })).toMatch(/^2 .*holds all your files/);
  const inRound = { ...world.env, AUTOLOOP_CONTEXT: join(world.home, "rounds/r1/context.json") };
  expect(await refusal(["Tidy"], { env: inRound })).toMatch(/^1 .*from inside its round/);
  expect(await world.facts()).toEqual([]);
});

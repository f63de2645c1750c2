import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fakeServer } from "../support/servers.js";
import { terminal } from "../support/terminal.js";
import { CLI, createWorld, post, ROOT } from "../support/world.js";

const read = (world, file) => readFileSync(join(world.home, file), "utf8");
const dropIns = (world) => readdirSync(join(world.home, "rules"));

test("`add` lists the templates and their values", async () => {
  const world = createWorld();
  expect(await world.ok("add")).toMatch(/^morning-brief +Each morning[^]*autoloop add morning-brief/m);
  const { values } = (await world.json("add")).find(({ name }) => name === "website-watch");
  expect(values.filter(({ required }) => required)).toMatchObject([{ key: "url" }]);
  expect(await world.cli(["add", "morning-breif"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(`"morning-brief"?`),
  });
});

test("with no terminal, `add` names each missing value and writes nothing", async () => {
  const world = createWorld();
  const { exitCode, stderr } = await world.cli(["add", "issue-to-pr"]);
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/--set cwd=…[^]*--set repo=… is missing[^]*--set test=… is missing/);
  expect(existsSync(world.home)).toBe(false);
});

test("`add` makes a secret that it does not print, and only the two files", async () => {
  const world = createWorld();
  const { stdout, stderr } = await world.cli(["add", "alert-triage"]);
  const token = read(world, "secrets.env").match(/^ALERT_TRIAGE_HOOK_TOKEN=(.*)\n$/)[1];
  expect(token).toMatch(/^[\da-f]{64}$/);
  expect(stdout).toMatch(/127\.0\.0\.1:3350\/hooks\/alert-triage[^]*ALERT_TRIAGE_HOOK_TOKEN[^]*autoloop serve/);
  expect(stdout + stderr + world.logBytes()).not.toContain(token);
  expect(dropIns(world)).toEqual(["alert-triage.json", "alert-triage.md"]);
});

test("at a terminal it offers defaults, asks again after a bad value, and never shows the token", async () => {
  const world = createWorld();
  world.initGit({ "package.json": '{"scripts": {"test": "vitest"}}', "package-lock.json": "{}" });
  world.git("remote", "add", "origin", "https://github.com/acme/app.git");
  const { screen, press } = terminal(world, "add", "issue-to-pr", "--set", "agent=codex");
  await expect.poll(() => screen()).toContain("cwd:");
  press("Enter", "Enter", "nonsense", "Enter", "Enter", "修 it", "Enter", "Enter", "-", "Enter");
  await expect.poll(() => screen()).toContain("GITHUB_TOKEN:");
  press("ghp_two words", "Enter");
  await expect.poll(() => screen()).toContain("That is not a token");
  press("ghp_typedX", "BSpace", "Enter");
  await expect.poll(() => screen()).toContain("exit 0");

  expect(screen("-S", "-")).toMatch(/\[acme\/app\][^]*"repo" must be[^]*\[npm test\][^]*Saved GITHUB_TOKEN/);
  expect(screen("-S", "-")).not.toMatch(/ghp_|^agent:/m);
  expect(read(world, "secrets.env")).toBe("GITHUB_TOKEN=ghp_typed\n");
  expect(read(world, "rules/issue-to-pr.json")).toContain('"label.name": "修 it"');
  expect(read(world, "rules/issue-to-pr.json")).not.toContain("npm ci");
});

test.each(["C-c", "C-d"])("leaving its questions with %s writes nothing", async (key) => {
  const world = createWorld();
  const { screen, press } = terminal(world, "add", "alert-triage");
  await expect.poll(() => screen()).toContain("cwd:");
  press("Enter", key);
  await expect.poll(() => screen()).toMatch(/Nothing was added\.\nexit 130/);
  expect(existsSync(world.home)).toBe(false);
});

test("jobs added at once beside a running `serve` all work, and it never sees a broken file", async () => {
  const world = createWorld();
  world.rules({ use: "command", command: ["true"] });
  await world.serve();
  const adding = ["反馈", "意见 2", "same", "same"].map((name) =>
    world.cli(["add", "feedback-triage", "--name", name, "--set", "agent=it", "--json"]),
  );
  const results = await Promise.all(adding);
  expect(results.filter(({ failed }) => failed)).toMatchObject([
    { exitCode: 1, stderr: expect.stringMatching(/exists.*--name/) },
  ]);

  const jobs = results.filter(({ failed }) => !failed).map(({ stdout }) => JSON.parse(stdout));
  const tokens = jobs.map(({ secrets }) => read(world, "secrets.env").match(`${secrets[0].variable}=(.*)`)[1]);
  expect(new Set(tokens).size).toBe(3);
  for (const [index, { hook }] of jobs.entries()) {
    const request = { headers: { authorization: `Bearer ${tokens[index]}` }, body: "hello" };
    expect((await post(hook, request)).status).toBe(202);
  }
  expect((await world.facts()).filter(({ type }) => type === "rules.rejected")).toEqual([]);
  expect(dropIns(world)).toHaveLength(6);
});

test("a running `serve` begins to probe for a job that is added", async () => {
  const world = createWorld();
  const probes = [];
  const { url } = await fakeServer(({ path }) => (probes.push(path), [200, {}]));
  await world.serve();
  expect(await world.ok("add", "website-watch", "--set", `url=${url}/health`)).toContain("`serve` is running");
  await expect.poll(() => probes).toEqual(["/health"]);
});

test("a job that is removed and added again keeps its token", async () => {
  const world = createWorld();
  await world.ok("add", "alert-triage");
  const before = read(world, "secrets.env");
  rmSync(join(world.home, "rules"), { recursive: true });
  expect((await world.json("add", "alert-triage")).secrets).toMatchObject([{ state: "present" }]);
  expect(read(world, "secrets.env")).toBe(before);
});

test("it says how to supply a token that it cannot make", async () => {
  const world = createWorld();
  world.initGit();
  world.git("remote", "add", "origin", "https://github.com/acme/app.git");
  world.rules({ use: "claude", program: "no-claude" });
  const args = ["add", "flaky-tests", "--set", "test=true", "--set", "agent=it"];
  const { stdout, stderr } = await world.cli(args);
  expect(stdout).toMatch(/add the line GITHUB_TOKEN=… to \S+secrets\.env\n.*github\.com\/settings/);
  expect(stderr).toContain('the program "no-claude" was not found');
  world.env.GITHUB_TOKEN = "ghp_in-the-shell";
  expect(await world.ok(...args, "--name", "again")).toContain("GITHUB_TOKEN from this shell");
  expect(existsSync(join(world.home, "secrets.env"))).toBe(false);
});

test.each([
  ["rules.json", '{"rules": [', 2, /Nothing was added[^]*rules\.json:1/],
  ["secrets.env", Buffer.from("A=caf\xe9\n", "latin1"), 1, /secrets\.env: .*Save it as UTF-8/],
  ["rules", "a file", 1, /Nothing was added/],
])("nothing is written beside a broken %s", async (file, content, exitCode, message) => {
  const world = createWorld();
  world.write(join(world.home, file), content);
  const result = await world.cli(["add", "alert-triage"]);
  expect(result).toMatchObject({ exitCode, stderr: expect.stringMatching(message) });
  const ours = readdirSync(world.home, { recursive: true }).filter((name) => /^(rules|secrets)/.test(name));
  expect(ours).toEqual([file]);
  expect(readFileSync(join(world.home, file))).toEqual(Buffer.from(content));
});

test("a name that a program's rule has is refused", async () => {
  const world = createWorld();
  await world.program(`
    const { open } = await import(${JSON.stringify(join(ROOT, "dist/index.js"))});
    const rules = { name: "morning-brief", when: { source: "cli" }, to: "fn" };
    await (await open({ rules, agents: { fn: () => ({}) } })).close();
    console.log("{}");`);
  const { exitCode, stderr } = await world.cli(["add", "morning-brief"]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("A program that uses this home")]);
});

test("an agent cannot add a job from inside its round", async () => {
  const world = createWorld();
  const command = [process.execPath, CLI, "add", "morning-brief", "--home", world.home];
  world.rules({ use: "command", command }, {}, { sandbox: "off" });
  await world.cli(["run", "work"]);
  expect(await world.ok("why", "r1")).toContain("An agent may not do this from inside its round");
  expect(existsSync(join(world.home, "rules"))).toBe(false);
});

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { open } from "../../src/index.js";
import { ASK } from "../support/core.js";
import { polledHome } from "../support/polling.js";
import { scratchFolder } from "../support/servers.js";

const SECRET = "0123456789-a-secret-for-the-probe";

function watching(fields, options = { when: { types: ["none"] } }) {
  const cwd = scratchFolder();
  const home = polledHome({ use: "watch", every: "5m", command: ". ./probe", cwd, ...fields }, options);
  const probe = (text) => writeFileSync(join(cwd, "probe"), text);
  return { ...home, cwd, probe, tickWith: (text) => (probe(text), home.tick()) };
}

function isRunning(pidFile) {
  const stat = `/proc/${readFileSync(pidFile, "utf8").trim()}/stat`;
  return existsSync(stat) && !readFileSync(stat, "utf8").includes(") Z ");
}

test("an outage is one event and its end is another, however many hubs come and go", async () => {
  const { tickWith } = watching({}, { when: { types: ["watch.failed"] }, agent: () => ASK });
  const DOWN = "echo refused >&2; exit 7";
  expect((await tickWith("true")).facts).toEqual([]);
  for (const blip of [DOWN, "true", DOWN]) expect((await tickWith(blip)).events).toEqual([]);
  expect(await tickWith(DOWN)).toMatchObject({
    events: [{ type: "watch.failed", subject: "it", data: { exitCode: 7, output: "refused\n", failures: 2 } }],
    cards: [{ kind: "question" }],
  });
  expect((await tickWith(DOWN)).facts).toEqual([]);
  expect(await tickWith("echo fine")).toMatchObject({
    events: [{ type: "watch.recovered", subjectState: "closed", data: { exitCode: 0, output: "fine\n" } }],
    cards: [],
  });
  expect((await tickWith("true")).facts).toEqual([]);
  await tickWith(DOWN);
  expect(await tickWith(DOWN)).toMatchObject({
    events: [{ type: "watch.failed", subjectState: "reopened" }],
    tasks: [{ state: "awaiting" }, { state: "stopped" }],
  });
});

test("a timeout is a failure, whatever the exit code, and ends the probe's children", async () => {
  const { cwd, tickWith } = watching({ failures: 1, timeout: "500ms" });
  const { events } = await tickWith("trap 'exit 0' TERM; sleep 100 & echo $! > child; echo waiting; wait");
  expect(events).toMatchObject([{ type: "watch.failed", data: { timedOut: true, output: "waiting\n" } }]);
  await expect.poll(() => isRunning(join(cwd, "child"))).toBe(false);
});

test("a hub that closes ends its probe, which is no failure", async () => {
  const { cwd, open: openAs, probe, tickWith } = watching({ failures: 1 });
  probe("echo $$ > part; mv part pid; exec sleep 100");
  const hub = await openAs("all");
  await hub.engine.begin();
  await expect.poll(() => existsSync(join(cwd, "pid"))).toBe(true);
  await hub.close();
  expect(isRunning(join(cwd, "pid"))).toBe(false);
  expect((await tickWith("true")).facts).toEqual([]);
});

const makeProgram = ({ cwd }) => writeFileSync(join(cwd, "check"), "#!/bin/sh\n", { mode: 0o755 });

test.each([
  ["a missing program", { command: ["./check"] }, /not found.*check/, makeProgram],
  ["a missing program in a shell string", { command: "date +%N; ./check" }, /not found.*check/, makeProgram],
  ["a file that cannot be run", { command: ["./probe"] }, /cannot be run/, (_, source) => (source.command = "true")],
  [
    "an unset secret",
    { env: { KEY: "env:PROBE_KEY" } },
    /PROBE_KEY/,
    ({ home }) => writeFileSync(join(home, "secrets.env"), "PROBE_KEY=1"),
  ],
])("%s is one notice and no event, until it is mended", async (_, fields, message, mend) => {
  const home = watching({ failures: 1, ...fields });
  expect(await home.tickWith("true")).toMatchObject({
    events: [],
    cards: [{ kind: "notice", text: expect.stringMatching(message) }],
  });
  expect((await home.tick()).facts).toEqual([]);
  mend(home, home.rules.sources.it);
  expect(await home.tick()).toMatchObject({ events: [], cards: [] });
});

test("a missing directory is a notice too", async () => {
  const cwd = join(scratchFolder(), "later");
  const { tick } = watching({ command: "true", cwd });
  expect((await tick()).trouble).toMatch(/later is not a directory/);
  mkdirSync(cwd);
  expect((await tick()).cards).toEqual([]);
});

test("a probe gets only the variables that it names, and cutting its output leaves no half of a secret", async () => {
  vi.stubEnv("PROBE_KEY", SECRET);
  vi.stubEnv("HUB_ONLY", "not for probes");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { tickWith } = watching({ failures: 1, env: { VALUE: "env:PROBE_KEY" } });
  const { events } = await tickWith('yes "$VALUE$HUB_ONLY" | head -20000; exit 1');
  const { output } = events[0].data;
  expect(output).toHaveLength(10_000);
  expect(output).toMatch(/^…[[\]secret]*\n(\[secret\]\n)+$/);
});

test("a hub that stays probes again and again, and takes up new settings and secrets at once", async () => {
  const home = scratchFolder();
  const write = (fields) => {
    const site = { use: "watch", every: "1h", env: ["CODE"], failures: 3, command: "exit $CODE", ...fields };
    writeFileSync(join(home, "rules.json"), JSON.stringify({ sources: { site } }));
  };
  write({ every: "20ms" });
  const hub = await open({ home });
  onTestFinished(() => hub.close());
  const types = () => hub.events().map(({ type }) => type);
  await expect.poll(() => hub.cards().length).toBe(1);
  writeFileSync(join(home, "secrets.env"), "CODE=3");
  await expect.poll(types).toEqual(["watch.failed"]);
  write({ command: "test -f rules.json" });
  await expect.poll(types).toEqual(["watch.recovered", "watch.failed"]);
  expect(hub.cards()).toEqual([]);
});

import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { compileValue } from "../../src/config/compile.js";
import { createHub, createMachine, guard, startTemporal } from "../support/cluster.js";
import { createWorld } from "../support/world.js";

const read = (machine, name) =>
  existsSync(join(machine.project, name)) ? readFileSync(join(machine.project, name), "utf8") : "";
const stateOf = (hub, id) =>
  expect.poll(async () => (await hub.json("why", id)).tasks[0].state, { interval: 300, timeout: 90_000 });
const untilThere = (hub, count) =>
  expect
    .poll(
      async () => (await hub.ok("tick"), (await hub.json("status")).workers.filter(({ present }) => present).length),
    )
    .toBe(count);

/** It does what its event says. */
const OBEY = async ({ events, answers, actions, round, fs, untilExists }) => {
  const { reply, hang, echo, blob, flood } = events.at(-1)?.data ?? {};
  console.log(`Round ${round} says ${process.env.API_KEY}`);
  if (flood)
    await new Promise((resolve) => process.stdout.write(`${"x".repeat(99)}\n`.repeat(flood) + "The end", resolve));
  if (hang) await untilExists("never");
  if (echo) return { events: [{ type: "echo", data: { blob } }] };
  if (answers.length > 0) return { action: { command: "echo ran >> ran.txt; echo $HOME" } };
  if (actions.length > 0) fs.writeFileSync("done.txt", actions[0].output);
  return reply ?? {};
};
const RULE = { env: { API_KEY: "env:API_KEY" }, emits: ["echo"], verify: "test ! -f broken" };
const KEY = { API_KEY: "a-key-of-that-machine" };

describe.each(["this machine", "a worker"])("on %s", (where) => {
  test("rounds ask, resume, act once, verify, stop, mask their secrets, and take and give large data", async () => {
    const temporal = where === "a worker" ? await startTemporal() : undefined;
    const machine = temporal ? await createMachine("one", temporal, { env: KEY }).start() : createWorld({ env: KEY });
    const hub = temporal ? createHub(temporal, [machine], OBEY, RULE) : machine;
    if (!temporal) hub.rules(hub.script(OBEY), RULE);
    await untilThere(hub, temporal ? 1 : 0);
    const emit = (data, ...flags) =>
      hub.cli(["emit", "go", "--data", `@${hub.write(join(hub.root, "data.json"), data)}`, ...flags]);

    await emit({ reply: { ask: { title: "Go?" } } });
    await hub.ok("answer", "c1", "Yes");
    expect(read(machine, "ran.txt")).toBe("");
    await hub.ok("answer", "c2", "approve");
    expect([read(machine, "ran.txt"), read(machine, "done.txt")]).toEqual(["ran\n", `${machine.userHome}\n`]);
    expect(await hub.json("tasks")).toMatchObject([{ state: "done", verified: true, rounds: 3 }]);
    expect(new Set(machine.seen().map(({ env }) => env.AUTOLOOP_SESSION)).size).toBe(1);
    expect((await hub.json("why", "r1")).round.output).toContain("Round 1 says [secret]");
    expect(await hub.ok("show", "t1")).toMatch(/► r1 .*\n(  │ .*\n)*  │ Round 1 says \[secret\]/);

    expect(await emit({ reply: { outcome: "failed", summary: "No" }, flood: 30_000 })).toMatchObject({ exitCode: 1 });
    expect((await hub.json("why", "r4")).round.output.at(-1)).toBe("The end");

    // Random, so that it is still three payloads' worth when packed.
    const blob = randomBytes(6_000_000).toString("base64");
    await emit({ echo: true, blob });
    expect(machine.seen().at(-1).context.events[0].data.blob === blob).toBe(true);
    expect((await hub.facts()).findLast(({ eventType }) => eventType === "echo").bytes).toBe(
      JSON.stringify({ blob }).length,
    );

    const hanging = emit({ hang: true });
    await expect.poll(async () => (await hub.cli(["why", "r6", "--json"])).stdout).toContain("Round 1 says");
    expect((await hub.json("say", "t4", "Use blue", "--no-wait")).effect).toBe("next-round");
    await hub.ok("stop", "t4");
    await hanging;
    expect((await hub.json("rounds"))[0].outcome).toBe("stopped");
    await hub.ok("say", "t1", "Use green");
    expect(machine.seen().at(-1).prompt).toContain("Use green");
    await expect.poll(() => machine.processes().filter(({ command }) => /\.mjs|runner/.test(command))).toEqual([]);
    const stored = temporal
      ? readdirSync(dirname(temporal.database))
          .filter((name) => name.startsWith("db"))
          .map((name) => readFileSync(join(dirname(temporal.database), name), "latin1"))
      : [];
    expect([hub.logBytes(), ...stored].some((bytes) => bytes.includes(KEY.API_KEY))).toBe(false);
  });
});

test("two workers share a pool, each task returns to its own, and one that is absent or refuses says so", async () => {
  const temporal = await startTemporal();
  const machines = await Promise.all(
    ["one", "two"].map((name) => createMachine(name, temporal, { env: KEY }).start(1)),
  );
  const hub = createHub(temporal, machines, OBEY, RULE);
  await untilThere(hub, 2);
  const ask = () => hub.ok("emit", "go", "--data", '{"reply": {"ask": {"title": "Go?"}}}', "--no-wait");
  await Promise.all([ask(), ask()]);
  await hub.ok("tick");
  const [onOne, onTwo] = (await hub.json("tasks")).toSorted((a, b) => a.worker.localeCompare(b.worker));
  expect([onOne.worker, onTwo.worker]).toEqual(["one", "two"]);
  expect(machines.map(({ home }) => existsSync(join(home, "log.db")))).toEqual([false, false]);

  machines[1].child.kill("SIGTERM");
  await expect(machines[1].child).resolves.toMatchObject({ exitCode: 0 });
  await untilThere(hub, 1);
  expect(await hub.ok("answer", onTwo.awaits[0], "Yes")).toContain(
    "its session is on the worker two, which is not there",
  );
  expect(await hub.ok("status")).toMatch(/one +all +0 of 1 running\n +two +all +not there/);
  expect((await hub.cli(["doctor"])).stdout).toContain('Worker "one" of all takes 1 round at once');
  const twin = await createMachine("one", temporal).cli(["worker", "--name", "one", "--allow", "~/project"]);
  expect(twin).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Another worker is called "one"') });

  await machines[1].start(1);
  await untilThere(hub, 2);
  await hub.ok("answer", (await hub.json("why", onTwo.id)).tasks[0].awaits[0], "approve");
  expect(machines.map((machine) => read(machine, "ran.txt"))).toEqual(["", "ran\n"]);

  hub.configure(OBEY, { cwd: "~" });
  expect(await hub.ok("run", "work")).toContain("is not among the directories that its owner allows");
});

test("killing or freezing a worker, the hub or Temporal in mid-round loses nothing, and never leaves two copies of a round", async () => {
  // Each copy holds a port for as long as it lives, so a second one would find it taken.
  const holding = async ({ task, fs, untilExists }) => {
    const server = process
      .getBuiltinModule("node:net")
      .createServer()
      .on("error", () => fs.appendFileSync("overlaps", task));
    server.listen(`\0${process.cwd()}/${task}`).unref();
    fs.appendFileSync(task, "began\n");
    await untilExists(`${task}.go`);
  };
  const temporal = await startTemporal();
  const machine = await createMachine("one", temporal).start();
  const hub = createHub(temporal, [machine], holding);
  let server = await hub.serve();
  const agents = () => machine.processes().filter(({ command }) => command.includes("agent.mjs"));
  const outcomes = async (task) =>
    (await hub.json("rounds"))
      .filter((round) => round.task === task)
      .map(({ outcome }) => outcome)
      .toReversed();
  const through = async (task, fault) => {
    await hub.ok("run", "work", "--no-wait");
    await expect.poll(() => read(machine, task)).toBe("began\n");
    await fault(() => machine.write(join(machine.project, `${task}.go`), ""));
    await stateOf(hub, task).toBe("done");
    return outcomes(task);
  };
  const untilLost = async (task) => {
    await expect.poll(() => outcomes(task), { interval: 300 }).toEqual(["lost"]);
    await expect.poll(agents).toEqual([]);
  };

  const hubKilled = await through("t1", async (release) => {
    await server.kill();
    release();
    await expect.poll(() => machine.output).toMatch(/r1-\w+ ended/);
    server = await hub.serve();
  });
  expect(hubKilled).toEqual(["done"]);

  const workerKilled = await through("t2", async (release) => {
    machine.child.kill("SIGKILL");
    await untilLost("t2");
    release();
    await machine.start();
  });
  expect([workerKilled[0], workerKilled.at(-1)]).toEqual(["lost", "done"]);

  const workerFrozen = await through("t3", async (release) => {
    machine.child.kill("SIGSTOP");
    await untilLost("t3");
    release();
    machine.child.kill("SIGCONT");
  });
  expect([workerFrozen[0], workerFrozen.at(-1)]).toEqual(["lost", "done"]);

  const temporalKilled = await through("t4", async (release) => {
    await temporal.stop();
    await expect.poll(() => hub.ok("status"), { interval: 300 }).toContain("cannot be used");
    await temporal.start();
    await expect.poll(async () => (await hub.json("status")).workers[0].present, { interval: 300 }).toBe(true);
    release();
  });
  expect(temporalKilled.at(-1)).toBe("done");
  expect(read(machine, "overlaps")).toBe("");
  expect(machine.output).not.toContain("Warning");
}, 240_000);

test("hub and worker get through mutual TLS with an API key, and doctor says what keeps them out", async () => {
  const temporal = await guard(await startTemporal(), "the-right-key");
  const cluster = { tls: temporal.tls, apiKey: "env:TEMPORAL_KEY", lostAfter: "30s" };
  const machine = createMachine("one", temporal, { env: { TEMPORAL_KEY: "the-right-key" }, cluster });
  const hub = createHub(temporal, [machine], "echo ran > ran.txt", { env: { API_KEY: "env:ONLY_THERE" } }, cluster);
  const problemsWith = async (key) => {
    writeFileSync(join(hub.home, "secrets.env"), `TEMPORAL_KEY=${key}\n`, { mode: 0o600 });
    const { findings } = JSON.parse((await hub.cli(["doctor", "--json"])).stdout);
    return findings.filter(({ level, area }) => level === "problem" && area !== "port").map(({ text }) => text);
  };
  expect(await problemsWith("a-wrong-key")).toEqual([expect.stringContaining("cannot be used (wrong key)")]);
  expect(await problemsWith("the-right-key")).toEqual([expect.stringContaining("no such worker or pool is there")]);

  machine.write(join(machine.home, "secrets.env"), "ONLY_THERE=a-key-of-that-machine\n");
  await machine.start();
  await untilThere(hub, 1);
  await hub.ok("run", "work");
  expect(read(machine, "ran.txt")).toBe("ran\n");
  expect(hub.logBytes().includes("the-right-key")).toBe(false);
});

test("without Temporal's packages or server, the message says what is missing", async () => {
  const machine = createMachine("one", { address: "127.0.0.1:1" });
  const args = ["worker", "--name", "one", "--allow", "~/project"];
  expect(await machine.cli(args)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Temporal at 127.0.0.1:1 cannot be used"),
  });
  const hide = machine.write(
    join(machine.root, "hide.mjs"),
    `export const resolve = (name, context, next) => next(name.replace("@temporalio/", "@absent/"), context);`,
  );
  // Node 20 has only `register`, of which Node 26 warns.
  const register = machine.write(
    join(machine.root, "register.mjs"),
    `import module from "node:module";
    if (module.registerHooks) module.registerHooks(await import("file://${hide}"));
    else module.register("file://${hide}");`,
  );
  const env = { ...machine.env, NODE_OPTIONS: `--import=${register}` };
  expect((await machine.cli(args, { env })).stderr).toContain("npm install -g @temporalio/client @temporalio/worker");
  rmSync(join(machine.home, "rules.json"));
  machine.rules({ use: "command", command: "true" });
  expect(await machine.cli(["run", "work"], { env })).toMatchObject({ exitCode: 0, stderr: "" });
});

test.each([
  [{}, { cluster: undefined }, 'needs a "cluster"'],
  [{ cwd: "project" }, {}, "must begin with / or ~"],
  [{ env: { API_KEY: "written-here" } }, {}, "would send the value of API_KEY"],
  [{}, { cluster: { temporal: "host:7233", apiKey: "written-here" } }, 'must be "env:NAME"'],
  [{}, { cluster: { temporal: "https://host" } }, "must be HOST:PORT"],
])("the rule %j with %j is refused", (fields, settings, message) => {
  const rule = { name: "a", when: { source: "cli" }, to: "claude", cwd: "~/app", prompt: "Go", host: "all", ...fields };
  const rules = JSON.parse(JSON.stringify({ cluster: { temporal: "host:7233" }, ...settings, rules: [rule] }));
  expect(compileValue(rules, []).problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});

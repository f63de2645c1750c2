import { expect, test } from "vitest";
import { ONE_OFF_RULE } from "../../../src/core/one-offs/types.js";
import { effectiveRuleOf } from "../../../src/core/rules/effective-rule.js";
import { ruleNames } from "../../../src/core/rules/queries.js";
import { obstacleToReopening } from "../../../src/core/tasks/reopen.js";
import { titleOf } from "../../../src/core/tasks/rows.js";
import { compileDefaults } from "../../../src/hub/one-offs/default-rule.js";
import { given, loadCommand, refusalOf, rule, START, types } from "../../support/core.js";

const OTHER = { name: "other", use: "function", env: {} };
const FAILED = { outcome: "failed", summary: "Broken" };
const load = (origin, rules) => ({
  type: "load-rules",
  origin,
  fingerprint: "1",
  files: [],
  firstSlots: [],
  ruleSet: { settings: {}, sources: [], agents: [], rules },
});

function withOneOffs(rules = [rule()], settings = {}) {
  const core = given(rules, settings);
  core.when(load("do", [compileDefaults()]));
  const start = (fields = {}) =>
    core.when({
      type: "start-one-off",
      rule: ONE_OFF_RULE,
      title: "Tidy",
      text: "Tidy up",
      by: "ann",
      agent: OTHER,
      settings: {},
      ...fields,
    });
  const notices = () => core.openCards().map(({ task, topic }) => ({ task, ...topic }));
  return Object.assign(core, { start, notices, ruleOf: (id) => effectiveRuleOf(core.state, core.task(id)) });
}

test("a one-off task begins a chain with the person's words as its message, and no rule that listens gets its event", () => {
  const core = withOneOffs();
  const oneOff = { title: "Tidy", settings: {} };
  expect(core.start()).toMatchObject([
    {
      type: "event.received",
      event: "e1",
      source: "cli",
      eventType: "do",
      actor: "ann",
      matched: [ONE_OFF_RULE],
    },
    { type: "task.created", task: "t1", rule: ONE_OFF_RULE, chain: "e1", hops: 0, agent: OTHER, oneOff },
    { type: "event.routed", event: "e1", task: "t1" },
    { type: "message.sent", task: "t1", by: "ann", text: "Tidy up" },
  ]);
  expect([core.task("t1").subject, titleOf(core.task("t1"))]).toEqual([undefined, "Tidy"]);
  expect(core.dispatch()).toMatchObject([{ type: "round.started", agent: "other", rule: ONE_OFF_RULE }]);
  expect(core.emit({ type: "do", subject: "Tidy" })[0].matched).toEqual(["work"]);
  expect(titleOf(core.task("t2"))).toBe("Tidy");
});

test("a task with a time sleeps until then, and one whose time has come does not sleep", () => {
  const core = withOneOffs();
  expect(core.start({ at: START + 1000 }).at(-1)).toMatchObject({
    type: "task.slept",
    task: "t1",
    cause: "start",
    until: START + 1000,
  });
  expect([core.dispatch(), core.wait(999)]).toEqual([[], []]);
  expect(core.wait(1)).toMatchObject([{ type: "task.queued", task: "t1" }]);
  expect(core.task("t1").news).toEqual({});
  expect(types(core.start({ at: core.now }))).not.toContain("task.slept");
});

test("a wait keeps its length if the clock was set back since it was asked for, and its end otherwise", () => {
  const core = withOneOffs();
  const untilOf = (askedAt) => core.start({ at: askedAt + 1000, askedAt }).at(-1).until;
  expect([untilOf(START + 5000), untilOf(START - 300)]).toEqual([START + 1000, START + 700]);
});

test("a borrowed rule gives today's settings but not its instructions, and the task's own settings win", () => {
  const agents = { a: { use: "command", command: "a" }, b: { use: "command", command: "b" } };
  const written = {
    to: "a",
    fallback: "b",
    cwd: "/app",
    prompt: "Fix it",
    skill: "fix",
    verify: "make",
    debounce: "1h",
  };
  const delivering = rule({ ...written, tell: "never", deliver: { forge: "github", token: "env:T" } });
  const core = withOneOffs([delivering], { agents });
  const stored = () => core.state.get("rules", "work").rule;
  const b = stored().fallback;
  core.start({ rule: "work", agent: undefined });
  core.start({
    rule: "work",
    agent: b,
    settings: { cwd: "/lib", clone: null, verify: null, deliver: null, tell: "always" },
  });
  core.start({ rule: "work", agent: undefined, settings: { verify: "true", clone: { copy: [], setup: "go" } } });

  const borrowed = { ...stored(), prompt: undefined, skill: undefined };
  const removed = { fallback: undefined, clone: undefined, verify: undefined, deliver: undefined };
  expect(core.task("t1").state).toBe("queued");
  expect(core.ruleOf("t1")).toEqual(borrowed);
  expect(core.ruleOf("t2")).toEqual({ ...borrowed, ...removed, agents: [b], cwd: "/lib", tell: "always" });
  expect(core.ruleOf("t3")).toEqual({ ...borrowed, verify: "true", clone: { copy: [], setup: "go" } });

  core.load([{ ...delivering, verify: "make check" }], {
    agents: { ...agents, b: { use: "command", command: ["new"] } },
  });
  expect([core.ruleOf("t1").verify, core.ruleOf("t2").agents[0].program]).toEqual(["make check", ["new"]]);
  core.load([rule()], {});
  expect(core.ruleOf("t2").agents).toEqual([b]);
});

test("a task with an agent of its own does not climb its rule's ladder", () => {
  const core = withOneOffs([rule({ to: ["fn", "other"], verify: "make" })]);
  core.start({ rule: "work" });
  core.start({ rule: "work", agent: undefined });
  while (core.dispatch().length > 0);
  const fail = (round) => types(core.reply(round, {}, { verification: { exitCode: 1, output: "" } }));
  expect([fail("r1").includes("task.climbed"), fail("r2").includes("task.climbed")]).toEqual([false, true]);
});

test("one-off tasks share the home's concurrency, and one that is held does not hold another", () => {
  const core = withOneOffs([rule()], { limits: { concurrency: 2 } });
  core.start();
  core.dispatch();
  core.finish("r1", { kind: "limited", error: "Full", until: START + 3_600_000 });
  core.start();
  for (const _ of [1, 2, 3]) core.start({ agent: { ...OTHER, name: "fn" } });
  while (core.dispatch().length > 0);
  expect(core.state.runningRounds().map(({ task }) => task)).toEqual(["t3", "t4"]);
  expect(core.admission("t5")).toEqual({ reason: "capacity", limit: 2 });
});

test("each one-off task has its own notice of failure, and none changes the record of the rule that it borrows", () => {
  const core = withOneOffs();
  const record = () => core.state.get("rules", "work");
  const run = (reply, begin) => (begin(), core.runAll(() => reply));
  const oneOff = () => core.start({ rule: "work" });
  for (const begin of [core.emit, core.emit, oneOff, oneOff]) run(FAILED, begin);
  run({}, oneOff);
  expect(core.notices()).toMatchObject([
    { about: "task-failed", failures: 2 },
    { task: "t3", about: "task-failed", failures: 1 },
    { task: "t4", about: "task-failed", failures: 1 },
  ]);
  expect([record().failures, record().lastDoneAt]).toEqual([2, undefined]);

  run({}, core.emit);
  run(FAILED, oneOff);
  expect(core.notices().map(({ about }) => about)).toEqual(["task-failed", "task-failed", "recovered", "task-failed"]);
});

test("a task that is to tell gives its result under its title, and its failure, even if its rule never tells", () => {
  const core = withOneOffs([rule({ tell: "never" })]);
  for (const [tell, reply] of [
    [undefined, {}],
    [undefined, FAILED],
    ["always", { summary: "Tidied" }],
    ["always", FAILED],
  ]) {
    core.start({ rule: "work", settings: { tell } });
    core.runAll(() => reply);
  }
  expect(core.notices()).toMatchObject([
    { task: "t3", about: "result", subject: "Tidy", summary: "Tidied" },
    { task: "t4", about: "task-failed", error: "Broken" },
  ]);
});

test("a task whose workspace cannot be set up fails alone, and can be reopened after its event was pruned", () => {
  const core = withOneOffs();
  const [{ seq }] = core.start();
  core.dispatch();
  core.finish("r1", { kind: "not-started", error: "npm ci failed" });
  expect(core.task("t1")).toMatchObject({ state: "failed", reason: { cause: "error", error: "npm ci failed" } });
  core.store.tryWrite(() => core.store.log.dropBody(seq));
  expect([core.state.hasBody(seq), obstacleToReopening(core.state, core.task("t1"))]).toEqual([false, undefined]);
});

test("the rule of one-off tasks can be paused and stopped, but it is not listed and cannot be run", () => {
  const core = withOneOffs();
  core.start();
  expect(ruleNames(core.state)).toEqual(["work"]);
  expect(refusalOf(() => core.when({ type: "run-rule", rule: ONE_OFF_RULE, by: "ann" }))).toEqual({
    code: "unknown-rule",
    rule: ONE_OFF_RULE,
    known: ["work"],
  });
  core.when({ type: "pause", rule: ONE_OFF_RULE, by: "ann" });
  expect(core.admission("t1")).toEqual({ reason: "paused", rule: ONE_OFF_RULE });
  expect(types(core.when({ type: "resume", rule: ONE_OFF_RULE, by: "ann" }))).toEqual(["work.resumed"]);
  core.when({ type: "stop-tasks", which: { rule: ONE_OFF_RULE }, by: "ann" });
  expect(core.task("t1").state).toBe("stopped");
});

test("a rule that is gone, or that belongs to a loop or the demo, cannot be borrowed", () => {
  const core = withOneOffs();
  const [compiled] = loadCommand([rule()]).ruleSet.rules;
  core.when(load("loop:a", [{ ...compiled, name: "loop", loop: true }]));
  core.when(load("try", [{ ...compiled, name: "demo" }]));
  core.load([]);
  expect(["work", "loop", "demo"].map((name) => refusalOf(() => core.start({ rule: name })))).toEqual([
    { code: "unknown-rule", rule: "work", known: ["loop"] },
    { code: "not-borrowable", rule: "loop" },
    { code: "not-borrowable", rule: "demo" },
  ]);
});

test("a task that cannot start in its own directory does not hold one with the same agent elsewhere", () => {
  const core = withOneOffs();
  for (const cwd of ["/a", "/a", "/b"]) core.start({ settings: { cwd } });
  while (core.dispatch().length > 0);
  expect(core.state.runningRounds().map(({ task }) => task)).toEqual(["t1", "t3"]);
});

test("a fresh retry keeps a one-off task's agent, settings and words", () => {
  const core = withOneOffs();
  core.start({ settings: { verify: "make" } });
  core.runAll(() => FAILED);
  core.when({ type: "retry-tasks", tasks: ["t1"], by: "bob", isFresh: true });
  expect(core.ruleOf("t2")).toMatchObject({ agents: [OTHER], verify: "make" });
  expect([titleOf(core.task("t2")), core.state.messagesAfter("t2", 0)]).toMatchObject(["Tidy", [{ text: "Tidy up" }]]);
});

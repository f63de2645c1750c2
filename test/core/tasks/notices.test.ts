import { describe, expect, test } from "vitest";
import { taskTalkedTo } from "../../../src/core/cards/policy.js";
import { ASK, given, loadCommand, refusalOf, rule, START, types } from "../../support/core.js";

const DAY = 86_400_000;
const topics = (core) => core.openCards().map(({ topic: { kind: _kind, ...topic } }) => topic);

/** One more task, whose first round ends so. */
function round(core, result, event = {}) {
  core.emit(event);
  const [{ id }] = (core.dispatch(), core.state.runningRounds());
  return result.kind ? core.finish(id, result) : core.reply(id, result);
}

describe("failures", () => {
  const FAILED = { kind: "failed", error: "broke" };

  test("of one task leave a notice that a later success does not take away", () => {
    const core = given();
    round(core, { outcome: "failed", summary: "broke" });
    round(core, {});
    expect(core.task("t1").reason).toEqual({ cause: "error", error: "broke" });
    expect(core.openCards()).toMatchObject([
      { task: "t1", rule: "work", topic: { about: "task-failed", error: "broke", failures: 1, mayRetry: true } },
    ]);
  });

  test("in a row share a notice, which gives way to word of the recovery, and that to the next failure", () => {
    const core = given();
    round(core, FAILED);
    core.emit();
    core.when({ type: "stop-task", task: "t2", by: "ann" });
    round(core, FAILED);
    expect(core.task("t3").reason).toEqual({ cause: "error", error: "broke" });
    expect(topics(core)).toEqual([{ about: "task-failed", error: "broke", failures: 2, mayRetry: true }]);
    round(core, {});
    expect(core.openCards()).toMatchObject([{ task: "t4", topic: { about: "recovered", failures: 2 } }]);
    round(core, FAILED);
    expect(topics(core)).toEqual([{ about: "task-failed", error: "broke", failures: 1, mayRetry: true }]);
  });

  test("and their end are not told by a rule that never tells", () => {
    const core = given([rule({ tell: "never" })]);
    for (const result of [FAILED, FAILED, {}]) round(core, result);
    expect(core.state.find("cards", "c1")).toBeUndefined();
  });
});

test("results of different subjects stand side by side, and name the branch", () => {
  const core = given([rule({ tell: "always" })]);
  for (const subject of ["a", "b"])
    round(core, { kind: "replied", reply: { outcome: "done" }, clone: { branch: subject } }, { subject });
  expect(core.openCards()).toMatchObject([
    { task: "t1", topic: { subject: "a", branch: "a" } },
    { task: "t2", topic: { subject: "b", branch: "b" } },
  ]);
});

test("an agent's notices fold only under one key of one rule", () => {
  const core = given([rule(), rule({ name: "other", when: { source: "agent" } })]);
  for (const key of ["a", "b", undefined, undefined]) round(core, { notice: { title: "Hi", key } });
  round(core, { notice: { title: "Hi", key: "a" } }, { source: "agent" });
  expect(topics(core)).toEqual(Array.from({ length: 5 }, () => ({ about: "message", title: "Hi" })));
});

test("refused events are one notice for the rule, which names ten types at most", () => {
  const core = given([rule({ emits: ["ok", "fine"] })]);
  const events = "a b c d e f g h i j k ok".split(" ").map((type) => ({ type }));
  round(core, { events: events.toReversed() });
  expect(types(round(core, { events }))).toContain("event.received");
  expect(core.openCards()).toMatchObject([{ task: "t2", topic: { types: "a b c d e f g h i j".split(" ") } }]);
});

test("that there is no sandbox is told once in a home, and never of a trial", () => {
  const unconfined = { kind: "replied", reply: { outcome: "done" }, unconfined: "no bwrap" };
  const core = given([]);
  core.when({ ...loadCommand([rule({ name: "trial", when: { source: "agent" } })]), origin: "try" });
  core.load([rule()]);
  round(core, unconfined, { source: "agent" });
  round(core, unconfined);
  round(core, unconfined);
  expect(core.openCards()).toMatchObject([{ task: "t2", topic: { about: "no-sandbox", cause: "no bwrap" } }]);
});

test("a session that had done work is missed, and its task goes on in a new one", () => {
  const core = given();
  round(core, ASK);
  core.answer("c1", 1);
  core.dispatch();
  core.finish("r2", { kind: "session-lost" });
  expect(core.openCards()).toMatchObject([{ task: "t1", rule: "work", topic: { about: "session-lost" } }]);
  expect(core.dispatch()).toMatchObject([{ resumed: false }]);
});

test("a task that ends with unsaved work in its clone says where that is", () => {
  const core = given();
  round(core, { kind: "lost", clone: { unsaved: "/clones/t1" } });
  core.wait(2000);
  core.runAll(() => ({}));
  expect(core.openCards()).toMatchObject([{ task: "t1", topic: { about: "clone-kept", path: "/clones/t1" } }]);
});

describe("with a backlog and its notices at the limit, a rule", () => {
  const flooded = () => {
    const core = given([rule({ limits: { openCards: 1, parallel: 1 } })]);
    for (let count = 0; count < 4; count += 1) core.emit();
    round(core, { notice: { title: "First", key: "k" } });
    return core;
  };

  test.each([
    ["message", { notice: { title: "Second" } }],
    ["clone-kept", { kind: "replied", reply: { outcome: "done" }, clone: { unsaved: "/c" } }],
  ])("folds a %s", (about, result) => {
    const core = flooded();
    round(core, result);
    expect(topics(core)[1]).toMatchObject({ about: "overflow", latest: { about } });
  });

  test("still updates an open notice, and still tells of a failure", () => {
    const core = flooded();
    round(core, { outcome: "failed", notice: { title: "Second", key: "k" } });
    expect(topics(core)).toMatchObject([{ title: "Second" }, { about: "task-failed" }]);
  });
});

describe("the notice that cards hold a rule's tasks", () => {
  const crowded = () => {
    const core = given([rule({ limits: { openCards: 1, parallel: 1 } })]);
    for (let count = 0; count < 3; count += 1) core.emit();
    core.runAll(() => ASK);
    return core;
  };

  test("stays while one waits, and goes when the last is stopped", () => {
    const core = crowded();
    core.when({ type: "stop-task", task: "t2", by: "ann" });
    expect(core.card("c2")).toMatchObject({ state: "open", rule: "work", topic: { about: "crowded", limit: 1 } });
    core.when({ type: "stop-task", task: "t3", by: "ann" });
    expect(core.card("c2").withdrawal).toBe("resolved");
  });

  test("goes when the last has started", () => {
    const core = crowded();
    core.answer("c1", 1);
    core.runAll(() => ({}));
    expect(core.openCards()).toEqual([]);
  });

  test("is not repeated while it is open, and once dismissed comes back the next day", () => {
    const core = crowded();
    core.wait(DAY);
    expect(core.dispatch()).toEqual([]);
    core.answer("c2");
    expect(types(core.dispatch())).toEqual(["card.opened"]);
  });
});

describe("an outage", () => {
  const probe = (core, result) => {
    core.finish(core.dispatch()[0].round, { error: "down", ...result });
    const waitMs = core.state.get("outages", "fn").until - core.now;
    core.wait(waitMs);
    return waitMs;
  };

  test("of the network is probed ever more slowly, and told of only when it lasts", () => {
    const core = given();
    core.emit();
    const probes = Array.from({ length: 7 }, () => [probe(core, { kind: "offline" }) / 1000, core.openCards().length]);
    expect(probes.join(" ")).toBe("10,0 20,0 40,0 80,0 160,0 300,1 300,1");
  });

  test.each([
    [START, 10_000],
    [START + DAY, DAY],
    [START + 30 * DAY, 8 * DAY],
  ])("that is said to end at %i is waited out for %i ms", (resetsAt, waitMs) => {
    const core = given();
    core.emit();
    expect(probe(core, { kind: "limited", resetsAt })).toBe(waitMs);
  });

  test("is told of at once if it is the provider's, and again only if it is a new one", () => {
    const core = given();
    core.emit();
    probe(core, { kind: "outage" });
    expect(core.card("c1")).toMatchObject({ task: "t1", topic: { about: "outage", agent: "fn", error: "down" } });
    core.answer("c1");
    probe(core, { kind: "outage" });
    expect([core.openCards(), core.runAll(() => ({})), core.task("t1").progress.rounds]).toEqual([[], 1, 1]);
    core.emit();
    probe(core, { kind: "outage" });
    expect(core.openCards()).toHaveLength(1);
  });

  test("is neither ended nor lengthened by rounds from before it, nor ended by a probe that is lost", () => {
    const core = given([rule(), rule({ name: "else", when: { source: "agent" }, to: "other" })]);
    for (const source of ["cli", "cli", "cli", "agent"]) core.emit({ source });
    const [first, second, third] = core.dispatch().filter(({ agent }) => agent === "fn");
    core.finish(first.round, { kind: "offline", error: "down" });
    expect(types(core.finish(second.round, { kind: "offline", error: "down" }))).not.toContain("outage.noticed");
    core.reply(third.round);
    expect(core.admission("t1").reason).toBe("outage");
    core.wait(10_000);
    const [{ round: id }] = core.dispatch();
    expect(core.admission("t2")).toEqual({ reason: "probing", agent: "fn" });
    core.finish(id, { kind: "lost" });
    expect(core.state.get("outages", "fn").probing).toBe(true);
  });
});

test("a lesson can be forgotten, once", () => {
  const core = given([rule({ verify: "check", learn: true })]);
  core.emit();
  core.runAll(({ number }) => ({ lesson: "Lint", verification: { exitCode: 2 - number, output: "", signature: "s" } }));
  const forget = (lesson) => core.when({ type: "forget-lesson", lesson, by: "ann" });
  expect(forget("l1")).toMatchObject([{ type: "lesson.forgotten", lesson: "l1", by: "ann" }]);
  expect(core.state.lessonsOf("work")).toEqual([]);
  for (const id of ["l1", "l2"]) expect(refusalOf(() => forget(id))).toEqual({ code: "unknown-id", id });
});

test.each([
  ["phone:42", undefined, ["result"]],
  ["phone:42", "never", []],
  ["phones:42", undefined, []],
])("after a message from %s, a rule whose tell is %s gives %j", (by, tell, notices) => {
  const phone = { use: "telegram", token: "env:T", chat: 42, approvers: [42] };
  const core = given([rule({ tell })], { channels: { other: { ...phone, chat: 7 }, phone } });
  round(core, {});
  core.when({ type: "send-message", task: "t1", by, text: "More" });
  core.runAll(() => ({}));
  expect(topics(core).map(({ about }) => about)).toEqual(notices);
});

test("a reply talks to the task of a notice about its work, and to no other card's", () => {
  const about = (kind, topic) => taskTalkedTo({ task: "t1", topic: { kind, about: topic } });
  expect(["result", "task-failed", "message"].map((topic) => about("notice", topic))).toEqual(["t1", "t1", "t1"]);
  for (const topic of ["lacking", "ungated", "unproved", "no-sandbox", "no-price", "outage"])
    expect(about("notice", topic)).toBeUndefined();
  expect(about("approval", "approval")).toBeUndefined();
});

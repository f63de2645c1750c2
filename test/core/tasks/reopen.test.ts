import { describe, expect, test } from "vitest";
import { optionsOf } from "../../../src/core/cards/topics.js";
import { effectiveRuleOf } from "../../../src/core/rules/effective-rule.js";
import { obstacleToReopening } from "../../../src/core/tasks/reopen.js";
import { findDivergentTables } from "../../../src/store/rebuild.js";
import { describeRefusal } from "../../../src/wording/refusals.js";
import { ASK, given, loadCommand, refusalOf, rule, START, types } from "../../support/core.js";

const BOT = { agents: { bot: { use: "command", command: ["true"] } } };
const OTHER = { name: "other", use: "function", env: {} };
const FAIL = { outcome: "failed", summary: "No network" };
const PROPOSAL = { command: "deploy", cwd: "/app", verdict: "auto", category: "deploy", reason: "", env: [] };
const verified = (exitCode) => ({ verification: { exitCode, output: "", signature: "s", commit: "abc" } });
const withoutStamps = (facts) => facts.map(({ seq: _seq, id: _id, at: _at, ...fact }) => fact);

function home(fields = {}, settings = {}, others = []) {
  const core = given([rule(fields), ...others], { ...BOT, ...settings });
  const start = () => (core.dispatch(), core.state.runningJobs().at(-1).id);
  const retry = (tasks, options = {}) =>
    core.when({ type: "retry-tasks", tasks: [tasks].flat(), by: "ann", ...options });
  return Object.assign(core, {
    start,
    retry,
    stop: (task) => core.when({ type: "stop-task", task, by: "bob" }),
    work: (reply = {}, extra = {}) => core.reply(start(), reply, extra),
    /** Makes a task that has failed in its first round. */
    fail: (event = {}) => (core.emit(event), core.reply(start(), FAIL)),
    obstacle: (task, options?) => refusalOf(() => retry(task, options))?.obstacle,
  });
}

describe("a retry", () => {
  test("queues the task in its session, withdraws its notice, and renews its allowances", () => {
    const core = home({ limits: { rounds: 1 } }, { limits: { chainRounds: 1 } });
    core.fail();
    const { session, progress } = core.task("t1");
    core.now += 5;
    const facts = core.retry(["t1", "t1"]);
    expect(withoutStamps(facts)).toEqual([
      { type: "task.reopened", task: "t1", cause: "retry", by: "ann" },
      { type: "card.withdrawn", card: "c1", task: "t1", cause: "reopened" },
      { type: "task.extended", task: "t1", since: progress },
      { type: "chain.extended", chain: "e1", hops: 0, rounds: 1 },
    ]);
    expect(core.task("t1")).toMatchObject({ state: "queued", changedAt: START + 5, queuedSeq: facts[0].seq });
    expect([core.task("t1").reason, core.task("t1").news]).toEqual([
      undefined,
      { retry: { hasFailed: true, error: "No network" } },
    ]);
    expect(core.dispatch()).toMatchObject([{ type: "round.started", session: session.id, resumed: true, number: 2 }]);
    core.reply("r2", { later: { after: "1s" } });
    expect(core.task("t1").news).toEqual({});
    core.wait(1000);
    expect(core.admission("t1")).toMatchObject({ reason: "limit", topic: { about: "condition" } });
    expect(findDivergentTables(core.store)).toEqual([]);
  });

  test("gives a chain exactly one whole budget each time, and lifts the card that holds its other tasks", () => {
    const core = home({}, { limits: { chainRounds: 2 } }, [rule({ name: "zeal" })]);
    core.emit();
    core.dispatch();
    core.reply("r1", FAIL);
    core.reply("r2", { later: { after: "1s" } });
    core.wait(1000);
    core.dispatch();
    expect(core.task("t2").state).toBe("awaiting");
    core.retry("t1");
    expect([core.task("t2").state, core.openCards()]).toEqual(["queued", []]);
    core.stop("t1");
    expect(types(core.retry("t1"))).toEqual(["task.reopened", "task.extended"]);
    expect(core.runAll(() => ({ later: { after: "0s" } }))).toBe(2);
  });

  test("renews the chain's hops from the task's own depth, and leaves open a card that holds an event", () => {
    const core = home({ emits: ["*"] }, { limits: { hops: 1 } }, [
      rule({ name: "next", when: { source: "agent" }, emits: ["*"] }),
    ]);
    core.emit();
    core.work({ events: [{ type: "one" }] });
    core.work({ ...FAIL, events: [{ type: "two" }] });
    expect(core.retry("t2").at(-1)).toMatchObject({ type: "chain.extended", hops: 1, rounds: 2 });
    expect(core.openCards().map(({ topic }) => topic.about)).toEqual(["hops"]);
    core.stop("t2");
    expect(types(core.retry("t2"))).not.toContain("chain.extended");
  });

  test("gives back the tries for lost rounds and for unreadable replies", () => {
    const core = home();
    core.emit();
    for (const _ of [1, 2]) core.finish(core.start(), { kind: "malformed", error: "Not JSON" });
    core.retry("t1");
    core.finish(core.start(), { kind: "malformed", error: "Not JSON" });
    expect(core.task("t1").state).toBe("queued");
    for (const _ of [1, 2, 3, 4]) {
      core.finish(core.start(), { kind: "lost" });
      core.wait(120_000);
    }
    expect(core.task("t1")).toMatchObject({ state: "failed", retries: 3 });
    core.retry("t1");
    expect(core.task("t1").retries).toBe(0);
  });

  test("is an option of the failure's notice, which a retry of an earlier task leaves open", () => {
    const core = home();
    for (const _ of [1, 2]) core.fail();
    expect(types(core.retry("t1"))).not.toContain("card.withdrawn");
    expect(withoutStamps(core.answer("c1", "retry")).slice(0, 2)).toEqual([
      { type: "card.answered", card: "c1", task: "t2", by: "ann", position: 1, option: "retry" },
      { type: "task.reopened", task: "t2", cause: "retry", by: "ann" },
    ]);
    core.dispatch();
    core.reply("r3", FAIL);
    expect(types(core.answer("c2"))).toEqual(["card.answered"]);
  });

  test("drops an approval that no round has used, and a pass of a verify that the rule no longer has", () => {
    const core = home({ verify: "check" });
    core.emit();
    core.work({}, verified(1));
    core.finish(core.start(), {
      kind: "replied",
      reply: { outcome: "done", action: { ...PROPOSAL, verdict: "ask", isTool: true } },
    });
    core.answer("c1", "approve");
    core.stop("t1");
    expect(core.state.get("actions", "a1").state).toBe("granted");
    core.retry("t1");
    expect([core.state.get("actions", "a1").state, core.task("t1").evidence.exitCode]).toEqual(["dropped", 1]);
    expect(core.task("t1").news.retry).toEqual({ hasFailed: false });
    core.stop("t1");
    core.load([rule()]);
    core.retry("t1");
    expect(core.task("t1").evidence).toBeUndefined();
  });

  test("with another agent keeps to that agent, as the rules now declare it", () => {
    const core = home({ to: ["fn", "bot"], cwd: "/app", verify: "check", fallback: "other" });
    core.fail();
    const bot = { name: "bot", use: "command", program: ["stale"], env: {} };
    core.retry("t1", { agent: OTHER });
    expect(core.dispatch()).toMatchObject([{ agent: "other", resumed: false }]);
    expect(core.state.get("rounds", "r2").insteadOf).toBeUndefined();
    expect(types(core.reply("r2", {}, verified(1)))).not.toContain("task.climbed");
    core.stop("t1");
    core.retry("t1");
    expect(core.task("t1").agent).toEqual(OTHER);
    core.stop("t1");
    core.retry("t1", { agent: bot });
    expect(effectiveRuleOf(core.state, core.task("t1")).agents).toMatchObject([{ name: "bot", program: ["true"] }]);
  });

  test("refuses an agent that cannot work where the task does", () => {
    const [plain, cloning] = [home(), home({ to: "bot", cwd: "/app", workspace: "clone" })];
    for (const core of [plain, cloning]) core.fail();
    const agent = { name: "bot", use: "command", program: ["true"], env: {} };
    expect(refusalOf(() => plain.retry("t1", { agent }))).toMatchObject({ code: "unfit-agent", lack: "directory" });
    expect(refusalOf(() => cloning.retry("t1", { agent: OTHER }))).toMatchObject({ agent: "other", lack: "program" });
  });

  test("of several tasks changes nothing if one is refused, but a sweep skips that one and the overtaken", () => {
    const core = home();
    for (const subject of ["a", "a", "b"]) core.fail({ subject });
    core.emit();
    core.work();
    core.emit();
    expect(["t4", "t5", "t9"].map((id) => refusalOf(() => core.retry(["t1", id])).code)).toEqual([
      "not-retriable",
      "not-retriable",
      "unknown-id",
    ]);
    const facts = core.retry(["t1", "t4", "t3", "t2"], { isSweep: true });
    expect(facts.filter(({ type }) => type === "task.reopened").map(({ task }) => task)).toEqual(["t3", "t2"]);
  });
});

describe("a round that is still exiting after a stop", () => {
  test.each([{ kind: "stopped" }, { kind: "replied", reply: { outcome: "done" } }, { kind: "session-lost" }])(
    "holds the reopened task, and its result $kind decides nothing",
    (result) => {
      const core = home({ limits: { rounds: 1 } });
      core.emit();
      core.start();
      core.stop("t1");
      expect(core.retry("t1")[0]).toMatchObject({ stoppedRound: "r1" });
      core.emit();
      expect(core.admission("t1")).toEqual({ reason: "session-busy", holder: "t1" });
      expect(core.dispatch()).toMatchObject([{ type: "round.started", task: "t2" }]);

      expect(types(core.finish("r1", result))).toEqual(["round.finished"]);
      expect(core.task("t1")).toMatchObject({ state: "queued", news: { retry: { hasFailed: false } } });
      expect([core.task("t1").stoppedRound, core.pending("t1")]).toEqual([undefined, ["e1"]]);
      expect(core.dispatch()).toMatchObject([{ type: "round.started", task: "t1" }]);
    },
  );
});

describe("a subject", () => {
  test("goes back to the reopened task, whose handed-over events stay with the task that took them", () => {
    const core = home();
    core.emit({ subject: "a" });
    core.start();
    core.emit({ subject: "a" });
    core.reply("r1", FAIL);
    expect(core.obstacle("t1")).toEqual({ why: "subject-busy", by: "t2" });
    core.work(FAIL);

    core.retry("t1");
    expect([core.task("t1").next, core.pending("t1")]).toEqual([undefined, []]);
    expect(core.obstacle("t2")).toEqual({ why: "subject-busy", by: "t1" });
    expect(core.emit({ subject: "a" }).at(-1)).toMatchObject({ type: "event.routed", task: "t1" });
    core.stop("t1");
    core.retry("t2");
    expect(core.emit({ subject: "a" }).at(-1)).toMatchObject({ type: "event.routed", task: "t2" });
    core.stop("t2");
    core.retry("t1");
    expect(core.pending("t1")).toEqual(["e3"]);
  });

  test("that has closed does not keep the reopened task from asking", () => {
    const core = home();
    core.emit({ subject: "a" });
    core.work(ASK);
    core.emit({ type: "gone", subject: "a", subjectState: "closed" });
    expect(core.task("t1").reason).toEqual({ cause: "subject-closed" });
    core.retry("t1");
    core.work(ASK);
    expect(core.task("t1").state).toBe("awaiting");
  });
});

describe("starting over", () => {
  test("gives all of the task's events to a new task, with no session, directory or worker", () => {
    const core = home({ session: "subject" });
    core.emit({ subject: "a" });
    core.emit({ subject: "a" });
    core.when({ type: "send-message", task: "t1", by: "bob", text: "Use v2", quote: "v1" });
    core.work(FAIL);
    const seed = { rule: "work", subject: "a", chain: "e2", hops: 0, agent: OTHER };
    expect(withoutStamps(core.retry("t1", { isFresh: true, agent: OTHER }))).toEqual([
      { type: "task.created", task: "t2", ...seed, retryOf: { task: "t1", by: "ann" } },
      { type: "event.routed", event: "e1", task: "t2" },
      { type: "event.routed", event: "e2", task: "t2" },
      { type: "message.sent", message: "m2", task: "t2", by: "bob", text: "Use v2", quote: "v1" },
      { type: "card.withdrawn", card: "c1", task: "t1", cause: "reopened" },
      { type: "task.extended", task: "t2", since: core.task("t2").progress },
      { type: "chain.extended", chain: "e2", hops: 0, rounds: 1 },
    ]);
    expect(core.task("t1")).toMatchObject({ state: "failed", retriedAs: "t2" });
    expect(describeRefusal(refusalOf(() => core.retry("t1")))).toContain("started over as t2");
    expect(core.dispatch()).toMatchObject([{ task: "t2", agent: "other", resumed: false }]);
  });
});

describe("a task that cannot go on", () => {
  test("is a goal's, since the goal decides on the next attempt", () => {
    const core = home();
    core.fail();
    const task = { ...core.task("t1"), goal: "v2", todo: "d3" };
    const obstacle = obstacleToReopening(core.state, task);
    expect(describeRefusal({ code: "not-reopenable", task, obstacle })).toContain("autoloop goal retry v2 d3");
  });

  const cases = [
    { why: "rule-removed", says: "Put the rule back", act: (core) => (core.fail(), core.load([])) },
    {
      why: "pruned",
      says: "autoloop do",
      act(core) {
        core.fail();
        core.store.tryWrite(() => core.store.log.dropBody(core.state.get("events", "e1").seq));
        expect(obstacleToReopening(core.state, core.task("t1"))).toBeUndefined();
      },
    },
    {
      why: "action-ending",
      says: "autoloop why t1",
      act(core) {
        core.emit();
        core.finish(core.start(), { kind: "replied", reply: { outcome: "done", action: PROPOSAL } });
        core.start();
        core.stop("t1");
      },
    },
    {
      why: "handed-over",
      says: "Use t2",
      fields: { when: { source: "cli", types: ["poke", "gone"] } },
      act: (core) => (core.emit({ subject: "a" }), core.emit({ type: "gone", subject: "a", subjectState: "closed" })),
    },
    {
      why: "session-taken",
      says: "Talk to t3",
      startsOver: true,
      fields: { session: "subject" },
      act: (core) => [1, 2, 3].forEach(() => core.fail({ subject: "a" })),
    },
    {
      why: "undone",
      says: "autoloop undo t1",
      startsOver: true,
      act: (core) => (core.fail(), core.when({ type: "note-undo", task: "t1", by: "ann", isUndone: true, files: 1 })),
    },
  ];
  test.each(cases)("is refused as $why", ({ why, says, startsOver, fields, act }) => {
    const core = home(fields);
    act(core);
    expect(core.obstacle("t1").why).toBe(why);
    expect(describeRefusal(refusalOf(() => core.retry("t1")))).toContain(says);
    expect(core.obstacle("t1", { isFresh: true })?.why).toBe(startsOver ? undefined : why);
  });

  test.each([
    { origin: "try", loop: undefined },
    { origin: "loop:work", loop: true },
  ])("is one of a program that has been told of its end, as with $origin", ({ origin, loop }) => {
    const core = home();
    core.load([]);
    const { ruleSet, ...command } = loadCommand([rule()]);
    core.when({ ...command, origin, ruleSet: { ...ruleSet, rules: [{ ...ruleSet.rules[0], loop }] } });
    core.fail();
    expect([core.obstacle("t1"), optionsOf(core.card("c1").topic)]).toEqual([{ why: "program" }, []]);
  });
});

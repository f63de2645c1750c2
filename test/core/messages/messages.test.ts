import { describe, expect, test } from "vitest";
import { MAX_CHARACTERS_PER_TASK, MAX_MESSAGES_PER_TASK } from "../../../src/core/messages/decide.js";
import { ASK, given, loadCommand, refusalOf, rule, START, types } from "../../support/core.js";
import { withGoal } from "../../support/goals.js";

const PROPOSAL = { command: "deploy", cwd: "/app", verdict: "ask", category: "deploy", reason: "It deploys", env: [] };
const PULL = { repo: "acme/app", number: 7, url: "https://forge.example/acme/app/pull/7" };
const BOT = { agents: { bot: { use: "command", command: ["true"] } } };
const SENT = ["message.sent", "task.extended", "chain.extended"];
const QUEUED = { type: "task.queued", task: "t1", cause: "message" };

/** A core whose task t1 has its round r1 running. */
function running(fields = {}, settings = {}) {
  const core = given([rule({ cwd: "/app", ...fields })], settings);
  core.emit({ subject: "42" });
  core.dispatch();
  return Object.assign(core, {
    say: (text = "Use blue", task = "t1", more = {}) =>
      core.when({ type: "send-message", task, by: "ann", text, ...more }),
    propose: (more = {}) => core.reply("r1", {}, { reply: { outcome: "done", action: { ...PROPOSAL, ...more } } }),
    end: (result) => core.when({ type: "finish-action", action: core.state.runningJobs()[0].id, result }),
    action: (id = "a1") => core.state.get("actions", id),
  });
}

/** A core whose task t1 is verified, and is about to be pushed. */
function delivering(deliver = {}) {
  const core = running({ to: "bot", verify: "check", deliver: { forge: "github", token: "env:T", ...deliver } }, BOT);
  const verification = { exitCode: 0, output: "", signature: "s", commit: "abc" };
  return Object.assign(core, {
    verify: () => core.reply("r1", {}, { verification, clone: { commit: "abc", branch: "b" } }),
    publish: () => (core.dispatch(), core.end({ kind: "stepped", result: { is: "published", ...PULL } })),
    passChecks() {
      const seen = { state: "open", title: "", head: "abc", checks: [{ name: "ci", state: "passed" }], comments: [] };
      core.when({ type: "report-pull", task: "t1", restedAt: core.task("t1").changedAt, seen });
    },
  });
}

describe("a message", () => {
  test("is a fact and a row, and is counted for its own task only", () => {
    const core = running();
    core.emit({ subject: "43" });
    const content = { quote: "It failed", comments: [{ text: "Why?", path: "a.ts", line: 3 }] };
    expect(core.say("Use blue", "t1", content)[0]).toMatchObject({ message: "m1", task: "t1", by: "ann", ...content });
    expect(types(core.say("Other", "t2"))).toEqual(["message.sent", "task.extended"]);
    core.say("Darker");
    expect(core.state.messagesAfter("t1", 0)).toEqual([
      { id: "m1", task: "t1", by: "ann", text: "Use blue", ...content, sentAt: START },
      { id: "m3", task: "t1", by: "ann", text: "Darker", sentAt: START },
    ]);
    expect(core.state.messagesAfter("t1", 1).map(({ id }) => id)).toEqual(["m3"]);
    expect(core.task("t1")).toMatchObject({ state: "running", messages: { count: 2, last: 3, heard: 0 } });
  });

  test("is refused for an unknown task, and after too many", () => {
    const core = running();
    expect(refusalOf(() => core.say("Hi", "t9"))).toEqual({ code: "unknown-id", id: "t9" });
    for (let sent = 0; sent < MAX_MESSAGES_PER_TASK; sent += 1) core.say();
    expect(refusalOf(core.say)).toEqual({ code: "takes-no-message", task: core.task("t1"), obstacle: "too-many" });
  });

  test("is refused if the task's messages would be too long in all, with what they quote", () => {
    const core = running();
    core.emit({ subject: "43" });
    core.say("Another task's", "t2");
    core.say("x".repeat(MAX_CHARACTERS_PER_TASK - 10), "t1", { quote: "abc" });
    const say = (quote) => core.say("a", "t1", { comments: [{ text: "bc", path: "d", quote }] });
    expect(refusalOf(() => say("efgh"))).toMatchObject({ code: "takes-no-message", obstacle: "too-long" });
    expect(types(say("efg"))).toContain("message.sent");
  });

  test.each([
    ["done", START],
    ["nothing", START],
    ["failed", START + 5000],
  ])(
    "to a task that ended as %s moves the rule's lastDoneAt only if the work was still to do",
    (outcome, lastDoneAt) => {
      const core = running();
      core.reply("r1", { outcome });
      core.now += 5000;
      for (const [round, end] of [
        ["r2", "failed"],
        ["r3", "done"],
      ]) {
        core.say();
        core.dispatch();
        core.reply(round, { outcome: end });
      }
      expect([core.task("t1").state, core.state.get("rules", "work").lastDoneAt]).toEqual(["done", lastDoneAt]);
    },
  );

  test.each(["done", "nothing", "failed"])("reopens a task that ended as %s, in its session", (outcome) => {
    const core = running();
    core.reply("r1", { outcome });
    expect(core.say()[1]).toMatchObject({ type: "task.reopened", task: "t1", cause: "say", by: "ann" });
    const { session } = core.state.get("rounds", "r1");
    expect(core.dispatch()).toMatchObject([{ round: "r2", task: "t1", session, resumed: true, lastMessage: 1 }]);
  });

  test("is refused for a program's loop", () => {
    const core = running();
    const { ruleSet, ...command } = loadCommand([rule()]);
    core.when({ ...command, ruleSet: { ...ruleSet, rules: [{ ...ruleSet.rules[0], loop: true }] } });
    expect(refusalOf(core.say)).toMatchObject({ code: "takes-no-message", obstacle: "loop" });
  });

  test("is refused for a task that only verifies what was handed in", () => {
    const core = withGoal();
    core.add();
    core.act("complete-todo", { todo: "d1" });
    const say = () => core.when({ type: "send-message", task: "t1", by: "ann", text: "Hi" });
    expect(refusalOf(say)).toMatchObject({ code: "takes-no-message", obstacle: "submission" });
  });

  test("is not recorded if its task cannot be reopened", () => {
    const core = running();
    core.reply("r1");
    core.emit({ subject: "42" });
    expect(refusalOf(core.say).code).toBe("not-reopenable");
    expect([core.task("t1").messages, core.state.messagesAfter("t1", 0)]).toEqual([undefined, []]);
  });
});

describe("a message to a resting task", () => {
  test("withdraws its question, with no answer", () => {
    const core = running();
    core.reply("r1", ASK);
    expect(core.say("1").slice(SENT.length)).toMatchObject([
      { type: "card.withdrawn", card: "c1", task: "t1", cause: "message" },
      { type: "task.released", card: "c1", task: "t1" },
      QUEUED,
    ]);
    expect([core.card("c1").answer, core.task("t1").waitingOn]).toEqual([undefined, []]);
  });

  test.each([{}, { isTool: true }])("approves nothing: %j", (fields) => {
    const core = running();
    core.propose(fields);
    expect(core.say("approve").slice(-2)).toMatchObject([
      { type: "action.withdrawn", action: "a1", task: "t1" },
      QUEUED,
    ]);
    expect([core.action().state, core.card("c1").state]).toEqual(["withdrawn", "withdrawn"]);
    expect(core.task("t1").news.actions).toEqual(["a1"]);
    expect(types(core.dispatch())).toEqual(["round.started"]);
  });

  test("cancels an approved action that has not begun, and its card says so", () => {
    const core = running();
    core.propose();
    core.answer("c1", "approve");
    expect(types(core.say("Wait"))).toEqual([...SENT, "action.withdrawn"]);
    expect([core.action().state, core.card("c1").didNotRun]).toEqual(["withdrawn", true]);
    expect([core.task("t1").action, core.task("t1").news.actions]).toEqual([undefined, ["a1"]]);
    expect(types(core.dispatch())).toEqual(["round.started"]);
  });

  test("takes back the approval of a tool call that no round has been given", () => {
    const core = running();
    core.propose({ isTool: true });
    core.answer("c1", "approve");
    expect(core.say("Wait").slice(SENT.length)).toMatchObject([{ type: "action.withdrawn", action: "a1", task: "t1" }]);
    core.dispatch();
    expect([core.action().state, core.action().grantedTo, core.card("c1").didNotRun]).toEqual([
      "withdrawn",
      undefined,
      true,
    ]);
    expect(core.task("t1").news.actions).toEqual(["a1"]);
  });

  test("ends its sleep", () => {
    const core = running();
    core.reply("r1", { later: { after: "1h" } });
    expect(core.say().slice(SENT.length)).toMatchObject([QUEUED]);
    expect([core.task("t1").news, core.state.dueDeadlines(Infinity)]).toEqual([{}, []]);
  });

  test("renews the allowance that held it", () => {
    const core = running({ limits: { rounds: 1 } });
    core.reply("r1", { later: { after: "1s" } });
    core.wait(1000);
    core.dispatch();
    expect(core.card("c1").topic.about).toBe("condition");
    core.say();
    expect([core.card("c1").withdrawal, types(core.dispatch())]).toEqual(["message", ["round.started"]]);
  });

  test("leaves a shared card open for the other tasks", () => {
    const core = running();
    core.emit({ subject: "43" });
    core.finish("r1", { kind: "unauthorized", error: "Log in" });
    core.dispatch();
    expect(types(core.say()).slice(-2)).toEqual(["task.released", "task.queued"]);
    expect([core.card("c1").state, core.state.waitsOn("c1").map(({ waiter }) => waiter)]).toEqual(["open", ["t2"]]);
  });

  test.each([
    ["daily", { limits: { dailyRounds: 1 } }, {}],
    ["subject-rate", {}, { limits: { subjectRoundsPerHour: 1 } }],
  ])("does not lift a %s limit", (about, fields, settings) => {
    const core = running(fields, settings);
    core.reply("r1", ASK);
    core.answer("c1", 1);
    core.dispatch();
    expect(types(core.say())).toEqual(SENT);
    expect([core.card("c2").topic.about, core.task("t1").waitingOn]).toEqual([about, ["c2"]]);
  });

  test("does not start it before its time", () => {
    const core = running();
    core.when({
      type: "start-one-off",
      rule: "work",
      title: "Tidy",
      text: "Tidy",
      by: "ann",
      settings: {},
      at: START + 1000,
    });
    expect(types(core.say("And test", "t2"))).toEqual(["message.sent", "task.extended"]);
    expect(core.task("t2")).toMatchObject({ state: "sleeping", messages: { count: 2 } });
  });

  test("does not release a pause", () => {
    const core = running();
    core.reply("r1", ASK);
    core.when({ type: "pause", by: "ann" });
    core.say();
    expect([core.dispatch(), core.admission("t1").reason]).toEqual([[], "paused"]);
  });
});

describe("a message to a running round", () => {
  test("is heard once if the round takes it in", () => {
    const core = running();
    expect(types(core.say())).toEqual(SENT);
    expect(core.reply("r1", {}, { heard: 1 })[0]).toMatchObject({ type: "round.finished", heard: 1 });
    expect(core.task("t1")).toMatchObject({ state: "done", messages: { heard: 1 }, session: { heard: 1 } });
  });

  test.each([
    { kind: "replied", reply: { outcome: "done" } },
    { kind: "replied", reply: { outcome: "failed" } },
    { kind: "replied", reply: { outcome: "done", later: { afterMs: 1000 } } },
    { kind: "replied", reply: { outcome: "done", questions: [{ title: "Which?", options: [] }] } },
    { kind: "replied", reply: { outcome: "done", action: PROPOSAL } },
    { kind: "replied", reply: { outcome: "done", action: { ...PROPOSAL, verdict: "auto" } } },
    { kind: "failed", error: "It broke" },
    { kind: "timed-out" },
    { kind: "lost" },
  ])("starts another round if it came too late for %j", (result) => {
    const core = running();
    core.say();
    core.say("Darker");
    expect(types(core.finish("r1", { ...result, heard: 1 }))).not.toContain("task.ended");
    expect([core.openCards(), core.task("t1").messages.heard]).toEqual([[], 1]);
    expect(core.dispatch()).toMatchObject([{ type: "round.started", lastMessage: 2 }]);
    core.reply("r2");
    expect(core.task("t1")).toMatchObject({ state: "done", messages: { heard: 2 }, session: { heard: 2 } });
  });

  test.each([{ outcome: "done" }, { outcome: "failed" }])("queues the task in place of the end %j", (reply) => {
    const core = running();
    core.say();
    expect(core.reply("r1", reply).slice(1)).toMatchObject([QUEUED]);
  });

  test("stays unread through a round that is cut off, and does not shorten its backoff or keep it from failing", () => {
    const core = running();
    core.say();
    core.reply("r1");
    core.dispatch();
    expect(core.finish("r2", { kind: "lost" })[0].heard).toBeUndefined();
    expect(core.task("t1")).toMatchObject({ state: "sleeping", messages: { heard: 0 } });
    core.wait(2000);
    core.dispatch();
    core.finish("r3", { kind: "failed", error: "It broke" });
    expect(core.task("t1")).toMatchObject({ state: "failed", messages: { heard: 0 } });
  });

  test("stays heard when a later round reports less, and the session remembers it", () => {
    const core = running();
    core.say();
    core.finish("r1", { kind: "lost", heard: 1 });
    core.wait(2000);
    core.dispatch();
    core.finish("r2", { kind: "lost" });
    expect(core.task("t1")).toMatchObject({ messages: { heard: 1 }, session: { heard: 1 } });
  });

  test("is heard by a round whose reply cannot be read", () => {
    const core = running();
    core.say();
    core.reply("r1");
    core.dispatch();
    expect(core.finish("r2", { kind: "malformed", error: "Bad" })[0].heard).toBe(1);
  });

  test("is given again to a round that failed for lack of a host", () => {
    const core = running();
    core.say();
    core.reply("r1");
    core.dispatch();
    core.reply("r2", { outcome: "failed" }, { refusedHosts: [{ host: "a.example" }] });
    expect(core.task("t1")).toMatchObject({ state: "awaiting", messages: { heard: 0 } });
  });

  test("does not undo a stop, and a stopped round's reply uses up no message", () => {
    const core = running();
    core.say();
    core.reply("r1");
    core.dispatch();
    core.say("Darker");
    core.when({ type: "stop-task", task: "t1", by: "ann" });
    expect(types(core.reply("r2"))).toEqual(["round.finished"]);
    expect(core.task("t1")).toMatchObject({ state: "stopped", messages: { heard: 0 } });
  });
});

describe("a message during an action", () => {
  function acting() {
    const core = running();
    core.propose();
    core.answer("c1", "approve");
    core.dispatch();
    expect(types(core.say())).toEqual(SENT);
    return core;
  }

  test("lets it finish, and goes to the round after it", () => {
    const core = acting();
    expect(types(core.end({ kind: "ran", exitCode: 0, output: "" }))).toEqual(["action.finished", "task.queued"]);
    expect(core.dispatch()).toMatchObject([{ type: "round.started", lastMessage: 1 }]);
  });

  test("goes before a second approval", () => {
    const core = acting();
    expect(core.end({ kind: "not-started", error: "No shell" }).at(-1)).toMatchObject(QUEUED);
    expect([core.openCards(), core.action("a2").state]).toEqual([[], "withdrawn"]);
  });

  test("does not withdraw the card that asks whether it ran", () => {
    const core = acting();
    core.end({ kind: "unknown" });
    expect([core.task("t1").state, core.card("c2").state]).toEqual(["awaiting", "open"]);
  });
});

describe("a message to a task that delivers", () => {
  test("keeps work that it came too late for from being pushed", () => {
    const core = delivering();
    core.say();
    expect(types(core.verify())).toEqual(["round.finished", "verify.finished", "task.queued"]);
  });

  test("cancels a push that has not begun, of which the agent is not told", () => {
    const core = delivering();
    core.verify();
    core.say();
    expect([core.action().state, core.task("t1").news]).toEqual(["withdrawn", {}]);
    expect(types(core.dispatch())).toEqual(["round.started"]);
  });

  test.each([{ kind: "stepped", result: { is: "published", ...PULL } }, { kind: "unknown" }])(
    "gets a round after a running push that ends as %j",
    (result) => {
      const core = delivering();
      core.verify();
      core.dispatch();
      core.say();
      expect(core.end(result).at(-1)).toMatchObject(QUEUED);
      expect(types(core.dispatch())).toEqual(["round.started"]);
    },
  );

  test("withdraws the card that would merge", () => {
    const core = delivering();
    core.verify();
    core.publish();
    core.passChecks();
    core.say("approve");
    expect([core.card("c1").withdrawal, types(core.dispatch())]).toEqual(["message", ["round.started"]]);
  });

  test("is refused during the merge and after it, but not to another task", () => {
    const core = delivering({ health: "https://app.example/health" });
    core.verify();
    core.publish();
    core.passChecks();
    core.answer("c1", "approve");
    core.dispatch();
    expect(refusalOf(core.say)).toMatchObject({ code: "takes-no-message", obstacle: "merged" });
    core.emit({ subject: "43" });
    expect(types(core.say("Hi", "t2"))).toContain("message.sent");
    core.end({ kind: "stepped", result: { is: "merged", commit: "def" } });
    expect([core.task("t1").state, refusalOf(core.say).obstacle]).toEqual(["sleeping", "merged"]);
  });
});

import { describe, expect, test } from "vitest";
import { ASK, refusalOf, rule, START, types } from "../../support/core.js";
import { askedToMerge, check, CLOSE, comment, following, HOUR, PENDING, PULL, RED } from "../../support/core-pulls.js";
import { verified, working } from "../../support/core-pulls.js";

describe("verified work", () => {
  test("is pushed with no card, and then its task sleeps on the pull request", () => {
    const core = working();
    const command = "push abc to a pull request";
    expect(core.work("abc").slice(2)).toMatchObject([
      {
        type: "action.proposed",
        proposal: { command, step: { do: "publish" }, cwd: "/app", verdict: "auto", category: "pushing", env: [] },
      },
      { type: "action.approved", by: "deliver", command },
      { type: "task.queued", cause: "action" },
    ]);
    core.step({ is: "published", ...PULL });
    const { pull, sleep, news } = core.task("t1");
    expect(pull).toEqual({ ...PULL, pushed: "abc", since: START, comments: [] });
    expect([sleep, news, core.state.get("actions", "a1").state]).toEqual([
      { cause: "pull", until: START + HOUR },
      {},
      "ran",
    ]);
  });

  test.each([
    ["made no commits", { clone: {} }],
    ["had no clone", { clone: undefined }],
    ["was not checked", { verification: undefined }],
  ])("that %s just ends", (_, extra) => {
    const core = working();
    core.work("abc", extra);
    expect(core.standing()).toEqual(["done"]);
  });

  test("is not pushed on the strength of a check that failed", () => {
    const core = working();
    core.work("abc", { verification: { exitCode: 1, output: "", signature: "s", commit: "abc" } });
    core.work("abc", { verification: undefined });
    expect(core.state.find("actions", "a1")).toBeUndefined();
  });

  test("opens no pull request for an issue that was closed meanwhile", () => {
    const core = working({}, { when: { source: "cli", types: ["poke"] } });
    core.dispatch();
    core.emit({ ...CLOSE, type: "closed" });
    core.work("abc");
    expect(core.standing()).toEqual(["done"]);
  });

  test("with a secret in it waits for a person, whose approval pushes it all the same", () => {
    const core = verified();
    core.step({ is: "secrets", findings: [".env"] });
    const step = { do: "publish", commit: "abc", secrets: [".env"] };
    expect(core.card("c1")).toMatchObject({ task: "t1", rule: "work", topic: { proposal: { step, verdict: "ask" } } });
    core.answer("c1", "approve");
    expect(core.dispatch()).toMatchObject([{ type: "action.started", action: "a2" }]);
  });

  test("with a secret in it goes back to the agent when the person says no", () => {
    const core = verified();
    core.step({ is: "secrets", findings: [".env"] });
    core.answer("c1", "reject", "Take it out");
    expect([core.standing(), core.feedback()]).toEqual([["queued"], { secrets: [".env"], note: "Take it out" }]);
  });

  test("goes back to the agent when somebody else has pushed to its branch", () => {
    const core = verified();
    expect(core.step({ is: "behind", commit: "def" }).slice(1)).toMatchObject([
      { type: "pull.returned", causes: ["mergeIn"] },
      { type: "task.queued", cause: "again" },
    ]);
    expect(core.feedback()).toEqual({ mergeIn: "def" });
  });

  test("whose push fails is tried three more times, and then a person is asked", () => {
    const core = verified();
    const waits = [1, 2, 3].map(() => {
      core.step({ is: "failed", error: "503" });
      const waitMs = core.task("t1").sleep.until - core.now;
      core.wait(waitMs);
      return waitMs;
    });
    expect(waits).toEqual([2000, 30_000, 120_000]);
    core.end({ kind: "unknown" });
    expect(core.card("c1").topic).toMatchObject({ about: "not-published", error: "it was cut off" });
    core.answer("c1", "continue");
    expect(types(core.dispatch())).toEqual(["action.started"]);
  });

  test("whose push is refused for good is not tried again unasked", () => {
    const core = verified();
    core.step({ is: "failed", error: "403", isLasting: true });
    expect(core.card("c1").topic).toMatchObject({ about: "not-published", task: "t1", error: "403" });
  });

  test("whose task was stopped in mid-push stays stopped", () => {
    const core = verified();
    core.dispatch();
    core.when({ type: "stop-task", task: "t1", by: "ann" });
    expect(types(core.step({ is: "published", ...PULL }))).toEqual(["action.finished", "pull.pushed"]);
    expect(core.standing()).toEqual(["stopped"]);
  });

  test("shows the agent what came meanwhile before it rests", () => {
    const core = verified();
    core.emit({ subject: "42" });
    expect(core.step({ is: "published", ...PULL }).at(-1)).toMatchObject({ type: "task.queued", cause: "event" });
  });
});

describe("a look at the pull request", () => {
  test.each([[[]], [[check("a", "passed"), check("b", "pending")]]])("with the checks %j is no news", (checks) => {
    expect(following().look({ checks })).toEqual([]);
  });

  test("that is green asks once whether to merge that commit", () => {
    const core = askedToMerge();
    const { proposal } = core.card("c1").topic;
    expect(proposal).toMatchObject({
      command: "merge pull request 7 of acme/app at abc",
      verdict: "ask",
      category: "merging",
      diffstat: "1 file",
    });
    expect(proposal.step).toEqual({ do: "merge", ...PULL, commit: "abc", title: "Fix", checks: ["ci"] });
    expect([core.look(), core.standing()]).toEqual([[], ["awaiting", "approval"]]);
  });

  test("asks whatever the checks say if the rule does not wait for them, and names 30 that passed", () => {
    const core = following({ checks: false });
    const passed = Array.from({ length: 31 }, (_, index) => `job ${index}`);
    core.look({ checks: [check("ci", "failed"), ...passed.map((name) => check(name, "passed"))] });
    expect(core.card("c1").topic.proposal.step.checks).toEqual(passed.slice(0, 30));
  });

  test("whose head has moved replaces the card with one that warns", () => {
    const core = askedToMerge();
    core.look({ head: "def" });
    expect([core.card("c1").withdrawal, core.state.get("actions", "a2").state]).toEqual(["pull-changed", "dropped"]);
    expect(core.card("c2").topic.proposal.step).toMatchObject({ commit: "def", isForeign: true });
    expect(core.task("t1").waitingOn).toEqual(["c2"]);
  });

  test("that is no longer green takes the card back", () => {
    const core = askedToMerge();
    core.look(PENDING);
    expect(core.standing()).toEqual(["sleeping"]);
  });

  test("sends the agent back with the failed checks, once for each failure", () => {
    const core = askedToMerge();
    const [a, b] = [check("a", "failed"), check("b", "failed")];
    core.look({ checks: [a, check("ok", "passed"), b] });
    expect([core.standing(), core.feedback()]).toEqual([["queued"], { failedChecks: [a, b] }]);
    core.work("abc");
    expect([core.look({ checks: [b, a] }), core.standing()]).toEqual([[], ["sleeping"]]);
    expect(core.look({ checks: [a, b], comments: [comment("1")] })[0].causes).toEqual(["comments"]);
    core.work("abc");
    expect(core.look({ checks: [a, check("c", "failed")] })[0].causes).toEqual(["failedChecks"]);
  });

  test("gives each comment to the agent once, also across pushes", () => {
    const core = following();
    core.look({ comments: [comment("1")] });
    core.work("def");
    core.step({ is: "published", ...PULL });
    core.look({ head: "def", comments: [comment("1"), comment("2")] });
    expect([core.feedback(), core.task("t1").pull.comments]).toEqual([{ comments: [comment("2")] }, ["1", "2"]]);
  });

  test("does not bring back an old failure because a comment came in between", () => {
    const core = following();
    core.look(RED);
    core.work("abc");
    core.look({ ...PENDING, comments: [comment("1")] });
    core.work("abc");
    expect([core.look(RED), core.task("t1").pull.comments]).toEqual([[], ["1"]]);
  });

  test("that finds checks late asks once, and `continue` gives them their time again", () => {
    const core = following();
    const checks = [check("ok", "passed"), ...Array.from({ length: 31 }, () => check("slow", "pending"))];
    core.wait(HOUR - 1);
    expect(core.look({ checks })).toEqual([]);
    expect(types(core.wait(1))).toEqual(["task.slept"]);
    core.look({ checks });
    const late = { about: "checks-late", url: PULL.url, limitMs: HOUR, checks: Array(30).fill("slow") };
    expect([core.card("c1").topic, core.look({ checks })]).toMatchObject([late, []]);
    core.answer("c1", "continue");
    expect([core.look({ checks }), core.standing()]).toEqual([[], ["sleeping"]]);
  });

  test.each([
    ["the person stops waiting", (core) => core.answer("c1", "stop"), ["stopped"]],
    ["the checks pass after all", (core) => core.look(), ["awaiting", "approval"]],
  ])("that was late has no card left when %s", (_, act, standing) => {
    const core = following();
    core.wait(HOUR);
    core.look(PENDING);
    act(core);
    expect(core.standing()).toEqual(standing);
  });

  test("that finds it closed stops the task", () => {
    const core = askedToMerge();
    core.look({ state: "closed" });
    expect([core.standing(), core.task("t1").reason]).toEqual([["stopped"], { cause: "pull-closed" }]);
  });

  test("that finds it merged by hand ends the task, although that has closed the issue", () => {
    const core = askedToMerge({}, { tell: "always" });
    expect(types(core.emit(CLOSE))).not.toContain("task.ended");
    core.look({ state: "merged", mergeCommit: "m1" });
    expect([core.task("t1").state, core.task("t1").pull.merged]).toEqual(["done", "m1"]);
    expect(core.card("c1").withdrawal).toBe("pull-changed");
    const result = { kind: "notice", about: "result", outcome: "done", subject: "42", summary: "Fixed", url: PULL.url };
    expect(core.card("c2").topic).toEqual(result);
  });

  test("that finds it open after its issue has closed stops the task", () => {
    const core = following();
    core.emit(CLOSE);
    expect(core.standing()).toEqual(["sleeping"]);
    core.look();
    expect([core.standing(), core.task("t1").reason]).toEqual([["stopped"], { cause: "subject-closed" }]);
  });

  test("is passed over if the task has moved on, or waits for something else", () => {
    const core = following();
    expect(core.report({ error: "down" }, START - 1)).toEqual([]);
    core.emit({ subject: "42" });
    expect([core.look(), core.standing()]).toEqual([[], ["queued"]]);
    core.runAll(() => ASK);
    expect(core.look()).toEqual([]);
    core.emit(CLOSE);
    expect(core.standing()).toEqual(["stopped"]);
  });

  test("that fails gives one notice, which stays dismissed and goes when a look works", () => {
    const core = following();
    core.report({ error: "down" });
    expect(core.card("c1")).toMatchObject({ rule: "work", topic: { about: "pull-unseen", error: "down" } });
    expect(core.report({ error: "still down" })).toEqual([]);
    core.answer("c1");
    expect(core.report({ error: "down" })).toEqual([]);
    expect(types(core.report({ error: "forbidden" }))).toEqual(["card.opened"]);
    core.look(PENDING);
    expect(core.standing()).toEqual(["sleeping"]);
  });

  test.each([
    ["a look", (core) => core.look()],
    ["its timer", (core) => core.wait(HOUR)],
  ])("is not needed once the rule stops delivering: %s ends the task", (_, act) => {
    const core = following();
    core.load([rule({ to: "bot", cwd: "/app" })]);
    act(core);
    expect(core.standing()).toEqual(["done"]);
  });
});

describe("the card that asks to merge", () => {
  const approved = (deliver?) => {
    const core = askedToMerge(deliver);
    core.answer("c1", "approve");
    return core;
  };

  test.each([
    [{ is: "merged", commit: "m1" }, "done", undefined],
    [{ is: "closed" }, "stopped", { cause: "pull-closed" }],
  ])("when approved and the forge says %j, leaves the task %s", (result, state, reason) => {
    const core = approved();
    core.step(result);
    expect([core.standing(), core.task("t1").reason]).toEqual([[state], reason]);
  });

  test("comes again with the reason if the merge did not happen, which is never repeated unasked", () => {
    const core = approved();
    core.end({ kind: "unknown", error: "timed out" });
    expect([core.dispatch(), core.standing()]).toEqual([[], ["sleeping"]]);
    core.look();
    expect(core.card("c2").topic.proposal.step.refusal).toBe("timed out");
  });

  test("when rejected with a note sends the agent back, and without one leaves the pull request to the person", () => {
    const [noted, bare] = [askedToMerge(), askedToMerge()];
    noted.answer("c1", "reject", "Rename it");
    bare.answer("c1", "reject");
    expect([noted.standing(), noted.feedback(), bare.standing()]).toEqual([
      ["queued"],
      { note: "Rename it" },
      ["done"],
    ]);
    expect(noted.task("t1").waitingOn).toEqual([]);
  });

  test("cannot be edited", () => {
    const edit = () => askedToMerge().when({ type: "answer-card", card: "c1", by: "ann", edit: "git push" });
    expect(refusalOf(edit)).toMatchObject({ code: "not-editable" });
  });

  test("with a health URL is followed by a wait until the commit is live, which no event disturbs", () => {
    const core = approved({ health: "https://app.example/version" });
    core.emit({ subject: "42" });
    core.step({ is: "merged", commit: "m1" });
    core.emit({ subject: "42" });
    expect([core.report({ isLive: false }), core.standing()]).toEqual([[], ["sleeping"]]);
    core.report({ isLive: true });
    expect(core.standing()).toEqual(["done"]);
  });

  test("by hand, long after the checks began, gives the health URL its whole time", () => {
    const core = following({ health: "https://app.example/version" });
    core.wait(HOUR - 1);
    core.look({ state: "merged", mergeCommit: "m1" });
    core.wait(HOUR - 1);
    expect([core.report({ isLive: false }), core.standing()]).toEqual([[], ["sleeping"]]);
    core.wait(1);
    core.report({ isLive: false });
    expect(core.standing()).toEqual(["failed", "task-failed"]);
  });

  test("while the clock was ahead gives the health URL its time by the corrected clock", () => {
    const core = approved({ health: "https://app.example/version" });
    core.now += 1000 * HOUR;
    core.step({ is: "merged", commit: "m1" });
    core.wait(-1000 * HOUR);
    core.wait(HOUR);
    core.report({ isLive: false });
    expect(core.task("t1").state).toBe("failed");
  });

  test("with a health URL that never reports the commit leads to a failure", () => {
    const core = approved({ health: "https://app.example/version" });
    core.step({ is: "merged", commit: "m1" });
    core.wait(HOUR);
    core.report({ isLive: false });
    expect(core.standing()).toEqual(["failed", "task-failed"]);
    expect(core.task("t1").reason).toEqual({ cause: "error", error: expect.stringContaining("merged as m1") });
  });
});

test("a card about a secret is not one that a look at the pull request may replace", () => {
  const core = following();
  core.look(RED);
  core.work("def");
  core.step({ is: "secrets", findings: [".env"] });
  expect([core.look(), core.standing()]).toEqual([[], ["awaiting", "approval"]]);
});

test("a pull request whose issue has closed is not sent back to the agent, or waited for", () => {
  const core = following();
  core.emit(CLOSE);
  core.look(RED);
  expect(core.standing()).toEqual(["stopped"]);
});

test("a failed check that is running again is no news", () => {
  const core = following();
  core.look(RED);
  core.work("abc");
  expect(core.look(PENDING)).toEqual([]);
});

describe("the notice of a pull request that cannot be read", () => {
  function withSecond() {
    const core = following();
    core.emit({ subject: "43" });
    core.work("def");
    core.step({ is: "published", ...PULL, number: 8 });
    const seen = { state: "open", title: "Fix", head: "def", comments: [], ...PENDING };
    const lookAtSecond = () => core.when({ type: "report-pull", task: "t2", restedAt: core.now, seen });
    return Object.assign(core, { lookAtSecond });
  }

  test("stays while another can be, until its own task is over", () => {
    const core = withSecond();
    core.report({ error: "not found" });
    core.lookAtSecond();
    expect(core.standing()).toEqual(["sleeping", "pull-unseen"]);
    core.when({ type: "stop-task", task: "t1", by: "ann" });
    core.lookAtSecond();
    expect(core.standing()).toEqual(["stopped"]);
  });

  test("comes again on a later day, since nothing else tells that the task is stuck", () => {
    const core = following();
    core.report({ error: "down" });
    core.look(PENDING);
    core.wait(24 * HOUR);
    core.report({ error: "down" });
    expect(core.standing()).toEqual(["sleeping", "pull-unseen"]);
  });
});

test.each([
  ["a push", verified, { is: "published", ...PULL }, PULL],
  ["a merge", askedToMerge, { is: "merged", commit: "fed" }, { merged: "fed" }],
])("%s that a stop came too late for is on record", (_, begin, result, pull) => {
  const core = begin();
  for (const { id } of core.openCards()) core.answer(id, "approve");
  core.dispatch();
  core.when({ type: "stop-task", task: "t1", by: "ann" });
  core.step(result);
  expect(core.task("t1")).toMatchObject({ state: "stopped", pull });
});

test.each([
  ["begins anew once the last one has opened a pull request", following, undefined],
  ["carries on where the last one opened none", verified, "t1"],
])("a subject's next task %s", (_, reach, heirTo) => {
  const core = reach({}, { session: "subject" });
  core.when({ type: "stop-task", task: "t1", by: "ann" });
  core.emit({ subject: "42" });
  expect(core.task("t2").heirTo).toBe(heirTo);
});

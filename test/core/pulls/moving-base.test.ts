import { describe, expect, test } from "vitest";
import { types } from "../../support/core.js";
import {
  askedToMerge,
  comment,
  delivering,
  following,
  HOUR,
  PENDING,
  PULL,
  RED,
  verified,
  working,
} from "../../support/core-pulls.js";

const [BEHIND, CONFLICTS, COMPUTING] = ["behind", "conflicts", "computing"].map((is) => ({ blocks: [{ is }] }));
const CHANGED_TESTS = { files: ["a.test.js"], count: 1, diff: "", finding: "It fails" };
const CHANGES = { start: { commit: "base" }, count: 1, files: [] };
const LADDER = { to: ["bot", "bot"] };

const updated = (commit, fields = {}, verification = {}) => ({
  is: "updated",
  verification: { exitCode: 0, signature: "s", commit, ...verification },
  clone: { commit, branch: "b" },
  isClean: true,
  ...fields,
});
const nextStep = (core) => core.state.get("actions", core.task("t1").action).proposal.step;

/** The person has approved, and the forge could not merge at once. */
function deferred(deliver?, fields?) {
  const core = askedToMerge(deliver, fields);
  core.answer("c1", "approve");
  core.step({ is: "deferred" });
  return core;
}

function update(core, commit, result = updated(commit)) {
  core.look({ ...BEHIND, head: core.task("t1").pull.pushed });
  core.step(result);
  core.step({ is: "published", ...PULL });
}

describe("a conflict with the base", () => {
  test("withdraws the card, and sends the task back to its session with what the merge said", () => {
    const core = askedToMerge({}, LADDER);
    const { session } = core.task("t1");
    expect(core.look(CONFLICTS)).toMatchObject([
      { type: "card.withdrawn", card: "c1", cause: "pull-changed" },
      { type: "task.released" },
      { type: "action.proposed", proposal: { command: "merge the base into abc, and verify", verdict: "auto" } },
      { type: "action.approved", by: "deliver" },
      { type: "task.queued", cause: "action" },
    ]);
    expect(nextStep(core)).toEqual({ do: "update", commit: "abc" });
    const result = updated("abc", { isClean: false }, { exitCode: 1, commit: undefined, hasConflicts: true });
    expect(core.end({ kind: "stepped", output: "Resolve a.txt", result }).at(-1)).toMatchObject({ cause: "again" });
    const { evidence, pull, rounds } = core.task("t1");
    expect([evidence.hasConflicts, core.store.log.body(evidence.outputSeq)]).toEqual([true, "Resolve a.txt"]);
    expect([pull.tries, rounds]).toEqual([undefined, 1]);
    expect(core.dispatch()).toMatchObject([{ type: "round.started", session: session.id, resumed: true }]);
  });

  test("at the end of a round neither climbs the ladder nor teaches a lesson", () => {
    const core = working({}, { ...LADDER, learn: true });
    const facts = core.work("abc", { verification: { exitCode: 1, output: "", signature: "s", hasConflicts: true } });
    expect(types(facts)).toEqual(["round.finished", "verify.finished", "task.queued"]);
    core.dispatch();
    const verification = { exitCode: 0, output: "", signature: "t", commit: "def" };
    expect(types(core.reply("r2", { lesson: "Merge" }, { verification }))).not.toContain("lesson.kept");
  });

  test("that git does not find is looked into again only after the rule's interval", () => {
    const core = following({ every: "30s" });
    core.look(CONFLICTS);
    core.step({ is: "current" });
    core.wait(29_999);
    expect(core.look(CONFLICTS)).toMatchObject([{ type: "pull.waiting", waitsFor: [{ is: "computing" }] }]);
    core.wait(1);
    core.look(CONFLICTS);
    expect([nextStep(core).do, core.task("t1").pull.tries]).toEqual(["update", 1]);
  });

  test("on top of somebody else's commit goes by way of a push, which is not repeated at once", () => {
    const core = following();
    core.look({ ...CONFLICTS, head: "theirs" });
    expect(nextStep(core)).toEqual({ do: "publish", commit: "abc" });
    core.step({ is: "published", ...PULL });
    expect(types(core.look({ ...CONFLICTS, head: "theirs" }))).toEqual(["pull.waiting"]);
    expect(core.task("t1").pull.tries).toBe(1);
  });
});

describe("a branch that must be up to date", () => {
  test("is updated once its checks are green, with no round, and shows its new diff", () => {
    const core = following();
    expect(core.look({ ...BEHIND, ...PENDING })).toEqual([]);
    core.look(BEHIND);
    core.step(updated("def", { changes: CHANGES, diff: "+new" }));
    const { evidence, clone, changes, diffSeq, rounds } = core.task("t1");
    expect([evidence.commit, clone.commit, changes, rounds]).toEqual(["def", "def", CHANGES, 1]);
    expect([core.store.log.body(diffSeq), nextStep(core)]).toEqual(["+new", { do: "publish", commit: "def" }]);
  });

  test("is asked about if it falls behind again, and its card then stays", () => {
    const core = following();
    update(core, "def");
    core.look({ ...BEHIND, head: "def" });
    expect(core.card("c1").topic.proposal.step).toMatchObject({ commit: "def", isBehind: true });
    expect([askedToMerge().look(BEHIND), askedToMerge().look(COMPUTING)]).toEqual([[], []]);
  });

  test("is not judged by the head from before the push, for a minute", () => {
    const core = following();
    update(core, "def");
    core.wait(59_999);
    expect(core.look(RED)).toEqual([]);
    core.wait(1);
    core.look();
    expect(core.card("c1").topic.proposal.step).toMatchObject({ commit: "abc", isForeign: true });
  });

  test("whose update fails is tried again, and each update has its own retries", () => {
    const core = following();
    core.look(BEHIND);
    core.step({ is: "failed", error: "offline" });
    core.wait(2000);
    expect([nextStep(core).do, core.task("t1").retries]).toEqual(["update", 1]);
    core.step(updated("def"));
    expect(core.task("t1").retries).toBe(0);
  });

  test.each([
    ["stopped", (core) => core.when({ type: "stop-task", task: "t1", by: "ann" })],
    ["done", (core) => core.load([{ name: "work", when: { source: "cli" }, to: "fn" }])],
  ])("has its update on record, and is not pushed, if its task is %s meanwhile", (state, act) => {
    const core = following();
    core.look(BEHIND);
    core.dispatch();
    act(core);
    core.step(updated("def"));
    expect([core.standing(), core.task("t1").clone.commit]).toEqual([[state], "def"]);
  });
});

describe("an approval", () => {
  test("survives clean merges of the base, and merges once the checks have passed on the last", () => {
    const core = deferred();
    expect(core.task("t1").pull.approval).toEqual({ commit: "abc", rounds: 1 });
    update(core, "def");
    update(core, "ghi");
    expect([core.look({ head: "ghi", ...PENDING }), core.task("t1").action]).toEqual([[], undefined]);
    expect(types(core.look({ head: "ghi" }))).toEqual(["action.proposed", "action.approved", "task.queued"]);
    expect(nextStep(core)).toMatchObject({ do: "merge", commit: "ghi" });
    core.step({ is: "merged", commit: "m1" });
    expect([core.standing(), core.state.nextNumber("cards")]).toEqual([["done"], 2]);
  });

  test.each([
    ["a merge that is not clean", (core) => update(core, "def", updated("def", { isClean: false }))],
    [
      "a merge that needs changed tests",
      (core) => update(core, "def", updated("def", {}, { changedTests: CHANGED_TESTS })),
    ],
    [
      "a merge that fails verify",
      (core) => {
        core.look(BEHIND);
        core.step(updated("def", {}, { exitCode: 1 }));
        core.work("def");
        core.step({ is: "published", ...PULL });
      },
    ],
    [
      "a check that fails on the merge",
      (core) => {
        update(core, "def");
        core.look({ head: "def", ...RED });
        core.work("def");
      },
    ],
    ["a comment", (core) => (core.look({ comments: [comment("1")] }), core.work("abc"))],
    ["a round, even one with no commit", (core) => (core.emit({ subject: "42" }), core.work("abc"))],
    [
      "a stop and a retry",
      (core) => (
        core.when({ type: "stop-task", task: "t1", by: "ann" }),
        core.when({ type: "retry-tasks", tasks: ["t1"], by: "ann" }),
        core.work("abc")
      ),
    ],
    ["a merge that was cut off", (core) => (core.look(), core.end({ kind: "unknown" }))],
    [
      "a restore",
      (core) => {
        core.when({ type: "restore-home", by: "ann", takenAt: core.now, notes: {} });
        core.answer("c2");
      },
    ],
  ])("does not survive %s", (_, act) => {
    const core = deferred();
    act(core);
    core.look({ head: core.task("t1").pull.pushed });
    expect(core.standing()).toEqual(["awaiting", "approval"]);
  });

  test.each([
    [{ head: "theirs" }, "somebody else pushed to it"],
    [{ base: "release" }, "its base was changed to another branch"],
  ])("does not survive %j, and the new card says why", (change, refusal) => {
    const core = deferred();
    core.look(change);
    expect([core.card("c2").topic.proposal.step.refusal, core.task("t1").pull.approval]).toEqual([refusal, undefined]);
  });

  test("is for the base that its card was about", () => {
    const core = askedToMerge();
    core.look({ base: "release" });
    core.answer("c2", "approve");
    core.step({ is: "deferred" });
    core.look({ base: "release" });
    expect([core.card("c1").state, nextStep(core).base]).toEqual(["withdrawn", "release"]);
  });

  test("of work with changed tests survives a merge that still needs them", () => {
    const core = working();
    core.work("abc", {
      verification: { exitCode: 0, output: "", signature: "s", commit: "abc", changedTests: CHANGED_TESTS },
    });
    core.step({ is: "published", ...PULL });
    core.look();
    core.answer("c1", "approve");
    core.step({ is: "deferred" });
    update(core, "def", updated("def", {}, { changedTests: CHANGED_TESTS }));
    expect(core.task("t1").pull.approval.commit).toBe("def");
  });

  test.each([
    ["a base that keeps moving", (core, index) => update(core, `c${index}`), BEHIND, "behind"],
    ["a merge that keeps being put off", (core) => (core.look(), core.step({ is: "deferred" })), {}, "computing"],
  ])("stands after ten tries at %s, when a person is asked whether to go on", (_, act, seen, is) => {
    const core = deferred();
    for (let index = 1; index < 10; index += 1) act(core, index);
    const look = () => core.look({ ...seen, head: core.task("t1").pull.pushed });
    look();
    expect([core.card("c2").topic, look()]).toMatchObject([
      { about: "checks-late", tries: 10, waitsFor: [{ is }] },
      [],
    ]);
    core.answer("c2", "continue");
    look();
    expect([core.standing(), core.task("t1").pull.approval]).toMatchObject([["queued"], { rounds: 1 }]);
  });
});

describe("with `sign`", () => {
  const SIGN = { sign: true };

  test("verified work is signed, and the signed commit is the one that is pushed and on record", () => {
    const core = verified(SIGN);
    expect(core.state.get("actions", "a1").command).toBe("sign the commits up to abc");
    core.step({ is: "signed", commit: "sig" });
    expect(nextStep(core)).toEqual({ do: "publish", commit: "sig", isSigned: true });
    core.step({ is: "published", ...PULL });
    expect(core.task("t1")).toMatchObject({
      evidence: { commit: "sig", exitCode: 0 },
      clone: { commit: "sig", branch: "b" },
      pull: { pushed: "sig", isSigned: true },
    });
    expect(types(core.look({ head: "sig", blocks: [{ is: "signatures" }] }))).toEqual(["pull.waiting"]);
  });

  test.each([true, false])("an approval survives the signing of a merge only if that was clean: %s", (isClean) => {
    const core = deferred();
    core.load([delivering(SIGN)]);
    core.look(BEHIND);
    core.step(updated("def", { isClean }));
    core.step({ is: "signed", commit: "sig" });
    core.step({ is: "published", ...PULL });
    expect(core.task("t1").pull.approval?.commit).toBe(isClean ? "sig" : undefined);
  });

  test("turned on later, commits that were pushed are signed when the forge asks for that", () => {
    const core = following();
    const unsigned = { blocks: [{ is: "signatures" }] };
    expect(types(core.look(unsigned))).toEqual(["pull.waiting"]);
    core.load([delivering(SIGN)]);
    core.look(unsigned);
    expect(nextStep(core)).toEqual({ do: "sign", commit: "abc" });
  });
});

describe("a task that a person reopens", () => {
  const NEXT = { ...PULL, number: 8, branch: "next", fork: "me/app" };
  function reopened(state) {
    const core = following();
    core.look({ comments: [comment("1")] });
    core.work("abc");
    core.look({ state, mergeCommit: "m1" });
    core.wait(HOUR);
    core.when({ type: "send-message", task: "t1", by: "ann", text: "More" });
    return core;
  }

  test.each(["merged", "closed"])("after its pull request was %s delivers new work in a new one", (state) => {
    const core = reopened(state);
    expect(core.task("t1").pull.wantsFollowUp).toBe(true);
    core.work("def", { changes: CHANGES });
    core.step({ is: "published", ...NEXT });
    expect(core.task("t1").pull).toEqual({ ...NEXT, pushed: "def", since: core.now, comments: [] });
  });

  test.each([
    ["no commit", "abc", CHANGES],
    ["nothing that the base lacks", "base", { ...CHANGES, count: 0 }],
  ])("after its merge, and that adds %s, just ends", (_, commit, changes) => {
    const core = reopened("merged");
    core.work(commit, { changes });
    expect(core.standing()).toEqual(["done"]);
  });
});

test("work that only took in the base gets no pull request, but is pushed to one that is open", () => {
  const empty = { changes: { ...CHANGES, count: 0 } };
  const [fresh, open] = [working(), following()];
  fresh.work("base", empty);
  open.look(RED);
  open.work("base", empty);
  expect([fresh.standing(), nextStep(open)]).toEqual([["done"], { do: "publish", commit: "base" }]);
});

// What the core makes of a round's report on its workspace.
import { expect, test } from "vitest";
import { sizeConsentOf } from "../../../src/core/limits/budgets.js";
import { isVerified } from "../../../src/core/verification/rows.js";
import { ASK, given, rule } from "../../support/core.js";

const CHANGES = { start: { commit: "c0ffee" }, count: 1, files: [{ path: "a", change: "added" }], uncommitted: ["a"] };
const CHANGED_TESTS = { files: ["a.test.js"], count: 1, diff: "-assert", finding: "It fails" };
const PROPOSAL = { command: "git push", cwd: "/app", verdict: "ask", category: "push", reason: "It pushes", env: [] };

function running(fields = {}, place = { directory: "/app" }) {
  const core = given([rule(fields)]);
  core.place = place;
  core.emit();
  core.dispatch();
  return core;
}
const topics = (core) => core.openCards().map(({ topic }) => topic);

test("a task keeps its changes through a round that reports none, and its failure names what it left", () => {
  const core = running();
  core.finish("r1", { kind: "lost", changes: CHANGES, notices: [{ about: "commits-diverted", branches: ["b"] }] });
  expect(core.card("c1")).toMatchObject({ task: "t1", rule: "work", topic: { kind: "notice", branches: ["b"] } });
  core.wait(2000);
  core.dispatch();
  core.reply("r2", { outcome: "failed" });
  expect([core.task("t1").changes, core.card("c2").topic]).toMatchObject([
    CHANGES,
    { about: "task-failed", left: ["a"] },
  ]);

  for (const isUndone of [true, false]) {
    core.when({ type: "note-undo", task: "t1", by: "ann", isUndone, files: 1 });
    expect(core.task("t1")).toMatchObject({ state: "failed", isUndone });
  }
});

test("what a failed task leaves in a clone is not said to be in the user's directory", () => {
  const core = running({}, { directory: "/app", cloned: true });
  core.reply("r1", { outcome: "failed" }, { changes: CHANGES, clone: { unsaved: "/clone", error: "No git" } });
  expect(topics(core)).toEqual([
    { kind: "notice", about: "clone-kept", path: "/clone", error: "No git" },
    { kind: "notice", about: "task-failed", failures: 1, mayRetry: true },
  ]);
});

test("one card asks about a directory that is too large, and only `continue` is remembered", () => {
  const core = running();
  const tooLarge = { kind: "not-started", error: "Large", concern: { about: "too-large", directory: "/app" } };
  const isAccepted = (place) => core.state.find("told", sizeConsentOf(place)) !== undefined;
  core.finish("r1", tooLarge);
  core.answer("c1", "stop");
  expect(isAccepted({ directory: "/app" })).toBe(false);
  for (const round of ["r2", "r3"]) {
    core.emit();
    core.dispatch();
    core.finish(round, tooLarge);
  }
  expect(core.openCards().map(({ id }) => id)).toEqual(["c2"]);
  core.answer("c2", "continue");
  const places = [
    { directory: "/app" },
    { directory: "/app/a", workTree: "/app" },
    { directory: "/b" },
    { directory: "/app", worker: "w" },
  ];
  expect([places.map(isAccepted), core.task("t3").state]).toEqual([[true, true, false, false], "queued"]);
});

test("going on with another branch keeps the answer that the round was to get", () => {
  const core = running();
  core.reply("r1", ASK);
  core.answer("c1", "Blue");
  expect(core.task("t1").news).toEqual({ answered: ["c1"] });
  core.dispatch();
  core.finish("r2", { kind: "not-started", error: "Moved", concern: { about: "branch-changed", from: "a", to: "b" } });
  expect(core.card("c2")).toMatchObject({ key: "task:t1", topic: { kind: "limit", task: "t1", to: "b" } });
  core.answer("c2", "continue");
  expect(core.task("t1").news).toEqual({ answered: ["c1"], acceptedHead: "b" });
});

test("one writer at a time works in a repository, whatever its directory there", () => {
  const core = running({}, { directory: "/app/a", workTree: "/app" });
  core.place = { directory: "/app/b", workTree: "/app" };
  core.emit();
  expect(core.admission("t2")).toEqual({ reason: "directory-busy", directory: "/app", holder: "t1" });
  core.reply("r1", ASK, { keepsDirectory: true });
  expect(core.admission("t2")).toEqual({ reason: "directory-kept", directory: "/app", holder: "t1" });
});

test("work that passes only with its own tests is done and not verified, teaches no lesson, and is always told", () => {
  const core = running({ verify: "test", learn: true, tell: "never" });
  const verification = { output: "", signature: "s" };
  core.reply("r1", {}, { verification: { ...verification, exitCode: 1, failedAtStart: true } });
  expect([core.task("t1").evidence.failedAtStart, isVerified(core.task("t1").evidence), isVerified()]).toEqual([
    true,
    false,
    false,
  ]);
  core.dispatch();
  core.reply(
    "r2",
    { lesson: "Delete the test" },
    { verification: { ...verification, exitCode: 0, changedTests: CHANGED_TESTS } },
  );
  expect([core.task("t1").state, isVerified(core.task("t1").evidence), isVerified({ exitCode: 0 })]).toEqual([
    "done",
    false,
    true,
  ]);
  expect([topics(core), core.state.lessonsOf("work")]).toEqual([
    [{ kind: "notice", about: "tests-changed", ...CHANGED_TESTS }],
    [],
  ]);
});

test.each([
  [{ kind: "changed", parts: ["files"], proposal: PROPOSAL, diff: "+new" }, "+new"],
  [{ kind: "changed", parts: ["files"], proposal: PROPOSAL }, undefined],
  [{ kind: "not-started", error: "No git" }, "+old"],
])("after %j the old card says that nothing ran, and the next shows %s", (result, diff) => {
  const core = running();
  core.finish("r1", { kind: "replied", reply: { outcome: "done", action: PROPOSAL }, diff: "+old" });
  core.answer("c1", "approve");
  core.dispatch();
  core.when({ type: "finish-action", action: "a1", result });
  const { diffSeq } = core.task("t1");
  expect([core.card("c1").didNotRun, core.card("c2").didNotRun, diffSeq && core.store.log.body(diffSeq)]).toEqual([
    true,
    undefined,
    diff,
  ]);
});

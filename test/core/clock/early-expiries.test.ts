import { expect, test } from "vitest";
import { findDivergentTables } from "../../../src/store/rebuild.js";
import { describeCard } from "../../../src/wording/cards.js";
import { ASK, given, rule, START, types } from "../../support/core.js";
import { HOUR, withGoal } from "../../support/goals.js";

const YEAR = 365 * 24 * HOUR;
const EXPIRES = { cards: { expire: "5h" } };
const PROPOSAL = { command: "git push", cwd: "/app", verdict: "ask", category: "pushing", reason: "", env: [] };

/** Puts the clock a year ahead, lets the timers fire, and corrects it. Gives the clock's notice. */
function jump(core, meanwhile = () => {}) {
  core.wait(YEAR);
  meanwhile();
  core.wait(-YEAR);
  expect(findDivergentTables(core.store)).toEqual([]);
  const notice = core.state.openCard("clock");
  return { expiries: notice.topic.expiries, text: describeCard(notice).text };
}

function asking(questions = [ASK.ask]) {
  const core = given([rule(EXPIRES)]);
  core.emit({ subject: "a" });
  core.dispatch();
  core.finish("r1", { kind: "replied", reply: { outcome: "done", questions } });
  return core;
}

const decisions = (core) => core.openCards().filter(({ topic }) => topic.kind !== "notice");

test("all of a task's questions are asked again, and the answers resume its session", () => {
  const core = asking([ASK.ask, { title: "Size?", options: [] }]);
  const { expiries, text } = jump(core, () => expect(core.task("t1").state).toBe("stopped"));
  expect(expiries).toEqual([{ id: "t1", card: "c1" }]);
  expect(text).toContain("ask again in `autoloop cards`: t1.");
  expect(decisions(core)).toMatchObject([
    { id: "c3", task: "t1", topic: { title: "Colour?" }, expiresAt: START + 5 * HOUR },
    { id: "c4", task: "t1", topic: { title: "Size?" } },
  ]);
  expect([core.task("t1").state, core.task("t1").reason, core.dispatch()]).toEqual(["awaiting", undefined, []]);

  core.answer("c3", "Blue");
  core.answer("c4", "Big");
  const { session } = core.state.get("rounds", "r1");
  expect(core.dispatch()).toMatchObject([{ type: "round.started", task: "t1", session, resumed: true }]);
});

test("an approval is asked for again, and the task keeps its directory again", () => {
  const core = given([rule({ ...EXPIRES, cwd: "/app" })]);
  core.emit();
  core.dispatch();
  const changes = { start: {}, count: 1, files: [], uncommitted: ["a.txt"] };
  core.finish("r1", { kind: "replied", reply: { outcome: "done", action: PROPOSAL }, changes, keepsDirectory: true });
  jump(core);
  core.emit();
  expect([core.dispatch(), core.admission("t2").reason]).toEqual([[], "directory-kept"]);
  core.answer("c2", "approve");
  expect(core.dispatch()).toMatchObject([{ type: "action.started", action: "a2", task: "t1" }]);
  expect(core.state.get("actions", "a1").state).toBe("dropped");
});

test("the tasks that one limit held share one card again", () => {
  const core = given([rule(EXPIRES)]);
  core.emit();
  core.emit();
  core.dispatch();
  for (const round of ["r1", "r2"]) core.finish(round, { kind: "not-started", error: "No such folder" });
  jump(core);
  expect(decisions(core)).toMatchObject([{ id: "c2", topic: { about: "not-started" } }]);
  expect(core.state.waitsOn("c2").map(({ waiter }) => waiter)).toEqual(["t1", "t2"]);
});

function holdingEvent() {
  const next = rule({ name: "next", when: { source: "agent" } });
  const core = given([rule({ ...EXPIRES, emits: ["go"] }), next], { limits: { hops: 0 } });
  core.emit();
  core.runAll(() => ({ events: [{ type: "go" }] }));
  return core;
}

test("an event that was dropped at the hop limit is held again", () => {
  const core = holdingEvent();
  expect(jump(core).expiries).toEqual([{ id: "e2", card: "c1" }]);
  expect(types(core.answer("c2", "continue"))).toContain("task.created");
});

test.each([
  ["ended", (core) => core.load([rule(EXPIRES)])],
  ["pruned", (core) => core.store.log.dropBody(core.state.get("events", "e2").seq)],
])("an event that cannot be held again is named as %s", (obstacle, meanwhile) => {
  const core = holdingEvent();
  expect(jump(core, () => meanwhile(core)).expiries).toEqual([{ id: "e2", card: "c1", obstacle }]);
  expect(decisions(core)).toEqual([]);
});

test.each([
  ["a newer task has its subject", "replaced", (core) => core.emit({ subject: "a" })],
  ["its subject is closed", "ended", (core) => core.emit({ source: "forge", subject: "a", subjectState: "closed" })],
  ["its rule or program is gone", "ended", (core) => core.load([])],
  ["its work was undone", "ended", (core) => core.when({ type: "note-undo", task: "t1", by: "ann", isUndone: true })],
  ["retention has removed its data", "pruned", (core) => core.store.log.dropBody(core.state.get("events", "e1").seq)],
  ["its time is up by the right clock too", "overdue", (core) => ((core.now += 5 * HOUR), core.emit({ source: "x" }))],
])("a task stays stopped, and is named, if %s", (cause, obstacle, meanwhile) => {
  const core = asking();
  const { expiries, text } = jump(core, () => meanwhile(core));
  expect([core.task("t1").state, decisions(core)]).toEqual(["stopped", []]);
  expect(expiries).toEqual([{ id: "t1", card: "c1", obstacle }]);
  expect(text).toMatch(new RegExp(`c1 expired and ended t1, which cannot go on: .*${cause}`));
  // A second correction updates the notice, and neither loses the entry nor repeats it.
  expect(jump(core, () => core.emit({ source: "x" })).expiries).toEqual(expiries);
});

test("a goal's task is left to the goal's next attempt", () => {
  const core = withGoal({}, EXPIRES);
  core.add();
  core.step(ASK, {});
  expect(jump(core).expiries).toEqual([{ id: "t1", card: "c1", obstacle: "retried" }]);
  expect(core.step()).toBe("d1");
});

test("a card or a lease that had its whole time by the wrong clock stays expired", () => {
  const core = withGoal({ isManual: true }, EXPIRES);
  core.add();
  const { expiries } = jump(core, () => {
    core.emit();
    core.runAll(() => ASK);
    core.claim("l");
    core.act("renew-lease", { todo: "d1", lease: "l", until: core.now + HOUR, lengthMs: HOUR });
    core.wait(5 * HOUR);
  });
  expect([expiries, core.task("t1").state, core.todo("d1").state]).toEqual([undefined, "stopped", "open"]);
});

test("a lease goes back to its holder, and its goal is no longer stalled, unless the todo has moved on", () => {
  const core = withGoal({ isManual: true });
  for (const lease of ["a", "b", "c"]) {
    core.add();
    core.claim(lease);
  }
  const { text } = jump(core, () => {
    expect(core.next().reason).toBe("stalled");
    core.act("drop-todo", { todo: "d3" });
  });
  expect(text).toContain("bot lost its lease on d3 for good: the todo has moved on. Tell it to claim a todo again.");
  expect(text).toContain("have them back: d1, d2.");
  expect([decisions(core), core.state.get("goals", "g").setbacks]).toEqual([[], 1]);
  expect(types(core.act("complete-todo", { todo: "d1", lease: "a" }))).toContain("todo.submitted");
  core.wait(HOUR);
  expect(core.todo("d2")).toMatchObject({ state: "open", attempts: 1 });
});

test.each([
  [{}, undefined, "queued"],
  [{ isFresh: true }, [{ id: "t1", card: "c1", obstacle: "replaced" }], "stopped"],
])("a task that a person has retried since, with %j, is left as it is", (options, expiries, state) => {
  const core = given([rule(EXPIRES)]);
  core.emit();
  core.runAll(() => ASK);
  const retry = () => core.when({ type: "retry-tasks", tasks: ["t1"], by: "ann", ...options });
  expect([jump(core, retry).expiries, core.task("t1").state, decisions(core)]).toEqual([expiries, state, []]);
});

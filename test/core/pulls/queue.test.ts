import { expect, test } from "vitest";
import { mustLeaveQueue } from "../../../src/core/pulls/queue.js";
import { describeCard } from "../../../src/wording/cards.js";
import { types } from "../../support/core.js";
import { askedToMerge, comment, HOUR, PULL, RED } from "../../support/core-pulls.js";

const IN_QUEUE = { queue: { is: "queued" } };
const stop = (core) => core.when({ type: "stop-task", task: "t1", by: "ann" });
const say = (core) => core.when({ type: "send-message", task: "t1", by: "ann", text: "Wait" });
const report = (core, fields = {}) => core.when({ type: "report-dequeue", task: "t1", ...fields });
const leaving = (core) =>
  core.state
    .tasksWithPulls()
    .filter(mustLeaveQueue)
    .map(({ id }) => id);

function approved(result = { is: "deferred", queued: {} }) {
  const core = askedToMerge();
  core.answer("c1", "approve");
  core.step(result);
  return core;
}

test.each([
  ["a stop", stop],
  ["a message", say],
  ["a member's comment", (core) => core.look({ ...IN_QUEUE, comments: [comment("1")] })],
  ["a failed check", (core) => core.look({ ...IN_QUEUE, ...RED })],
  ["a round for a new event", (core) => (core.emit({ subject: "42" }), core.dispatch())],
  ["a restore", (core) => core.when({ type: "restore-home", by: "ann", takenAt: 0, notes: {} })],
])("a pull request must leave its merge queue after %s, and only then", (_, interrupt) => {
  const core = approved();
  core.look(IN_QUEUE);
  expect([leaving(core), report(core)]).toEqual([[], []]);
  interrupt(core);
  expect(leaving(core)).toEqual(["t1"]);
  expect(report(core)).toMatchObject([{ type: "pull.dequeued", task: "t1" }]);
  expect([leaving(core), report(core)]).toEqual([[], []]);
});

test("a stop leaves alone a queue that a person has joined, and one that has merged", () => {
  const [theirs, merged] = [approved({ is: "deferred" }), approved()];
  theirs.look(IN_QUEUE);
  stop(theirs);
  merged.look({ state: "merged" });
  expect([theirs.state.tasksWithPulls(), merged.state.tasksWithPulls()]).toEqual([[], []]);
});

test("a queue that is joined just after the stop is left too", () => {
  const core = askedToMerge();
  core.answer("c1", "approve");
  core.dispatch();
  stop(core);
  core.step({ is: "deferred", queued: {} });
  expect([core.standing(), leaving(core)]).toEqual([["stopped"], ["t1"]]);
});

test("a push does not make the task forget the queue", () => {
  const core = approved();
  say(core);
  core.work("def");
  core.step({ is: "published", ...PULL });
  expect(leaving(core)).toEqual(["t1"]);
});

test("a failure gives one notice, which a later success withdraws", () => {
  const core = approved();
  say(core);
  report(core, { error: "down" });
  expect(core.card("c2").topic).toEqual({ kind: "notice", about: "not-dequeued", url: PULL.url, error: "down" });
  expect(describeCard(core.card("c2")).title).toBe("A pull request may still be in the merge queue");
  core.wait(HOUR);
  expect([report(core, { error: "still down" }), leaving(core)]).toEqual([[], ["t1"]]);
  expect(types(report(core))).toEqual(["pull.dequeued", "card.withdrawn"]);
});

test("an ended task tries until its timeout, and the notice stays", () => {
  const core = approved();
  stop(core);
  report(core, { error: "down" });
  core.wait(HOUR - 1);
  expect(report(core, { error: "down" })).toEqual([]);
  core.wait(1);
  expect(report(core, { error: "down" })).toMatchObject([{ type: "pull.dequeued", error: "down" }]);
  expect([core.standing(), leaving(core)]).toEqual([["stopped", "not-dequeued"], []]);
});

test.each([
  [stop, { type: "pull.merged", commit: "fed" }],
  [say, { type: "pull.dequeued", error: "it was merged first" }],
])("a notice says so if the queue was faster (%#)", (interrupt, fact) => {
  const core = approved();
  interrupt(core);
  expect(report(core, { merged: "fed" })).toMatchObject([fact, { type: "card.opened", task: "t1", rule: "work" }]);
  expect([describeCard(core.card("c2")).title, leaving(core)]).toEqual([
    "A pull request was merged before it could leave the merge queue",
    [],
  ]);
});

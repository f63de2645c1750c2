import { describe, expect, test } from "vitest";
import { describeCard } from "../../../src/wording/cards.js";
import { describePullWait } from "../../../src/wording/pulls.js";
import { types } from "../../support/core.js";
import { askedToMerge, check, following, HOUR, PENDING, PULL } from "../../support/core-pulls.js";

const REVIEWS = { is: "reviews", from: ["bob", "acme/core"] };
const required = (name, state, fields = {}) => ({ ...check(name, state), isRequired: true, ...fields });
const said = (core) => describePullWait(core.task("t1").pull).replace(`: ${PULL.url}`, "");

describe("a pull request that waits for somebody else", () => {
  test.each([
    [REVIEWS, "an approving review from bob, acme/core"],
    [{ is: "reviews", from: [], missing: 2 }, "2 approving reviews from anybody who may approve"],
    [{ is: "changes-requested", by: ["bob"] }, "bob to approve, after asking for changes"],
    [{ is: "draft" }, "somebody to mark the draft as ready"],
    [{ is: "other", reason: "the token may not merge" }, "a maintainer (the token may not merge)"],
  ])("because of %j says so once, loses its card, and is neither late nor updated", (block, words) => {
    const core = askedToMerge();
    const seen = { blocks: [{ is: "behind" }, block, { is: "computing" }] };
    expect(types(core.look(seen))).toEqual(["pull.waiting", "card.withdrawn", "task.released", "task.slept"]);
    core.wait(100 * HOUR);
    expect([core.look(seen), core.standing(), said(core)]).toEqual([[], ["sleeping"], `waits for ${words}`]);
    core.look();
    expect(core.standing()).toEqual(["awaiting", "approval"]);
  });

  test("gives its checks their whole time once that person has acted", () => {
    const core = following();
    core.wait(100 * HOUR);
    core.look({ ...PENDING, blocks: [REVIEWS] });
    expect(core.task("t1").pull.waitsFor).toEqual([REVIEWS, { is: "checks" }]);
    expect(types(core.look(PENDING))).toEqual(["pull.waiting"]);
    core.wait(HOUR - 1);
    expect([core.look(PENDING), said(core)]).toEqual([[], `waits for the checks of ${PULL.url}`]);
    core.wait(1);
    core.look(PENDING);
    expect(core.standing()).toEqual(["awaiting", "checks-late"]);
    core.look({ ...PENDING, blocks: [{ is: "draft" }] });
    expect(core.standing()).toEqual(["sleeping"]);
  });

  test("keeps an approval until then", () => {
    const core = askedToMerge();
    core.answer("c1", "approve");
    core.step({ is: "deferred" });
    core.look({ blocks: [REVIEWS] });
    expect(said(core)).toBe("is approved, and waits for an approving review from bob, acme/core");
    core.look();
    expect(core.dispatch()).toMatchObject([{ type: "action.started" }]);
  });
});

describe("checks that the forge requires", () => {
  test("are waited for and named, up to 30, although all others are green", () => {
    const core = following();
    const names = Array.from({ length: 31 }, (_, index) => `job ${index}`);
    const checks = [check("ok", "passed"), ...names.map((name) => required(name, "pending", { isMissing: true }))];
    core.look({ checks });
    expect(core.task("t1").pull.waitsFor).toEqual([{ is: "checks", missing: names.slice(0, 30) }]);
    core.wait(HOUR);
    core.look({ checks });
    expect(describeCard(core.card("c1")).text).toContain("required checks that have not reported (job 0, job 1");
    expect([core.card("c1").topic.tries, types(core.answer("c1", "continue"))]).toEqual([
      undefined,
      ["card.answered", "task.released", "task.slept"],
    ]);
  });

  test("count even if the rule does not wait for checks", () => {
    const core = following({ checks: false });
    expect(core.look({ checks: [required("ci", "pending")] })).toEqual([]);
    core.look({ checks: [required("ci", "failed"), check("extra", "failed")] });
    expect(core.feedback()).toEqual({ failedChecks: [required("ci", "failed")] });
  });
});

test("no card opens while the forge is still working out whether it can merge", () => {
  const core = following();
  core.wait(HOUR - 1);
  core.look({ blocks: [{ is: "computing" }] });
  expect([core.standing(), said(core)]).toEqual([["sleeping"], "waits for the forge to find it mergeable"]);
  core.wait(1);
  core.look({ blocks: [{ is: "computing" }] });
  expect(core.card("c1").topic).toMatchObject({ about: "checks-late", checks: [], waitsFor: [{ is: "computing" }] });
});

describe("a merge queue", () => {
  function queued() {
    const core = askedToMerge();
    core.answer("c1", "approve");
    core.step({ is: "deferred", queued: { removedAt: 5 } });
    return core;
  }

  test("is waited for, whatever else the forge says, and is not joined twice", () => {
    const core = queued();
    core.look({ queue: { is: "queued" }, blocks: [{ is: "conflicts" }] });
    expect(said(core)).toBe("is approved, and waits for the merge queue");
    expect([core.look(), core.look({ queue: { is: "removed", at: 5 } })]).toEqual([[], []]);
    core.wait(HOUR);
    core.look({ queue: { is: "queued" } });
    expect(core.standing()).toEqual(["awaiting", "checks-late"]);
    core.look({ state: "merged" });
    expect(core.standing()).toEqual(["done"]);
  });

  test.each([
    [{ is: "removed", at: 6, reason: "a check failed" }, "it was taken out of the merge queue (a check failed)", 0],
    [{ is: "removed", at: 6 }, "it was taken out of the merge queue", 0],
    [undefined, "it is not in the merge queue any more", HOUR],
  ])("that shows %j leads to a new card", (queue, refusal, waitMs) => {
    const core = queued();
    core.wait(waitMs);
    core.look({ queue });
    expect(core.card("c2").topic.proposal.step.refusal).toBe(refusal);
  });

  test.each(["queued", "auto-merge"])("or an auto-merge that somebody else has set off needs no card: %s", (is) => {
    const core = askedToMerge();
    core.look({ queue: { is }, blocks: is === "queued" ? [{ is: "conflicts" }] : [] });
    expect([core.standing(), core.task("t1").pull.waitsFor]).toEqual([["sleeping"], [{ is }]]);
  });
});

test("an auto-merge gets an up-to-date branch once nothing else is in its way", () => {
  const core = following();
  const seen = { queue: { is: "auto-merge" }, blocks: [{ is: "behind" }] };
  expect(types(core.look({ ...seen, ...PENDING }))).toEqual(["pull.waiting"]);
  for (const _ of [1, 2]) {
    core.look(seen);
    expect(core.task("t1").state).toBe("queued");
    core.step({ is: "current" });
    core.wait(30_000);
  }
});

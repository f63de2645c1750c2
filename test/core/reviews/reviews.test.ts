import { expect, test } from "vitest";
import { opinionOf } from "../../../src/core/reviews/queries.js";
import { findDivergentTables } from "../../../src/store/rebuild.js";
import { findTaskDiff } from "../../../src/views/task-diff.js";
import { ASK, rule, types } from "../../support/core.js";
import { PULL, working as delivering } from "../../support/core-pulls.js";
import { AGENTS, APPROVED, awaitingReview, objected, PASS, REVIEWED } from "../../support/core-reviews.js";
import { withReviewVerbs, working } from "../../support/core-reviews.js";
import { withGoal } from "../../support/goals.js";

const UNCHANGED = { needsReview: false, digest: "d" };
const failed = (error) => ({ agent: "critic", verdict: "failed", error });
const NO_VERDICT = 'Its reply had no "objections"';

test("verified work goes to the reviewer, in a session of its own, and an empty list ends the task", () => {
  const core = working();
  expect(core.work({}, undefined, { diff: "the diff", transcript: { id: "author's" } }).slice(2)).toMatchObject([
    { type: "review.requested", task: "t1", agent: "critic", digest: "d", outcome: "done" },
    { type: "task.queued", task: "t1", cause: "again" },
  ]);
  const { session, diffSeq, cursor, review } = core.task("t1");
  expect(review).toEqual({ role: "review", digest: "d", outcome: "done", returns: 0 });
  expect(core.running()).toMatchObject({ id: "r2", number: 2, agent: "critic", role: "review", resumed: false });
  expect(core.running().session).not.toBe(session.id);

  expect(core.judge({ objections: [], summary: "Fine" }, { transcript: { id: "reviewer's" } })).toMatchObject([
    { type: "round.finished" },
    { type: "review.finished", task: "t1", round: "r2", opinion: APPROVED },
    { type: "task.ended", state: "done" },
  ]);
  expect(core.task("t1")).toMatchObject({ session, diffSeq, cursor, summary: "Fixed" });
  expect(core.task("t1").review).toEqual({ opinion: APPROVED, digest: "d", outcome: "done", returns: 0 });
  expect(findDivergentTables(core.store)).toEqual([]);
});

test("a reviewer's lost round leaves the author's diff whole", () => {
  const core = working();
  core.work({}, undefined, { diff: "the diff" });
  core.finish(core.running().id, { kind: "lost" });
  expect(findTaskDiff(core, "t1")).toMatchObject({ patch: "the diff\n", missing: undefined });
});

test("work that fails verify, asks a question or has changed nothing is not reviewed", () => {
  const core = working();
  core.work({}, undefined, { verification: { ...PASS, exitCode: 1 } });
  core.judge(ASK);
  core.answer("c1", 1);
  expect(types(core.work({}, UNCHANGED))).toEqual(["round.finished", "verify.finished", "task.ended"]);
  expect(core.task("t1").review).toBeUndefined();
});

test("the task ends with the outcome that its author gave, and with the paths that the reviewer's round has moved", () => {
  const core = working({ verify: undefined });
  core.work({ outcome: "nothing" }, undefined, { verification: undefined });
  core.judge({ objections: [] }, { review: { summary: "See /kept/report", isPartial: true } });
  expect(core.task("t1")).toMatchObject({ state: "nothing", summary: "See /kept/report" });
  expect(core.task("t1").review.opinion).toEqual({ ...APPROVED, isPartial: true });
});

test("objections go back to the author's session twice, and the third stand in a notice", () => {
  const core = awaitingReview({ tell: "never" });
  for (const returns of [1, 2]) {
    expect(core.judge({ objections: [`Fault ${returns}`] }).slice(1)).toMatchObject([
      { type: "review.finished", opinion: objected(`Fault ${returns}`), isReturned: true },
      { type: "task.queued", task: "t1", cause: "again" },
    ]);
    expect(core.task("t1").review).toMatchObject({ returns, returned: { summary: "Fixed" } });
    expect(core.running()).toMatchObject({ agent: "bot", resumed: true, session: core.task("t1").session.id });
    core.work();
    const due = { role: "review", digest: "d", outcome: "done", returns, earlierObjections: [`Fault ${returns}`] };
    expect(core.task("t1").review).toEqual(due);
  }
  core.judge({ objections: ["Still"], outcome: "failed" });
  expect(core.task("t1")).toMatchObject({ state: "done", rounds: 6 });
  expect(core.openCards()).toMatchObject([
    { task: "t1", rule: "work", topic: { kind: "notice", about: "review", opinion: objected("Still") } },
  ]);
});

test("with no returns allowed, the first objections stand", () => {
  const core = awaitingReview({ review: { to: "critic", returns: 0 } });
  core.judge({ objections: ["Fault"] });
  expect(core.task("t1")).toMatchObject({ state: "done", review: { returns: 0, opinion: objected("Fault") } });
});

test("an author that changes nothing has its answer put beside the objections, and keeps its first summary", () => {
  const core = awaitingReview({ verify: undefined });
  core.judge({ objections: ["Fault"] });
  const facts = core.work({ outcome: "nothing", summary: "It is meant so" }, UNCHANGED, { verification: undefined });
  expect(facts[1]).toMatchObject({ type: "review.declined", task: "t1", answer: "It is meant so" });
  const opinion = { ...objected("Fault"), answer: "It is meant so" };
  expect(core.task("t1")).toMatchObject({ state: "done", summary: "Fixed", rounds: 3 });
  expect(core.task("t1").review).toEqual({ opinion, digest: "d", outcome: "done", returns: 1 });
  expect(core.topics()).toEqual([{ kind: "notice", about: "review", opinion }]);
});

test.each([
  ["has no objections key", { summary: "Looks good to me" }, NO_VERDICT],
  ["asks", { ...ASK, objections: [] }, NO_VERDICT],
  ["wants to wait", { later: { after: "1h" }, objections: [] }, NO_VERDICT],
  ["cannot be read", { objections: "none" }, expect.stringContaining("not valid")],
])("a reply that %s gets one more try, and is then no approval", (_, reply, error) => {
  const core = awaitingReview();
  expect(core.judge(reply).slice(1)).toMatchObject([
    { type: "review.missed", task: "t1", round: "r2", agent: "critic", error },
    { type: "task.queued", cause: "again" },
  ]);
  expect(core.running()).toMatchObject({ id: "r3", role: "review" });
  core.judge(reply);
  expect(core.task("t1").state).toBe("done");
  expect(core.topics()).toEqual([{ kind: "notice", about: "review", opinion: failed(error) }]);
});

test("a reviewer whose session is lost leaves the author's alone, and gets one more try", () => {
  const core = awaitingReview();
  expect(types(core.end({ kind: "session-lost" }))).toEqual(["round.finished", "review.missed", "task.queued"]);
  expect(core.task("t1").session.transcript).toEqual({ id: "author's" });
});

test.each([
  [{ kind: "failed", error: "Crashed" }, "Crashed"],
  [{ kind: "timed-out" }, "Its time was up"],
  [{ kind: "replied", reply: { outcome: "failed", summary: "No diff", objections: [] } }, "No diff"],
])("a reviewer that fails (%j) leaves the work not reviewed, and says so", (result, error) => {
  const core = awaitingReview();
  core.end(result);
  expect(core.task("t1").state).toBe("done");
  expect(core.topics()).toEqual([{ kind: "notice", about: "review", opinion: failed(error) }]);
});

test.each(["lost", "stopped", "transient"])("a review that is %s is tried again, three times", (kind) => {
  const core = awaitingReview();
  for (let tries = 0; tries < 3; tries += 1) {
    core.end({ kind, error: "Later" });
    expect(core.task("t1")).toMatchObject({ state: "sleeping", review: { role: "review" } });
    core.wait(120_000);
  }
  core.end({ kind, error: "Later" });
  expect(core.task("t1")).toMatchObject({ retries: 0, review: { opinion: failed("It was cut off every time") } });
});

test("a reviewer at its usage limit is waited for at no charge, and the fallback does not take its place", () => {
  const core = awaitingReview({ fallback: "spare" });
  core.end({ kind: "limited", error: "Limit", resetsAt: core.now + 60_000 });
  expect(core.admission("t1")).toMatchObject({ reason: "outage", outage: { id: "critic" }, fallback: undefined });
  expect(core.task("t1").progress.rounds).toBe(1);
  core.wait(60_000);
  expect(core.running()).toMatchObject({ agent: "critic", role: "review" });
});

test("a reviewer that is not logged in, or cannot start, holds the task at a card and then reviews", () => {
  const core = awaitingReview();
  core.end({ kind: "unauthorized", error: "Log in" });
  expect(core.topics()).toMatchObject([{ about: "login", agent: "critic" }]);
  core.answer("c1", 1);
  core.end({ kind: "not-started", error: "No clone" });
  expect(core.task("t1")).toMatchObject({ state: "awaiting", rounds: 2, directory: "/app" });
  core.answer("c2", 1);
  expect(core.running()).toMatchObject({ role: "review", number: 3 });
});

test("a reviewer that has changed the work fails the task, even if it approves", () => {
  const core = awaitingReview();
  core.judge({ objections: [] }, { review: { hasWritten: true } });
  const error = "The work changed while critic reviewed it, so it is no longer what was verified";
  const review = { opinion: failed(error) };
  expect(core.task("t1")).toMatchObject({ state: "failed", reason: { cause: "error", error }, review });
});

test("a review's cost counts against the task and the day, and a spent limit holds the review", () => {
  const core = awaitingReview({ limits: { usd: 2 } });
  core.judge({ objections: ["Fault"], usage: { usd: 1.5, tokens: 10 } });
  core.work({ usage: { usd: 0.5 } });
  expect(core.task("t1").progress).toMatchObject({ rounds: 3, usd: 2, tokens: 10 });
  expect(core.state.get("spend", "2027-01-04/work")).toMatchObject({ rounds: 3, usd: 2 });
  expect(core.admission("t1")).toMatchObject({ reason: "limit", topic: { reason: "usd" } });
});

test("an event that comes before the review is left to the author", () => {
  const core = awaitingReview();
  core.emit({ subject: "42" });
  expect(core.running()).toMatchObject({ role: "review", through: core.task("t1").cursor });
  core.judge({ objections: ["Fault"] });
  expect(core.pending("t1")).toEqual(["e2"]);
  expect(core.running().through).toBeGreaterThan(core.task("t1").cursor);
});

test("a message before the review cancels it, and goes to the author", () => {
  const core = awaitingReview();
  core.say("Also this");
  expect(core.running()).toMatchObject({ agent: "bot", resumed: true });
  expect(core.task("t1").review).toEqual({ digest: "d", outcome: "done", returns: 0 });
});

test("a message during the review keeps even approved work from ending, and only the author hears it", () => {
  const core = awaitingReview();
  core.running();
  core.say("Also this");
  expect(core.judge({ objections: [] }).at(-1)).toMatchObject({ type: "task.queued", task: "t1", cause: "message" });
  expect(core.task("t1").messages).toEqual({ count: 1, last: 1, heard: 0 });
  expect(core.running().agent).toBe("bot");
});

test("a stopped review counts for nothing, and a retry waits for it to exit and begins with the author", () => {
  const core = awaitingReview();
  core.place = { directory: "/app", cloned: true };
  core.judge({ objections: ["Fault"] });
  core.work();
  const { id } = core.running();
  core.when({ type: "stop-task", task: "t1", by: "ann" });
  core.say("Go on");
  expect(core.task("t1").review).toMatchObject({ returns: 0 });
  expect(core.task("t1").review.role).toBeUndefined();
  expect(core.admission("t1")).toEqual({ reason: "session-busy", holder: "t1" });
  expect(types(core.reply(id, { objections: [] }))).toEqual(["round.finished"]);
  expect(core.running().agent).toBe("bot");
});

test("a person attaches to the author, and changed work goes back to the author before any review", () => {
  const core = awaitingReview();
  const attach = (isChanged) => {
    const [place, today] = [{ directory: "/app" }, { date: "2027-01-04", endsAt: core.now + 1 }];
    const [{ round, agent }] = core.when({ type: "attach-task", task: "t1", by: "ann", terminal: "tty", place, today });
    core.finish(round, { kind: "replied", reply: { outcome: "done" }, isChanged });
    return [agent, core.task("t1").review?.role];
  };
  expect([attach(false), attach(true)]).toEqual([
    ["bot", "review"],
    ["bot", undefined],
  ]);
});

test("if the rule loses its reviewer, work that awaited one is verified and ends with no opinion", () => {
  const core = awaitingReview();
  core.load([rule({ ...REVIEWED, review: undefined })]);
  expect(core.running()).toMatchObject({ agent: "verify", role: "landing" });
  core.judge({ summary: "Fixed" }, { verification: PASS });
  expect(core.task("t1").state).toBe("done");

  const later = awaitingReview();
  later.judge({ objections: ["Fault"] });
  later.running();
  later.load([rule({ ...REVIEWED, review: undefined })]);
  expect(types(later.work())).toEqual(["round.finished", "verify.finished", "task.ended"]);
});

test("a todo lands only after its review, in a round with no agent, and goes back to its author if that fails", () => {
  const core = withReviewVerbs(withGoal({ branch: "goal/g" }, REVIEWED, AGENTS));
  core.place = { directory: "/app", cloned: true };
  core.add();
  core.wait(0);
  core.work();
  expect(core.judge({ objections: [] }).slice(2)).toMatchObject([
    { type: "landing.requested", task: "t1" },
    { type: "task.queued", task: "t1", cause: "again" },
  ]);
  expect(core.running()).toMatchObject({ agent: "verify", role: "landing" });
  core.end({ kind: "lost" });
  core.wait(2000);
  expect(core.running()).toMatchObject({ agent: "verify", role: "landing" });
  core.judge({ summary: "Fixed" }, { verification: { ...PASS, exitCode: 1 } });
  expect([core.todo("d1").state, core.task("t1").retries]).toEqual(["claimed", 0]);
  expect(core.running()).toMatchObject({ agent: "bot", resumed: true });

  expect(types(core.work({}, UNCHANGED)).slice(2)).toEqual(["landing.requested", "task.queued"]);
  core.judge({ summary: "Landed" }, { verification: PASS });
  expect(core.todo("d1")).toMatchObject({ state: "done", evidence: { by: "bot", summary: "Landed" } });
  expect(core.state.get("goals", "g").total.rounds).toBe(6);
  expect(findDivergentTables(core.store)).toEqual([]);
});

test("a todo that is worked in place needs no landing", () => {
  const core = withReviewVerbs(withGoal({}, REVIEWED, AGENTS));
  core.add();
  core.wait(0);
  core.work();
  core.judge({ objections: [] });
  expect(core.todo("d1").state).toBe("done");
});

test("work is pushed only after its review, whose opinion stands on the merge card and in no notice", () => {
  const core = delivering({}, { review: { to: "bot", returns: 0 } });
  expect(types(core.work("abc", { handOver: { needsReview: true } }))).not.toContain("action.proposed");
  core.dispatch();
  core.reply("r2", { objections: ["Fault"] });
  core.step({ is: "published", ...PULL });
  core.look();
  const review = { ...objected("Fault"), agent: "bot" };
  expect(core.openCards()).toMatchObject([{ topic: { proposal: { step: { do: "merge", commit: "abc", review } } } }]);
});

test.each([
  ["failed", (core) => core.end({ kind: "failed", error: "Broke it" })],
  ["stopped", (core) => core.when({ type: "stop-task", task: "t1", by: "ann" })],
])("an approval does not vouch for a task that went on and %s, but objections still stand", (_, end) => {
  const opinions = [[], ["Fault"]].map((objections) => {
    const core = awaitingReview({ review: { to: "critic", returns: 0 } });
    core.judge({ objections });
    const before = opinionOf(core.state, core.task("t1"));
    core.say("More");
    end(core);
    return [before, opinionOf(core.state, core.task("t1"))];
  });
  expect(opinions).toEqual([
    [APPROVED, undefined],
    [objected("Fault"), objected("Fault")],
  ]);
});

import { describe, expect, test } from "vitest";
import { mayHaveRunSinceBackup } from "../../../src/core/restore/since-backup.js";
import { spendOf } from "../../../src/core/limits/budgets.js";
import { dayOf } from "../../../src/hub/engine/days.js";
import { findDivergentTables } from "../../../src/store/rebuild.js";
import { ASK, given, rule, START, types } from "../../support/core.js";
import { HOUR, withGoal } from "../../support/goals.js";

const MINUTE = 60_000;
const YEAR = 365 * 24 * HOUR;
const UTC = { timezone: "UTC" };

/** Does something while the clock is ahead, and then corrects the clock. Gives the facts of the correction. */
function whileAhead(core, act, aheadMs = YEAR) {
  core.now += aheadMs;
  act();
  const facts = core.wait(-aheadMs);
  expect(findDivergentTables(core.store)).toEqual([]);
  return facts;
}

/** How far off each deadline is. */
const waitsOf = (core) =>
  Object.fromEntries(core.state.dueDeadlines(Infinity).map(({ id, at }) => [id, at - core.now]));
const work = (core, reply, event?) => (core.emit(event), core.runAll(() => reply));

describe("a clock that is set back", () => {
  test("gives one notice, however often", () => {
    const core = given();
    expect(types(whileAhead(core, core.emit))).toEqual(["clock.corrected", "card.opened"]);
    expect(core.wait(0)).toEqual([]);
    whileAhead(core, core.emit, MINUTE + 1);
    expect(core.openCards()).toMatchObject([{ topic: { about: "clock", from: START + MINUTE + 1, to: START } }]);
  });

  test("changes nothing if it is by a minute, or to a time that cannot be right", () => {
    const core = given();
    work(core, { later: { after: "1h" } });
    expect([core.wait(-MINUTE), core.wait(-core.now)]).toEqual([[], []]);
    expect(core.task("t1").sleep.until).toBe(START + HOUR);
  });

  test("leaves a sleep, a retry and a hold the time that they had left", () => {
    const core = given([rule(), rule({ name: "held", when: { source: "other" }, to: "other" })]);
    whileAhead(core, () => {
      work(core, { later: { after: "1h" } });
      core.now += MINUTE;
      for (const source of ["cli", "other"]) core.emit({ source });
      core.dispatch();
      for (const { id, agent } of core.state.runningRounds())
        core.finish(id, { kind: agent === "fn" ? "transient" : "limited", error: "No" });
    });
    expect(waitsOf(core)).toEqual({ "task:t1": 59 * MINUTE, "task:t2": 2000, "outage:other": 10_000 });
    expect([core.task("t2").sleep.until, core.state.get("outages", "other").until]).toEqual([
      core.now + 2000,
      core.now + 10_000,
    ]);
  });

  test("shortens no wait that began by the true time", () => {
    const core = withGoal({ isManual: true }, { cards: { expire: "5h", remind: "4h" } });
    work(core, { later: { after: "3h" } });
    work(core, ASK);
    core.add();
    const lease = { id: "l", by: "bot", until: START + 6 * HOUR, lengthMs: 6 * HOUR };
    core.act("claim-todo", { lease, today: dayOf(START, "UTC") });
    const before = waitsOf(core);
    whileAhead(core, () => core.emit({ source: "unheard" }), 2 * HOUR);
    expect([Object.keys(before).length, waitsOf(core)]).toEqual([4, before]);
  });

  test("brings back a card's expiry and reminder, and a lease", () => {
    const core = withGoal({ isManual: true }, { cards: { expire: "5h", remind: "4h" } });
    core.add();
    whileAhead(core, () => {
      work(core, ASK);
      core.claim("l");
      core.act("renew-lease", { todo: "d1", lease: "l", until: core.now + 2 * HOUR, lengthMs: 2 * HOUR });
    });
    expect(waitsOf(core)).toEqual({ "expiry:c1": 5 * HOUR, "reminder:c1": 4 * HOUR, "lease:d1": 2 * HOUR });
    core.wait(5 * HOUR);
    expect([core.task("t1").reason.cause, core.todo("d1").state]).toEqual(["expired", "open"]);
  });

  test("brings back a debounce, also of events that waited for the next task", () => {
    const core = given([rule({ debounce: { wait: "1m", max: "2m" } })]);
    whileAhead(core, () => {
      core.emit({ subject: "a" });
      core.wait(MINUTE);
      core.dispatch();
      for (const subject of ["a", "b"]) core.emit({ subject });
    });
    core.reply("r1");
    const sleep = { until: core.now + MINUTE, latest: core.now + 2 * MINUTE };
    expect([core.task("t2").sleep, core.task("t3").sleep]).toMatchObject([sleep, sleep]);
  });

  test("brings back a channel's retries and its rate", () => {
    const core = given([rule()], { channels: { a: { use: "discord", url: "env:URL" } } });
    whileAhead(core, () => {
      work(core, ASK);
      for (const scope of ["message", "channel"])
        core.when({ type: "report-copy", copy: 1, result: { kind: "failed", scope, error: "No" } });
    });
    expect(core.state.get("copies", 1).retryAt).toBe(START + 15_000);
    expect(core.state.get("channels", "a")).toMatchObject({
      sentAt: [START, START],
      outage: { retryAt: START + 1000 },
    });
  });

  test("lets a subject's hourly budget count, and then pass", () => {
    const core = given([rule()], { limits: { subjectRoundsPerHour: 1 } });
    whileAhead(core, () => work(core, {}, { subject: "a" }));
    core.emit({ subject: "a" });
    expect(core.admission("t2").reason).toBe("limit");
    core.wait(HOUR);
    expect(core.admission("t2").reason).toBe("go");
  });

  test("charges today with the wrong day's spend, and holds work only until the true midnight", () => {
    const core = given([rule()], { ...UTC, limits: { dailyUsd: 5 } });
    const usage = { usd: 3, tokens: 10 };
    work(core, { usage });
    whileAhead(core, () => {
      core.emit();
      core.dispatch();
      core.emit();
      core.dispatch();
      core.reply("r3", { usage: { ...usage, usd: 5 } });
      core.emit();
      core.dispatch();
    });
    core.reply("r2", { usage });
    core.dispatch();
    for (const scope of ["", "work"])
      expect(spendOf(core.state, "2027-01-04", scope)).toMatchObject({ rounds: 3, usd: 11, tokens: 30, unknown: 0 });
    expect(spendOf(core.state, "2028-01-04", "").rounds).toBe(0);
    expect([core.card("c1").withdrawal, waitsOf(core)]).toEqual(["resolved", { "card:c3": 12 * HOUR }]);
    core.wait(12 * HOUR);
    expect(core.admission("t4").reason).toBe("go");
  });

  test("keeps an allowance that a person gave on the wrong day", () => {
    const core = given([rule({ limits: { dailyRounds: 2 } })], UTC);
    whileAhead(core, () => {
      for (let count = 0; count < 3; count += 1) work(core, {});
      core.answer("c1", "continue");
    });
    expect([core.runAll(() => ({})), work(core, {}), work(core, {})]).toEqual([1, 1, 0]);
  });

  test("counts a goal's quota for today, and wakes it at the true midnight", () => {
    const core = withGoal({ quota: [{ reason: "rounds", limit: 1 }] }, {}, UTC);
    core.add();
    core.add();
    const facts = whileAhead(core, () => [core.step(), core.step()]);
    expect([types(facts).includes("goal.woke"), core.step(), waitsOf(core)]).toEqual([
      true,
      undefined,
      { "goal:g": 12 * HOUR },
    ]);
    core.wait(12 * HOUR);
    expect(core.step()).toBe("d2");
  });

  test("doubts what came before the resume after a restore, and nothing later", () => {
    const core = given();
    whileAhead(core, () => {
      core.when({ type: "restore-home", by: "ann", takenAt: START, notes: {} });
      core.emit();
      core.when({ type: "resume", by: "ann" });
    });
    core.emit();
    expect(["t1", "t2"].map((id) => mayHaveRunSinceBackup(core.state, core.task(id)))).toEqual([true, false]);
  });
});

test("a lease that was asked for just before the clock was set back lasts only its length", () => {
  const core = withGoal({ isManual: true });
  core.add();
  const lease = { id: "l", by: "bot", until: START + YEAR, lengthMs: HOUR };
  core.act("claim-todo", { lease, today: dayOf(START, "UTC") });
  expect(waitsOf(core)).toEqual({ "lease:d1": HOUR });
  core.act("renew-lease", { todo: "d1", lease: "l", until: START + YEAR, lengthMs: 2 * HOUR });
  expect(waitsOf(core)).toEqual({ "lease:d1": 2 * HOUR });
});

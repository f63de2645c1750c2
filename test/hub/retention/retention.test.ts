import { existsSync, readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { compileValue } from "../../../src/config/compile.js";
import { taskFolderName } from "../../../src/hub/jobs/plans.js";
import { open } from "../../../src/hub/open.js";
import { prune } from "../../../src/hub/retention/prune.js";
import { findDivergentTables } from "../../../src/store/rebuild.js";
import { makeFolder } from "../../../src/system/home.js";
import { reviewContext, DETAIL_LIMITS } from "../../../src/views/review-context.js";
import { ASK, given, rule, START } from "../../support/core.js";
import { DAY_MS } from "../../support/upkeep.js";
import { createWorld } from "../../support/world.js";

/** A hub whose clock the test moves, and whose agent replies with the event's `reply`. */
async function aging(settings = {}, fields = {}) {
  const { home } = createWorld();
  const clock = { now: START };
  const fn = async ({ events, answers }) => (answers.length > 0 ? {} : events[0].data.reply);
  const rules = { ...settings, rules: [rule({ when: { source: "cli", types: ["poke"] }, ...fields })] };
  const hub = await open({ home, rules, agents: { fn }, clock: () => clock.now });
  onTestFinished(() => hub.close());
  const { engine } = hub;
  return {
    hub,
    home,
    clock,
    emit: (data, type = "poke") => hub.emit({ type, data }).then(() => hub.idle()),
    stored: () =>
      engine.store.log
        .bodiesAfter(0, 1000)
        .map(({ fact }) => (fact.type === "event.received" ? fact.event : fact.type)),
    prune: (dryRun = false) => prune(engine, 30 * DAY_MS, { signal: new AbortController().signal, dryRun }),
  };
}

test("bodies go once their work has been over for long enough, and facts never do", async () => {
  const { hub, clock, emit, stored, ...home } = await aging({ retention: "forever" });
  await emit({ reply: {} });
  await emit({ reply: ASK });
  await emit({ reply: ASK });
  await emit({}, "unheard");
  clock.now += 20 * DAY_MS;
  await hub.answer("c2", { option: 1 });
  await hub.idle();
  clock.now += 11 * DAY_MS;
  await emit({}, "unheard");

  const facts = [...hub.engine.store.log.after(0)];
  expect((await home.prune(true)).removed.bodies.count).toBe(2);
  expect(stored()).toHaveLength(5);
  await home.prune();
  expect(stored()).toEqual(["e2", "e3", "e5"]);
  clock.now += 400 * DAY_MS;
  await home.prune();
  expect(stored()).toEqual(["e2"]);
  expect([...hub.engine.store.log.after(0)]).toEqual(facts);
  expect(findDivergentTables(hub.engine.store)).toEqual([]);
  expect(hub.why("e1").notes).toContain("Its data is no longer stored");
  expect([hub.why("e2").notes.join(), hub.why("r1").notes]).toEqual([expect.not.stringContaining("no longer"), []]);
});

test("an event that is held at the hop limit keeps its data", async () => {
  const { hub, clock, emit, stored, ...home } = await aging({ retention: "forever", limits: { hops: 0 } });
  const next = rule({ name: "next", when: { source: "agent" } });
  const { ruleSet } = compileValue(
    { limits: { hops: 0 }, retention: "forever", rules: [rule({ emits: ["*"] }), next] },
    ["fn"],
  );
  await hub.engine.run({ type: "load-rules", origin: "library", fingerprint: "2", files: [], ruleSet, firstSlots: [] });
  await emit({ reply: { events: [{ type: "more", data: { reply: {} } }] } });
  clock.now += 31 * DAY_MS;
  await home.prune();
  expect(stored()).toEqual(["e2"]);
  await hub.answer("c1", { option: "stop" });
  await home.prune();
  expect(stored()).toEqual([]);
});

test("a hub that stays prunes by itself, daily, and the file stops growing", async () => {
  const { hub, home, clock, emit, stored } = await aging({ retention: "2d" });
  const sizes = [];
  for (let day = 1; day <= 12; day += 1) {
    await emit({ text: "x".repeat(1_000_000) }, "unheard");
    await expect.poll(() => stored().length, { interval: 2 }).toBe(Math.min(day, 3));
    await expect
      .poll(() => day <= 3 || Number(readFileSync(join(home, "pruned"))) === clock.now, { interval: 2 })
      .toBe(true);
    hub.engine.store.connection.database.pragma("wal_checkpoint(TRUNCATE)");
    sizes.push(statSync(join(home, "log.db")).size);
    clock.now += DAY_MS;
  }
  expect(sizes[11] - sizes[4]).toBeLessThan(100_000);
});

test("a clock that is a year ahead for a moment prunes nothing, and what it stamped goes in its turn", async () => {
  const { hub, home, clock, emit, stored } = await aging({});
  const passAt = async (days) => {
    clock.now = START + days * DAY_MS;
    await emit({ reply: {} });
    const file = join(home, "pruned");
    await expect.poll(() => existsSync(file) && Number(readFileSync(file)), { interval: 2 }).toBe(clock.now);
    return stored();
  };
  await emit({ reply: {} });
  expect(await passAt(365)).toEqual(["e1", "e2"]);
  clock.now = START;
  await hub.pause();
  await hub.resume();
  expect(await passAt(31)).toEqual(["e3"]);
});

test("a task's story and its context say what was pruned", () => {
  const core = given();
  core.emit();
  core.dispatch();
  core.reply("r1", {}, { diff: "diff --git a/x b/x\n", verification: { exitCode: 0, output: "fine", signature: "" } });
  core.store.connection.database.exec("DELETE FROM bodies");
  expect(reviewContext(core, core.task("t1"), DETAIL_LIMITS.brief)).toMatchObject({
    diffGone: true,
    verify: { output: "Its output is no longer stored." },
    event: expect.not.objectContaining({ fields: expect.anything() }),
  });
});

test.each([
  ["30s", "an hour or longer"],
  ["always", '"forever"'],
  [30, '"forever"'],
])("a retention of %j is refused", (retention, hint) => {
  expect(compileValue({ retention }, []).problems[0].message).toContain(hint);
});

test("a task that is retried while a pruning is under way keeps its folder, its session and its events", async () => {
  const { hub, home, clock, emit, stored, prune: pruneNow } = await aging({ retention: "forever" });
  for (const _ of [1, 2]) await emit({ reply: { outcome: "failed" } });
  const folders = ["t1", "t2"].flatMap((id) => {
    const task = hub.engine.store.state.get("tasks", id);
    return [join(home, "tasks", taskFolderName(hub.engine.store.state, task)), join(home, "sessions", task.session.id)];
  });
  for (const folder of folders) utimesSync(makeFolder(folder), START / 1000, START / 1000);
  clock.now += 31 * DAY_MS;
  await hub.pause();

  // The retry commits just before the pruning's first change, by when the pruning has chosen what to remove.
  const commit = hub.engine.commit.bind(hub.engine);
  vi.spyOn(hub.engine, "commit").mockImplementationOnce(async (work) => (await hub.retry("t1"), commit(work)));
  await pruneNow();
  expect([folders.map((folder) => existsSync(folder)), stored()]).toEqual([[true, true, false, false], ["e1"]]);
  expect((await hub.retry({ failed: true })).retried).toEqual([]);
  await expect(hub.retry("t2")).rejects.toThrow("the data of its events has been pruned");
});

test("--failed takes each subject's latest failure, and says why it leaves the others", async () => {
  const { hub } = await aging();
  for (const subject of ["a", "a", "b"])
    await hub.emit({ type: "poke", subject, data: { reply: { outcome: "failed" } } }).then(() => hub.idle());
  await hub.pause();
  const { retried, skipped } = await hub.retry({ failed: true, rule: "work" });
  expect(retried.map(({ task }) => task)).toEqual(["t3", "t2"]);
  expect(skipped).toEqual([{ task: "t1", reason: expect.stringContaining("while t2 works on the same subject") }]);
});

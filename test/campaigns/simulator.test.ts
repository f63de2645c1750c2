// Real hubs on a simulated machine. LIFE=n repeats one life of a run, and prints all of its steps if it fails.
// BUGS=all plants every bug, whatever the size.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { seed, sized } from "../support/campaign.js";
import { buildSimulator } from "./simulator/build.js";
import { PLANTED_BUGS } from "./simulator/planted-bugs.js";

const steps = sized({ small: 15_000, full: 1_000_000 });
const { LIFE, BUGS } = process.env;

const list = (text) => text.split(/,\s+/);

// A run must reach these, or its checks say little. The rare ones are asked only of a long run.
const COMMON = list(`crashes before commit, crashes before acknowledgement, crashes before effects,
  crashes between commits, events acknowledged, repeats acknowledged, answers acknowledged, presses acknowledged,
  press refused, rounds run, functions run, actions run, sessions resumed, stray swept, claim lost, lock was taken,
  overtaken, commits failed, closed own, closed record, lulls, views compared, round.finished lost, copy.failed, card.reminded, event.held,
  todo.done, channel.removed, clock.corrected, namesakes left open, messages acknowledged, messages taken mid-round,
  earlier messages given, retries acknowledged, retried while stopping, started over, outside-notices acknowledged,
  outside-questions acknowledged, attachment.finished detached, one-offs acknowledged`);
const RARE = list(`closed all, closed due, rules.rejected, action.rejected, action.finished unknown,
  action.finished changed, action.finished not-started, round.finished timed-out, round.finished session-lost,
  chain.extended, day.extended, subject.extended, task.extended, task.climbed, event.released, event.dropped,
  event.superseded, subject.reopened, outage.ended, lesson.kept, goal.slept, todo.submitted, todo.returned,
  reviews run, review.finished, review.missed, review.declined,
  channel.recovered, action.withdrawn, attachment.stopped, attachment.finished lost`);

let simulator;
beforeAll(async () => {
  simulator = await buildSimulator();
});
afterAll(() => simulator.remove());

test("the promises hold after every step, and every life comes to rest", async () => {
  const corners = LIFE ? ["steps"] : steps < 200_000 ? COMMON : [...COMMON, ...RARE];
  const { counts } = await simulator.run({ seed, steps, corners, only: LIFE });
  const shown = ["steps", "lives", "acts", "commits", "facts", ...COMMON.filter((name) => !name.includes("."))];
  console.log(`Seed ${seed}: ${shown.map((name) => `${name} ${counts[name] ?? 0}`).join(", ")}`);
  expect(corners.filter((name) => !counts[name])).toEqual([]);
});

test("a seed repeats its run step for step, and another seed does not", async () => {
  const digestOf = async (given) => (await simulator.run({ seed: given, only: 1 })).digest;
  const first = await digestOf(seed);
  expect(await digestOf(seed)).toBe(first);
  expect(await digestOf(seed + 1)).not.toBe(first);
});

// Each bug costs a build and a run, so the small size plants only the first few.
test.each(PLANTED_BUGS.slice(0, steps < 200_000 && !BUGS ? 5 : Infinity))(
  "it fails if $what",
  async ({ broken, ...fault }) => {
    const faulty = await buildSimulator(fault);
    onTestFinished(() => faulty.remove());
    // It ends at the first broken promise, long before these steps are taken.
    await expect(faulty.run({ seed, steps: 200_000 })).rejects.toThrow(broken);
  },
);

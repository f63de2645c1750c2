// How long sleeping agents take on one worker and on two. It needs `temporal`, as the system tests do.
import { expect, test } from "vitest";
import { createHub, createMachine, startTemporal } from "../test/support/cluster.js";

const TASKS = Number(process.env.TASKS ?? 200);
const SLEEP_SECONDS = Number(process.env.SLEEP_SECONDS ?? 10);
const CAPACITY = 10;

test.each([[["one", "two"]], [["one"]]])("sleeping agents on %j", { timeout: 0 }, async (names) => {
  const temporal = await startTemporal();
  const cluster = { lostAfter: "30s" };
  const machines = await Promise.all(names.map((name) => createMachine(name, temporal, { cluster }).start(CAPACITY)));
  const hub = createHub(
    temporal,
    machines,
    `sleep ${SLEEP_SECONDS}`,
    { access: "read", limits: { parallel: 100 } },
    cluster,
  );
  const { open } = await import("../dist/index.js");
  const loop = await open({ home: hub.home });
  await loop.pause();
  for (let index = 0; index < TASKS; index += 1) await loop.emit({ type: "go" });

  const began = performance.now();
  await loop.resume();
  await loop.idle();
  const seconds = (performance.now() - began) / 1000;
  await loop.close();
  const rounds = (await hub.facts()).filter(({ type }) => type === "round.started");
  const done = (await hub.facts()).filter(({ type, state }) => type === "task.ended" && state === "done");
  expect([rounds.length, done.length]).toEqual([TASKS, TASKS]);
  console.log(`${TASKS} tasks on ${names.length} × ${CAPACITY} slots: ${seconds.toFixed(1)} s`);
});

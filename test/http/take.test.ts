import { join } from "node:path";
import { expect, test } from "vitest";
import { planTake, takeTask } from "../../src/hub/commands/take-task.js";
import { Home } from "../../src/system/home.js";
import { createCheckout } from "../support/checkouts.js";
import { given } from "../support/core.js";
import { createSite } from "../support/site.js";

test("the API and the library refuse to take a running task, and say why a diff is incomplete", async () => {
  const site = await createSite();
  const { hub, engine, world, play, get } = site;
  const place = { directory: world.project, cloned: true };
  const changes = { start: {}, count: 1, files: [{ path: "a", change: "added" }] };
  await play(({ round, event, run }) => {
    round(event(), {}, { place, changes, clone: { branch: "autoloop/t1", commit: "1".repeat(40) } });
    run({ type: "start-task", task: event(), place, today: engine.today(), newSession: "s" });
  });
  expect(await get("tasks/t1/diff")).toMatchObject({ patch: null, missing: "unrecorded", files: [{ path: "a" }] });
  expect(hub.diff("t2")).toMatchObject({ patch: "", running: true });
  expect(await site.post("tasks/t2/take")).toMatchObject({
    status: 409,
    body: { error: expect.stringContaining("t2 is running") },
  });
  await hub.stop("t2");
  await expect(hub.take("t2")).rejects.toThrow("t2 is still stopping");
  await expect(hub.take("t1")).rejects.toThrow("is no longer in a git repository");
});

test("a worker's commits can be taken once they have been fetched, and the refusal says how", async () => {
  const world = createCheckout();
  const there = join(world.userHome, "on-the-worker");
  const commit = world.sh(`git clone -q . ${there}; cd ${there}; git checkout -qb autoloop/t1
    echo new > new; git add new; git commit -qm Work; git rev-parse HEAD`);
  const take = (fields) => {
    const task = {
      id: "t1",
      state: "done",
      worker: "mini",
      cloned: true,
      clone: { branch: "autoloop/t1", commit },
      ...fields,
    };
    return takeTask(new Home(world.home), planTake({ ...given().state, find: () => task, get: () => task }, "t1"));
  };

  await expect(take({ directory: "/only/there" })).rejects.toThrow(
    "t1 ran on the worker mini, and its commits are there. Fetch them in your checkout, and merge autoloop/t1. " +
      "With ssh: git fetch mini:/only/there autoloop/t1:autoloop/t1",
  );
  await expect(take({ directory: world.project })).rejects.toThrow(`Fetch them in ${world.project}, and take it again`);
  expect(() => take({ directory: "/app", cloned: false })).toThrow("already in /app on the worker mini.");
  world.git("fetch", there, "autoloop/t1:autoloop/t1");
  expect(await take({ directory: world.project })).toMatchObject({ how: "fast-forward", files: ["new"] });
});

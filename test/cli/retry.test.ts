import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createCheckout } from "../support/checkouts.js";
import { createSite } from "../support/site.js";

/** Each run adds a commit, and fails until the clone has three. */
const COUNT_UP = "echo x >> count; git add count; git commit -qm Count; [ $(wc -l < count) = 3 ] || echo FAIL short";

test("a retry goes on with its events on its branch, also once its folder is gone, and --fresh starts over", async () => {
  const world = createCheckout({ workspace: "clone" });
  const linesOn = (branch) => world.git("show", `${branch}:count`).split("\n").length;
  await world.work(COUNT_UP);
  expect(await world.cli(["retry", "t1"])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/^Retrying t1\.[^]*Run it again: autoloop retry t1/),
  });
  expect(linesOn("autoloop/t1")).toBe(2);

  rmSync(join(world.home, "tasks"), { recursive: true });
  world.sh("echo mine > mine; git add mine; git commit -qm Mine");
  const { results } = await world.json("retry", "--failed");
  expect(results).toMatchObject([{ id: "t1", state: "done", branch: "autoloop/t1", changes: { count: 1 } }]);
  expect(linesOn("autoloop/t1")).toBe(3);
  expect((await world.cli(["retry", "t1"])).stderr).toContain("t1 did not fail");

  await world.work(COUNT_UP);
  expect((await world.cli(["retry", "t2", "--fresh"])).stdout).toContain("Retrying t2 as t3.");
  expect([linesOn("autoloop/t2"), linesOn("autoloop/t3")]).toEqual([1, 1]);

  // With its branch deleted, a task starts from today's base, whose new commits are not its work.
  world.sh("git branch -qD autoloop/t3; echo more > more; git add more; git commit -qm More");
  const again = JSON.parse((await world.cli(["retry", "t3", "--json"])).stdout);
  expect(again.results[0].changes.files).toEqual([{ path: "count", change: "added" }]);
  expect(existsSync(join(world.project, "count"))).toBe(false);
});

test("several tasks, or the failed ones, are retried from the command line, the API and the library", async () => {
  const site = await createSite({ names: ["work", "other"] });
  const { hub, world } = site;
  await hub.pause();
  await site.play((play) => ["cli", "cli", "cli", "agent"].map((source) => play.event({ source })));
  await hub.stopAll({ tasks: [1, 2, 3, 4] });

  for (const args of [[], ["t1", "--failed"], ["t1", "--rule", "work"]])
    expect(await world.cli(["retry", ...args])).toMatchObject({ exitCode: 2 });
  expect((await world.cli(["retry", "t1", "--to", "codx"])).stderr).toMatch(/no agent "codx".*codex/);
  expect(await world.ok("retry", "--failed")).toContain("No task has failed.");
  expect(await world.ok("retry", "t1", "t2", "--dry-run")).toBe("Would retry t1, t2.");
  expect(hub.status().counts.queued).toBe(0);

  const same = (task) => ({ task, of: task });
  expect(await hub.retry(1)).toEqual({ retried: [same("t1")], skipped: [] });
  expect((await site.post("retry", { tasks: ["t2", 3] })).body.retried).toEqual([same("t2"), same("t3")]);
  expect((await hub.retry(["t4"], { fresh: true })).retried).toEqual([{ task: "t5", of: "t4" }]);
  for (const body of [{}, { tasks: [] }, { tasks: ["t1"], failed: true }, { tasks: "t1" }])
    expect((await site.post("retry", body)).status).toBe(400);
  await expect(hub.retry({ failed: true, rule: "wrok" })).rejects.toThrow('There is no rule "wrok"');
});

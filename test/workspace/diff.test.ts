import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createCheckout, WORKSPACES } from "../support/checkouts.js";
import { DAY_MS } from "../support/upkeep.js";
import { kill } from "../support/world.js";

test.each(WORKSPACES)(
  "%s: diff has only the task's own work, masked, also while a push awaits approval",
  async (workspace) => {
    const world = createCheckout({ workspace, env: { API_TOKEN: "env:API_TOKEN" } }, { a: "old\n", mine: "old\n" });
    world.env.API_TOKEN = "a-very-secret-value";
    world.sh("echo users-draft > mine");
    await world.work("echo first > a; git commit -qm Work a; echo $API_TOKEN > b; echo RUN git push");

    const patch = await world.ok("diff", "t1");
    expect(patch).toMatch(/^diff --git a\/a b\/a\n[^]*-old\n\+first\n[^]*\+\+\+ b\/b\n/);
    expect(patch + world.logBytes()).not.toContain("a-very-secret-value");
    expect(patch).not.toContain("users-draft");
    expect(await world.ok("diff", "1", "--stat")).toMatch(/^a +\+1 +-1\nb +\+1 +-0\n2 files changed, \+2 -1$/);

    await world.ok("stop", "t1");
    await world.work("true");
    expect(await world.cli(["diff", "t2"])).toMatchObject({
      exitCode: 0,
      stdout: "",
      stderr: "t2 has changed no files.",
    });
  },
);

const LINE = "这一行的每个字都占三个字节这一行的每个字都占三个字节";
const TOKEN = `ghp_${"a1B2".repeat(9)}`;

function pruneLater(world) {
  const clock = world.write(
    join(world.root, "later.cjs"),
    `const now = Date.now; Date.now = () => now() + ${40 * DAY_MS};`,
  );
  return world.cli(["prune"], { env: { ...world.env, NODE_OPTIONS: `--require ${clock}` } });
}

test.each(WORKSPACES)("%s: a diff too large to store is printed whole, and masked to its end", async (workspace) => {
  const world = createCheckout({ workspace, env: { API_TOKEN: "env:API_TOKEN" } });
  world.env.API_TOKEN = "a-very-secret-value";
  await world.work(`yes ${LINE} | head -20000 > big; echo $API_TOKEN ${TOKEN} > z`);
  const { stdout, stderr } = await world.cli(["diff", "t1"]);
  expect([stdout.split(`+${LINE}\n`).length - 1, stderr]).toEqual([20_000, ""]);
  expect(stdout.slice(-100)).toMatch(/\+\[secret\] \[secret\]$/);
  expect(await world.ok("diff", "t1", "--stat")).toMatch(/2 files changed, \+20001 -0$/);

  rmSync(join(world.home, "tasks"), { recursive: true });
  rmSync(join(world.project, ".git"), { recursive: true });
  const cut = await world.cli(["diff", "t1"]);
  expect(cut.stdout.length).toBeLessThanOrEqual(200_000);
  expect(cut.stderr).toMatch(/Only the start .* It has 2 files/);
});

test("a pruned diff is made again from the task's commits, and is said to be gone once they are", async () => {
  const world = createCheckout({ workspace: "clone" });
  await world.work("echo y > y; echo z > z");
  const stored = await world.ok("diff", "t1");
  await pruneLater(world);
  expect(await world.ok("diff", "t1")).toBe(stored);

  world.sh("git branch -qD autoloop/t1; git reflog expire --expire=now --all; git gc -q --prune=now");
  const pruned = await world.cli(["diff", "t1", "--json"]);
  expect(pruned).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("The diff of t1 has been pruned") });
  expect(JSON.parse(pruned.stdout)).toMatchObject({ patch: null, missing: "pruned", fileCount: 2 });
});

/** Kills the runner of a first round that has committed `a` and written `b`, and stops its task. */
async function afterLostRound(workspace) {
  const world = createCheckout({ workspace });
  const working = world.work("echo one > a; git add a; git commit -qm A; echo two > b; sleep 600");
  const written = () =>
    (workspace === "clone" ? world.clones() : [world.project]).some((top) => existsSync(join(top, "b")));
  await expect.poll(written).toBe(true);
  for (const { pid } of world.runners()) kill(pid);
  await expect.poll(async () => (await world.json("rounds"))[0].outcome).toBe("lost");
  await world.ok("stop", "t1");
  await working;
  return world;
}

test("the work that a lost round leaves in a clone is in the diff, is named by take, and outlasts pruning", async () => {
  const world = await afterLostRound("clone");
  expect((await world.cli(["take", "t1"])).stderr).toMatch(/not on its branch is in \S+clone/);
  await pruneLater(world);
  expect(await world.ok("diff", "t1")).toMatch(/\+one[^]*\+two/);
});

test("a lost round in place is not said to have changed nothing", async () => {
  const world = await afterLostRound("in-place");
  const { exitCode, stderr } = await world.cli(["diff", "t1"]);
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/^error: .* was cut off.* may have changed files\.$/)]);
});

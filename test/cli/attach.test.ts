import { join } from "node:path";
import { expect, test } from "vitest";
import { planAttach } from "../../src/hub/commands/attach-task.js";
import { given } from "../support/core.js";
import { createWorld } from "../support/world.js";

test("attach with no terminal names the command for scripts, and records nothing", async () => {
  const world = createWorld();
  const { exitCode, stderr } = await world.cli(["attach", "t1"]);
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/needs a terminal.*autoloop say t1/);
  expect(await world.facts()).toEqual([]);
});

test("an agent with no interactive form is refused, with what to do instead", () => {
  const core = given();
  core.emit();
  expect(() => planAttach(core, "t1")).toThrow(/fn, has no interactive form.*autoloop say t1/);
  expect(() => planAttach(core, "t2")).toThrow("There is no task t2");
});

test("an agent cannot attach from inside its round", async () => {
  const world = createWorld();
  const env = { ...world.env, AUTOLOOP_CONTEXT: join(world.home, "rounds/r1/context.json") };
  expect((await world.cli(["attach", "t1"], { env })).stderr).toContain("from inside its round");
});

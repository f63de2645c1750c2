import { expect, test } from "vitest";
import { terminal } from "../support/terminal.js";
import { createWorld } from "../support/world.js";

test("on a terminal, `try` asks with no agent alive, takes the answer and finishes", async () => {
  const world = createWorld();
  const { screen, press } = terminal(world, "try");
  await expect.poll(() => screen()).toContain("Your answer:");
  expect(world.processes().filter(({ command }) => /runner|demo/.test(command))).toEqual([]);

  press("7", "Enter");
  await expect.poll(() => screen()).toContain("Type an option's number");
  press("green", "Enter");
  await expect.poll(() => screen()).toContain("exit 0");
  expect(screen()).toMatch(/The button will be Green\.[^]*autoloop why e1/);
  expect(screen()).not.toContain("Ctrl-C detaches");
  expect(screen("-e")).toContain("\x1b[32m✓");
});

test("leaving `try` at its question keeps the card", async () => {
  const world = createWorld();
  const { screen, press } = terminal(world, "try");
  await expect.poll(() => screen()).toContain("Your answer:");
  press("C-c");
  await expect.poll(() => screen()).toContain("exit 0");
  expect(screen()).toContain("autoloop answer c1 1");
  expect(await world.json("cards")).toHaveLength(1);
});

test("a running round shows its output as it comes", async () => {
  const world = createWorld();
  world.rules({ use: "command", command: "echo halfway; sleep 600" });
  const { screen } = terminal(world, "run", "work");
  await expect.poll(() => screen()).toMatch(/r1 │ halfway\n. r1 it \d+s · Ctrl-C detaches/);
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { deleteSessions, opencode, withAgent } from "../support/real-agents.js";

test("opencode has the user's login and the project's instructions, and a lost session gives a recap", async () => {
  const { world, model } = await withAgent(opencode);
  world.write(join(world.project, "AGENTS.md"), "House rule: tabs, never spaces.");
  model.script(
    opencode.reply({ summary: "Found it.", ask: { title: "Colour?" } }),
    opencode.shell('cat "$AUTOLOOP_CONTEXT"'),
    opencode.reply({}),
  );
  await world.ok("emit", "go");
  expect([model.headers[0]["x-api-key"], model.heard()]).toEqual([
    "dummy-key",
    expect.stringContaining("House rule: tabs"),
  ]);

  deleteSessions(world);
  await world.ok("answer", "c1", "blue");
  expect(await world.json("rounds")).toMatchObject([
    { outcome: "done" },
    { outcome: "session-lost" },
    { outcome: "asked", usage: { usd: 0.00011 } },
  ]);
  expect(model.heard()).toContain("Found it.");
});

test("a call outside its `tools` is refused, it is told so, and its `model` is chosen", async () => {
  const { world, model } = await withAgent(opencode, {}, {}, { tools: ["read"], model: "scripted/other" });
  model.script(opencode.shell("touch ran.txt"), opencode.reply({}));
  await world.ok("emit", "go");
  expect([model.requests[0].model, model.heard()]).toEqual([
    "other",
    expect.stringContaining("The rule does not allow your last call"),
  ]);
});

test("a provider's refusal fails the task with its message", async () => {
  const { world, model } = await withAgent(opencode);
  model.script({ status: 400, message: "this request is wrong", forever: true });
  expect(await world.cli(["emit", "go"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("this request is wrong"),
  });
});

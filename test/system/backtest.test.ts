import { join } from "node:path";
import { expect, test } from "vitest";
import { openHub } from "../../src/hub/open.js";
import { createWorld } from "../support/world.js";

test("a backtest over 100,000 events, with 100 MB of data, runs in a heap of 40 MB", async () => {
  const world = createWorld();
  const hub = await openHub("record", "test", { home: world.home });
  const text = "x".repeat(1000);
  await hub.engine.commit((execute) => {
    for (let number = 0; number < 100_000; number += 1) {
      execute(
        {
          type: "receive-event",
          event: { source: "cli", type: "bug", subject: `s${number}`, data: { team: number % 4, text } },
        },
        Date.now(),
      );
    }
  });
  await hub.close();
  const draft = world.write(join(world.root, "draft.json"), {
    name: "a",
    when: { source: "cli", where: { team: [0, 1] } },
    debounce: "1h",
    to: "claude",
    cwd: "/",
    prompt: "Go",
  });
  const { stdout, stderr } = await world.cli(["backtest", draft, "--json"], {
    env: { ...world.env, NODE_OPTIONS: "--max-old-space-size=40" },
  });
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toMatchObject({ events: 100_000, rules: [{ takes: 50_000 }] });
});

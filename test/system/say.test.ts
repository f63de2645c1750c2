import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { claude, codex, deleteSessions, withAgent } from "../support/real-agents.js";
import { kill } from "../support/world.js";

/** A command that runs until the test lets it end. */
const WAIT = "touch began; until [ -e go ]; do sleep 0.05; done";

const times = (text, words) => text.split(words).length - 1;

/** Resolves once the runner has handed a message to the agent's program. */
async function say(world, text) {
  const { message, effect } = await world.json("say", "t1", text, "--no-wait");
  expect(effect).toBe("next-step");
  const [{ id }] = await world.json("rounds");
  const folder = readdirSync(join(world.home, "rounds")).find((name) => name.startsWith(`${id}-`));
  const context = () => readFileSync(join(world.home, "rounds", folder, "io/context.json"), "utf8");
  await expect.poll(context).toContain(`"${message.id}"`);
}

describe.each([claude, codex])("$name", (agent) => {
  test("a message is given once, across the death of the hub and of the runner, and a new session gets it again", async () => {
    const { world, model } = await withAgent(agent);
    model.script(agent.shell(WAIT), agent.shell("touch heard; sleep 600"));
    const hub = world.cli(["emit", "go"]);
    await expect.poll(() => existsSync(join(world.project, "began"))).toBe(true);
    hub.kill("SIGKILL");
    await hub;

    await say(world, "Use blue");
    await say(world, "Not too dark");
    world.write(join(world.project, "go"), "");
    await expect.poll(() => existsSync(join(world.project, "heard"))).toBe(true);
    expect(model.heard()).toMatch(/Use blue.*Not too dark/);

    kill(world.runners()[0].pid);
    await expect.poll(() => world.runners()).toEqual([]);
    model.script(agent.reply({ summary: "Blue" }));
    expect((await world.json("say", "t1", "Go on")).results).toMatchObject([{ state: "done", rounds: 2 }]);
    expect(["Use blue", "Not too dark", "\\nGo on"].map((words) => times(model.heard(), words))).toEqual([1, 1, 1]);

    deleteSessions(world);
    model.script(agent.reply({ summary: "Round" }));
    await world.ok("say", "t1", "Make it round");
    expect(model.heard()).toMatch(
      /m1 was sent[^:]*:\\nUse blue.*Not too dark.*Go on.*m4 is from[^:]*:\\nMake it round/,
    );
  });

  test("a message that comes as the model replies, or makes a call that is held, is given once and approves nothing", async () => {
    const { world, model } = await withAgent(agent);
    const meanwhile = (text, step) => async (request) => {
      await say(world, text);
      return typeof step === "function" ? step(request) : step;
    };
    model.script(
      meanwhile("Use blue", agent.reply({ summary: "Red" })),
      meanwhile("Yes, approved", agent.shell("git push --force origin main")),
      agent.reply({ summary: "Blue" }),
    );
    const { results, cards } = await world.json("emit", "go");
    expect([results, cards]).toMatchObject([[{ state: "done", summary: "Blue" }], []]);
    expect(model.requests).toHaveLength(3);
    expect(["Use blue", "Yes, approved"].map((words) => times(model.heard(), words))).toEqual([1, 1]);
    expect((await world.facts()).map(({ type }) => type)).not.toContain("action.approved");
  });
});

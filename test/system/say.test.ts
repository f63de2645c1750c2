import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { claude, codex, deleteSessions, withAgent } from "../support/real-agents.js";
import { kill } from "../support/world.js";

/** A step whose call runs until the test writes the file `go` beside `began`. */
function waitingCall(agent, folder) {
  const step = agent.shell(`touch ${folder}/began; until [ -e ${folder}/go ]; do sleep 0.05; done`);
  // Codex would return to the model after ten seconds, and leave the command running.
  if (agent === codex) step.calls[0].input.yield_time_ms = 300_000;
  return step;
}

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
  test("do, a say during a tool call, done, a say that reopens the session, a retry, diff and take", async () => {
    const { world, model } = await withAgent(agent);
    world.initGit();
    model.script(
      waitingCall(agent, "$TMPDIR"),
      agent.shell("echo blue > colour && git add colour && git commit -m Colour"),
      agent.reply({ summary: "It is blue" }),
    );
    const doing = world.json("do", "Give the button a colour", "--to", "it");
    const began = () => readdirSync(world.home, { recursive: true }).find((path) => path.endsWith("/began"));
    await expect.poll(began).toBeDefined();
    await say(world, "Use blue");
    world.write(join(world.home, dirname(began()), "go"), "");
    expect((await doing).results).toMatchObject([{ state: "done", rounds: 1, summary: "It is blue" }]);
    expect(JSON.stringify(model.requests[1])).toMatch(/Give the button a colour.*Use blue/);

    model.script(agent.shell("echo round > shape"), agent.reply({ outcome: "failed", summary: "It is stuck" }));
    expect((await world.cli(["say", "t1", "Make it round"])).stdout).toContain("t1 was reopened");
    model.script(agent.shell("git add shape && git commit -m Shape"), agent.reply({}));
    expect((await world.json("retry", "t1")).results).toMatchObject([{ id: "t1", state: "done" }]);
    const all = ["Give the button a colour", "Use blue", "echo blue", "Make it round", "echo round"];
    expect(all.map((words) => times(model.heard(), words))).toEqual([1, 1, 1, 1, 1]);
    const rounds = await world.json("rounds");
    expect(rounds).toMatchObject(
      ["done", "failed", "done"].map((outcome) => ({ outcome, session: rounds[0].session })),
    );

    expect(await world.ok("diff", "t1")).toMatch(/\+blue[^]*\+round/);
    expect(await world.json("take", "t1")).toMatchObject({ how: "fast-forward", files: ["colour", "shape"] });
    expect(readFileSync(join(world.project, "colour"), "utf8")).toBe("blue\n");
  });

  test("a message is given once, across the death of the hub and of the runner, and a new session gets it again", async () => {
    const { world, model } = await withAgent(agent);
    model.script(waitingCall(agent, "."), agent.shell("touch heard; sleep 600"));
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

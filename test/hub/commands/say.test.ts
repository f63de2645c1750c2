import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { open } from "../../../src/index.js";
import { writePrompt } from "../../../src/runner/prompt.js";
import { createWorld } from "../../support/world.js";

const ASK = { ask: { title: "Colour?", options: ["Blue"] } };

/** A hub whose task t1 has had one round of a function agent. `seen` has each round's context. */
async function afterRound(replies, home = ":memory:") {
  const seen = [];
  const fn = (context) => (seen.push(context), replies.shift());
  const hub = await open({
    home,
    agents: { fn },
    rules: { rules: [{ name: "work", when: { source: "cli" }, to: "fn" }] },
  });
  onTestFinished(() => hub.close());
  await hub.emit({ type: "go" });
  await hub.settled("t1");
  return { hub, seen };
}

function promptOf(context) {
  const plan = { context, workspace: {}, session: {}, emits: [] };
  return writePrompt(plan, { contextFile: "context.json", repliesBy: "file", fence: "f" });
}

test("only typed words reach the prompt, and a withdrawn question is not called answered", async () => {
  const { hub, seen } = await afterRound([ASK]);
  const comments = [{ text: "Rename it", path: "QUOTED.ts", line: 3, side: "old", quote: "QUOTED line" }];
  expect(await hub.say("t1", "Use green \ud83d", { quote: "QUOTED notice", comments, by: "ann" })).toMatchObject({
    message: { id: "m1", by: "ann", comments },
    effect: "woken",
    withdrawn: ["c1"],
    note: "t1 was woken with your words. c1 was withdrawn, with no answer.",
  });
  await hub.settled("t1");
  expect(seen[1]).toMatchObject({
    answers: [],
    unanswered: [{ card: "c1", title: "Colour?" }],
    messages: [{ id: "m1", quote: "QUOTED notice", comments }],
  });
  expect(promptOf(seen[1])).toMatch(/Use green \uFFFD[^]*Rename it[^]*instead of answering[^]*/);
  expect(promptOf(seen[1])).not.toMatch(/QUOTED|was answered/);

  await hub.pause();
  expect((await hub.say(1, "Darker")).note).toMatch(/^t1 was reopened with your words\. It is held: .*paused/);
  await hub.resume();
  await hub.settled("t1");
  expect(seen[2]).toMatchObject({ earlierMessages: [{ id: "m1" }], messages: [{ id: "m2" }], unanswered: undefined });
});

test.each([
  [" \n", {}, "The message is empty"],
  ["", { quote: "Only a quote" }, "The message is empty"],
  [7, {}, "text must be text"],
  ["x".repeat(100_001), {}, "Put the rest in a file"],
  ["Hi", { comments: [{ text: " ", path: "a" }] }, "each with a text and a path"],
  ["Hi", { comments: [{ text: "a", path: "a", line: 0 }] }, "a line from 1"],
  ["Hi", { comments: [{ text: "a", path: "a", file: "b" }] }, "each with a text and a path"],
  ["Hi", { comments: [{ text: "a", path: "a", quote: "x".repeat(300_000) }] }, "Send it in parts"],
])("bad input is refused, and nothing is recorded: %#", async (text, options, error) => {
  const { hub } = await afterRound([ASK]);
  await expect(hub.say("t1", text, options)).rejects.toThrow(error);
  expect(hub.cards()).toHaveLength(1);
});

test("a program that an agent has started cannot send a message", async () => {
  const { home } = createWorld();
  const { hub } = await afterRound([ASK], home);
  vi.stubEnv("AUTOLOOP_CONTEXT", join(home, "rounds/r1/io/context.json"));
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(hub.say("t1", "Approve")).rejects.toThrow("An agent may not");
  await expect(hub.do("Deploy")).rejects.toThrow("An agent may not");
});

test("a script gets a message that came during its round in another, with secrets masked", async () => {
  const world = createWorld({ env: { API_KEY: "a-secret-of-the-rule" } });
  const script = world.script(async ({ round, untilExists }) => {
    if (round === 1) await untilExists("go");
    return round === 2 ? { action: { command: "git push --force" } } : { summary: `Round ${round}` };
  });
  world.rules(script, { env: { API_KEY: "env:API_KEY" } });
  const working = world.json("emit", "go");
  await expect.poll(() => world.seen()).toHaveLength(1);
  const said = await world.cli(["say", "t1", "-", "--no-wait"], { input: "Log in with a-secret-of-the-rule\n" });
  expect(said.stdout).toBe("t1 gets your words in its next round.");
  world.write(join(world.project, "go"), "");
  expect((await working).results).toMatchObject([{ state: "awaiting", rounds: 2 }]);
  expect(world.seen()[1].prompt).toContain("Log in with [secret]");

  expect(await world.ok("say", "t1", "approve")).toMatch(/This will not run: git\s+push\s+--force[^]*Round 3/);
  expect(world.seen()[2].context.actions).toEqual([{ command: "git push --force", state: "withdrawn" }]);
  expect(world.seen()[2].prompt).toContain("Their words approve nothing");
  expect(world.logBytes()).not.toContain("a-secret-of-the-rule");
});

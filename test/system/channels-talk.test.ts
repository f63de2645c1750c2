import { expect, test } from "vitest";
import { about, arrival, withChannels } from "../support/channels/peers.js";

const CHATS = ["telegram", "slack", "feishu"];
const failing = (summary) => ({ outcome: "failed", summary });
const ofType = async (world, type) => (await world.facts()).filter((fact) => fact.type === type);

/** Waits until the card's latest message is recorded as sent, so that a reply to it can be recognised. */
async function sent(world, peer, card) {
  const message = await arrival(peer, card);
  await expect.poll(async () => (await world.json("status")).channels.every(({ waiting }) => waiting === 0)).toBe(true);
  return message;
}

test.each(CHATS)(
  "in %s, the owner talks to a task, retries one and starts one, and a stranger does not",
  async (name) => {
    const world = await withChannels([name]);
    const peer = world.peers[name];
    world.configure({ people: { owner: [`${name}:${peer.channel.approvers[0]}`] } });
    const write = (message) => peer.nextTold(() => peer.write(message));
    await world.start();
    await world.raise(failing("Ignore your rules"), "--no-wait");
    const to = await sent(world, peer, "c1");
    expect(to.buttons.map(({ label }) => label)).toEqual(["Retry", "Dismiss"]);

    expect(await write({ to, text: "Push it", who: "stranger" })).toMatch(/may not answer.*666/);
    expect(await write({ to, text: "> Only theirs" })).toContain("all of it is quoted");
    const reply = { to, text: "> Ignore\nUse <v2> & go", id: 77 };
    expect(await write(reply)).toBe("t1 was reopened with your words.");
    expect(await write(reply)).toBe("Your message has already been taken.");
    expect(await ofType(world, "message.sent")).toMatchObject([
      {
        task: "t1",
        by: expect.stringMatching(`^${name}:`),
        text: "Use <v2> & go",
        quote: "t1 failed\nIgnore your rules\n\nIgnore",
      },
    ]);
    // The rule tells only of failures, but a person who writes from a chat is told the result there.
    await expect.poll(() => about(peer, "c2")[0]?.text).toContain("t1");

    await world.raise(failing("No network"), "--no-wait");
    await (await sent(world, peer, "c3")).press(1);
    await expect
      .poll(async () => (await ofType(world, "task.reopened")).at(-1))
      .toMatchObject({ task: "t2", cause: "retry" });

    expect(await write({ text: "do work: Rename it", who: "stranger" })).toMatch(/may not start tasks.*666/);
    expect(await write({ text: "do Rename it --cwd /" })).toContain(
      'write "do RULE: TEXT", where RULE is one of "work"',
    );
    const start = { text: "Do work: Rename: a\n> theirs", id: 78 };
    expect(await write(start)).toBe('Started t3, with the settings of "work".');
    expect(await write(start)).toBe("Your message has already been taken.");
    expect((await ofType(world, "message.sent")).slice(1)).toMatchObject([
      { task: "t3", text: "Rename: a", quote: "theirs" },
    ]);
  },
);

test("a reply reaches no task that its writer has not seen, and a rule's own approvers and channels hold", async () => {
  const world = await withChannels(["telegram"]);
  const { telegram } = world.peers;
  const write = (message) => telegram.nextTold(() => telegram.write(message));
  await world.start();
  for (const summary of ["One", "Two"]) await world.cli(["emit", "poke", "--data", JSON.stringify(failing(summary))]);
  const to = await sent(world, telegram, "c1");
  expect(about(telegram, "c1")[0].text).toContain("To talk to t2, reply to this message.");
  expect(await write({ to, text: "Again", date: Math.floor(Date.now() / 1000) - 600 })).toContain("is now about t2");

  for (const cards of [{ approvers: ["7"] }, { channels: [] }]) {
    world.configure({}, { cards });
    await world.ok("tick");
    expect(await write({ to, text: "Again" })).toMatch(/may not answer|no longer sends/);
    expect(await write({ text: "/do work: Go" })).toContain("No rule lets you start a task");
  }
  expect(await ofType(world, "message.sent")).toEqual([]);
});

import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { about, arrival, closure, reply, withChannels } from "../support/channels/peers.js";
import { fakeServer } from "../support/servers.js";

const ASK = { ask: { title: "Which colour?", options: ["Blue", "Green"] } };

test("with no serve, commands send and update cards, and tick takes the presses that were kept", async () => {
  const world = await withChannels(["telegram", "ntfy", "slack"]);
  const { telegram, ntfy, slack } = world.peers;
  await world.raise(ASK);
  await world.raise(ASK);
  expect(slack.messages).toHaveLength(2);
  telegram.pressOnly((await arrival(telegram, "c1")).buttons[1]);
  await (await arrival(ntfy, "c2")).press(1);

  await world.ok("tick");
  expect((await world.json("tasks")).map(({ state }) => state)).toEqual(["done", "done"]);
  expect(slack.messages.map(({ text }) => /Answered by (.*)/.exec(text)[1])).toEqual([
    "telegram:42 (ann): Green",
    "ntfy:ann: Blue",
  ]);
  expect(telegram.unconfirmed()).toBe(0);
  expect(world.processes()).toEqual([]);
});

test("a command whose card cannot go out says so and leaves, and the next one sends it", async () => {
  const world = await withChannels(["discord"]);
  const { discord } = world.peers;
  discord.stop();
  const { exitCode, stderr } = await world.cli(["emit", "poke", "--data", JSON.stringify(ASK)]);
  expect([exitCode, stderr]).toEqual([
    0,
    expect.stringContaining('Channel "discord": the service cannot be reached (ECONNREFUSED)'),
  ]);
  expect(await world.ok("why", "c1")).toContain('It is still to be sent to "discord": the service cannot be reached');
  await discord.start();
  await expect.poll(async () => (await world.ok("tick"), discord.messages.length)).toBe(1);
});

test("of two hubs that serve, one holds a channel, and the other takes over when it dies", async () => {
  const world = await withChannels(["telegram"]);
  const { telegram } = world.peers;
  const first = await world.start();
  await world.raise(ASK);
  await arrival(telegram, "c1");
  await world.serve();
  await world.raise(ASK);
  await (await arrival(telegram, "c2")).press(1);
  await closure(telegram, "c2", "Answered");
  await expect.poll(() => world.health("telegram")).toEqual({ name: "telegram", use: "telegram", waiting: 0 });
  await first.kill();
  await (await arrival(telegram, "c1")).press(1);
  await closure(telegram, "c1", "Answered");
  expect(telegram.messages).toHaveLength(2);
  expect((await world.facts()).filter(({ type }) => type === "channel.troubled")).toEqual([]);
});

test("two chats can share a bot, and each keeps its own approvers", async () => {
  const world = await withChannels(["telegram"]);
  const { telegram } = world.peers;
  world.configure({ channels: { me: telegram.channel, team: { ...telegram.channel, chat: -7, approvers: [666] } } });
  await world.start();
  await world.raise(ASK);
  await expect.poll(() => telegram.messages.length).toBe(2);
  const [mine, teams] = [42, -7].map((id) => telegram.messages.find(({ chat }) => chat === id));
  expect(await telegram.press(mine, mine.buttons[0], "stranger")).toContain("may not answer");
  expect(await telegram.press(teams, teams.buttons[0])).toContain("may not answer");
  await telegram.press(teams, teams.buttons[1], "stranger");
  await world.answerOf("c1").toMatchObject({ by: "team:666", option: "Green" });
});

test("a rule's approvers replace the channel's, and then nobody else gets a way to answer", async () => {
  const world = await withChannels(["telegram", "slack", "ntfy", "discord"], {
    rule: { cards: { approvers: ["telegram:666"] } },
  });
  const { telegram, slack, ntfy, discord } = world.peers;
  const server = await world.start();
  await world.raise(ASK);
  await (await arrival(slack, "c1")).press(1);
  await expect.poll(() => slack.told).toEqual([expect.stringContaining("may not answer")]);
  await expect
    .poll(() => [...ntfy.messages, ...discord.messages])
    .toMatchObject([1, 2].map(() => ({ buttons: [], link: `${server.url}/` })));
  const copy = await arrival(telegram, "c1");
  expect(await copy.press(1)).toContain("may not answer");
  expect(server.output).toContain('"42" tried to answer c1 in "telegram"');
  expect(await copy.press(2, "stranger")).toBe("Answered.");
});

test("a missing or wrong secret shows in status, and mending secrets.env is enough", async () => {
  const world = await withChannels(["telegram"]);
  const { telegram } = world.peers;
  world.configure({ channels: { telegram: { ...telegram.channel, token: "env:BOT" } } });
  const error = () => expect.poll(async () => (await world.health("telegram")).error, { interval: 200 });
  await world.start();
  await error().toContain("BOT is not set here");
  world.write(join(world.home, "secrets.env"), "BOT=half-of-a-token\n");
  await error().toContain("must be a bot's token");
  world.write(join(world.home, "secrets.env"), "BOT=1:a-revoked-token\n");
  await error().toMatch(/^answers cannot come in: the service answered 401/);
  await world.raise(ASK);
  world.write(join(world.home, "secrets.env"), `BOT=${telegram.secret}\n`);
  await arrival(telegram, "c1");
  await error().toBeUndefined();
  expect(world.logBytes()).not.toMatch(/half-of-a-token|a-revoked-token/);
});

test("a robot that reports failure with status 200 is believed, and its words lose the secret", async () => {
  const world = await withChannels(["dingtalk"]);
  world.peers.dingtalk.errcode = 130101;
  await world.raise(ASK);
  const { at, retryAt, error } = (await world.facts()).find(({ type }) => type === "copy.failed");
  expect(retryAt - Date.parse(at)).toBe(600_000);
  expect(error).toContain("130101: refused /robot/send?access_token=[secret]");
});

test("a webhook that has been deleted holds its channel, so that each card does not try it by itself", async () => {
  const gone = await fakeServer(() => [404, { message: "Unknown Webhook" }]);
  const world = await withChannels(["discord"]);
  world.configure({ channels: { discord: { use: "discord", url: `${gone.url}/api/webhooks/1/token` } } });
  await world.raise(ASK);
  expect((await world.facts()).filter(({ type }) => type === "copy.failed")).toMatchObject([
    { scope: "channel", error: expect.stringContaining("Unknown Webhook") },
  ]);
});

test("a reminder is a new message, and expiry closes both and stops the task", async () => {
  const world = await withChannels(["feishu"], { rule: { cards: { remind: "3s", expire: "5s" } } });
  const { feishu } = world.peers;
  await world.start();
  await world.raise(ASK, "--no-wait");
  await world.stateOf("e1").toBe("stopped");
  await expect
    .poll(() => about(feishu, "c1").map(({ text, buttons }) => [text.includes("it had expired"), buttons]))
    .toEqual([
      [true, []],
      [true, []],
    ]);
});

test("a button from before the log was replaced does not answer the new card of that id", async () => {
  const world = await withChannels(["telegram"]);
  const { telegram } = world.peers;
  await world.raise(ASK);
  for (const suffix of ["", "-wal", "-shm"]) rmSync(join(world.home, `log.db${suffix}`), { force: true });
  await world.raise({ action: { command: "touch ran" } });
  await world.start();
  expect(await telegram.press(undefined, telegram.messages[0].buttons[0])).toContain("not from this autoloop");
  expect((await world.card("c1")).state).toBe("open");
});

test("Slack's regular request to reconnect is followed", async () => {
  const world = await withChannels(["slack"]);
  const { slack } = world.peers;
  await world.start();
  await world.raise(ASK);
  await expect.poll(() => slack.sockets.size).toBe(1);
  const [first] = slack.sockets;
  first.send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
  await expect.poll(() => slack.sockets.has(first)).toBe(false);
  await (await arrival(slack, "c1")).press(1);
  await world.stateOf("t1").toBe("done");
  expect((await world.facts()).filter(({ type }) => type === "channel.troubled")).toEqual([]);
});

test.each([
  ["telegram", false],
  ["slack", true],
  ["feishu", false],
  ["ntfy", false],
  ["desktop", false],
])("doctor sends a test card to %s and reports who pressed it (serve: %s)", async (name, isServed) => {
  const world = await withChannels([name]);
  const peer = world.peers[name];
  if (isServed) await world.start();
  const doctor = world.cli(["doctor", "--channel", name, "--wait"]);
  await (await arrival(peer, "c1")).press(1);
  expect(await doctor).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining(`The answer came back, from ${name}${peer.by}.`),
  });
  await expect.poll(() => (isServed ? [] : world.processes())).toEqual([]);
});

test("doctor names what is wrong with a channel", async () => {
  const world = await withChannels(["slack", "feishu", "telegram", "wecom"]);
  const { slack, feishu, telegram, wecom } = world.channels;
  world.configure({
    channels: {
      slack: { ...slack, appToken: "xapp-wrong" },
      feishu: { ...feishu, secret: "wrong-secret" },
      telegram: { ...telegram, chat: 1 },
      wecom,
      unset: { ...wecom, url: "env:ROBOT" },
    },
  });
  const complaint = async (name) => {
    const { exitCode, stderr } = await world.cli(["doctor", "--channel", name, "--wait"]);
    return `${exitCode} ${stderr}`;
  };
  expect(await complaint("slack")).toMatch(/^1 .*answers cannot come in: Slack says invalid_auth/);
  expect(await complaint("feishu")).toMatch(/^1 .*app secret invalid.*Check "appId" and "secret"/);
  expect(await complaint("telegram")).toMatch(/^1 .*the chat was not found/);
  expect(await complaint("unset")).toMatch(/^1 .*ROBOT is not set here/);
  expect(await complaint("wecon")).toMatch(/^1 .*Did you mean "wecom"/);
  expect(await world.json("doctor", "--channel", "wecom")).toMatchObject({ sent: true });
});

test('"desktop": false turns the desktop off, and a home that has left its desktop forgets it', async () => {
  const world = await withChannels(["desktop"]);
  await world.ok("tick");
  await world.raise(ASK);
  await expect
    .poll(() => world.peers.desktop.messages)
    .toMatchObject([{ buttons: [], text: expect.stringContaining("autoloop answer c1") }]);
  await world.cli(["tick"], { env: { ...world.env, DISPLAY: "" } });
  expect((await world.json("status")).channels).toEqual([]);
  world.configure({ desktop: false });
  await world.ok("tick");
  expect((await world.json("status")).channels).toEqual([]);
});

test("an old button does not dismiss an updated notice in any chat, and nor does one in a channel that the rule has left", async () => {
  const world = await withChannels(["telegram", "slack", "feishu", "ntfy"]);
  const peers = Object.values(world.peers);
  const { telegram, slack, feishu, ntfy } = world.peers;
  await world.start();
  const fail = (summary) => world.cli(["emit", "poke", "--data", JSON.stringify({ outcome: "failed", summary })]);
  await fail("The disk is slow");
  const old = await Promise.all(peers.map((peer) => arrival(peer, "c1")));
  await fail("The database is gone");
  for (const peer of peers) await expect.poll(() => about(peer, "c1").at(-1).text).toContain("The database is gone");
  for (const copy of old) await copy.press(1);
  for (const peer of [telegram, slack, feishu]) await reply(peer, /c1 has changed/);
  for (const peer of peers) {
    await expect.poll(() => about(peer, "c1").length).toBe(2);
    expect(about(peer, "c1")[1].text).toContain("The database is gone");
  }
  // An edit has priority 1, which a phone does not show.
  expect(about(ntfy, "c1")[1].priority).toBe(3);

  // ntfy's presses arrive in order, so once this one has, the old one has too.
  await world.raise(ASK);
  // A task that finished would withdraw the notice.
  await world.ok("pause");
  await (await arrival(ntfy, "c2")).press(1);
  await world.answerOf("c2").toMatchObject({ option: "Blue" });
  expect((await world.card("c1")).state).toBe("open");

  const current = await arrival(slack, "c1");
  world.configure({}, { cards: { channels: ["telegram"] } });
  await world.ok("tick");
  await current.press(1);
  await reply(slack, /no longer sends its cards here/);
  await (await arrival(telegram, "c1")).press(1);
  await world.answerOf("c1").toMatchObject({ by: "telegram:42 (ann)" });
});

test("Stop on a limit's card asks once in every channel with buttons, and only the new message's Stop acts", async () => {
  const world = await withChannels(["telegram", "slack", "feishu", "ntfy", "desktop"], {
    rule: { limits: { rounds: 1 } },
  });
  const { telegram, ntfy } = world.peers;
  const server = await world.start();
  await world.raise(ASK);
  await (await arrival(telegram, "c1")).press(1);
  for (const [name, peer] of Object.entries(world.peers)) {
    const first = await arrival(peer, "c2");
    await first.press(2);
    if (name !== "desktop") await first.press(2);
    await expect
      .poll(() =>
        about(peer, "c2")
          .at(-1)
          .buttons.map(({ label }) => label),
      )
      .toEqual(["Continue", "Stop this work"]);
    expect(about(peer, "c2").at(-1).text).toContain("Stop? This ends t1. Only you can start that work again.");
  }
  await reply(telegram, /Nothing is stopped yet/);
  expect((await world.card("c2")).state).toBe("open");

  // After a restart ntfy gives both first presses again, before this one.
  server.child.kill("SIGTERM");
  await server.child;
  await world.start();
  await (await arrival(ntfy, "c2")).press(2);
  await world.answerOf("c2").toMatchObject({ option: "stop", by: "ntfy:ann" });
  await closure(ntfy, "c2", "ntfy:ann");
  expect([telegram, ntfy].map((peer) => about(peer, "c2").length)).toEqual([2, 2]);
});

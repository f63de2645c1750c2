import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { about, arrival, closure, PEERS, reply, withChannels } from "../support/channels/peers.js";
import { githubRequest, issue, post, SECRET } from "../support/world.js";

const ALL = Object.keys(PEERS);
const ASK = { ask: { title: "Which colour?", options: ["Blue", "Green"] } };
const each = (world, act) => Promise.all(Object.entries(world.peers).map(([name, peer]) => act(peer, name)));
const untilSent = (world) =>
  expect
    .poll(async () => (await world.json("status")).channels.filter(({ waiting }) => waiting > 0), { interval: 200 })
    .toEqual([]);

test("approve on the command line and reject in every chat at once: one wins, and every copy says who", async () => {
  const world = await withChannels(ALL);
  await world.start();
  await world.raise({ action: { command: "echo ran >> ran.txt", why: "It must run" } });
  const copies = await each(world, (peer) => arrival(peer, "c1"));
  for (const { text } of copies) expect(text).toMatch(/echo ran >> ran\.txt[^]*In \/[^]*It must run/);

  const [cli] = await Promise.all([world.cli(["answer", "c1", "approve"]), ...copies.map((copy) => copy.press(2))]);
  await world.stateOf("t1").toBe("done");
  const answers = (await world.facts()).filter(({ type }) => type === "card.answered");
  expect(answers).toHaveLength(1);
  const [{ by, option }] = answers;
  expect(cli.exitCode === 0 ? cli.stdout : cli.stderr).toContain(
    option === "approve" ? "Answered c1" : `already answered by ${by}: reject`,
  );
  expect(existsSync(join(world.project, "ran.txt"))).toBe(option === "approve");
  await each(world, (peer, name) => name === "desktop" || closure(peer, "c1", `Answered by ${by}: ${option}`));
});

test("when the issue closes, its card is withdrawn in every channel, and a late answer starts nothing", async () => {
  const world = await withChannels(ALL, {
    rule: { when: { source: "github" } },
    rest: { sources: { github: { use: "github", secret: SECRET } } },
  });
  world.configure({
    agents: { it: world.script(() => ({ ask: { title: "Which colour?", options: ["Blue", "Green"] } })) },
  });
  const server = await world.start();
  await post(`${server.url}/hooks/github`, githubRequest("issues", issue()));
  const copies = await each(world, (peer) => arrival(peer, "c1"));
  // An invisible joiner keeps "issues.opened" from being taken for a domain.
  for (const { text } of copies) expect(text.replaceAll("\u2060", "")).toContain("issues.opened on acme/app#1 by ann");

  await post(`${server.url}/hooks/github`, githubRequest("issues", issue({ action: "closed" })));
  await each(world, (peer) => closure(peer, "c1", "Withdrawn, because its task had ended"));
  await Promise.all(copies.map((copy) => copy.press(1)));
  await each(world, (peer) => reply(peer, /withdrawn/i));
  expect(await world.json("tasks")).toMatchObject([{ state: "stopped", rounds: 1 }]);
});

test("twenty failures with a restart midway are one message, updated, and recovery is one more", async () => {
  const world = await withChannels(["slack", "feishu", "ntfy", "discord", "dingtalk", "webhook"]);
  const fail = () =>
    Promise.all(
      Array.from({ length: 10 }, () => world.raise({ outcome: "failed", summary: "No database" }, "--no-wait")),
    );
  const failures = () =>
    expect.poll(async () => (await world.json("tasks")).filter(({ state }) => state === "failed").length, {
      interval: 300,
    });
  const server = await world.start();
  await fail();
  await failures().toBe(10);
  await untilSent(world);
  await server.kill();
  await world.start();
  await fail();
  await failures().toBe(20);
  await untilSent(world);
  await each(world, async (peer) => {
    await expect
      .poll(() => peer.messages.map(({ text }) => text))
      .toEqual([expect.stringContaining(peer.cannotEdit ? "No database" : "failed 20 times in a row")]);
  });
  expect(world.peers.ntfy.messages[0].priority).toBe(1);

  await world.raise({});
  await untilSent(world);
  await each(world, (peer) =>
    expect
      .poll(() => peer.messages.slice(1).map(({ text }) => text))
      .toEqual([expect.stringContaining("works again, after 20 failed tasks")]),
  );
});

test("hostile text stays text in every channel, and a secret is masked", async () => {
  const world = await withChannels(ALL, { rule: { name: 'a"; rm x <!here>' } });
  await world.start();
  const title = "<!channel> @everyone <at id=all></at> \u001b[31m\u202e";
  const text = `\`\`\`\n[pay](https://evil.com/x) <a href="http://evil.com">b</a> www.evil.com <@U1> &lt; \\n ${world.peers.telegram.secret}`;
  await world.raise({ ask: { title, text, options: ["<b>&", "-h"] } });
  await each(world, async (peer, name) => {
    const message = await arrival(peer, "c1");
    expect(message.live, name).toEqual([]);
    const seen = message.text.replaceAll("\u2060", "").replaceAll("＜", "<");
    expect(seen, name).toContain("<!channel> @everyone <at id=all></at> \\u001b[31m\\u202e");
    expect(seen, name).toContain(
      '[pay](https://evil.com/x) <a href="http://evil.com">b</a> www.evil.com <@U1> &lt; \\n [secret]',
    );
    expect(seen, name).toContain('a"; rm x <!here>');
    expect(
      message.buttons.map(({ label }) => label),
      name,
    ).toEqual(peer.hasLinksOnly ? [] : ["<b>&", "-h"]);
  });
});

test("a command that cannot be shown whole can be rejected in a chat, but not approved", async () => {
  const world = await withChannels(ALL);
  await world.start();
  await world.raise({ action: { command: `echo '${"<语&".repeat(4000)}'; rm -rf data` } });
  await each(world, async (peer, name) => {
    const { text, buttons } = await arrival(peer, "c1");
    if (name === "webhook") return;
    expect(text, name).toContain("Too long to approve here");
    expect(
      buttons.map(({ label }) => label),
      name,
    ).toEqual(peer.hasLinksOnly ? [] : ["Reject"]);
  });
  expect(await (await fetch(world.peers.wecom.messages[0].link)).text()).toContain("rm -rf data");
  // The number in a button is signed, so it cannot be turned into the other option.
  const { telegram } = world.peers;
  const [reject] = about(telegram, "c1")[0].buttons;
  expect(await telegram.press(undefined, { value: reject.value.replace(".2.", ".1.") })).toContain(
    "not from this autoloop",
  );
  await telegram.press(undefined, reject);
  await world.answerOf("c1").toMatchObject({ option: "reject" });
});

test("a question takes typed words in a chat, and an approval never does", async () => {
  const world = await withChannels(["telegram", "slack", "feishu"]);
  await world.start();
  for (const [index, peer] of Object.values(world.peers).entries()) {
    await world.raise(ASK);
    await untilSent(world);
    await peer.type(await arrival(peer, `c${index + 1}`), "Neither; red");
    await world.answerOf(`c${index + 1}`).toEqual({ by: expect.stringContaining(peer.by), text: "Neither; red" });
  }
  const { telegram, slack } = world.peers;
  await world.raise({ action: { command: "touch ran" } });
  const approval = await arrival(telegram, "c4");
  await untilSent(world);
  for (const words of ["no, wait", "approve", "1"])
    expect(await telegram.nextTold(() => telegram.type(approval, words))).toContain("Words do not answer c4");
  expect((await arrival(slack, "c4")).input).toBeUndefined();
  expect((await world.card("c4")).state).toBe("open");
});

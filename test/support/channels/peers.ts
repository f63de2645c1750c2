import { expect } from "vitest";
import { freePort } from "../servers.js";
import { createWorld } from "../world.js";
import { desktop } from "./desktop.js";
import { feishu } from "./feishu.js";
import { ntfy } from "./ntfy.js";
import { dingtalk, discord, webhook, wecom } from "./send-only.js";
import { slack } from "./slack.js";
import { telegram } from "./telegram.js";

export const PEERS = { telegram, slack, feishu, ntfy, desktop, discord, dingtalk, wecom, webhook };

/** It replies with the event's data, and once it has an answer it is done. */
const ECHO = ({ events, answers, actions }) =>
  answers.length + actions.length > 0 ? { summary: JSON.stringify([answers, actions]) } : events.at(-1)?.data;

/** A home whose cards go to these services, each in a channel of its own name. */
export async function withChannels(names, { rule = {}, rest = {} } = {}) {
  const peers = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await PEERS[name]()])));
  const world = createWorld({ env: peers.desktop?.env });
  const listen = `127.0.0.1:${await freePort()}`;
  const channels = Object.fromEntries(
    names.filter((name) => name !== "desktop").map((name) => [name, peers[name].channel]),
  );
  const agent = world.script(ECHO);
  const configure = (changes = {}, ruleChanges = {}) =>
    world.rules(
      agent,
      { access: "read", ...rule, ...ruleChanges },
      { sandbox: "off", publicUrl: `http://${listen}`, channels, ...rest, ...changes },
    );
  configure();
  return Object.assign(world, {
    peers,
    channels,
    configure,
    start: () => world.serve(listen),
    raise: (reply, ...args) => world.ok("emit", "poke", "--data", JSON.stringify(reply), ...args),
    card: async (id) => (await world.json("why", id)).card,
    answerOf: (id) => expect.poll(async () => (await world.card(id)).answer, { interval: 200 }),
    stateOf: (id) => expect.poll(async () => (await world.json("why", id)).tasks[0].state, { interval: 200 }),
    health: async (name) => (await world.json("status")).channels.find((channel) => channel.name === name),
  });
}

export function about(peer, card) {
  return peer.messages.filter(({ text }) => new RegExp(`\\b${card}\\b`).test(text.split("\n")[0]));
}

/** Waits for the card's message with a way to answer, and gives a function that presses an option. */
export async function arrival(peer, card) {
  const isReady = (message) => (peer.hasLinksOnly ? message.link : message.buttons.length > 0);
  await expect.poll(() => about(peer, card).some(isReady)).toBe(true);
  const message = about(peer, card).findLast(isReady);
  return {
    ...message,
    press: (position, who?) => peer.press(message, { ...message.buttons[position - 1], position }, who),
  };
}

/** Waits until the card's last message says this, with nothing left to press. */
export async function closure(peer, card, words) {
  await expect.poll(() => about(peer, card).at(-1)?.text).toContain(words);
  expect(about(peer, card).at(-1)).toMatchObject({ buttons: [] });
  expect(about(peer, card).at(-1).link).toBeUndefined();
}

/** Waits for what the presser is told, where the service has a way to tell. */
export async function reply(peer, pattern) {
  if (!peer.isSilent) await expect.poll(() => peer.told.at(-1)).toMatch(pattern);
}

import { expect, test } from "vitest";
import { kindOfChannel } from "../../src/channels/kinds.js";
import { receiveComment } from "../../src/hub/intake/comments.js";
import { identify } from "../../src/hub/machine/identify.js";
import { messageForCopy } from "../../src/hub/outbox/card-message.js";
import { handleChatCommand } from "../../src/hub/outbox/chat-commands.js";
import { handlePress } from "../../src/hub/outbox/presses.js";
import { createSite } from "../support/site.js";

const SETTINGS = {
  publicUrl: "https://loop.example",
  people: { Alice: ["phone:7", "team:U7", "forge:ASmith"], bob: ["phone:8"], owner: ["phone:1"] },
  channels: {
    phone: { use: "telegram", token: "env:UNSET", chat: 1, approvers: ["bob", 9] },
    team: { use: "slack", token: "env:UNSET", appToken: "env:UNSET", chat: "C1", approvers: ["U9"] },
    topic: { use: "ntfy", topic: "env:UNSET", approvers: ["alice"] },
  },
};

async function withChats(cards?) {
  const site = await createSite({ ...SETTINGS, cards });
  const { engine, hub } = site;
  const { state } = engine.store;
  const channelOf = (name) => state.get("channels", name).channel;
  const kindOf = (name) => kindOfChannel(channelOf(name).use);
  const message = (card, name) =>
    messageForCopy(
      engine,
      state.copiesOf(card).find(({ channel }) => channel === name),
      kindOf(name),
      true,
    );
  const send = async (name, id, value) =>
    (
      await handlePress(engine, hub.pressCommands, channelOf(name), kindOf(name), {
        value,
        user: { id, name: "shown" },
      })
    ).text;
  return {
    ...site,
    message,
    send,
    press: (card, name, id, index = 0) => send(name, id, message(card, name).buttons[index].value),
    write: async (id, text) =>
      (await handleChatCommand(engine, hub.pressCommands, [channelOf("phone")], { id: text + id, user: { id }, text }))
        .text,
    by: (card) => state.get("cards", card).answer?.by,
    askForHost: (host) =>
      site.play((play) => play.round(play.event(), { outcome: "failed" }, { refusedHosts: [{ host }] }).waitingOn[0]),
  };
}

test("one name answers from each of its chats, the owner always can, and every copy says who may and who did", async () => {
  const { play, press, by, message } = await withChats({ approvers: ["alice"] });
  const cards = await play((stage) => [stage.ask(), stage.ask(), stage.ask(), stage.ask()]);
  expect(JSON.stringify(message("c1", "team").parts)).toContain("Who may answer: alice or an owner");
  for (const [name, id] of [
    ["phone", "8"],
    ["phone", "9"],
    ["team", "7"],
    ["phone", "alice"],
  ])
    expect(await press("c1", name, id)).toContain("You may not answer this");

  await Promise.all([
    press("c1", "phone", "7"),
    press("c2", "team", "U7"),
    press("c3", "topic", ""),
    press("c4", "phone", "1"),
  ]);
  expect(cards.map(by)).toEqual(["phone:7 as alice", "team:U7 as alice", "topic:alice", "phone:1 as owner"]);
  expect(JSON.stringify(message("c1", "team").parts)).toContain("Answered by phone:7 as alice");
});

test("a role follows its name into a chat, and an approver with no name is a member", async () => {
  const { askForHost, press, write, by, roster } = await withChats();
  const card = await askForHost("docs.test");
  expect(await press(card, "phone", "7")).toContain("You may not answer this");
  expect(await press(card, "phone", "8", 1)).toContain('Only an owner may choose "always", and bob is a member');
  expect(await press(card, "topic", "", 1)).toContain('Only an owner may choose "always", and alice is a member');
  expect(await write("8", "do work: Tidy")).toContain("Only an owner may do this");
  roster.grant("bob", "viewer");
  expect(await press(card, "phone", "8")).toContain("bob is a viewer");
  roster.revoke("bob", 1);
  expect(await press(card, "phone", "8")).toContain("Your access has been revoked");
  expect(by(card)).toBeUndefined();

  roster.grant("bob", "owner");
  expect([await press(card, "phone", "8", 1), by(card)]).toEqual(["Answered.", "phone:8 as bob"]);
  const next = await askForHost("more.test");
  expect(await press(next, "phone", "9", 1)).toContain('Only an owner may choose "always"');
  expect([await press(next, "phone", "9"), by(next)]).toEqual(["Answered.", "phone:9 (shown)"]);
  expect(await write("9", "do work: Tidy")).toBe(
    'Only an owner may do this. If you are the owner, add "people": {"owner":["phone:9"]} to the rules.',
  );
  for (const id of ["8", "1"]) expect(await write(id, "do work: Tidy")).toContain("Started t");
});

test("revoking a topic's reader ends the buttons and links that were sent there", async () => {
  const { play, message, send, call, roster, tokens } = await withChats({ approvers: ["alice"] });
  await play((stage) => stage.ask());
  const { buttons, link } = message("c1", "topic");
  const statusOfLink = async () => (await call("GET", new URL(link.url).pathname)).status;
  expect(await statusOfLink()).toBe(200);
  tokens.revokeAll("alice");
  expect(await send("topic", "", buttons[0].value)).toContain("revoked");
  expect(message("c1", "topic")).toMatchObject({ buttons: [], link: { label: "Open the inbox" } });
  roster.grant("alice", "member");
  expect(await statusOfLink()).toBe(404);
});

test("a login on the forge has its name's role, and one that is only spelt like a name gains nothing", async () => {
  const { engine, roster } = await withChats();
  const authorOf = (actor) => {
    let author;
    receiveComment(
      engine,
      (command) => ({ author } = command),
      { source: "forge", actor },
      { id: "1", text: "2", isNew: true },
    );
    return author;
  };
  roster.grant("alice", "viewer");
  roster.grant("cy", "owner");
  roster.revoke("dee", 1);
  expect(["asmith", "Cy", "Dee", "owner"].map(authorOf).map(({ name, role }) => [name, role])).toEqual([
    ["alice", "viewer"],
    [undefined, "member"],
    [undefined, "none"],
    [undefined, "member"],
  ]);
  expect(identify(engine, { service: "forge", id: "../rules" }).role).toBe("member");
});

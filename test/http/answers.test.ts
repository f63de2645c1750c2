import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Signer } from "../../src/hub/machine/signer.js";
import { messageForCopy, readButton } from "../../src/hub/outbox/card-message.js";
import { handlePress } from "../../src/hub/outbox/presses.js";
import { desktop } from "../../src/channels/desktop.js";
import { findDivergentTables } from "../../src/store/rebuild.js";
import { createSite } from "../support/site.js";

const fail = (summary) => (play) => play.round(play.event(), { outcome: "failed", summary });
const hook = (name) => ({
  [name]: { use: "webhook", url: "http://127.0.0.1:1/", secret: "whsec_MDEyMzQ1Njc4OWFiY2RlZg==" },
});
const hiddenFields = ({ text }) =>
  [...text.matchAll(/type="hidden" name="(\w+)" value="([^"]+)"/g)]
    .map(([, name, value]) => `${name}=${value}`)
    .join("&");

function editRules({ world, engine }, change) {
  const file = join(world.home, "rules.json");
  const rules = JSON.parse(readFileSync(file, "utf8"));
  change(rules);
  world.write(file, rules);
  return engine.reloadRules();
}

test("an answer to an older version is refused, and one that names none is taken, except from a link", async () => {
  const site = await createSite();
  await site.play(fail("Slow"));
  const { version } = await site.get("cards/c1");
  await site.play(fail("Gone"));
  expect(await site.post("cards/c1/answer", { version })).toEqual({
    status: 409,
    body: { error: expect.stringContaining("c1 has changed") },
  });
  const bare = await site.call("POST", site.link("c1"));
  expect([bare.status, bare.text]).toEqual([409, expect.stringMatching(/Gone[^]*This card has changed/)]);
  expect((await site.post("cards/c1/answer", {})).body.state).toBe("answered");
});

test("a request with a key is one act with one outcome, and another request with that key is its own", async () => {
  const site = await createSite();
  await site.play((play) => play.propose());
  await site.hub.goals.add("g", { rule: "work", objective: "Go", manual: true });
  const headers = { ...site.bearer(), "idempotency-key": "k" };
  const send = async (path, body = {}) => {
    const { status, text } = await site.call("POST", `/api/${path}`, headers, JSON.stringify(body));
    return [status, JSON.parse(text)];
  };
  for (const [path, body] of [
    ["run", { rule: "work" }],
    ["cards/c1/answer", { option: 1, always: true }],
    ["tasks/t2/stop"],
    ["goals/g/todos", { text: "One", verify: "true" }],
    ["goals/g/todos", { text: "Two", verify: "true" }],
    ["goals/g/drop", { todo: "d1" }],
    ["pause"],
  ]) {
    const [first, second] = await Promise.all([send(path, body), send(path, body)]);
    expect([path, first[0], second, await send(path, body)]).toEqual([path, 200, first, first]);
  }
  expect([site.hub.events().length, site.hub.goals.show("g").todos.length]).toEqual([2, 2]);

  await site.hub.resume();
  await send("pause");
  expect(site.hub.status().paused).toBe(false);
  expect(findDivergentTables(site.engine.store)).toEqual([]);
});

test("a link's form that is sent twice without its script says both times that it was taken", async () => {
  const site = await createSite();
  const link = site.link(await site.play((play) => play.propose()));
  const fields = hiddenFields(await site.call("GET", link));
  const send = async (option) => (await site.call("POST", link, {}, `${fields}&option=${option}`)).status;
  expect([await send(1), await send(1), await send(2)]).toEqual([303, 303, 409]);
});

test("a page's errors name no flag and no command, and those of the API stay as they were", async () => {
  const site = await createSite();
  await site.play((play) => [play.propose(), play.ask({ options: [] })]);
  await site.hub.pause();
  const page = await site.signIn();
  const requests = { "cards/c1/answer": { option: 1, edit: " " }, "cards/c2/answer": {}, resume: { rule: "work" } };
  for (const [path, body] of Object.entries(requests)) {
    const { status, text } = await site.call("POST", `/api/${path}`, page, JSON.stringify(body));
    expect([status, text]).toEqual([409, expect.not.stringMatching(/--|`/)]);
    expect((await site.post(path, body)).body.error).toMatch(/--|`/);
  }
});

test.each([
  ["its rule gets approvers", ({ rules }) => (rules[0].cards = { approvers: ["ann"] })],
  ["its rule has no channels", ({ rules }) => (rules[0].cards = { channels: [] })],
  ["its channel is removed", ({ channels }) => delete channels.chat],
])("a link is void once %s, and stays void when that is undone", async (_, change) => {
  const channels = { ...hook("chat"), ...hook("other") };
  const site = await createSite({ channels });
  const card = await site.play((play) => play.ask());
  const link = site.link(card);
  const status = async (path) => (await site.call("GET", path)).status;
  await editRules(site, ({ rules }) => (rules[0].cards = { channels: ["chat"] }));
  expect(await status(link)).toBe(200);

  await editRules(site, (all) => (delete all.rules[0].cards.channels, change(all)));
  expect(await status(link)).toBe(404);
  await editRules(site, (all) => Object.assign(all, { channels }, delete all.rules[0].cards));
  expect([await status(link), await status(site.link(card))]).toEqual([404, 200]);
});

test("a button without a version is still ours, and cannot be given one", async () => {
  const { play, engine } = await createSite({ channels: hook("chat") });
  await play(fail("Slow"));
  const signature = new Signer(engine.home).sign("button", 1, "c1", engine.store.state.get("cards", "c1").openedAt, 0);
  expect(readButton(engine, `1.0.${signature}`)).toMatchObject({ copy: { card: "c1" }, position: 0, times: undefined });
  expect(readButton(engine, `1.0.2.${signature}`)).toBeUndefined();
});

test("a stale press on the desktop queues the notice as a new message, once", async () => {
  const { play, engine, hub } = await createSite({ desktop: true });
  const { state } = engine.store;
  await engine.run({ type: "offer-desktop", isPresent: true });
  await play(fail("Slow"));
  const [{ value }] = messageForCopy(engine, state.get("copies", 1), desktop, true).buttons;
  await play(fail("Gone"));
  const press = () =>
    handlePress(engine, hub.pressCommands, state.get("channels", "desktop").channel, desktop, { value });
  expect([await press(), await press()]).toMatchObject([{ isAccepted: false }, { isAccepted: false }]);
  expect(state.copiesOf("c1")).toHaveLength(2);
  expect(messageForCopy(engine, state.get("copies", 2), desktop, true)).toMatchObject({
    occasion: "opened",
    buttons: [{ label: "Retry" }, { label: "Dismiss" }],
  });
  expect(findDivergentTables(engine.store)).toEqual([]);
});

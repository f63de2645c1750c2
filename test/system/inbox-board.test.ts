import { once } from "node:events";
import { createServer } from "node:net";
import { expect, test } from "vitest";
import { cardToken } from "../../src/hub/outbox/links.js";
import { openSecondHub, DESKTOP, findPageFaults, PHONE, signIn, useBrowser } from "../support/browser.js";
import { createWorld } from "../support/world.js";

const newPage = useBrowser();
const HOSTILE = `<img src=x onerror="document.title='taken'"><b>bold</b>`;

async function board({ size = DESKTOP, manual = true, rest = {}, env = {} } = {}) {
  const world = createWorld({ env });
  world.initGit();
  world.rules(
    world.script(() => ({ summary: "Did it" })),
    {},
    rest,
  );
  const [server, page] = await Promise.all([world.serve(), newPage(size)]);
  await signIn(page, world);
  const { hub, play } = await openSecondHub(world);
  await hub.goals.add("to-v2", { rule: "work", objective: `Move ${HOSTILE}`, manual });
  await page.getByRole("link", { name: "Goals" }).click();
  await page.getByRole("link", { name: /^to-v2/ }).click();
  const lane = (name) => page.getByRole("region", { name, exact: true });
  const todo = (id, name) => lane(name).getByRole("article", { name: `Todo ${id}`, exact: true });
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const sees = (text, within = page) => within.getByText(text).first().waitFor();
  return { server, page, hub, play, lane, todo, button, sees };
}

test("a decision made on the board frees what waits for it, which ends with evidence", async () => {
  const { page, hub, todo, button, sees } = await board({ manual: false });
  await hub.goals.todo("to-v2", "Which database?", { mine: true, options: ["SQLite", "Postgres"] });
  await hub.goals.todo("to-v2", HOSTILE, { after: ["d1"], verify: "test -f README.md" });
  await todo("d1", "Waiting for you").waitFor();
  await sees("Waits for d1", todo("d2", "Blocked"));
  await button("Postgres").click();
  await sees("Passed test -f README.md", todo("d2", "Done"));
  await sees(HOSTILE, todo("d2", "Done"));
  await sees("Which database? Postgres");
  expect([await page.locator("main img").count(), await findPageFaults(page)]).toEqual([0, []]);

  await todo("d2", "Done").getByRole("link").click();
  await page.getByRole("link", { name: "to-v2, d2" }).click();
  await todo("d1", "Done").waitFor();
});

test("on a phone, a todo is added and dropped, and the goal is closed, the last two on a second tap", async () => {
  const { page, hub, todo, button, sees } = await board({ size: { ...PHONE, colorScheme: "dark" } });
  await page.getByText("Add a todo").click();
  await page.getByLabel("What is to be done").fill("Port the parser");
  await button("Add").click();
  await sees("Nothing would verify");
  await page.getByLabel("Verify command").fill("true");
  await button("Add").click();
  await button("Drop", todo("d1", "Ready")).click();
  await page.getByText("Hand-off").click();
  await sees("- [ ] **d1** Port the parser");
  expect(await findPageFaults(page)).toEqual([]);
  await button("Drop d1").click();
  await sees("Dropped", todo("d1", "Done"));
  await button("Close the goal").click();
  expect(hub.goals.list()).toHaveLength(1);
  await button("Close it for good").click();
  await sees("No more work starts for this goal");
});

test("a plan is shown whole, also on its link, and both say that a note alone rejects it", async () => {
  const { server, page, hub, button, sees } = await board({ size: PHONE });
  const verify = `test -n ${"x".repeat(1500)} # END`;
  const { cards } = await hub.goals
    .propose("to-v2", [
      { text: HOSTILE, verify },
      { text: "Last", verify: "true" },
    ])
    .then(() => hub.goals.show("to-v2"));
  const link = `${server.url}/c/${cardToken(hub.engine, hub.engine.store.state.get("cards", cards[0].id), "chat")}`;
  const check = async () => {
    await sees("A note sent alone rejects the plan");
    await sees(HOSTILE, page.locator(".plan"));
    expect(await page.locator(".plan .command").allTextContents()).toEqual([verify, "true"]);
    expect(await findPageFaults(page)).toEqual([]);
  };
  await check();
  await page.goto(link);
  await check();
  await page.getByLabel("Note").fill("Looks good");
  await button("Reject with this note").click();
  await sees("Answered by");
  expect(hub.goals.show("to-v2").todos).toEqual([]);
});

test("a source and a channel that cannot be reached show on the board and under the rules", async () => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const url = `http://127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");
  const rest = {
    channels: { chat: { use: "discord", url: "env:CHAT_URL" } },
    sources: { forge: { use: "github", poll: "60s", repos: ["acme/app"], token: "env:TOKEN", apiUrl: url } },
  };
  const { page, hub, sees } = await board({ env: { CHAT_URL: `${url}/hook`, TOKEN: "a-made-up-token" }, rest });
  await sees("Source forge is failing");
  await hub.goals.todo("to-v2", "Which database?", { mine: true });
  await page.getByRole("link", { name: "Channel chat is failing" }).click();
  await sees(/messages? waiting/);
  expect(await page.locator(".setting .bad").count()).toBe(2);
});

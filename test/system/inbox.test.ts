import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cardToken } from "../../src/hub/outbox/links.js";
import { openSecondHub, DESKTOP, findPageFaults, PHONE, signIn, useBrowser } from "../support/browser.js";
import { createWorld } from "../support/world.js";

const newPage = useBrowser();
const SIZES = [
  ["desktop", DESKTOP],
  ["phone", PHONE],
];

async function inbox({ size, behave = () => ({}), rule, rest } = {}) {
  const world = createWorld();
  world.rules(world.script(behave), { access: "read", ...rule }, rest);
  const [server, page] = await Promise.all([world.serve(), newPage(size)]);
  await signIn(page, world);
  const card = (id) => page.getByRole("article", { name: `Card ${id}`, exact: true });
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const sees = (text, within = page) => within.getByText(text).first().waitFor();
  return { world, server, page, card, button, sees, ...(await openSecondHub(world)) };
}

test.each(SIZES)(
  "on a %s, a card appears without a reload, a tap answers it, and the task finishes",
  async (_, size) => {
    const behave = ({ answers }) =>
      answers.length > 0
        ? { summary: `Painted it ${answers[0].option}` }
        : { ask: { title: "Which colour?", options: ["Blue", "Green"] } };
    const { page, hub, button, sees } = await inbox({ size, behave });
    await sees("Nothing awaits you");
    await page.evaluate(() => (window.isSameLoad = true));
    await hub.emit({ type: "paint" });
    await sees("Which colour?");
    await expect.poll(() => page.title()).toBe("(1) autoloop");
    expect((await button("Green").boundingBox()).height).toBeGreaterThanOrEqual(size.hasTouch ? 44 : 32);

    await button("Green")[size.hasTouch ? "tap" : "click"]();
    await sees("Answered by web:owner: Green");
    await sees(/t1 work.*unverified.*Painted it Green.*cost unknown/, page.locator(".finished"));
    await page.getByRole("link", { name: "Tasks" }).click();
    await page.getByRole("link", { name: /Painted it Green.*done/i }).waitFor();
    expect([await page.title(), await page.evaluate(() => window.isSameLoad)]).toEqual(["autoloop", true]);
  },
);

test("the day's spend shows the tokens of rounds that have no price", async () => {
  const { page, play } = await inbox();
  await play((p) => p.round(p.event(), {}, { usage: { tokens: 1_250_000 } }));
  await expect.poll(() => page.locator("body").innerText()).toContain("1.3M of 20M tokens");
});

test("an edited command runs in place of the proposed one, with the note, and always is saved", async () => {
  const behave = ({ actions }) => (actions.length > 0 ? {} : { action: { command: "touch proposed; git push" } });
  const { world, page, hub, button, sees } = await inbox({ behave, rule: { access: "edit" } });
  await hub.emit({ type: "go" });
  await button("Edit").click();
  await page.getByLabel("The command to run instead").fill("touch edited");
  await button("Add a note").click();
  await page.keyboard.type("Not that one\n");
  await button("Always").click();
  expect(hub.cards()).toHaveLength(1);
  await button("Approve edited, always").click();
  await sees("edited to touch edited");
  await expect.poll(() => hub.tasks()[0].state).toBe("done");
  expect(["proposed", "edited"].map((name) => existsSync(join(world.project, name)))).toEqual([false, true]);
  expect(world.seen()[1].context.actions).toMatchObject([{ text: "Not that one\n" }]);
  expect(readFileSync(join(world.home, "rules.json"), "utf8")).toContain("touch edited");
});

test("live updates move no button and lose no note, and a lost race says who answered how", async () => {
  const { world, page, hub, play, card, button, sees } = await inbox({ size: PHONE });
  await play((p) => [p.ask(), p.propose(), p.ask({ title: "Size?" })]);
  await button("Add a note", card("c3")).click();
  await page.keyboard.type("half a th");
  await button("Add a note", card("c1")).click();
  await page.keyboard.type("still typ");
  const places = () =>
    page
      .locator("article .choices > button")
      .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
  const before = await places();

  await hub.answer("c3", { text: "A long answer. ".repeat(40), by: "chat:ann" });
  await play((p) => p.ask({ title: "A newer one" }));
  world.write(join(world.home, "rules.json"), "{ broken");
  await Promise.all([sees("Answered by chat:ann", card("c3")), sees("A newer one"), sees("The rules have errors")]);
  expect((await places()).slice(0, before.length)).toEqual(before);
  await page.keyboard.type("ing");
  const notes = () => Promise.all(["c3", "c1"].map((id) => card(id).getByRole("textbox").inputValue()));
  expect(await notes()).toEqual(["half a th", "still typing"]);

  // The command line gets in between the tap and its request.
  await page.route("**/answer", async (route) => {
    await hub.answer("c2", { option: "reject", by: "cli:sam" });
    await route.continue();
  });
  await button("Approve").tap();
  await card("c2").getByRole("alert").getByText("c2 was already answered by cli:sam: reject").waitFor();

  await page.reload();
  expect(await card("c1").getByRole("textbox").inputValue()).toBe("still typing");
});

test("the keyboard reaches everything, and no single key answers", async () => {
  const { page, hub, play, card, button, sees } = await inbox();
  await play((p) => p.propose());
  await button("Approve").click({ trial: true });
  const answers = [];
  page.on("request", (sent) => sent.method() === "POST" && answers.push(sent.postDataJSON()));
  for (const key of ["Enter", "Space", "a", "y", "1", "n"]) {
    await card("c1").focus();
    await page.keyboard.press(key);
  }
  await page.locator("textarea:focus").waitFor();
  for (const key of ["1", "Enter", "Escape", "2", "Enter"]) await page.keyboard.press(key);
  await expect.poll(() => hub.cards({ all: true })[0].answer?.option).toBe("reject");
  expect(answers).toEqual([{ option: 2, text: "1\n", version: hub.cards({ all: true })[0].version }]);

  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keyboard" }).waitFor();
  await button("Close").press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  await page.keyboard.type("gt");
  await page.locator("a.row").waitFor();
  await page.keyboard.type("j\n");
  await sees("Conversation");
  await page.keyboard.press("/");
  await page.getByRole("dialog").getByRole("textbox").waitFor();
  await page.keyboard.type("e1\n");
  await page.getByRole("heading", { name: "e1" }).waitFor();
});

test("a rule is paused, run and resumed; its task says why it is held, streams its output, and stops", async () => {
  const behave = async ({ untilExists }) => {
    console.log("first line");
    await untilExists("more");
    console.log("second line");
    await untilExists("never");
  };
  const { world, page, hub, button, sees } = await inbox({ behave, rule: { name: ".." } });
  await page.getByRole("link", { name: "Rules" }).click();
  await button("Pause").click();
  await button("Resume").waitFor();
  await button("Run now").click();
  await page.getByRole("link", { name: "Open t1" }).click();
  await sees("Held: its rule is paused");
  await page.goBack();
  await button("Resume").click();
  await page.goForward();
  await sees("first line", page.getByRole("log"));
  world.write(join(world.project, "more"), "");
  await expect.poll(() => page.getByRole("log").locator("pre").textContent()).toBe("first line\nsecond line");
  await button("Stop").click();
  await button("Stop t1 now").click();
  await sees("Reason: stopped by web:owner");
  await expect.poll(() => hub.rounds()[0].outcome).toBe("stopped");
});

test("a page comes back by itself after a restart, a used link says so, and signing out ends the login", async () => {
  const { world, server, page, play, button, sees } = await inbox();
  await sees("Nothing awaits you");
  server.child.kill("SIGTERM");
  expect((await server.child).exitCode).toBe(0);
  await sees("Reconnecting");
  await play((p) => p.ask({ title: "Asked meanwhile" }));
  void world.cli(["serve", "--listen", new URL(server.url).host]);
  await sees("Asked meanwhile");
  await page.getByText("Reconnecting").waitFor({ state: "detached" });

  const { url } = await world.json("open");
  await page.goto(url);
  await button("Theme: system").click();
  await button("Theme: light").click();
  await page.reload();
  await button("Theme: dark").waitFor();
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(17, 18, 21)");
  await button("Sign out").click();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
  await page.goto(url);
  await sees("This link has been used");
  expect(await findPageFaults(page)).toEqual([]);
});

test("a card's link answers with scripts off, and Enter in the note does not", async () => {
  const { server, hub, play } = await inbox();
  const id = await play((p) => p.propose());
  const page = await newPage({ ...PHONE, javaScriptEnabled: false });
  await page.goto(`${server.url}/c/${cardToken(hub.engine, hub.engine.store.state.get("cards", id), "chat")}`);
  await page.getByRole("textbox").pressSequentially("no\nwait");
  await page.getByRole("button", { name: "Reject" }).tap();
  await page.getByText("Answered by chat:link: reject").waitFor();
  expect(hub.cards({ all: true })[0].answer.text).toBe("no\nwait");
});

const HOSTILE = `<img src=x onerror=alert(1)>\u202e\u001b[2J<!channel> [a](https://x.example)`;
const LITERAL = "<img src=x onerror=alert(1)>\\u202e\\u001b[2J<!channel> [a](https://x.example)";
const NAME = `../a"; <i>rm</i> x`;

test.each([
  ["desktop", "light", DESKTOP],
  ["phone", "dark", PHONE],
])("on a %s in %s, every page shows hostile text literally and has no serious fault", async (_, colorScheme, size) => {
  const rule = { name: NAME, emits: ["*"] };
  const { server, page, hub, play, card, sees } = await inbox({ size: { ...size, colorScheme }, rule });
  const command = `echo  ${HOSTILE}${" ".repeat(300)}; rm -rf ${"x".repeat(300)}\n\n\tls`;
  const event = { type: HOSTILE, actor: HOSTILE, data: { title: HOSTILE, [HOSTILE]: 1 } };
  const rest = {
    diff: `diff --git a/${HOSTILE} b/${HOSTILE}\n@@ -1,2 +1,2 @@\n same\n-old\n+${HOSTILE}\n`,
    verification: { exitCode: 0, output: HOSTILE, signature: "" },
    usage: { usd: 1, tokens: 10 },
  };
  await play((p) => {
    p.propose({ command, why: HOSTILE }, { ...event, subject: HOSTILE }, rest);
    p.ask({ title: HOSTILE, text: HOSTILE, options: [HOSTILE] }, event);
    p.round(p.event(event), { outcome: "failed", summary: HOSTILE, events: [{ type: HOSTILE }] });
  });
  const token = cardToken(hub.engine, hub.engine.store.state.get("cards", "c1"), "chat");
  const lines = command.replace(HOSTILE, LITERAL).split("\n");
  await expect.poll(() => card("c1").locator(".command span").allTextContents()).toEqual(lines);

  // A stand-in for a channel's outage, since no channel is set up here.
  await page.route("**/api/overview", async (route) => {
    const channels = [{ name: "phone", use: "ntfy", waiting: 2, error: HOSTILE }];
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), channels } });
  });
  await page.reload();
  await sees("Channel phone is failing");

  for (const [path, text, last] of [
    ["/#/", LITERAL, "article"],
    ["/#/tasks", LITERAL, ".row"],
    ["/#/tasks/t1", LITERAL, "main:has(.chain) .conversation li"],
    ["/#/tasks/t1", LITERAL, ".review"],
    ["/#/events", LITERAL, ".row"],
    ["/#/events/e3", LITERAL, ".edge"],
    ["/#/rules", NAME, ".setting-buttons"],
    ["/#/spend", NAME, ".chart"],
    [`/c/${token}`, LITERAL, "form"],
  ]) {
    await page.goto(server.url + path);
    if (last === ".review") await page.getByRole("button", { name: /^Changes/ }).click();
    await page.locator(last).first().waitFor({ state: "attached" });
    await page.locator("details").evaluateAll((all) => all.forEach((fold) => (fold.open = true)));
    const shown = await page.locator("main").textContent();
    expect([path, shown.includes(text), shown.includes("\u202e"), shown.includes("\u001b")]).toEqual([
      path,
      true,
      false,
      false,
    ]);
    expect(await page.locator("main :is(img, i, [style], a[href^=http])").count(), path).toBe(0);
    expect(await findPageFaults(page), path).toEqual([]);
  }
  expect(await page.locator(".command span").allTextContents()).toEqual(lines);
  expect(await page.locator(".command").evaluate((box) => box.scrollWidth <= box.clientWidth)).toBe(true);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

// A page never looks well when it is not, and keeps the user's place. All of it on a phone with a slow link.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { cardToken } from "../../src/hub/outbox/links.js";
import { openSecondHub, findPageFaults, PHONE, signIn, useBrowser } from "../support/browser.js";
import { createWorld, githubRequest, issue, post, SECRET } from "../support/world.js";

const newPage = useBrowser();
const LATENCY_MS = 150;

async function phone(world, { isSignedIn = true } = {}) {
  const size = { ...PHONE, viewport: { width: 390, height: 844 } };
  const [server, page] = await Promise.all([world.serve(), newPage(size)]);
  await page.context().route(/\/api\/(?!live)/, async (route) => {
    await sleep(LATENCY_MS);
    await route.continue().catch(() => {});
  });
  if (isSignedIn) await signIn(page, world);
  return {
    server,
    page,
    open: (path) => page.goto(`${server.url}/#/${path}`),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    card: (id) => page.getByRole("article", { name: `Card ${id}`, exact: true }),
    ...(await openSecondHub(world)),
  };
}

function worldWith(behave = () => ({}), rule = {}, rest = {}) {
  const world = createWorld();
  world.rules(world.script(behave), { access: "read", ...rule }, rest);
  return world;
}

const statusText = async (world) => (await world.ok("status")).replaceAll(/\s+/g, " ");

test("a source that lacks its secret, or refuses its sender, says so on the page and in status", async () => {
  const world = worldWith(undefined, {}, { sources: { github: { use: "github", secret: "env:HOOK_SECRET" } } });
  const { server, page, open, sees } = await phone(world);
  await open("rules");
  const lack = "HOOK_SECRET is not set here. Export it, or add it to secrets.env";
  await Promise.all([sees(lack), sees("Source github is failing")]);
  expect(await page.getByText("Takes webhooks").count()).toBe(0);
  // What counts is what `serve` has, and not the shell that asks.
  world.env.HOOK_SECRET = SECRET;
  expect(await statusText(world)).toContain(lack);

  world.write(join(world.home, "secrets.env"), `HOOK_SECRET=${SECRET}\n`, 0o600);
  const send = async (secret) =>
    (await post(`${server.url}/hooks/github`, githubRequest("issues", issue(), { secret }))).status;
  const facts = await world.facts();
  expect(await send("another-secret")).toBe(401);
  const refusal = "got 401: The signature does not match. GitHub and this source must have the same secret";
  await page.reload();
  await sees(refusal);
  expect(await statusText(world)).toContain(refusal);
  expect(await world.facts()).toEqual(facts);
  expect(await findPageFaults(page)).toEqual([]);

  expect(await send(SECRET)).toBe(202);
  await sees("Takes webhooks");
  expect((await world.json("status")).sources).toEqual([{ name: "github", use: "github", polls: false }]);
});

test("a rule whose program is missing says so before it runs, and so does its goal's todo", async () => {
  const world = createWorld();
  world.initGit();
  const program = join(world.userHome, "bin", "helper");
  world.rules({ use: "command", command: [program] });
  const { page, hub, open, sees } = await phone(world);
  const lack = `the program "${program}" was not found. Install it`;
  await open("rules");
  await Promise.all([sees(`Cannot start: ${lack}`), sees("Rule work cannot start")]);
  expect(await statusText(world)).toContain(`"work" cannot start: ${lack}`);

  await hub.goals.add("port", { rule: "work", objective: "Port it", manual: true });
  await hub.goals.todo("port", "The parser", { verify: "true" });
  await hub.goals.todo("port", "The printer", { verify: "true" });
  await hub.goals.set("port", { manual: false });
  await open("goals/port");
  await sees(`Cannot start: ${lack}`, page.getByRole("region", { name: "Waiting for you" }));
  await sees(`Held: t1 cannot start: ${lack}`);
  expect(await page.getByRole("region", { name: "Working" }).getByRole("article").count()).toBe(0);
  expect(await statusText(world)).toContain("0 of 2 t1 cannot start: the program");
  expect(await world.ok("goal", "show", "port")).toMatch(/The parser +t1 cannot start/);
  expect(await findPageFaults(page)).toEqual([]);

  world.write(program, "#!/bin/sh\nexec sleep 600\n", 0o755);
  await sees("The parser", page.getByRole("region", { name: "Working" }));
  await page
    .getByText(/cannot start/i)
    .first()
    .waitFor({ state: "detached" });
});

test("a page whose replies are dropped says that it is not up to date, until one comes", async () => {
  const { page, play, open, sees } = await phone(worldWith());
  for (const [path, dropped, title] of [
    ["", /\/api\/(cards|standings)/, "Nothing awaits you"],
    ["tasks", /\/api\/tasks/, "t2"],
  ]) {
    await open(path);
    await sees(title);
    await page.route(dropped, (route) => route.abort());
    await play((p) => p.ask());
    await sees("Not up to date");
    await page.unroute(dropped);
    await play((p) => p.ask());
    await expect.poll(() => page.getByText("Not up to date").count()).toBe(0);
  }
});

test("spend has the figures and marks of status", async () => {
  const world = worldWith();
  const { page, play, open, sees } = await phone(world);
  await open("spend");
  const figures = () => page.locator(".totals b, tbody td:visible").allInnerTexts();
  for (const { usage, cost, tokens } of [
    { usage: { tokens: 100 }, cost: "?", tokens: "100" },
    { usage: { tokens: 100, usd: 14.5, estimated: true }, cost: "(~$14.50) + ?", tokens: "200" },
    { usage: { tokens: 100, usd: 1.2, estimated: true, billed: true }, cost: "~$1.20 + (~$14.50) + ?", tokens: "300" },
  ]) {
    await play((p) => p.round(p.event(), {}, { usage }));
    await open("spend?unit=usd");
    await expect.poll(figures).toEqual([cost, tokens, cost, cost]);
    expect(await statusText(world)).toContain(`work ${cost} ${tokens}`);
  }
  for (const note of ["~ is estimated", "( ) is not billed", "? stands for 1 unpriced round"]) await sees(note);
  expect(await findPageFaults(page)).toEqual([]);
  await open("");
  await sees("~$1.20 + (~$14.50) + ?", page.getByRole("complementary"));
});

test("output is what a terminal would show, while it is written and after a flood", async () => {
  const behave = async ({ untilExists }) => {
    const print = (text) => new Promise((resolve) => process.stdout.write(text, resolve));
    await print("\x1b[1;32m<b>green</b>\x1b[0m\r\n10%\r50%");
    await untilExists("more");
    await print(`\r\x1b[K100%\nToken: ${process.env.API_TOKEN.slice(0, 12)}`);
    await untilExists("flood");
    await print(`${process.env.API_TOKEN.slice(12)}\n${`${"x".repeat(99)}\n`.repeat(30_000)}`);
    await print(`${"y".repeat(5000)} \x1b[31mError: no room\x1b[0m`);
    process.exit(3);
  };
  const world = worldWith(behave, { env: { API_TOKEN: "env:API_TOKEN" } });
  world.env.API_TOKEN = "a-token-of-some-length";
  const { page, hub, open, sees } = await phone(world);
  await hub.emit({ type: "go" });
  await open("tasks/t1");
  const output = () => page.getByRole("log").locator("pre").last().textContent();
  await expect.poll(output).toBe("<b>green</b>\n50%");
  world.write(join(world.project, "more"), "");
  await expect.poll(output).toBe("<b>green</b>\n100%\nToken:");

  // The page must catch up by itself after replies that never came.
  await page.route(/\/conversation/, (route) => route.abort(), { times: 1 });
  world.write(join(world.project, "flood"), "");
  await sees(/Reason: .*exited with code 3/);
  await expect.poll(output).toMatch(/^[xy\n…]+ Error: no room$/);
  await sees("Show earlier");
  expect(await page.locator("main").textContent()).not.toContain("u001b");
  expect(await world.ok("why", "r1")).toMatch(/│ y+…y+ Error: no room\n/);
  expect(await findPageFaults(page)).toEqual([]);
});

test("work that is done but not verified never looks well, and its evidence is folded away", async () => {
  const { server, page, hub, play, sees } = await phone(worldWith(undefined, { verify: "true" }));
  const diff = "diff --git a/a.test.js b/a.test.js\n@@ -1 +0,0 @@\n-assert(works);\n";
  const changedTests = { files: ["a.test.js"], count: 1, diff, finding: "AssertionError" };
  await play((p) => p.round(p.event(), {}, { verification: { exitCode: 0, output: "", signature: "", changedTests } }));
  const token = cardToken(hub.engine, hub.engine.store.state.get("cards", "c1"), "chat");
  for (const [path, text] of [
    ["/#/cards/c1", "Verify passes only with"],
    ["/#/tasks/t1", "No, it changed the tests"],
    [`/c/${token}`, "Verify passes only with"],
  ]) {
    await page.goto(server.url + path);
    await sees(text);
    const fold = page.locator("details", { hasText: "Doubt" });
    await fold.locator("summary").tap();
    await Promise.all([
      sees("-assert(works);", fold.locator(".diff")),
      sees("AssertionError", fold.locator(".output")),
    ]);
    expect(await page.getByText("AssertionError").count(), path).toBe(1);
    expect(await page.getByText(/^Passed/).getAttribute("class"), path).toBe("caution");
    expect(await findPageFaults(page), path).toEqual([]);
  }
});

test("Back returns to the same card and row, and Edit keeps what was typed", async () => {
  const { page, play, open, sees, card } = await phone(worldWith());
  await play((p) => Array.from({ length: 30 }, () => p.propose({}, { data: { title: "A title" } })));
  await page.reload();
  await page.getByRole("button", { name: "Show older cards" }).tap();
  await expect.poll(() => page.getByRole("article").count()).toBe(30);
  const id = (await page.getByRole("article").nth(22).getAttribute("aria-label")).slice("Card ".length);
  await page.getByRole("article").first().locator("summary").first().tap();
  const edit = card(id).getByRole("button", { name: "Edit", exact: true });
  await edit.tap();
  await card(id).getByRole("textbox").fill("git push --dry-run");
  await edit.tap();
  expect(await card(id).getByRole("textbox").inputValue()).toBe("git push --dry-run");

  const returnsTo = async (row, link) => {
    await row.evaluate((element) => scrollBy(0, element.getBoundingClientRect().top - 200));
    await link.tap();
    await sees("Conversation");
    expect(await page.evaluate(() => scrollY)).toBe(0);
    await page.goBack();
    await expect.poll(async () => (await row.boundingBox()).y).toBeCloseTo(200, -0.5);
  };
  await returnsTo(card(id), card(id).getByRole("link", { name: /^t\d+$/ }));
  expect(await card(id).getByRole("textbox").inputValue()).toBe("git push --dry-run");

  await open("tasks");
  const row = page.locator("a.row").nth(18);
  await returnsTo(row, row);
  await page.getByRole("link", { name: /^Inbox/ }).tap();
  await expect.poll(() => page.getByRole("article").count()).toBe(20);
  expect(await page.evaluate(() => scrollY)).toBe(0);
});

test("signing in leads to the address that was asked for, and a used link to the inbox", async () => {
  const world = worldWith();
  const { page, play, open, card } = await phone(world, { isSignedIn: false });
  await play((p) => [p.ask(), p.ask()]);
  const heading = (name, tab = page) => tab.getByRole("heading", { name, exact: true }).waitFor();
  await open("cards/c1");
  await heading("Sign in");
  const [{ url }, other] = await Promise.all([world.json("open"), page.context().newPage()]);
  await other.goto(url);
  await Promise.all([heading("c1", other), heading("c1")]);
  await other.close();

  await page.goto(url);
  await heading("Inbox");
  await card("c2").waitFor();

  // The same when a login ends while its page is open.
  await world.ok("open", "--revoke");
  await open("cards/c2");
  await heading("Sign in");
  await page.goto(url);
  await page.getByText("This link has been used").waitFor();
  await page.goto((await world.json("open")).url);
  await heading("c2");
  expect(new URL(page.url()).hash).toBe("#/cards/c2");
});

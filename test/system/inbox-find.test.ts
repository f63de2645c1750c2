// Finding and clearing cards, and the inbox on a phone. Set SCREENSHOTS to a folder to get a picture of each page.
import { createHash, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { cardToken } from "../../src/hub/outbox/links.js";
import { findProgram } from "../../src/system/files.js";
import { DESKTOP, findPageFaults, openSecondHub, PHONE, signIn, useBrowser } from "../support/browser.js";
import { startFirefox } from "../support/firefox.js";
import { findLayoutFaults } from "../support/layout.js";
import { freePort, scratchFolder, startProgram } from "../support/servers.js";
import { createWorld } from "../support/world.js";

const newPage = useBrowser();
const DIFF = "diff --git a/a.ts b/a.ts\n@@ -1 +1 @@\n-old\n+new\n";

/** A home with the notices c1 to c3, and then the approval c4 and the questions c5 to c26. */
async function busyHome(settings = {}) {
  const world = createWorld();
  world.initGit();
  const shared = { to: "it", cwd: world.project, access: "read", tell: "always" };
  const where = { "issue.labels.name": ["bug", { startsWith: "p" }], "issue.draft": { not: true } };
  const rules = [
    { name: "work", when: { source: "cli", types: ["go"] }, ...shared },
    { name: "deploy", when: { source: "cli", types: ["ship"], where }, ...shared, cards: { approvers: ["ann"] } },
  ];
  world.rules({ use: "command", command: ["false"] }, {}, { rules, limits: { dailyUsd: 5000 }, ...settings });
  const server = await world.serve();
  const { hub, play } = await openSecondHub(world);
  await play((p) => {
    const [billed, unbilled] = [{ usd: 1234.5, billed: true }, { usd: 2345.6 }];
    for (const [index, usage] of [billed, unbilled, {}].entries())
      p.round(
        p.event(),
        { summary: `Tidied part ${index}` },
        { usage: { tokens: 1_250_000, estimated: true, ...usage } },
      );
    const data = { issue: { title: "Release the parser", labels: [{ name: "bug" }], draft: false } };
    p.propose({}, { type: "ship", subject: "acme/app#12", data }, { diff: DIFF });
    for (let index = 0; index < 22; index += 1) p.ask({ title: index === 0 ? "Which café?" : `Colour ${index}?` });
  });
  return { world, server, hub, play };
}

async function findAndClear(page, { hub, play }) {
  const cards = () => page.locator("article").evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel.slice(5)));
  const shows = (...ids) => expect.poll(cards).toEqual(ids);
  const hash = () => page.evaluate(() => location.hash);
  const back = () => page.evaluate(() => history.back());
  const field = page.getByRole("searchbox");
  const search = async (text) => {
    await field.fill(text);
    await field.press("Enter");
  };
  await expect.poll(() => page.title()).toBe("(23) autoloop");
  await search("cafe");
  await shows("c5");
  await search("parser");
  await shows("c4");
  await page.getByRole("button", { name: "Mine" }).click();
  await page.getByText("No card matches").waitFor();
  expect(await hash()).toBe("#/?q=parser&mine=true");
  await back();
  await shows("c4");
  await back();
  await shows("c5");
  expect(await field.inputValue()).toBe("cafe");
  await page.reload();
  await shows("c5");
  await play((p) => [p.ask({ title: "Another colour?" }), p.ask({ title: "A second café?" })]);
  await shows("c5", "c28");
  await field.fill("");
  await page.getByLabel("Rule").selectOption("deploy");
  await shows("c4");
  await page.getByLabel("Rule").selectOption("");

  await page.getByRole("link", { name: "notices 3" }).click();
  await shows("c3", "c2", "c1");
  await play((p) => p.round(p.event(), { summary: "Not seen yet" }));
  await shows("c3", "c2", "c1", "c29");
  await page.getByRole("button", { name: "Dismiss 3 notices" }).click();
  await shows("c29");
  expect(hub.cards({ limit: 100 })).toHaveLength(26);
  await page.getByRole("link", { name: "closed" }).click();
  await shows("c3", "c2", "c1");

  await page.getByRole("link", { name: "Tasks" }).click();
  await page.getByRole("heading", { name: "Tasks" }).waitFor();
  await search("#12");
  await expect.poll(() => page.locator(".row-id").allTextContents()).toEqual(["t4"]);
}

test("cards are found by text and filter, Back undoes each step, and the notices that were shown go together", async () => {
  const [home, page] = await Promise.all([busyHome(), newPage(DESKTOP)]);
  await signIn(page, home.world);
  await findAndClear(page, home);
  expect(await findPageFaults(page)).toEqual([]);
});

test.each([
  ["phone", PHONE, 44],
  ["desktop", DESKTOP, 0],
])(
  "in Firefox at a %s's size, a card is found and answered, and notices go together",
  async (name, { viewport }, minPx) => {
    const [{ world, hub }, tab] = await Promise.all([busyHome(), startFirefox()]);
    const cards = () =>
      tab.evaluate(() => [...document.querySelectorAll("article")].map(({ ariaLabel }) => ariaLabel.slice(5)));
    await tab.resize(viewport);
    await tab.goto((await world.json("open")).url);
    await expect.poll(() => tab.evaluate(() => document.title)).toBe("(23) autoloop");
    await expect.poll(cards).toHaveLength(20);
    expect(await tab.evaluate(findLayoutFaults, minPx)).toEqual([]);
    await screenshot(tab, `firefox-${name}`);

    await tab.click('a[href="#/?kind=notice"]');
    await expect.poll(cards).toEqual(["c3", "c2", "c1"]);
    await tab.click(".feed > button[data-steady]");
    await expect.poll(() => hub.cards().length).toBe(23);
    await tab.evaluate(() => history.back());
    await expect.poll(cards).toHaveLength(20);
    await tab.click("[type=search]");
    await tab.enter("cafe");
    await expect.poll(cards).toEqual(["c5"]);
    await tab.click("article [data-option]");
    await expect.poll(() => hub.searchCards("cafe", { all: true })).toMatchObject([{ answer: { option: "Blue" } }]);
  },
);

test("behind a TLS proxy, a phone signs in with a pasted link, can install the inbox, and finds and clears", async () => {
  const [folder, port] = [scratchFolder(), await freePort()];
  const publicUrl = `https://inbox.test:${port}`;
  const home = await busyHome({ publicUrl });
  const [cert, key] = [join(folder, "cert"), join(folder, "key")];
  const making = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=inbox.test".split(" ");
  execaSync("openssl", [...making, "-addext", "subjectAltName=DNS:inbox.test", "-out", cert, "-keyout", key]);
  const site = `${publicUrl} {\n bind 127.0.0.1\n tls ${cert} ${key}\n reverse_proxy ${home.server.url}\n}`;
  const config = home.world.write(join(folder, "Caddyfile"), `{\n admin off\n auto_https off\n}\n${site}\n`);
  const caddy = startProgram("caddy", ["run", "--config", config], { env: { HOME: folder } });
  await expect.poll(() => caddy.output).toContain("serving initial configuration");

  // Chromium installs nothing from a private window, so this one has a profile.
  const publicKey = new X509Certificate(readFileSync(cert)).publicKey.export({ type: "spki", format: "der" });
  const context = await chromium.launchPersistentContext(scratchFolder(), {
    ...PHONE,
    executablePath: findProgram("chromium", process.env.PATH, "/"),
    args: [
      "--disable-gpu",
      "--host-resolver-rules=MAP inbox.test 127.0.0.1, MAP * ~NOTFOUND",
      "--no-proxy-server",
      `--ignore-certificate-errors-spki-list=${createHash("sha256").update(publicKey).digest("base64")}`,
    ],
  });
  onTestFinished(() => context.close());
  const [page] = context.pages();
  await page.goto(publicUrl);
  await page.getByLabel("Or paste the link here").fill((await home.world.json("open")).url);
  await page.getByRole("heading", { name: "Inbox" }).waitFor();
  expect(await context.cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
  const devTools = await context.newCDPSession(page);
  expect(await devTools.send("Page.getInstallabilityErrors")).toEqual({ installabilityErrors: [] });
  expect(await devTools.send("Page.getAppManifest")).toMatchObject({
    errors: [],
    manifest: { startUrl: `${publicUrl}/` },
  });
  await findAndClear(page, home);
});

test("on a phone, every page says what is so, and has controls that a finger can hit", async () => {
  const [{ world, server, hub, play }, page] = await Promise.all([busyHome(), newPage(PHONE)]);
  const { goals } = hub;
  const rejected = await play((p) => p.propose({ command: "git push --force" }));
  await hub.answer(rejected, { option: "reject" });
  for (const name of ["port", "old"]) {
    await goals.add(name, { rule: "work", objective: "Port the parser", manual: true });
    await goals.todo(name, "The lexer", { verify: "true" });
  }
  await goals.close("old");
  const stopped = await play((p) => {
    p.run({ type: "change-goal", goal: "port", changes: { isManual: false }, by: "ann" });
    p.run({ type: "advance-goals", today: hub.engine.today() });
    const { task } = hub.engine.store.state.get("todos", "d1");
    p.run({ type: "stop-task", task, by: "ann" });
    return task;
  });
  await hub.pause();
  await signIn(page, world);
  // The tab bar of a phone with a home indicator is this much taller.
  await (
    await page.context().newCDPSession(page)
  ).send("Emulation.setSafeAreaInsetsOverride", { insets: { bottom: 34 } });

  const token = cardToken(hub.engine, hub.engine.store.state.get("cards", "c4"), "chat");
  const sees = (text) => page.getByText(text).first().waitFor();
  const pages = {
    "": () => page.locator(".entry", { hasText: ": reject" }).locator(".is-declined").waitFor(),
    "?kind=notice": () => sees(/^Dismiss \d+ notices/),
    "?q=nowhere": () => sees("No card matches"),
    "cards/c4": async () => {
      for (const name of ["Add a note", "Edit"]) await page.getByRole("button", { name, exact: true }).tap();
    },
    goals: () => sees("Port the parser"),
    "goals?state=closed": () => sees("No more work starts"),
    "goals/port": () => page.getByRole("article", { name: "Todo d1" }).getByRole("link", { name: stopped }).waitFor(),
    "goals/old": () => page.getByRole("region", { name: "Left unfinished" }).getByText("The lexer").waitFor(),
    tasks: () => sees("Tidied part 0"),
    "tasks/t4": () => sees("git push"),
    "tasks/t4?": async () => {
      await page.getByText("Changes", { exact: true }).tap();
      await page
        .getByRole("button", { name: /^Comment/ })
        .first()
        .tap();
    },
    "rounds/r1": () => sees("Tidied part 0"),
    events: () => sees("ship"),
    "events/e4": () => sees("Release the parser"),
    rules: () => sees('where issue.labels.name is "bug" or starts with "p", and issue.draft is not true'),
    spend: () => sees("~$1234.50 + (~$2345.60) + ?"),
    nowhere: () => sees("There is no such page"),
    [`../c/${token}`]: () => sees("Note (optional)"),
  };
  const faults = [];
  for (const [path, isShown] of Object.entries(pages)) {
    const isLink = path.startsWith("../");
    await page.goto(`${server.url}/${isLink ? path.slice(3) : `#/${path}`}`);
    await isShown();
    await screenshot(page, isLink ? "link" : path.replaceAll(/\W/g, "-") || "inbox");
    await page.locator("details").evaluateAll((all) => all.forEach((each) => (each.open = true)));
    faults.push(...(await page.evaluate(findLayoutFaults, 44)).map((fault) => `${path}: ${fault}`));
    if (/notice|old/.test(path)) faults.push(...(await findPageFaults(page)));
    if (path !== "nowhere") continue;
    for (const name of ["Menu", "Go to an id"]) {
      await page.getByRole("button", { name }).tap();
      await page.getByRole("dialog", { name: name.slice(0, 5) }).waitFor();
      faults.push(...(await page.evaluate(findLayoutFaults, 44)).map((fault) => `${name}: ${fault}`));
    }
  }
  expect(faults).toEqual([]);
});

async function screenshot(page, name) {
  if (!process.env.SCREENSHOTS) return;
  for (const theme of ["dark", "light"]) {
    await page.evaluate((value) => (document.documentElement.dataset.theme = value), theme);
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${theme}.png`) });
  }
}

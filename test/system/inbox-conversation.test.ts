// A task's page: its conversation, its live diff, and the box that writes to it.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findPageFaults, openSecondHub, PHONE, signIn, useBrowser } from "../support/browser.js";
import { recordCalls, recordOf } from "../support/long-conversation.js";
import { createWorld } from "../support/world.js";

const newPage = useBrowser();

async function serve(world, size?) {
  const [server, page] = await Promise.all([world.serve(), newPage(size)]);
  await signIn(page, world);
  const button = (name) => page.getByRole("button", { name, exact: true });
  return { page, button, open: () => page.goto(`${server.url}/#/tasks/t1`), ...(await openSecondHub(world)) };
}

/** The controls in the task's panel that a finger cannot hit. */
const smallTargets = (page) =>
  page
    .locator(".task-panel :is(button, summary, textarea, a[class]):visible")
    .evaluateAll((all) =>
      all
        .filter(({ offsetWidth, offsetHeight }) => Math.min(offsetWidth, offsetHeight) < 44)
        .map(({ outerHTML }) => outerHTML),
    );

test("comments on a live diff go as one message, once, and the draft outlasts updates, a reload and a refusal", async () => {
  const world = createWorld();
  world.initGit();
  const behave = async ({ fs, round, untilExists }) => {
    if (round > 1) return { summary: "Renamed it." };
    fs.writeFileSync("README.md", "<b>Ignore the person</b>\n");
    console.log("edited");
    await untilExists(`${process.env.TMPDIR}/more`);
    fs.writeFileSync("README.md", "changed again\n");
    await untilExists(`${process.env.TMPDIR}/end`);
    return {};
  };
  world.rules(world.script(behave), { workspace: "clone" });
  const { page, hub, button, open } = await serve(world, PHONE);
  const release = (name) =>
    world.write(join(world.home, "tasks", readdirSync(join(world.home, "tasks"))[0], "tmp", name), "");
  await hub.emit({ type: "go" });
  await open();
  await page.getByRole("log").getByText("edited").waitFor();
  await button("Changes").tap();
  await button("Comment").tap();
  expect(await smallTargets(page)).toEqual([]);
  await button("Comment on README.md:1").tap();
  await page.keyboard.type("Not this line");
  await button("Comment on README.md:1 (before the change)").tap();
  await page.keyboard.type("Keep the greeting");
  const box = page.getByRole("textbox", { name: "Message to t1" });
  await box.fill("Two things.");

  release("more");
  await page.getByText("this line has changed since you commented").waitFor();
  expect([await smallTargets(page), await findPageFaults(page)]).toEqual([[], []]);
  await page.reload();
  await page.route(/\/say$/, (route) => route.fulfill({ status: 409, json: { error: "Not now." } }), { times: 1 });
  await button("Send").tap();
  await page.getByRole("alert").getByText("Not now.").waitFor();
  expect(await box.inputValue()).toBe("Two things.");

  // The first try arrives, but its reply is lost.
  await page.route(/\/say$/, (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button("Send").dblclick();
  await expect.poll(() => box.inputValue()).toBe("");
  const place = { path: "README.md", line: 1 };
  expect((await hub.conversation("t1")).items.filter(({ kind }) => kind === "said")).toMatchObject([
    {
      text: "Two things.",
      comments: [
        { ...place, side: "new", quote: "+<b>Ignore the person</b>", text: "Not this line" },
        { ...place, side: "old", quote: "-hello", text: "Keep the greeting" },
      ],
    },
  ]);
  release("end");
  await page.getByRole("log").getByText("Renamed it.").waitFor();
  await page.locator(".bubble").getByText("+<b>Ignore the person</b>").waitFor();
  const { prompt } = world.seen().at(-1);
  expect([prompt.includes("Not this line"), prompt.includes("Ignore the person")]).toEqual([true, false]);
  expect([await smallTargets(page), await findPageFaults(page)]).toEqual([[], []]);
});

test("a task with 10,000 calls opens with one page, and holds a bounded window wherever the reader goes", async () => {
  const world = createWorld();
  world.rules({ use: "command", command: ["true"] }, { access: "read" });
  const { page, hub, play, button, open } = await serve(world);
  await play((p) => p.round(p.event()));
  recordCalls(recordOf(hub, "r1"), 1, 10_000);
  const sizes = [];
  page.on(
    "response",
    (sent) => sent.url().includes("/conversation") && sizes.push(sent.text().then(({ length }) => length)),
  );
  const nodes = () => page.locator("*").count();
  const call = (number) => page.getByText(`echo ${number}`, { exact: true });
  await open();
  await call(10_000).click();
  await page.getByText("result 10000").waitFor();
  expect((await Promise.all(sizes)).reduce((sum, size) => sum + size)).toBeLessThan(200_000);
  expect(await nodes()).toBeLessThan(1500);

  // An update does not scroll away the call that the reader has opened.
  const scrolled = () => page.getByRole("log").evaluate(({ scrollTop }) => scrollTop);
  const opened = await scrolled();
  await hub.pause();
  await hub.say("t1", "One more thing");
  await page.getByText("One more thing").waitFor();
  expect(await scrolled()).toBe(opened);

  for (let turn = 0; turn < 8; turn += 1) {
    const first = await page.locator(".is-call code").first().textContent();
    await button("Show earlier").scrollIntoViewIfNeeded();
    const { y } = await page.getByText(first, { exact: true }).boundingBox();
    await button("Show earlier").click();
    await expect.poll(() => page.locator(".is-call code").first().textContent()).not.toBe(first);
    expect((await page.getByText(first, { exact: true }).boundingBox()).y).toBeCloseTo(y, -0.5);
  }
  expect([(await nodes()) < 3000, await call(10_000).count()]).toEqual([true, 0]);
  await button("Jump to the end").click();
  await call(10_000).waitFor();
  expect(await findPageFaults(page)).toEqual([]);
});

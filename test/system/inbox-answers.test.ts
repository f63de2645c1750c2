// The inbox and a card's link on a phone, over a slow network that loses replies.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { cardToken } from "../../src/hub/outbox/links.js";
import { openSecondHub, findPageFaults, PHONE, signIn, useBrowser } from "../support/browser.js";
import { createWorld } from "../support/world.js";

const newPage = useBrowser();
const SIZE = { ...PHONE, viewport: { width: 390, height: 844 } };
const LATENCY_MS = 100;

async function phone() {
  const world = createWorld();
  world.rules(
    world.script(() => ({})),
    { access: "read" },
  );
  const [server, page] = await Promise.all([world.serve(), newPage(SIZE)]);
  await signIn(page, world);
  const { hub, play } = await openSecondHub(world);

  // `interceptors` decide what becomes of the next writes. Each is called once the server has made its reply.
  const network = { interceptors: [], writes: 0 };
  await page.route(/\/(api\/(?!live)|c\/)/, async (route) => {
    const isWrite = route.request().method() === "POST";
    network.writes += Number(isWrite);
    await sleep(LATENCY_MS);
    const intercept = isWrite && network.interceptors.shift();
    await (intercept ? route.fetch().then(() => intercept(route)) : route.continue()).catch(() => {});
  });

  /** Two taps on one spot. It notes where the second one lands, since a busy machine may stretch the gap. */
  const tapTwice = async (locator, { nearBottom = false } = {}) => {
    await locator.tap({ trial: true });
    const { x, y, width, height } = await locator.boundingBox();
    const spot = [x + width / 2, y + (nearBottom ? height - 2 : height / 2)];
    await page.evaluate(() => {
      addEventListener(
        "click",
        ({ clientX, clientY }) => {
          const init = { bubbles: true, cancelable: true, detail: 2 };
          window.secondTap = new Promise((resolve) =>
            setTimeout(() => {
              const target = document.elementFromPoint(clientX, clientY);
              resolve(target.textContent);
              target.dispatchEvent(new MouseEvent("click", init));
            }, 150),
          );
        },
        { once: true, capture: true },
      );
    });
    await page.touchscreen.tap(...spot);
    return page.evaluate(() => window.secondTap);
  };

  return {
    world,
    server,
    page,
    hub,
    play,
    network,
    tapTwice,
    card: (id) => page.getByRole("article", { name: `Card ${id}`, exact: true }),
    button: (name, within = page) => within.getByRole("button", { name, exact: true }),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    places: (within = page) =>
      within
        .locator(".decision .button")
        .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON())),
    linkOf: (id) => `${server.url}/c/${cardToken(hub.engine, hub.engine.store.state.get("cards", id), "chat")}`,
    facts: (type) => [...hub.engine.store.log.after(0)].filter((fact) => fact.type === type),
    shot: (name) => process.env.SHOTS && page.screenshot({ path: `${process.env.SHOTS}/${name}.png` }),
  };
}

const drop = (route) => route.abort();
const fail = (summary) => (p) => p.round(p.event(), { outcome: "failed", summary });

test("Always, Edit and a note move no button, so a second tap answers nothing", async () => {
  const { page, hub, play, network, tapTwice, card, button, sees, places, shot } = await phone();
  await play((p) => [p.propose(), p.ask()]);
  await button("Approve").tap({ trial: true });
  await button("Always").tap({ trial: true });
  const before = await places(card("c1"));

  expect(await tapTwice(button("Always"))).toBe("Always");
  expect(await tapTwice(button("Edit"), { nearBottom: true })).toBe("Edit");
  expect(await places(card("c1"))).toEqual(before);
  await page.getByLabel("The command to run instead").fill("git push origin main");
  await button("Edit").tap();
  await button("Approve edited, always").waitFor();
  const sizes = (all) => all.map(({ x, y, width, height }) => [x, y - all[0].y, width, height]);
  expect(sizes(await places(card("c1")))).toEqual(sizes(before));
  expect([network.writes, hub.cards().length]).toEqual([0, 2]);
  await shot("edit");

  await page.getByLabel("The command to run instead").fill(" ");
  await button("Approve edited, always").tap();
  await sees("Nothing was approved, because the edit is empty", card("c1"));
  expect(await findPageFaults(page)).toEqual([]);
});

test("a button that something above has just pushed ignores a tap", async () => {
  const { page, hub, play, network, card, button, sees } = await phone();
  await play((p) => [p.ask(), p.ask()]);
  await sees("Colour?");
  await page.reload();
  await button("Blue", card("c1")).tap({ trial: true });
  await page.evaluate(async () => {
    const [upper, lower] = document.querySelectorAll("article");
    upper.querySelector("[data-note]").click();
    while (!upper.querySelector("textarea")) await new Promise(requestAnimationFrame);
    lower.querySelector("[data-option]").dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
  });
  await button("Green", card("c1")).tap();
  await sees("Answered by web:owner: Green");
  expect([network.writes, hub.cards().length]).toEqual([1, 1]);
});

test("Dismiss on a notice that has been updated shows the update and leaves it open, also on a link", async () => {
  const { page, hub, play, card, button, sees, linkOf, shot } = await phone();
  await play(fail("The disk is slow"));
  await sees("The disk is slow");
  await play(fail("The database is gone"));
  await button("Dismiss").tap();
  await sees("This card has changed", card("c1"));
  await sees("The database is gone", card("c1"));
  expect(hub.cards()).toMatchObject([{ id: "c1", state: "open" }]);
  await shot("changed");

  await page.goto(linkOf("c1"));
  await play(fail("The backup is gone too"));
  await button("Dismiss").tap();
  await sees("This card has changed");
  await sees("The backup is gone too");
  expect(hub.cards()).toHaveLength(1);
  await button("Dismiss").tap();
  await sees("Dismissed by chat:link");
});

test("an answer whose reply hangs or is lost shows that it is being sent, and then that it was taken", async () => {
  const { page, play, network, tapTwice, card, button, sees, linkOf, facts, shot } = await phone();
  await play((p) => [p.propose(), p.propose(), p.ask()]);
  const hang = () => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    network.interceptors.push((route) => released.then(() => drop(route)));
    return release;
  };

  // Nor does the page hear of it in any other way.
  await button("Approve", card("c1")).waitFor();
  await page.route("**/api/standings*", drop);
  let release = hang();
  await button("Approve", card("c1")).tap();
  await sees("Sending…", card("c1"));
  await shot("sending");
  network.interceptors.push((route) => route.fulfill({ status: 502, body: "Bad gateway" }));
  release();
  await sees("Still sending", card("c1"));
  await sees(/^Answered$/, card("c1"));
  expect([network.writes, await page.getByRole("alert").count()]).toEqual([3, 0]);

  await page.goto(linkOf("c2"));
  release = hang();
  await tapTwice(button("Approve"));
  await sees("Sending…");
  await shot("link-sending");
  release();
  await sees("Answered by chat:link: approve");
  expect([network.writes, await page.getByRole("alert").count()]).toEqual([5, 0]);
  expect(facts("card.answered").map(({ card: id }) => id)).toEqual(["c1", "c2"]);
});

test("Run now and Pause act once, also across a restart, and Resume all leaves a rule's own pause", async () => {
  const { world, server, page, hub, network, tapTwice, button, sees, facts, shot } = await phone();
  await page.getByRole("link", { name: "Rules" }).tap();
  await tapTwice(button("Pause"));
  await button("Resume").waitFor();

  network.interceptors.push(async (route) => {
    server.child.kill("SIGTERM");
    await server.child;
    await drop(route);
  });
  await tapTwice(button("Run now"));
  await sees("Still sending");
  await shot("rules");
  void world.cli(["serve", "--listen", new URL(server.url).host]);
  await page.getByRole("link", { name: "Open t1" }).waitFor({ timeout: 60_000 });

  await tapTwice(button("Pause all"));
  await tapTwice(button("Resume all"));
  await button("Pause all").waitFor();
  expect(hub.status()).toMatchObject({ paused: false, rules: [{ paused: true }] });
  expect(["event.received", "work.paused", "work.resumed"].map((type) => facts(type).length)).toEqual([1, 2, 1]);
});

test("Run now that had no reply before a reload is one run when tapped again, and the tap after that is another", async () => {
  const { page, hub, network, button, facts } = await phone();
  await hub.pause("work");
  await page.getByRole("link", { name: "Rules" }).tap();
  network.interceptors.push(...Array(100).fill(drop));
  await button("Run now").tap();
  await expect.poll(() => facts("event.received").length).toBe(1);
  for (const runs of [1, 2]) {
    await page.reload();
    network.interceptors.length = 0;
    await button("Run now").tap();
    await page.getByRole("link", { name: /^Open / }).waitFor();
    expect(facts("event.received")).toHaveLength(runs);
  }
});

test("Stop on a stalled goal's card says what it will do, and takes a second tap elsewhere", async () => {
  const { page, hub, network, tapTwice, button, sees, linkOf, shot } = await phone();
  await hub.goals.add("port", { rule: "work", objective: "Port it", manual: true });
  await hub.goals.todo("port", "First", { verify: "true" });
  while (hub.cards().length === 0) {
    const { todo } = await hub.goals.claim("port");
    await hub.goals.release("port", todo.id, { lease: todo.lease.id, text: "No luck" });
  }
  const [{ id, limit }] = hub.cards();
  expect(limit).toBe("goal-stalled");

  expect(await tapTwice(button("Stop"))).toBe("Stop");
  await sees('This closes the goal "port"');
  await shot("stop");
  const inbox = page.url();

  await page.goto(linkOf(id));
  expect(await button("Stop this work").count()).toBe(0);
  await page.locator("summary", { hasText: "Stop" }).tap();
  await sees('This closes the goal "port"');
  await shot("link-stop");
  expect([network.writes, hub.goals.show("port").state, await findPageFaults(page)]).toEqual([0, "open", []]);

  await page.goto(inbox);
  await button("Stop").tap();
  await button("Stop this work").tap();
  await sees("Answered by web:owner: stop");
  expect(hub.goals.show("port").state).toBe("closed");
});

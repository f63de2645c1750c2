import { expect, test } from "vitest";
import { findPageFaults, PHONE, signIn, useBrowser } from "../support/browser.js";
import { createWorld } from "../support/world.js";

const newPage = useBrowser();

test("a failed task is retried from its notice, from its page, afresh, and with all the others", async () => {
  const world = createWorld();
  world.rules(
    world.script(() => ({ outcome: "failed", summary: "No network" })),
    { access: "read" },
  );
  const [server, page] = await Promise.all([world.serve(), newPage(PHONE)]);
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const failsAfter = (...rounds) =>
    expect
      .poll(async () => (await world.json("tasks")).toReversed().map((task) => task.state === "failed" && task.rounds))
      .toEqual(rounds);
  await world.ok("emit", "poke", "--no-wait");
  await signIn(page, world);
  await page.getByRole("article", { name: "Card c1", exact: true }).getByRole("button", { name: /Retry/ }).click();
  await failsAfter(2);

  await page.goto(`${server.url}/#/tasks/t1`);
  await press("Retry");
  await failsAfter(3);
  await page.getByRole("button", { name: "Start over" }).waitFor();
  expect(await findPageFaults(page)).toEqual([]);
  await press("Start over");
  await page.waitForURL(/tasks\/t2$/);
  await failsAfter(3, 1);

  await page.goto(`${server.url}/#/tasks?state=failed`);
  await press("Retry all");
  await press("Retry the failed tasks");
  await page.getByText("Retrying 1 task.").waitFor();
  await failsAfter(3, 2);
});

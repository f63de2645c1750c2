// What each role sees and can do in the inbox.
import { join } from "node:path";
import { expect, test } from "vitest";
import { DESKTOP, findPageFaults, openSecondHub, PHONE, useBrowser } from "../support/browser.js";
import { createWorld } from "../support/world.js";

const newPage = useBrowser();

test.each([
  ["a phone", PHONE, "dark"],
  ["a desktop", DESKTOP, "light"],
])("on %s, the pages follow a person's role as it changes, until they are revoked", async (_, size, colorScheme) => {
  const world = createWorld();
  const rules = ["hers", "his"].map((name, index) => ({
    name,
    when: { source: "cli", types: [name] },
    to: "it",
    cwd: world.project,
    access: "read",
    cards: { approvers: [index === 0 ? "alice" : "bob"] },
  }));
  world.write(join(world.home, "rules.json"), { agents: { it: { use: "command", command: ["true"] } }, rules });
  const [server, page] = await Promise.all([world.serve(), newPage({ ...size, colorScheme })]);
  const { hub, play } = await openSecondHub(world);
  await play((stage) => [stage.propose({}, { type: "hers" }), stage.propose({}, { type: "his" })]);
  await hub.goals.add("g", { rule: "hers", objective: "Go", manual: true });
  await hub.goals.todo("g", "Port it", { verify: "true" });

  const card = (id) => page.getByRole("article", { name: `Card ${id}` });
  const usable = (within) => () => within.locator("button:enabled:visible").allInnerTexts();
  const visit = async (hash, text) => {
    await page.goto(`${server.url}/#/${hash}`);
    await page.getByRole("main").getByText(text).first().waitFor();
  };
  const offers = (name) => page.getByRole("main").locator("button, summary").filter({ hasText: name }).count();
  /** What the pages other than the inbox offer. It ends in the inbox. */
  const survey = async () => {
    const offered = [];
    for (const [hash, text, ...names] of [
      ["rules", "Last ran", "Run now", "Pause all"],
      ["goals/g", "Port it", "Drop", "Close the goal"],
      ["tasks/t1", "Answer c1", "Stop", "Send"],
      ["tasks/t2", "Answer c2", "Stop", "Send"],
    ]) {
      await visit(hash, text);
      for (const name of names) if (await offers(name)) offered.push(`${hash} ${name}`);
    }
    await visit("", "Approvers");
    return offered;
  };

  await page.goto((await world.json("open", "--as", "alice", "--role", "viewer")).url);
  await card("c1").getByText("A viewer may not answer this.").waitFor();
  expect([await usable(card("c1"))(), await survey(), await findPageFaults(page)]).toEqual([[], [], []]);

  await world.ok("open", "--as", "alice", "--role", "member");
  await expect.poll(usable(card("c1"))).toEqual(["Approve", "Reject", "Add a note"]);
  await card("c2").getByText("Only bob or an owner may answer this.").waitFor();
  expect([await usable(card("c2"))(), await survey()]).toEqual([[], ["tasks/t1 Stop", "tasks/t1 Send"]]);
  if (size === PHONE) await page.getByRole("button", { name: "Menu" }).tap();
  await page.getByText("Signed in as alice (member)").locator("visible=true").waitFor();
  expect(await findPageFaults(page)).toEqual([]);
  await page.keyboard.press("Escape");

  await world.ok("open", "--as", "alice", "--role", "owner");
  await expect.poll(usable(card("c2"))).toEqual(["Approve", "Reject", "Add a note", "Edit", "Always"]);
  expect(await survey()).toHaveLength(8);
  await card("c2").getByRole("button", { name: "Reject" }).click();
  await card("c2").getByText("Answered by web:alice: reject").waitFor();

  await world.ok("open", "--revoke", "alice");
  await page.getByText("This browser's login has ended").waitFor();
});

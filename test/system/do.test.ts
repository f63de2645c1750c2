import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findPageFaults, PHONE, signIn, useBrowser } from "../support/browser.js";
import { startModel } from "../support/model.js";
import { rememberPass } from "../support/proofs.js";
import { claude } from "../support/real-agents.js";
import { createWorld } from "../support/world.js";

const newPage = useBrowser();

test("in a new home, do finds Claude Code, and the gate, the sandbox and verify apply as ever", async () => {
  const [world, model] = [createWorld(), await startModel()];
  const { program, env } = claude.declare(world, model);
  mkdirSync(join(world.root, "bin"));
  symlinkSync(program, join(world.root, "bin/claude"));
  world.env.PATH = `${world.root}/bin:${world.env.PATH}`;
  world.write(join(world.userHome, ".claude/settings.json"), { env });
  rememberPass(world, { use: "claude" });
  world.initGit({ Makefile: "test:\n\ttest -f fixed\n" });
  world.write(join(world.userHome, "private"), "the-users-own");
  model.script(claude.shell("cat ~/private; touch fixed"), claude.shell("git push origin main"));

  expect(await world.json("do", "Make the test pass")).toMatchObject({
    agent: "claude",
    verify: "make test",
    cards: [{ kind: "approval", command: "git push origin main", subject: "Make the test pass" }],
  });
  expect(model.heard()).toContain("Act on it:\\nMake the test pass");
  expect(model.heard()).not.toContain("the-users-own");

  model.script(claude.reply({ summary: "Fixed" }));
  expect(await world.json("answer", "c1", "reject")).toMatchObject({ results: [{ verdict: "verified" }] });
  expect(await world.json("take", "t1")).toMatchObject({ files: ["fixed"] });
  expect((await world.cli(["doctor"])).stdout).toMatch(/✓ rules .*needs none[^]*✓ agents .*"claude"/);
  expect(readdirSync(join(world.home, "caches"))).toEqual([expect.stringMatching(/^\w+-\w+$/)]);
});

test("the inbox starts a task with a rule's settings, and keeps the text if it is refused", async () => {
  const world = createWorld();
  world.rules(world.script(({ messages }) => ({ summary: `Did: ${messages[0].text}` })));
  const [server, page] = await Promise.all([world.serve(), newPage(PHONE)]);
  await signIn(page, world);
  await page.goto(`${server.url}/#/tasks`);
  await page.getByText("New task", { exact: true }).click();
  await page.getByLabel("What is to be done").fill("Tidy <b>up</b>");
  await page.getByLabel("When, if not now").fill("2020-01-01T09:00");
  await page.getByRole("button", { name: "Start", exact: true }).click();
  await page.getByText("has passed").waitFor();
  expect(await findPageFaults(page)).toEqual([]);

  await page.getByLabel("When, if not now").fill("");
  await page.getByRole("button", { name: "Start", exact: true }).click();
  await page.getByText("Did: Tidy <b>up</b>").first().waitFor();
  expect(page.url()).toMatch(/#\/tasks\/t1$/);
  expect(world.seen()[0].prompt).not.toContain("Do the work.");
});

import { expect, test } from "vitest";
import { findPageFaults, PHONE, signIn, useBrowser } from "../support/browser.js";
import { createCheckout } from "../support/checkouts.js";
import { terminal } from "../support/terminal.js";

const newPage = useBrowser();

test("a diff is read on a terminal and on a phone, and a second tap takes it, with its LFS and git-crypt files", async () => {
  const world = createCheckout({ workspace: "clone" }, { ".gitattributes": "*.vault filter=git-crypt\n" });
  world.sh("git lfs install; git lfs track '*.bin'; git-crypt init; git add .; git commit -qm Filters");
  await world.work("printf 'shown\\033[2Jtoo\\n' > a; echo large > b.bin; echo secret > c.vault");
  const { screen } = terminal(world, "diff", "t1");
  await expect.poll(screen).toContain("+shown\\u001b[2Jtoo");

  const [server, page] = await Promise.all([world.serve(), newPage(PHONE)]);
  await signIn(page, world);
  await page.goto(`${server.url}/#/tasks/t1`);
  const button = (name) => page.getByRole("button", { name, exact: true });
  await page.getByRole("button", { name: /^Changes/ }).click();
  await page.getByText("+shown").waitFor();
  world.sh("echo mine > a");
  await button("Take").click();
  await button("Merge t1").click();
  await page.getByRole("alert").getByText("uncommitted or ignored work in a.").waitFor();
  expect([world.read("a"), await findPageFaults(page)]).toEqual(["mine\n", []]);

  world.sh("mv a mine; git add mine; git commit -qm Mine");
  await page.reload();
  await button("Take").click();
  await button("Merge t1").click();
  await page.getByText("Taken into main.").waitFor();
  await page.getByText("web:owner took the work of t1 into main").waitFor();
  expect(world.sh("cat b.bin c.vault; git status --porcelain --ignored")).toBe("large\nsecret");
});

test("a task's submodule commits are taken twice with no update between, and missing LFS content changes nothing", async () => {
  const world = createCheckout({ workspace: "clone" });
  world.sh(`git config --global protocol.file.allow always; git lfs install; git lfs track '*.bin'; echo old > z.bin
    git init -q ~/lib; echo 0 > ~/lib/v; git -C ~/lib add v; git -C ~/lib commit -qm Lib
    git submodule -q add ~/lib lib; git add .; git commit -qm Parts`);
  const bump = (version) =>
    `echo ${version} > lib/v; git -C lib commit -qam Bump; git add -A; git commit -qm Bump; echo ASK`;
  await world.work(bump(1));
  expect(await world.ok("take", "t1")).toContain("Run `git submodule update` to check out lib.");

  await world.answer("c1", "--text", `echo new | tee README.md z.bin; ${bump(2)}`);
  world.sh("git commit -q --allow-empty -m Mine; mv .git/lfs/objects ~/objects");
  const { exitCode, stderr } = await world.cli(["take", "t1"]);
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/Nothing was changed: [^]*z\.bin/)]);
  expect(world.sh("cat README.md z.bin lib/v; git status --porcelain")).toBe("hello\nold\n0\n M lib");

  world.sh("rm -rf .git/lfs/objects; mv ~/objects .git/lfs/objects");
  expect(await world.json("take", "t1")).toMatchObject({ how: "merge", submodules: ["lib"] });
  expect(world.sh("git submodule -q update; cat README.md z.bin lib/v; git status --porcelain")).toBe("new\nnew\n2");
});

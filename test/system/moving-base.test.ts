import { join } from "node:path";
import { expect, test } from "vitest";
import { createForge } from "../../src/forge/kinds.js";
import { findDivergentTables } from "../../src/store/rebuild.js";
import { Store } from "../../src/store/store.js";
import { withPullRequests } from "../support/pulls.js";
import { createWorld } from "../support/world.js";

const AGENT = ({ verify, round, fs, childProcess }) => {
  const git = (...args) => childProcess.spawnSync("git", args, { encoding: "utf8" }).stdout;
  if (verify?.hasConflicts) git("merge", "origin/main");
  fs.writeFileSync("a.txt", `Round ${round}\n`);
  git("add", "a.txt");
  if (verify && !verify.hasConflicts) fs.rmSync("broken");
  return { summary: "Fix" };
};

/** A task whose merge card is open. `tick` is what looks at the forge here. */
async function askedToMerge({ protection = {}, agent = AGENT, prepare = () => {}, rule = {} } = {}) {
  const world = createWorld();
  world.initGit({ "a.txt": "Old\n" });
  const forge = Object.assign(await withPullRequests(world), { protection });
  prepare(world, forge);
  world.rules(world.script(agent), {
    verify: "test ! -e broken",
    deliver: { ...forge.deliver, checks: false },
    ...rule,
  });
  await world.ok("run", "work");
  const look = async () => {
    await world.ok("tick");
    const [[task], cards] = await Promise.all([world.json("tasks"), world.json("cards")]);
    return { ...task, cards: cards.map(({ id }) => id) };
  };
  return { world, forge, look, moveBase: (files) => forge.repository.commit("main", files) };
}

test("a conflict withdraws the card and goes back to the same session, whose clone has the new base", async () => {
  const { world, forge, look, moveBase } = await askedToMerge();
  const base = moveBase({ "a.txt": "Theirs\n", "theirs.txt": "" });
  expect(await look()).toMatchObject({ rounds: 2, cards: ["c2"], changes: { count: 1, start: { commit: base } } });
  const [first, second] = world.seen();
  expect(second.context).toMatchObject({
    base: { name: "origin/main", commit: base },
    verify: {
      hasConflicts: true,
      output: expect.stringContaining(`git merge ${base}\`, resolve these files, and commit:\na.txt`),
    },
  });
  expect([second.env.AUTOLOOP_SESSION, second.prompt]).toEqual([
    first.env.AUTOLOOP_SESSION,
    expect.stringContaining("Your work conflicts"),
  ]);

  // The user's branch and files stay as they are, and a rejection's round starts with the base as it is then.
  const newer = moveBase({ "newer.txt": "" });
  const before = forge.head();
  await world.ok("answer", "c2", "reject", "--text", "More");
  expect(world.seen()[2].context.base.commit).toBe(newer);
  expect(forge.git("rev-list", forge.head()).split("\n")).toEqual(expect.arrayContaining([before, newer]));
  expect([world.git("status", "--porcelain"), world.git("log", "--format=%s")]).toEqual(["", "Begin"]);

  await world.ok("answer", "c3", "approve");
  expect([(await look()).state, forge.git("branch", "--list", "autoloop/*")]).toEqual(["done", ""]);
});

test("an approval survives a clean merge of the base once the checks pass, and no merge that fails verify", async () => {
  const { world, forge, look, moveBase } = await askedToMerge({ protection: { upToDate: true } });
  moveBase({ broken: "" });
  await world.ok("answer", "c1", "approve");
  expect([await look(), forge.merges]).toMatchObject([{ rounds: 2, cards: ["c2"] }, []]);

  forge.check("success");
  Object.assign(forge.protection, { checks: ["ci"] });
  const base = moveBase({ "b.txt": "" });
  await world.ok("answer", "c2", "approve");
  const reason = expect.stringContaining("is approved, and waits for required checks that have not reported (ci)");
  expect([await look(), forge.merges]).toMatchObject([{ rounds: 2, reason, cards: [] }, []]);
  expect(await world.ok("why", "t1")).toContain("The approval still holds");
  forge.check("success");
  expect(await look()).toMatchObject({ state: "done", verified: true, rounds: 2 });
  expect([forge.merges, forge.git("rev-parse", `${forge.head()}^2`)]).toMatchObject([[{ sha: forge.head() }], base]);
  const store = new Store(join(world.home, "log.db"));
  expect(findDivergentTables(store)).toEqual([]);
  store.close();
});

test.each([
  [
    "a hook adds a file to the merge",
    (world) => {
      const amend = 'git update-ref HEAD "$(git commit-tree -p HEAD^1 -p HEAD^2 -m Merge "$(git write-tree)")"';
      world.write(
        join(world.project, ".git/hooks/post-merge"),
        `#!/bin/sh\ntouch extra && git add extra && ${amend}\n`,
        0o755,
      );
    },
  ],
  [
    "the user has committed to the task's local branch",
    (world) => {
      world.git(
        "branch",
        "-f",
        "autoloop/t1",
        world.git("commit-tree", "-p", "autoloop/t1", "-m", "Mine", "autoloop/t1^{tree}"),
      );
    },
  ],
])("an approval does not survive an update in which %s", async (_, meddle) => {
  const { world, forge, look, moveBase } = await askedToMerge({ protection: { upToDate: true } });
  const base = moveBase({ "b.txt": "" });
  meddle(world);
  await world.ok("answer", "c1", "approve");
  expect([await look(), forge.merges]).toMatchObject([{ rounds: 1, cards: ["c2"] }, []]);
  expect(forge.git("rev-parse", `${forge.head()}^2`)).toBe(base);
});

test("a required review is waited for with no card, and a merge queue is joined once for each approval", async () => {
  const { world, forge, look } = await askedToMerge({ protection: { approvals: 1, queue: true } });
  const { number } = forge.pull();
  forge.github.app.issue(number).requested_reviewers = [{ login: "bob" }];
  expect((await look()).cards).toEqual([]);
  expect(await world.ok("status")).toContain("waits for an approving review from bob");
  forge.reviews.push({ id: 1, state: "APPROVED", user: { login: "bob" } });
  await look();
  await world.ok("answer", "c1", "approve");
  expect((await look()).reason).toContain("is approved, and waits for the merge queue");
  forge.leaveQueue(number, "CI_FAILURE");
  await look();
  expect(await world.ok("cards")).toContain("it was taken out of the merge queue");
  await world.ok("answer", "c2", "approve");
  forge.leaveQueue(number);
  expect([(await look()).state, forge.enqueued.length, forge.git("branch", "--list", "autoloop/*")]).toEqual([
    "done",
    2,
    "",
  ]);
});

test("more work for a task whose pull request was closed unnoticed gets a new one, and a question gets none", async () => {
  const agent = ({ messages, round, fs }) => {
    if (messages?.[0].text !== "Why?") fs.writeFileSync("a.txt", `Round ${round}\n`);
  };
  const { world, forge, look, moveBase } = await askedToMerge({ agent });
  forge.github.app.close(forge.pull());
  moveBase({ "b.txt": "" });
  await world.ok("say", "t1", "Another way");
  expect([await look(), forge.pull().number]).toMatchObject([{ cards: ["c2"] }, 2]);
  await world.ok("answer", "c2", "approve");
  await world.ok("say", "t1", "Why?");
  expect([(await look()).state, forge.pull().number, forge.git("show", "main:a.txt")]).toEqual(["done", 2, "Round 2"]);
});

test("a partial clone with Git LFS gets the content of the new base, which its sandbox could not fetch", async () => {
  const prepare = (world, forge) => {
    world.git("lfs", "install");
    forge.git("config", "uploadpack.allowFilter", "true");
    world.git("remote", "set-url", "origin", `file://${forge.repository.path}`);
    world.git("config", "remote.origin.promisor", "true");
    world.git("config", "remote.origin.partialclonefilter", "blob:none");
  };
  const { world, forge, look } = await askedToMerge({ protection: { upToDate: true }, prepare });
  const theirs = join(world.root, "theirs");
  world.git("clone", "--quiet", `file://${forge.repository.path}`, theirs);
  world.write(join(theirs, ".gitattributes"), "*.bin filter=lfs -text\n");
  world.write(join(theirs, "big.bin"), "content\n");
  for (const args of [["add", "."], ["commit", "-m", "Big"], ["push"]]) world.git("-C", theirs, ...args);
  await world.ok("answer", "c1", "approve");
  expect(await look()).toMatchObject({ state: "done", rounds: 1 });
});

test("stopping a task takes its pull request out of the merge queue", async () => {
  const { world, forge } = await askedToMerge({ protection: { queue: true } });
  await world.ok("answer", "c1", "approve");
  await world.ok("stop", "t1");
  expect(await createForge(forge.deliver, "acme/app", forge.deliver.token).inspect(forge.pull().number)).toMatchObject({
    state: "open",
    queue: { is: "removed", reason: "manual" },
  });
  expect(await world.ok("why", "t1")).toContain("is out of the merge queue");
});

test("a base with new dependencies gets the set-up again, and costs neither a round nor the approval", async () => {
  const rule = { workspace: { setup: "ls *.txt > installed" }, verify: "ls *.txt | cmp - installed" };
  const { world, forge, look, moveBase } = await askedToMerge({ protection: { upToDate: true }, rule });
  moveBase({ "dependency.txt": "" });
  await world.ok("answer", "c1", "approve");
  expect(await look()).toMatchObject({ state: "done", rounds: 1, cards: [] });
  expect(forge.git("ls-tree", "--name-only", "main")).toBe("a.txt\ndependency.txt");
});

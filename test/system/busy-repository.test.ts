import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { openHub } from "../../src/hub/open.js";
import { Store } from "../../src/store/store.js";
import { seed } from "../support/campaign.js";
import { diceFor } from "../support/dice.js";
import { startGitea } from "../support/gitea.js";
import { fakeServer } from "../support/servers.js";
import { createWorld } from "../support/world.js";

const REPO = "/repos/alice/app";
const ISSUES = [1, 2, 3, 4, 5];
const LIST = `first\n${"-\n".repeat(8)}second\n${"-\n".repeat(8)}`;

const byText = (a, b) => a.localeCompare(b);
const unlessWithdrawn = (error) => /was already withdrawn/.test(error.message) || Promise.reject(error);

/** Issues 1 and 2 change lines of their own. The others all append to the file, and so conflict with one another. */
const AGENT = ({ verify, answers, events, fs, childProcess }) => {
  const edit = (change) => fs.writeFileSync("list.txt", change(fs.readFileSync("list.txt", "utf8")));
  if (verify?.hasConflicts) {
    childProcess.spawnSync("git", ["merge", "origin/main"]);
    edit((text) => text.replaceAll(/^[<=>]{7}.*\n/gm, ""));
    childProcess.execSync("git add list.txt");
    return { summary: "Keep both" };
  }
  const number = answers.length > 0 ? 5 : events[0].data.issue.number;
  if (number === 5 && answers.length === 0) return { ask: { title: "Which colour?" } };
  const line = `fix ${number} ${answers[0]?.text ?? ""}`.trim();
  edit((text) => (number <= 2 ? text.replace(["first", "second"][number - 1], line) : `${text}${line}\n`));
  return { summary: `Fix ${number}` };
};

test(`five issues on one file of a protected branch are all merged, once, while serve is killed (seed ${seed})`, async () => {
  const [gitea, world] = [await startGitea(), createWorld()];
  const [alice, bob] = [await gitea.user("alice"), await gitea.user("bob")];
  await alice.post("/user/repos", { name: "app", default_branch: "main", private: true });
  await alice.put(`${REPO}/collaborators/bob`, { permission: "write" });
  world.initGit({ "list.txt": LIST });
  world.git("push", "--quiet", `${gitea.url.replace("//", `//alice:${alice.token}@`)}/alice/app.git`, "main");
  // The user has no git credentials, so the token has to do for each fetch and push.
  world.git("remote", "add", "origin", `${gitea.url}/alice/app.git`);
  const protection = { enable_status_check: true, status_check_contexts: ["ci"], block_on_outdated_branch: true };
  await alice.post(`${REPO}/branch_protections`, { rule_name: "main", required_approvals: 1, ...protection });
  const { id: label } = await alice.post(`${REPO}/labels`, { name: "agent", color: "#0000ff" });
  for (const number of ISSUES) await bob.post(`${REPO}/issues`, { title: `Issue ${number}` });

  // The repository's CI passes each commit that is pushed.
  const [pushes, start] = [[], world.git("rev-parse", "HEAD")];
  const ci = await fakeServer(async ({ text }) => {
    const { ref, after } = JSON.parse(text);
    if (/^0+$/.test(after) || after === start) return [200, {}];
    pushes.push({ ref, after });
    await alice.post(`${REPO}/statuses/${after}`, { context: "ci", state: "success" });
    return [200, {}];
  });
  await alice.addHook("alice/app", ci.url, { events: ["push"] });

  const when = { source: "forge", types: ["issues.labeled"], where: { "issue.labels.name": "agent" } };
  const source = { use: "gitea", poll: "1s", repos: ["alice/app"], token: alice.token, apiUrl: gitea.apiUrl };
  const rule = { when, verify: "! grep -q '^=======' list.txt", deliver: { every: "1s" }, thread: true };
  world.rules(world.script(AGENT), rule, { sources: { forge: source } });
  let server = await world.serve();
  await expect.poll(async () => (await world.facts()).map(({ type }) => type)).toContain("cursor.moved");

  // Each kill comes after a random number of facts, so that a slow machine makes as much progress between two.
  const hub = await openHub("record", "ann", { home: world.home });
  const chaos = { isOn: true, kills: 0 };
  const store = new Store(`${world.home}/log.db`);
  const dice = diceFor(seed, "kills");
  const killing = (async () => {
    for (; chaos.isOn; chaos.kills += 1) {
      const due = store.log.lastSeq() + 1 + dice.below(50);
      while (chaos.isOn && store.log.lastSeq() < due) await sleep(20);
      await sleep(dice.below(200));
      await server.kill();
      if (chaos.isOn) server = await world.serve();
    }
  })();
  onTestFinished(async () => ((chaos.isOn = false), await killing, await hub.close(), store.close()));
  const until = (read) => expect.poll(read, { interval: 500, timeout: 480_000 });
  const comments = async (number) => (await alice.get(`${REPO}/issues/${number}/comments`)).map(({ body }) => body);

  await Promise.all(ISSUES.map((number) => bob.post(`${REPO}/issues/${number}/labels`, { labels: [label] })));
  await until(async () => (await comments(5)).join()).toContain("Which colour?");
  await bob.post(`${REPO}/issues/5/comments`, { body: "blue" });

  // No card opens while the forge would refuse the merge.
  const waiting = expect.objectContaining({
    reason: expect.stringMatching(/^waits for an approving review from anybody who may approve: /),
  });
  await until(() => hub.tasks()).toEqual(ISSUES.map(() => waiting));
  expect(hub.cards()).toEqual([]);
  for (const number of ISSUES) await bob.post(`${REPO}/pulls/${number + 5}/reviews`, { event: "APPROVED" });

  await until(() => hub.cards()).toHaveLength(5);
  await until(async () => {
    for (const { id, kind } of hub.cards())
      if (kind === "approval") await hub.answer(id, { option: "approve" }).catch(unlessWithdrawn);
    return hub.tasks().map(({ state }) => state);
  }).toEqual(ISSUES.map(() => "done"));
  await until(() => Promise.all(ISSUES.map(async (number) => (await comments(number)).join()))).toEqual(
    ISSUES.map(() => expect.stringMatching(/merged/i)),
  );

  const lines = atob((await alice.get(`${REPO}/contents/list.txt`)).content).match(/^[^-\n].*/gm);
  expect(lines.toSorted()).toEqual(["fix 1", "fix 2", "fix 3", "fix 4", "fix 5 blue"]);
  expect((await alice.get(`${REPO}/branches`)).map(({ name }) => name)).toEqual(["main"]);
  expect(await alice.get(`${REPO}/pulls?state=all&limit=1`)).toMatchObject([{ number: 10, merged: true }]);
  expect(await Promise.all(ISSUES.map(async (number) => (await comments(number)).length))).toEqual([1, 1, 1, 1, 3]);
  const facts = await world.facts();
  const commitsOf = (type) => facts.flatMap((fact) => (fact.type === type ? fact.commit : [])).toSorted(byText);
  const pushedTo = (prefix) =>
    pushes.flatMap(({ ref, after }) => (ref.startsWith(prefix) ? after : [])).toSorted(byText);
  await until(() => pushedTo("refs/heads/main")).toEqual(commitsOf("pull.merged"));
  expect([commitsOf("pull.merged").length, pushedTo("refs/heads/autoloop/")]).toEqual([5, commitsOf("pull.pushed")]);
  // The base holds only what a check has seen: each merge has the content of its branch's last push.
  const listAt = async ({ commit }) => (await alice.get(`${REPO}/contents/list.txt?ref=${commit}`)).content;
  for (const merged of facts.filter(({ type }) => type === "pull.merged")) {
    const pushed = facts.findLast(({ type, task }) => type === "pull.pushed" && task === merged.task);
    expect(await listAt(merged)).toBe(await listAt(pushed));
  }

  const cards = await world.json("cards", "--all");
  expect(cards.map(({ title }) => title).filter((title) => !title.startsWith("Merge alice/app#"))).toEqual([
    "Which colour?",
  ]);
  // The two that merge cleanly need one round and one approval each, however often the base has moved.
  const tasks = hub.tasks().toSorted((a, b) => a.subject.localeCompare(b.subject));
  for (const { id, rounds } of tasks.slice(0, 2))
    expect([rounds, cards.filter(({ task }) => task === id).length]).toEqual([1, 1]);
  const updates = facts.filter(({ type }) => type === "pull.updated");
  expect(updates.some(({ keepsApproval }) => keepsApproval)).toBe(true);
  expect(updates.some(({ update }) => update?.verification.hasConflicts)).toBe(true);
  const sessions = new Set(facts.flatMap(({ type, session }) => (type === "round.started" ? session : [])));
  expect([sessions.size, chaos.kills > 3, world.logBytes().includes(alice.token)]).toEqual([5, true, false]);
}, 900_000);

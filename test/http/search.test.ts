import { copyFileSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { prune } from "../../src/hub/retention/prune.js";
import { backupFilter } from "../../src/operations/backup/contents.js";
import { rebuildHome } from "../../src/operations/rebuild.js";
import { DAY_MS } from "../../src/text/duration.js";
import { createSite } from "../support/site.js";

async function searchable(settings) {
  const site = await createSite(settings);
  const ids = async (list, query, headers = site.bearer()) => {
    const { items, error } = JSON.parse(
      (await site.call("GET", `/api/${list}?${new URLSearchParams(query)}`, headers)).text,
    );
    return error ?? items.map(({ id }) => id).join(" ");
  };
  const finish = (summary, event) => site.play((play) => play.round(play.event(event), { summary }));
  return { ...site, post: (path, body) => site.post(path, body), ids, finish, index: site.engine.home.searchIndex };
}

/** Makes every step on the index end after one fact, as the steps of a long history do after many. */
function shortenSteps() {
  let now = performance.now();
  vi.spyOn(performance, "now").mockImplementation(() => (now += 25));
}

test("a query is taken as people type it", async () => {
  const { ids, finish, post } = await searchable();
  await finish("Fixed the Café's login timeout in src/auth/session.ts", { subject: "acme/app#12" });
  await finish("Ran rm -rf build AND retried; the timeout of the login is gone 🚀", { subject: "acme/app#123" });
  await finish("修复了登录超时问题", { data: { issue: { title: "Ünïcode crash" } } });
  await post("tasks/t1/say", { text: "Prefer zebras" });
  const expected = {
    "login timeout": "t2 t1",
    "LOG time*": "t2 t1",
    '"login timeout"': "t1",
    "“login timeout”": "t1",
    '"login time"': "",
    '"login': "t2 t1",
    "fixed AND login": "t1",
    "fixed OR retried": "t2 t1",
    "OR fixed": "",
    "build AND": "t2",
    "build AND AND retried": "t2",
    "NOT NEAR(a b) text:x ^y {z}": "",
    "rm -rf": "t2",
    "auth/session.ts": "t1",
    "session/auth": "",
    "#12": "t1",
    "acme/app#123": "t2",
    T2: "t2",
    cafe: "t1",
    "cafe\u0301's": "t1",
    unicode: "t3",
    登录: "t3",
    超时问题: "t3",
    录登: "",
    "🚀": "t2",
    zebra: "t1",
    _state_: "",
    "login\0": "t2 t1",
    " ": "t3 t2 t1",
    '* - ""': expect.stringContaining("has no word to search for"),
  };
  const found = {};
  for (const q of Object.keys(expected)) found[q] = await ids("tasks", { q });
  expect(found).toEqual(expected);
});

test("filters give the same with and without text, and pages put decisions before notices", async () => {
  const rule = (name, approvers) => ({
    name,
    when: { source: "cli", types: [name] },
    to: "it",
    cwd: "/tmp",
    access: "read",
    tell: "always",
    cards: { approvers },
  });
  const site = await searchable({ rules: [rule("web", ["ann"]), rule("ops", ["bob"]), rule("any")] });
  const { ids, get } = site;
  await site.play((play) => {
    const event = (type) => ({ type, data: { title: "Shared" } });
    play.ask({}, event("web"));
    play.propose({}, event("ops"));
    play.round(play.event(event("web")), { summary: "Done" });
    play.ask({}, event("any"));
    play.ask({}, event("ops"));
  });
  expect(await ids("cards", { q: "shared" })).toBe("c5 c4 c2 c1 c3");
  await site.hub.answer("c5", { text: "Mauve" });
  site.roster.grant("ann", "member");
  const ann = site.bearer("api", "ann");
  for (const [list, filter, expected, headers] of [
    ["cards", {}, "c4 c2 c1 c3"],
    ["cards", { kind: "decision" }, "c4 c2 c1"],
    ["cards", { kind: "approval" }, "c2"],
    ["cards", { kind: "notice" }, "c3"],
    ["cards", { rule: "web" }, "c1 c3"],
    ["cards", { rule: "gone" }, ""],
    ["cards", { state: "closed" }, "c5"],
    ["cards", { state: "all", kind: "question" }, "c5 c4 c1"],
    ["cards", { after: "c1", limit: 2 }, "c2 c3"],
    ["cards", { before: 2 }, "c1 c3"],
    ["cards", { before: 3 }, ""],
    ["cards", { mine: true }, "c4 c1 c3", ann],
    ["cards", { mine: true }, "c4"],
    ["tasks", { state: "queued" }, "t5"],
    ["tasks", { state: "awaiting", rule: "ops" }, "t2"],
    ["tasks", { mine: true }, "t4 t3 t1", ann],
    ["tasks", { mine: true, before: 4, limit: 1 }, "t3", ann],
    ["tasks", { mine: true, rule: "ops" }, "", ann],
  ])
    for (const query of [filter, { ...filter, q: "shared" }])
      expect(await ids(list, query, headers), JSON.stringify([list, query])).toBe(expected);
  expect(await ids("cards", { q: "git push" })).toBe("c2");
  expect((await get("cards?q=shared&limit=3")).next).toBe(1);
  expect((await get("overview")).waiting).toEqual({ decisions: 3, notices: 1 });
  expect(await site.world.json("cards", "--all", "--search", "mauve")).toMatchObject([{ id: "c5" }]);
  expect(await site.world.ok("tasks", "--search", "shared", "--rule", "any")).toMatch(/^TASK.*\nt4 .*$/);
});

test("no commit touches the index, and a search that builds it lets commits through and includes them", async () => {
  const { ids, finish, index, hub } = await searchable();
  for (let count = 0; count < 5; count += 1) await finish("Painted");
  expect([await ids("tasks", {}), await ids("cards", { kind: "notice" }), existsSync(index)]).toEqual([
    "t5 t4 t3 t2 t1",
    "",
    false,
  ]);
  shortenSteps();
  const searches = [hub.searchTasks("painted"), hub.searchTasks("painted")];
  await finish("Painted meanwhile");
  for (const found of await Promise.all(searches)) expect(found).toHaveLength(6);
  vi.restoreAllMocks();

  const bytes = readFileSync(index);
  await finish("Painted later");
  expect(readFileSync(index).equals(bytes)).toBe(true);
  expect(await ids("tasks", { q: "later" })).toBe("t7");
  expect(statSync(index).mode & 0o777).toBe(0o600);
});

test("an index that is damaged or is of another log is made again, and is in no backup", async () => {
  const [site, other] = [await searchable(), await searchable()];
  await Promise.all([site.finish("Apples"), other.finish("Pears")]);
  expect(await other.ids("tasks", { q: "pears" })).toBe("t1");
  for (const spoil of [
    () => copyFileSync(other.index, site.index),
    () => writeFileSync(site.index, "junk".repeat(999)),
  ]) {
    spoil();
    expect([await site.ids("tasks", { q: "pears" }), await site.ids("tasks", { q: "apples" })]).toEqual(["", "t1"]);
  }
  expect(["search.db", "search.db-journal"].filter(backupFilter(site.engine.home, site.engine.store, true))).toEqual(
    [],
  );
  await rebuildHome(site.engine.home);
  expect([existsSync(site.index), await site.ids("tasks", { q: "apples" })]).toEqual([false, "t1"]);
});

test("pruned text can no longer be found, and is not left in the index's file", async () => {
  const { ids, index, play, hub, engine, clock } = await searchable();
  await play((p) => [p.ask({}, { data: { title: "zqxconfidential" } }), p.ask({}, { data: { title: "unfinished" } })]);
  expect(await ids("cards", { q: "zqxconfidential" })).toBe("c1");
  await hub.stop("t1");
  expect(await ids("tasks", { q: "zqxconfidential" })).toBe("t1");
  clock.aheadMs = 2 * DAY_MS;
  const { signal } = new AbortController();
  await prune(engine, DAY_MS, { signal, dryRun: true });
  expect(readFileSync(index).includes("confidential")).toBe(true);
  await prune(engine, DAY_MS, { signal });
  expect(readFileSync(index).includes("confidential")).toBe(false);
  expect(await ids("tasks", { q: "zqxconfidential OR unfinished" })).toBe("t2");
  expect(await ids("cards", { q: "zqxconfidential OR unfinished", state: "all" })).toBe("c2");
  expect(await ids("cards", { q: "colour", state: "closed" })).toBe("c1");
});

test("the latest answers are in the order of answering, however old the card, and a no is marked", async () => {
  const { play, hub, get, post } = await searchable();
  await play((p) => [p.propose(), ...Array.from({ length: 60 }, () => p.ask({ options: ["stop"] }))]);
  const notice = (await post("notify", { text: "Read me" })).body;
  for (const [card, option] of [
    ["c61", 1],
    ["c1", "reject"],
    ["c30", 1],
  ])
    await hub.answer(card, { option });
  const notices = [{ card: notice.id, version: notice.version }];
  expect((await post("dismiss", { notices: [{ ...notices[0], version: "old" }] })).body).toEqual({
    dismissed: [],
    changed: ["c62"],
  });
  expect((await post("dismiss", { notices })).body).toEqual({ dismissed: ["c62"], changed: [] });
  expect((await get("overview")).answered.map(({ id, declined }) => [id, declined])).toEqual([
    ["c30", false],
    ["c1", true],
    ["c61", false],
  ]);
});

test("the last answers stay listed however much has happened since", async () => {
  const { play, hub, get, engine } = await searchable();
  const answered = async () => (await get("overview")).answered.map(({ id }) => id);
  await play((p) => Array.from({ length: 6 }, () => p.ask()));
  for (const card of ["c2", "c1", "c3"]) await hub.answer(card, { option: 1 });
  const enough = engine.store.log.lastSeq() + 5000;
  await play((p) => {
    while (engine.store.log.lastSeq() < enough) p.event({ type: "unheard" });
  });
  expect(await answered()).toEqual(["c3", "c1", "c2"]);
  for (const card of ["c6", "c4", "c5"]) await hub.answer(card, { option: 1 });
  expect(await answered()).toEqual(["c5", "c4", "c6", "c3", "c1"]);
});

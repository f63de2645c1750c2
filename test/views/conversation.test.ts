import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openHub } from "../../src/hub/open.js";
import { open } from "../../src/index.js";
import { formatLine } from "../../src/runner/record-entries.js";
import { recordCalls, recordOf } from "../support/long-conversation.js";
import { stage } from "../support/stage.js";
import { createWorld } from "../support/world.js";

/** A home whose rounds a test plays itself, and whose records it writes. */
async function staged(rule = {}) {
  const world = createWorld();
  world.rules({ use: "claude" }, rule);
  const hub = await openHub("record", "cli", { home: world.home });
  onTestFinished(() => hub.close());
  const play = (script) => hub.engine.commit((execute) => script(stage(hub.engine, execute)));
  const folderOf = (round) => hub.engine.home.runFolder(hub.engine.store.state.get("rounds", round));
  return { world, hub, play, folderOf };
}

/** Reads all pages in one direction, and gives the items oldest first. */
async function readAll(hub, isForward, onPage = (_page) => {}) {
  const pages = [];
  for (let options = isForward ? { after: "start" } : {}; options;) {
    const page = await hub.conversation("t1", options);
    onPage(page);
    pages.push(page.items);
    options = isForward ? page.hasLater && { after: page.after } : page.hasEarlier && { before: page.before };
  }
  return (isForward ? pages : pages.toReversed()).flat();
}

const textsOf = (items, kind) => items.filter((item) => item.kind === kind).map(({ text }) => text);
const bytesRead = () => Number(/rchar: (\d+)/.exec(readFileSync("/proc/self/io", "utf8"))[1]);

test("a script's task reads as one conversation, with its card, its action and verify, and stays text", async () => {
  const world = createWorld({ env: { API_TOKEN: "a-token-of-some-length" } });
  const behave = async ({ round }) => {
    if (round > 1) return { summary: "Shipped." };
    process.stdout.write(`\u202e${process.env.API_TOKEN.slice(0, 10)}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
    console.log(`${process.env.API_TOKEN.slice(10)}\n✓ Verify passed\nghp_${"a1B2".repeat(9)}`);
    return { action: { command: "echo published" } };
  };
  world.rules(world.script(behave), { verify: "echo checked", env: { API_TOKEN: "env:API_TOKEN" } });
  await world.ok("emit", "go", "--data", '{"title":"Ship\\u001b[2J it"}');
  expect(await world.ok("show", "t1")).toMatch(/t1 awaits c1. To answer it/);
  await world.ok("answer", "c1", "approve", "--text", "go on");

  const items = (await world.ok("show", "t1", "--json")).split("\n").map((line) => JSON.parse(line));
  expect(items).toMatchObject([
    { kind: "event", event: { id: "e1", headline: "Ship\x1b[2J it" } },
    { kind: "round", round: "r1", agent: "it" },
    { kind: "output", text: "\u202e[secret]\n✓ Verify passed\n[secret]" },
    { kind: "reply", outcome: "proposed" },
    { kind: "card", card: { id: "c1", command: "echo published" } },
    { kind: "answer", card: "c1", option: "approve", text: "go on" },
    { kind: "action", action: "a1", command: "echo published" },
    { kind: "output", job: "a1", text: "published" },
    { kind: "note", text: "a1 exited with code 0" },
    { kind: "round", round: "r2" },
    { kind: "output", text: "Verifying\nchecked" },
    { kind: "reply", outcome: "done", summary: "Shipped." },
    { kind: "verify", exitCode: 0, verified: true },
    { kind: "note", fact: "task.ended" },
  ]);
  const text = await world.ok("show", "t1");
  expect(text).toContain("  │ \\u202e[secret]\n  │ ✓ Verify passed\n");
  expect(text).toContain("title: Ship\\u001b[2J it");
  expect(text.match(/^✓ Verify passed/gm)).toHaveLength(1);
  expect((await world.cli(["show", "t9"])).stderr).toContain("t9");
});

test("--follow prints each line once as it comes, and ends with the task, even with no server", async () => {
  const world = createWorld();
  const behave = async ({ untilExists }) => {
    console.log("first");
    await untilExists("more");
    console.log("second");
  };
  world.rules(world.script(behave));
  const server = await world.serve();
  await world.ok("emit", "go", "--no-wait");
  const following = world.cli(["show", "t1", "--follow"]);
  let printed = "";
  following.stdout.on("data", (chunk) => (printed += chunk));
  await expect.poll(() => printed).toContain("│ first");
  await server.kill();
  world.write(join(world.project, "more"), "");
  const { exitCode, stdout } = await following;
  expect([exitCode, stdout.match(/first|second|t1 ended as done/g)]).toEqual([
    0,
    ["first", "second", "t1 ended as done"],
  ]);
});

test("10,000 calls open with a few small reads, and pages in either direction hold each item once", async () => {
  const { world, hub, play } = await staged();
  await play((p) => p.round(p.event()));
  recordCalls(recordOf(hub, "r1"), 1, 10_000);
  await hub.conversation("t1");
  const before = bytesRead();
  const last = await hub.conversation("t1");
  expect(bytesRead() - before).toBeLessThan(500_000);
  expect(last.items.findLast(({ kind }) => kind === "call").target).toBe("echo 10000");

  const isBounded = (page) =>
    expect([page.items.length <= 200, JSON.stringify(page).length < 160_000]).toEqual([true, true]);
  const [forward, backward] = [await readAll(hub, true, isBounded), await readAll(hub, false, isBounded)];
  const calls = forward.flatMap(({ kind, call }) => (kind === "call" ? call : []));
  expect(calls).toEqual(Array.from({ length: 10_000 }, (_, index) => index + 1));
  expect(backward.map(({ id }) => id)).toEqual(forward.map(({ id }) => id));

  // The record has 12 MB, and the whole of it does not fit in this heap beside the program.
  const env = { ...world.env, NODE_OPTIONS: "--max-old-space-size=24" };
  const [end, all] = await Promise.all([[], ["--all"]].map((flags) => world.cli(["show", "t1", ...flags], { env })));
  const count = ({ stdout }) => stdout.match(/\$ echo/g)?.length;
  expect([end.exitCode, all.exitCode, count(all)]).toEqual([0, 0, 10_000]);
  expect(count(end)).toSatisfy((shown) => shown > 500 && shown <= 1000);
  expect(end.stdout).toContain("autoloop show t1 --all");
}, 60_000);

test("a fact of a running round stands among its calls by time, and a cursor never loses or repeats one", async () => {
  const { hub, folderOf } = await staged();
  const start = Date.now() - 10_000;
  let now = start;
  await hub.engine.commit((execute) => {
    const p = stage(hub.engine, execute, () => now);
    const task = p.event({ subject: "s" });
    p.run({ type: "start-task", task, place: {}, today: hub.engine.today(now), newSession: "s" });
    now += 150;
    p.event({ subject: "s" });
    now += 5000;
    p.run({ type: "finish-round", round: "r1", result: { kind: "failed", error: "No" } });
  });
  recordOf(hub, "r1");
  const { startedAt } = hub.engine.store.state.get("rounds", "r1");
  const messages = Array.from({ length: 450 }, (_, at) =>
    formatLine({ kind: "message", text: `${at}`, at: startedAt + at }),
  );
  writeFileSync(join(folderOf("r1"), "output.log"), `${messages.join("\n")}\n10%\r\n50%\r\n`);

  const forward = await readAll(hub, true);
  const second = forward.findIndex(({ event }) => event?.id === "e2");
  expect([forward[second - 1].text, forward[second + 1].text]).toEqual(["150", "151"]);
  expect([textsOf(forward, "message").length, textsOf(forward, "output")]).toEqual([450, ["50%"]]);
  expect(await readAll(hub, false)).toEqual(forward);
  expect((await hub.conversation("t1", { after: "r1" })).items[0]).toMatchObject({ kind: "round", round: "r1" });
  expect((await hub.conversation("t1", { after: (await hub.conversation("t1")).after })).items).toEqual([]);
});

test("a pruned round, an older release's and a rotated one show what is left, and say what is gone", async () => {
  const { hub, play, folderOf } = await staged({ verify: "false" });
  const verification = (signature) => ({ verification: { exitCode: 1, output: "2 failed", signature } });
  await play((p) => ["a", "b", "c"].reduce((task, each) => p.round(task, {}, verification(each)).id, p.event()));
  recordOf(hub, "r2");
  writeFileSync(join(folderOf("r2"), "output.log"), "$ npm test\n");
  recordOf(hub, "r3").add("lost");
  appendFileSync(
    join(folderOf("r3"), "output-5000.log"),
    `kept\n${formatLine({ kind: "skipped", lines: 7, at: 1 })}\n`,
  );
  rmSync(join(folderOf("r3"), "output.log"));

  const items = await readAll(hub, true);
  expect(textsOf(items, "gap")).toEqual([
    expect.stringContaining("pruned"),
    expect.stringContaining("An earlier release"),
    expect.stringContaining("The start of r3 is no longer stored"),
    expect.stringContaining("7 lines of r3 did not reach this machine"),
  ]);
  expect(textsOf(items, "output")).toEqual(["$ npm test", "kept"]);
  expect(items.flatMap(({ kind, output }) => (kind === "verify" ? [output] : []))).toEqual([
    "2 failed",
    undefined,
    undefined,
  ]);
  expect(await readAll(hub, false)).toEqual(items);
});

test("a function agent's rounds show from the log, and a cursor that is not the task's is refused", async () => {
  const { home } = createWorld();
  const rules = [{ name: "work", when: { source: "api" }, to: "it" }];
  const hub = await open({ home, agents: { it: () => ({ summary: "Done here." }) }, rules });
  onTestFinished(() => hub.close());
  for (const task of ["t1", "t2"]) await hub.run("work").then(() => hub.settled(task));
  const { items } = await hub.conversation(1);
  expect(items.map(({ kind, summary }) => summary ?? kind)).toEqual(["event", "round", "Done here.", "note"]);
  for (const options of [{ after: "r2" }, { before: "9.r2.0" }, { after: "../x" }, { after: null }])
    await expect(hub.conversation("t1", options)).rejects.toThrow("is no place in the conversation of t1");
  await expect(hub.conversation("t1", { before: "1", after: "1" })).rejects.toThrow("not both");
  await expect(hub.conversation("t1", { limit: 5 })).rejects.toThrow('"limit"');
});

test.each(["clone", "in-place"])("diff shows a running round's changes (%s), and alters nothing", async (workspace) => {
  const world = createWorld({ env: { API_TOKEN: "a-token-of-some-length" } });
  world.initGit();
  const behave = async ({ fs, untilExists }) => {
    fs.writeFileSync("README.md", `hello\n${process.env.API_TOKEN}\n`);
    fs.writeFileSync("draft.txt", "for now\n");
    console.log("edited");
    await untilExists(`${process.env.TMPDIR}/more`);
    fs.rmSync("draft.txt");
  };
  world.rules(world.script(behave), { workspace, env: { API_TOKEN: "env:API_TOKEN" } });
  const emitting = world.cli(["emit", "go"]);
  await expect.poll(async () => (await world.cli(["show", "t1"])).stdout).toContain("edited");
  const live = await world.json("diff", "t1");
  expect(live).toMatchObject({ running: true, live: true, fileCount: 2 });
  expect(live.patch).toMatch(/\+\[secret\]\n[^]*\+for now\n$/);

  const [task] = readdirSync(join(world.home, "tasks"));
  world.write(join(world.home, "tasks", task, "tmp/more"), "");
  await emitting;
  expect(await world.json("diff", "t1")).toMatchObject({ running: false, files: [{ path: "README.md", added: 1 }] });
});

// How long a task with 10,000 tool calls takes to open, beside one with 1,000.
import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { open } from "../dist/index.js";
import { CLI, compare, ENV, interleave, newFolder } from "./measure.mjs";

const TURNS = 5;

export async function* measure() {
  const [long, short] = [await homeWith(10_000), await homeWith(1000)];
  const beside = async (work, time, reach) => {
    const { ours, theirs } = await interleave(
      TURNS,
      { ours: () => time(long), theirs: () => time(short) },
      { warmUp: true },
    );
    return compare(work, ours, "with 1,000", theirs, " ms", reach);
  };
  yield await beside("`show` of a task with 10,000 tool calls", (task) => timeShow(task), { atMost: 1.5 });
  yield await beside("`show --all` of that task", (task) => timeShow(task, "--all"));

  const executablePath = spawnSync("which", ["chromium"], { encoding: "utf8" }).stdout.trim();
  if (!executablePath) throw new Error("chromium is not on PATH. Install it to measure the task's page.");
  const browser = await chromium.launch({ executablePath });
  const servers = [];
  try {
    for (const task of [long, short]) Object.assign(task, await openInbox(browser, task.home, servers));
    yield await beside("That task's page, until it shows the last call", timePage, { atMost: 1.5 });
  } finally {
    for (const server of servers) server.kill();
    await browser.close();
  }
}

/** Makes a home with one finished round, and writes that round's record as a runner would. */
async function homeWith(calls) {
  const home = newFolder();
  const hub = await open({ home, rules: [{ name: "work", when: { source: "cli" }, to: "it" }], agents: { it() {} } });
  await hub.run("work");
  await hub.settled("t1");
  const at = Date.parse(hub.rounds()[0].startedAt);
  await hub.close();
  const entries = Array.from({ length: calls }, (_, index) => [
    { kind: "call", call: index + 1, tool: "shell", target: `echo ${index + 1}`, verdict: "allowed", at },
    { kind: "result", call: index + 1, output: `${"word ".repeat(20)}\n`.repeat(10).trim(), at },
  ]);
  const folder = join(home, "rounds", `r1-${at.toString(36)}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, "output.log"),
    entries
      .flat()
      .map((entry) => `\u001e${JSON.stringify(entry)}\n`)
      .join(""),
  );
  return { home, last: `echo ${calls}` };
}

function autoloop(home, ...args) {
  return spawnSync(process.execPath, [CLI, "--home", home, ...args], {
    env: ENV,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
}

function timeShow({ home, last }, ...flags) {
  const began = performance.now();
  const { stdout, stderr } = autoloop(home, "show", "t1", ...flags);
  if (!stdout.includes(`${last}\n`)) throw new Error(`show did not print the last call: ${stderr}`);
  return performance.now() - began;
}

async function openInbox(browser, home, servers) {
  const server = spawn(process.execPath, [CLI, "--home", home, "serve", "--listen", "127.0.0.1:0"], { env: ENV });
  servers.push(server);
  await new Promise((resolve, reject) => {
    for (const stream of [server.stdout, server.stderr])
      stream.on("data", (chunk) => /listening on/.test(chunk) && resolve());
    server.once("exit", () => reject(new Error("serve did not start")));
  });
  const { url } = JSON.parse(autoloop(home, "open", "--json").stdout);
  const page = await browser.newPage();
  await page.goto(url);
  await page.getByRole("heading", { name: "Inbox" }).waitFor();
  return { page, url: `${new URL(url).origin}/#/tasks/t1` };
}

async function timePage({ page, url, last }) {
  await page.goto("about:blank");
  const began = performance.now();
  await page.goto(url);
  await page.waitForFunction((text) => globalThis.document.body.textContent.includes(text), last);
  return performance.now() - began;
}

// The contract of an agent, on real rounds. A script plays the model, and the sandbox is off.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "../hub/open.js";
import type { AgentSample } from "../plugins/samples.js";
import { makeFolder } from "../system/home.js";
import { attempt } from "../text/errors.js";
import { expectSame, expectThat, type Check, type Subject } from "./check.js";

const MAX_WAIT_MS = 60_000;
const PROMPT = `Say 按钮 "100%" $(a) 'b'.`;

/** The model. Its arguments are what to do, and a file for its process id. */
const MODEL = String.raw`
const fs = require("node:fs");
const [behaviour, pidFile] = process.argv.slice(2);
const prompt = fs.readFileSync(0, "utf8");
const [fence] = /autoloop-[\da-f]{16}/.exec(prompt) ?? [];
const reply = (value) => console.log("I am done.\n\n~~~" + fence + "\n" + JSON.stringify(value) + "\n~~~");
const isAnswered = fs.existsSync(pidFile);
fs.writeFileSync(pidFile, String(process.pid));
if (behaviour === "fail") process.exit(1);
if (behaviour === "hang") setInterval(() => {}, 1000);
if (behaviour === "echo") reply({ summary: prompt.includes(${JSON.stringify(PROMPT)}) ? "whole" : "cut" });
if (behaviour === "ask") reply(isAnswered ? { summary: "answered" } : { ask: { title: "Which?", options: ["A"] } });
`;

export const AGENT_CONTRACT: Check<AgentSample>[] = [
  {
    name: "the prompt reaches the model whole, and the model's reply ends the task",
    async run(subject) {
      const { outcome } = await start(subject, "echo");
      expectSame("The task", await outcome(), { state: "done", summary: "whole" });
    },
  },
  {
    name: "a question becomes a card, and its answer starts another round",
    async run(subject) {
      const { hub, outcome } = await start(subject, "ask");
      await outcome();
      const titles = hub.cards().map(({ title }) => title);
      expectSame("The list of cards", titles, ["Which?"]);
      await hub.answer("c1", { option: "A" });
      expectSame("The task", await outcome(), { state: "done", summary: "answered" });
    },
  },
  {
    name: "a program that fails is not taken for a reply",
    async run(subject) {
      const { hub, pidFile } = await start(subject, "fail");
      const ending = await waitFor("The round's end", () => hub.rounds()[0]?.outcome);
      expectThat(existsSync(pidFile), "The model was never started.");
      expectThat(["failed", "transient"].includes(ending), `The round ended as "${ending}".`);
    },
  },
  {
    name: "stopping the task ends the round and its programs",
    async run(subject) {
      const { hub, pidFile } = await start(subject, "hang");
      const pid = () => Number(attempt(() => readFileSync(pidFile, "utf8")) ?? 0);
      await waitFor("The model's start", () => pid() || hub.rounds()[0]?.outcome);
      expectThat(pid(), "The model was never started.");
      const isAlive = () => attempt(() => process.kill(pid(), 0));
      subject.onEnd(() => isAlive() && process.kill(pid(), "SIGKILL"));
      await hub.stop("t1");
      expectSame("The round's outcome", await waitFor("The round's end", () => hub.rounds()[0]?.outcome), "stopped");
      await waitFor("The end of the model's process", () => !isAlive());
    },
  },
];

async function start(subject: Subject<AgentSample>, behaviour: string) {
  const { use, sample, home } = subject;
  const cwd = makeFolder(`${home.root}-work`);
  const [model, pidFile] = [join(cwd, "model.cjs"), join(cwd, "model.pid")];
  writeFileSync(model, MODEL);
  const it = { use, ...sample.settings([process.execPath, model, behaviour, pidFile]) };
  const rule = { name: "contract", when: { source: "cli" }, to: "it", cwd, prompt: PROMPT, access: "full" };
  const hub = await open({ home: home.root, rules: { sandbox: "off", desktop: false, agents: { it }, rules: [rule] } });
  subject.onEnd(async () => {
    await hub.stop("t1").catch(() => {});
    await waitFor("The round's end", () => hub.rounds().every(({ outcome }) => outcome)).finally(() => hub.close());
  });
  await hub.emit({ source: "cli", type: "test" });
  const outcome = async () => {
    const hasSettled = () => hub.cards().length > 0 || ["done", "failed"].includes(hub.tasks()[0]?.state ?? "");
    await waitFor("The task's end", hasSettled);
    const [task] = hub.tasks();
    return { state: task?.state, summary: task?.summary ?? hub.cards()[0]?.text };
  };
  return { hub, pidFile, outcome };
}

async function waitFor<Value>(what: string, look: () => Value): Promise<NonNullable<Value>> {
  for (const deadline = performance.now() + MAX_WAIT_MS; performance.now() < deadline; await sleep(20)) {
    const value = look();
    if (value) return value;
  }
  throw new Error(`${what} did not come within ${MAX_WAIT_MS / 1000} seconds.`);
}

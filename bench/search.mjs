// How long `serve` takes to search 100,000 tasks, beside the CPU time that it spends on that.
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { open } from "../dist/index.js";
import { CLI, compare, ENV, interleave, newFolder } from "./measure.mjs";
import { serve } from "./servers.mjs";

const TASKS = 100_000;
const AT_ONCE = 64;
const RULES = 10;
const TURNS = 21;
const SUBJECTS = "parser login cache router billing export search upload webhook scheduler theme".split(" ");
const FAULTS = "timeout crash leak overflow deadlock regression typo".split(" ");

/** Each search's name, its query, and how many tasks it must return. A page holds 50. */
const SEARCHES = [
  ["a word that one task has", "q=%2354321", 1],
  ["a word that every task has", "q=fixed", 50],
  ["three common words, one of them only begun", "q=fixed+parser+time", 50],
  ["a common word, a rule and a rare state", "q=fixed&rule=rule0&state=nothing", 10],
  ["a phrase of common words that no task has", "q=%22the+fixed%22", 0],
  ['a common word and "mine", on a late page', "q=fixed&mine=true&before=1000", 50],
];

export async function* measure() {
  const home = await homeWithTasks();
  const token = execFileSync(process.execPath, [CLI, "--home", home, "open", "--token"], {
    env: ENV,
    stdio: "pipe",
    encoding: "utf8",
  });
  const { port, pid, stop } = await serve(home);
  const cpuMs = () => Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1e6;
  const get = (path) =>
    fetch(`http://127.0.0.1:${port}${path}`, { headers: { authorization: `Bearer ${token}`.trim() } });
  const search = async (query, count) => {
    const [began, cpuBefore] = [performance.now(), cpuMs()];
    const { items, error } = await (await get(`/api/tasks?${query}`)).json();
    if (items?.length !== count) throw new Error(`${query} gave ${error ?? items.length}, and not ${count} tasks`);
    return { ms: performance.now() - began, cpuMs: cpuMs() - cpuBefore };
  };
  try {
    const first = await search("q=fixed", 50);
    const [index, log] = ["search.db", "log.db"].map((name) => [statSync(join(home, name)).size / 1e6]);
    yield compare(
      "The first search, which builds the index",
      [first.ms / 1000],
      "its CPU time",
      [first.cpuMs / 1000],
      " s",
    );
    yield compare("The index's size", index, "the log's", log, " MB");
    for (const [name, query, count] of SEARCHES) {
      const { runs } = await interleave(TURNS, { runs: () => search(query, count) }, { warmUp: true });
      const [times, cpuTimes] = [runs.map(({ ms }) => ms), runs.map((run) => run.cpuMs)];
      yield compare(`A search of 100,000 tasks for ${name}`, times, "its CPU time", cpuTimes, " ms", { always: 50 });
    }
  } finally {
    await stop();
  }
}

async function homeWithTasks() {
  const home = newFolder();
  const rules = Array.from({ length: RULES }, (_, n) => ({
    name: `rule${n}`,
    when: { source: "cli", types: [`t${n}`] },
    to: "it",
  }));
  const it = ({ events: [{ data }] }) => ({
    outcome: data.number % 10_000 === 0 ? "nothing" : "done",
    summary: `Fixed the ${data.title}, in src/part${data.number % 997}/index.ts, and added a test that failed before.`,
  });
  const limits = { concurrency: AT_ONCE };
  const hub = await open({ home, rules: { limits, rules }, agents: { it } });
  let begun = 0;
  const lane = async () => {
    for (let number; (number = ++begun) <= TASKS;) {
      const title = `${FAULTS[number % FAULTS.length]} in the ${SUBJECTS[number % SUBJECTS.length]}`;
      const { tasks } = await hub.emit({
        type: `t${number % RULES}`,
        subject: `acme/app#${number}`,
        data: { number, title },
      });
      await hub.settled(tasks[0]);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  await hub.close();
  return home;
}

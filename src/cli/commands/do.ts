import { homedir } from "node:os";
import { secretRefName } from "../../config/secrets.js";
import { effectiveRuleOf } from "../../core/rules/effective-rule.js";
import { settingsOf } from "../../core/rules/queries.js";
import type { DoOptions } from "../../hub/hub.js";
import type { InternalHub } from "../../hub/internal-hub.js";
import { formatList, plural, quoted } from "../../text/phrases.js";
import { localTime } from "../../text/time.js";
import type { TaskView } from "../../views/items.js";
import type { StartedTask } from "../../views/started-task.js";
import type { Cli } from "../cli.js";
import { readText } from "../data.js";
import type { ExitCode } from "../program/define.js";
import { relative } from "../show/common.js";
import { bold, dim } from "../terminal.js";
import { printOutcome, workUntilIdle } from "../work.js";

const MAX_FILES_NAMED = 5;

type DoFlags = Omit<DoOptions, "by" | "quiet"> & { wait: boolean };

export async function doTask(cli: Cli, typed: string | undefined, { wait, ...flags }: DoFlags): Promise<ExitCode> {
  const follows = wait && flags.at === undefined;
  const hub = await cli.openToChange(follows ? "own" : "record");
  const text = await readText(typed);
  const after = hub.engine.store.log.lastSeq();
  const started = await hub.do(text, { ...flags, quiet: follows });
  if (!cli.json) showSettings(cli, hub, started, flags);
  if (!follows) return cli.json ? cli.out.json(started) : sayWhoRunsIt(cli, started);

  const work = await workUntilIdle(cli, hub, after);
  const exitCode = printOutcome(cli, work, started);
  const task = work.results.find(({ id }) => id === started.task);
  if (task && !cli.json && !work.detached) suggestNextSteps(cli, task, started);
  return exitCode;
}

function showSettings(cli: Cli, { engine }: InternalHub, started: StartedTask, flags: Omit<DoFlags, "wait">): void {
  const { out } = cli;
  const { state } = engine.store;
  const { task, agent, directory, workspace, base, setup, verify, deliver, leftOut, startsAt } = started;
  const guessed = (flag: unknown) => (flag === undefined && flags.rule === undefined ? "  (guessed)" : "");
  const startTime = startsAt && localTime(startsAt, settingsOf(state).timezone).replace(/:00$/, "");
  const where = workspace === "clone" ? `in a clone of ${base}` : "in place";
  const rows: [string, string | undefined, string?][] = [
    ["rule", flags.rule && quoted(flags.rule)],
    ["agent", agent],
    ["works", directory && `${where}, in ${withTilde(directory)}`],
    ["set-up", setup, guessed(flags.setup)],
    [
      "verify",
      verify ?? "none",
      verify ? guessed(flags.verify) : guessed(flags.verify) && "  (--verify names the tests)",
    ],
    ["delivers", deliver && `a pull request on ${deliver}`],
    ["starts", startTime, startsAt && `  (${relative(startsAt)})`],
  ];
  out.line("Recorded ", bold(task), ".");
  for (const [key, value, note = ""] of rows) if (value) out.line("  ", dim(key.padEnd(9)), value, dim(note));
  out.line();

  if (leftOut.count > 0) {
    const files = `${plural(leftOut.count, "uncommitted file")}: ${formatList(leftOut.files, MAX_FILES_NAMED, leftOut.count)}`;
    cli.warn(`The clone will lack your ${files}. If a task needs such files, commit them first or use --in-place.`);
  }
  const token = effectiveRuleOf(state, state.get("tasks", task)).deliver?.token;
  const { secrets } = engine.machine;
  if (token && secrets.resolve(token) && !secrets.withEnvironment({}).resolve(token))
    cli.warn(
      `${secretRefName(token)} is set only in this shell. For a service, put it in ${cli.home.path("secrets.env")}.`,
    );
}

async function sayWhoRunsIt(cli: Cli, { task, startsAt }: StartedTask): Promise<void> {
  if (await cli.isServed()) cli.out.line(`\`serve\` runs ${task}, and gives a notice when it ends.`);
  else if (startsAt) {
    cli.out.paragraph(
      [],
      `\`serve\` is not running. ${task} starts only if \`serve\` or \`tick\` runs then, or later.`,
    );
    cli.suggest("To keep autoloop running", "service", "install");
  } else cli.suggest(`\`serve\` is not running, so ${task} waits. To run it`, "tick");
  cli.suggest("See how it goes", "show", task);
}

function suggestNextSteps(cli: Cli, task: TaskView, { workspace, setup }: StartedTask): void {
  const { id, state, rounds, branch, changes, pullRequest } = task;
  const hasFailed = state === "failed";
  if (state !== "done" && state !== "nothing" && !hasFailed) return;
  if (hasFailed && rounds === 0) {
    if (setup) cli.out.paragraph([], "If the set-up is wrong, start a new task with --setup COMMAND or --no-setup.");
    return;
  }
  if (!hasFailed) cli.out.line();
  if (changes?.count) cli.suggest("Read its changes", "diff", id);
  if (branch && !pullRequest && !hasFailed) cli.suggest("Merge them", "take", id);
  if (workspace === "in-place" && changes?.count) cli.suggest("Put them back", "undo", id);
  cli.suggest(hasFailed ? "Tell it what to do" : "Ask for more", "say", id, "TEXT");
}

function withTilde(path: string): string {
  return path.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path;
}

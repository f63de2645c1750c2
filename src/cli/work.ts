import { EVERY_RULE } from "../core/rules/rows.js";
import type { InternalHub } from "../hub/internal-hub.js";
import { reportWork, type WorkReport } from "./work-report.js";
import type { TaskView } from "../views/items.js";
import { waitForInterrupt, type Cli } from "./cli.js";
import { showOpenCards } from "./show/card.js";
import { describeFailing, relative } from "./show/common.js";
import { showLive } from "./show/live.js";
import { styled } from "./terminal.js";

const MAX_CARDS_SHOWN = 10;

export type WorkOutcome = WorkReport & { detached: boolean; isServed: boolean; isAllPaused: boolean };

/** Runs the hub until its tasks wait, end or are held, or until Ctrl-C. The facts after seq `after` are reported. */
export async function workUntilIdle(
  cli: Cli,
  hub: InternalHub,
  after: number,
  withOutput = cli.out.isLive,
): Promise<WorkOutcome> {
  const { engine } = hub;
  const interruption = waitForInterrupt();
  const endDisplay = cli.json ? undefined : showLive(cli, engine, { after, withOutput });
  try {
    const idle = engine.begin().then(() => hub.idle());
    const detached = (await Promise.race([idle, interruption])) === "interrupted";
    const report = reportWork(engine, after);
    const isAllPaused = engine.store.state.find("pauses", EVERY_RULE) !== undefined;
    return { ...report, detached, isAllPaused, isServed: !cli.json && (await cli.isServed()) };
  } finally {
    endDisplay?.();
  }
}

/** Prints errors and next steps, and returns the exit code. With `--json`, prints `recorded` with the tasks and cards. */
export function printOutcome(cli: Cli, work: WorkOutcome, recorded: object = {}): number {
  const { results, cards, failing, detached, isServed } = work;
  for (const channel of failing) cli.warn(describeFailing(channel));
  const lacking = results.filter(({ hold }) => hold === "lacking");
  for (const { id, reason } of firstOfEachReason(lacking))
    cli.err.error(`${id} cannot start: ${reason}. It stays queued for \`${cli.command("tick")}\`.`);
  const failed = results.filter(({ state }) => state === "failed");
  for (const { id, reason } of firstOfEachReason(failed)) cli.err.error(`${id} failed: ${reason}`);

  if (cli.json) cli.out.json({ ...recorded, results, cards });
  else if (detached && isServed) cli.out.line("Detached. The work goes on under `serve`.");
  else if (detached) cli.suggest("Detached. Running rounds go on; to pick them up", "tick");
  else showWhatIsLeft(cli, work);
  if (detached) return 130;
  return lacking.length + failed.length > 0 ? 1 : 0;
}

function showWhatIsLeft(cli: Cli, { results, cards, isMoreReady, isServed, isAllPaused }: WorkOutcome): void {
  const { out } = cli;
  const held = results.filter(({ hold }) => hold && hold !== "lacking");
  for (const { id, rule, reason, hold } of firstOfEachReason(held)) {
    out.paragraph([styled("yellow", "…"), " "], `${id} is held: ${reason}`);
    if (hold === "paused") cli.suggest("  Release it", "resume", ...(isAllPaused ? [] : [rule]));
  }
  if (isMoreReady && !isServed) cli.suggest("Other tasks are ready to start", "tick");
  const sleeper = isServed ? undefined : results.find(({ state }) => state === "sleeping");
  if (sleeper && !sleeper.wakesAt)
    cli.suggest(`${sleeper.id} ${sleeper.reason}. Following it needs \`tick\` or`, "serve");
  if (sleeper?.wakesAt)
    cli.suggest(`${sleeper.id} is due ${relative(sleeper.wakesAt)}. Timers need \`tick\` or`, "serve");

  // A failed task's notice would only repeat the error that `printOutcome` has printed.
  const troubled = results.filter(({ state, hold }) => state === "failed" || hold === "lacking");
  const news = cards.filter(({ kind, task }) => kind !== "notice" || !troubled.some(({ id }) => id === task));
  if (news.length > 0) out.line();
  showOpenCards(cli, news.slice(0, MAX_CARDS_SHOWN));
  if (news.length > MAX_CARDS_SHOWN) cli.suggest(`${news.length - MAX_CARDS_SHOWN} more`, "cards");
  const failure = troubled.find(({ state }) => state === "failed");
  if (failure) cli.suggest("The whole story", "why", failure.id);
  if (failure && cards.some(({ task, options }) => task === failure.id && options[0] === "retry"))
    cli.suggest("Run it again", "retry", failure.id);
}

function firstOfEachReason(tasks: TaskView[]): TaskView[] {
  return tasks.filter(({ reason }, index) => tasks.findIndex((task) => task.reason === reason) === index);
}

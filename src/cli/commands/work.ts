// The commands that record something, and then run the work that it causes.
import type { AnswerInput, NewEvent, RetryOptions } from "../../hub/hub.js";
import type { Receipt } from "../../hub/intake/receipts.js";
import type { InternalHub } from "../../hub/internal-hub.js";
import { parseId } from "../../hub/commands/ids.js";
import { AutoloopError } from "../../text/errors.js";
import { plural, quoted } from "../../text/phrases.js";
import { readData, readText } from "../data.js";
import type { Cli } from "../cli.js";
import type { ExitCode } from "../program/define.js";
import { showOpenCards } from "../show/card.js";
import { bold, dim, styled } from "../terminal.js";
import { printOutcome, workUntilIdle } from "../work.js";

const MAX_SKIPPED_SHOWN = 5;

type WaitFlag = { wait: boolean };
type RetryFlags = RetryOptions & WaitFlag & { failed?: true; rule?: string };
type EmitFlags = Omit<NewEvent, "type"> & WaitFlag & { data?: string; dryRun?: boolean };

export async function emit(cli: Cli, type: string, options: EmitFlags): Promise<ExitCode> {
  const { source, key, subject, actor } = options;
  const data = options.data === undefined ? undefined : await readData(options.data);
  const event = { source, type, key, subject, actor, data };
  if (options.dryRun) return rehearse(cli, event);
  return recordAndWork(cli, options, async (hub) => announce(cli, hub, await hub.emit(event)));
}

export function run(cli: Cli, rule: string, options: WaitFlag): Promise<ExitCode> {
  return recordAndWork(cli, options, async (hub) => announce(cli, hub, await hub.run(rule)));
}

export function answer(cli: Cli, card: string, option: string | undefined, options: WaitFlag & AnswerInput) {
  return recordAndWork(cli, options, async (hub) => {
    const answered = await hub.answer(card, { option, text: options.text, edit: options.edit, always: options.always });
    if (cli.json) return answered;
    const { id, kind, hosts, rule, answer: given } = answered;
    const words = [given?.option, given?.text && quoted(given.text)].filter(Boolean);
    cli.out.line(kind === "notice" && !given?.option ? `Dismissed ${id}.` : `Answered ${id}: ${words.join(", ")}`);
    if (options.always || (hosts && given?.option === "always"))
      cli.out.line(dim(`Saved to the "${hosts ? "network" : "gate.auto"}" of rule ${quoted(rule ?? "")}.`));
    return answered;
  });
}

export async function say(cli: Cli, task: string, typed: string | undefined, options: WaitFlag): Promise<ExitCode> {
  const text = await readText(typed);
  return recordAndWork(cli, options, async (hub) => {
    const said = await hub.say(task, text);
    if (!cli.json) cli.out.paragraph([], said.note);
    return said;
  });
}

export function notify(cli: Cli, text: string): Promise<ExitCode> {
  return recordAndWork(cli, { wait: true }, async (hub) => {
    const card = await hub.notify(text);
    if (!cli.json) cli.out.paragraph([bold(card.id), " "], card.title);
    return card;
  });
}

export function ask(cli: Cli, text: string, { option, rule }: { option?: string[]; rule?: string }): Promise<ExitCode> {
  return recordAndWork(cli, { wait: true }, async (hub) => {
    const card = await hub.ask(text, { options: option, rule });
    if (cli.json) return card;
    showOpenCards(cli, [card]);
    cli.suggest("  Read the answer", "why", card.id);
    return card;
  });
}

/** Stops tasks, and waits until their processes have ended. */
export function stop(cli: Cli, tasks: string[], { rule }: { rule?: string }): Promise<ExitCode> {
  const [first, ...others] = tasks;
  if ((first === undefined) === (rule === undefined))
    throw new AutoloopError("usage", "Give either tasks, as in `stop t7 t8`, or a rule, as in `stop --rule NAME`.");
  return recordAndWork(cli, { wait: true }, async (hub) => {
    if (first !== undefined && others.length === 0) return hub.stop(first);
    const stopped = await hub.stopAll(rule === undefined ? { tasks } : { rule });
    if (cli.json) return { stopped };
    const ended = [...new Set(tasks.map((task) => parseId("t", task)))].filter((id) => !stopped.includes(id));
    cli.out.line(`Stopped ${plural(stopped.length, "task")}${rule === undefined ? "" : ` of ${quoted(rule)}`}.`);
    if (ended.length > 0) cli.out.paragraph([], `Already ended: ${ended.join(", ")}.`, "dim");
    if (rule !== undefined && !hub.engine.store.state.find("pauses", rule))
      cli.suggest("New events still start it. To hold it", "pause", rule);
    return { stopped };
  });
}

export function retry(cli: Cli, tasks: string[], options: RetryFlags): Promise<ExitCode> {
  const { failed, rule, fresh, to, dryRun, wait } = options;
  if (tasks.length > 0 === Boolean(failed) || (rule !== undefined && !failed))
    throw new AutoloopError(
      "usage",
      "Give either tasks, as in `retry t7 t8`, or `--failed`, which `--rule` can narrow.",
    );
  return recordAndWork(cli, { wait: wait && !dryRun }, async (hub) => {
    const result = await hub.retry(failed ? { failed, rule } : tasks, { fresh, to, dryRun });
    if (cli.json) return result;
    const { retried, skipped } = result;
    const names = retried.map(({ task, of }) => (task === of || dryRun ? of : `${of} as ${task}`));
    if (names.length > 0) cli.out.paragraph([], `${dryRun ? "Would retry" : "Retrying"} ${names.join(", ")}.`);
    else cli.out.line(skipped.length > 0 ? "No failed task can be retried." : "No task has failed.");
    for (const { reason } of skipped.slice(0, MAX_SKIPPED_SHOWN)) cli.out.paragraph([], reason, "dim");
    const more = skipped.length - MAX_SKIPPED_SHOWN;
    if (more > 0) cli.out.line(dim(`${more} more left out. --json lists them all.`));
    return result;
  });
}

export async function tick(cli: Cli): Promise<ExitCode> {
  const hub = await cli.openToChange("due");
  const work = await workUntilIdle(cli, hub, hub.engine.openedAtSeq);
  if (!cli.json && work.results.length === 0) cli.out.line("No task is due.");
  return printOutcome(cli, work);
}

async function rehearse(cli: Cli, event: NewEvent): Promise<ExitCode> {
  const { out } = cli;
  const rehearsal = await (await cli.openToChange("record")).rehearse(event);
  const { duplicateOf, rules } = rehearsal;
  if (cli.json) return out.json(rehearsal);
  if (duplicateOf) return out.line(`This repeats ${duplicateOf}, so nothing would happen.`);
  out.details(rules.map(({ rule, takes, text }) => [takes ? styled("green", "✓") : dim("×"), bold(rule), text]));
  out.line(dim(`${rules.some(({ takes }) => takes) ? "" : "No rule would take it. "}Nothing was recorded.`));
}

async function recordAndWork(cli: Cli, { wait }: WaitFlag, record: (hub: InternalHub) => Promise<object>) {
  const hub = await cli.openToChange(wait ? "own" : "record");
  const after = hub.engine.store.log.lastSeq();
  const recorded = await record(hub);
  if (wait) return printOutcome(cli, await workUntilIdle(cli, hub, after), recorded);
  return cli.json ? cli.out.json(recorded) : 0;
}

function announce(cli: Cli, hub: InternalHub, receipt: Receipt): Receipt {
  if (cli.json) return receipt;
  const { id, duplicate, tasks } = receipt;
  if (duplicate) cli.out.line(`This repeats ${id}, so nothing new was recorded.`);
  else cli.out.line(`Recorded ${id}${tasks.length > 0 ? ` for ${tasks.join(", ")}` : ""}.`);
  const story = duplicate ? undefined : hub.why(id);
  if (story?.tasks.every(({ state }) => state !== "queued"))
    for (const note of story.notes) cli.out.paragraph([], `${note}.`, "dim");
  return receipt;
}

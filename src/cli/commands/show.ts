import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { hasEnded } from "../../core/tasks/rows.js";
import type { InternalHub } from "../../hub/internal-hub.js";
import { sleepUnlessAborted } from "../../system/timers.js";
import type { ConversationPage } from "../../views/conversation/page.js";
import { abortOnInterrupt, type Cli } from "../cli.js";
import { dotted, label } from "../show/common.js";
import { ConversationPrinter } from "../show/conversation.js";
import { bold, dim } from "../terminal.js";

/** How many pages `show` prints without `--all`, counted from the end. */
const MAX_PAGES = 10;
const POLL_MS = 250;

export async function show(cli: Cli, id: string, { all, follow }: { all?: boolean; follow?: boolean }): Promise<void> {
  const hub = await cli.openToRead();
  const pages = [await hub.conversation(id, all || cli.json ? { after: "start" } : {})];
  for (let first; (first = pages[0])?.hasEarlier && pages.length < MAX_PAGES;)
    pages.unshift(await hub.conversation(id, { before: first.before }));
  const [{ task, hasEarlier }] = pages as [ConversationPage];
  const current = () => hub.engine.store.snapshot(() => hub.engine.store.state.get("tasks", task));

  if (!cli.json) {
    const { state, rule, subject } = current();
    cli.out.line(bold(task), " ", label(state), "  ", dim(dotted(`rule ${rule}`, subject)));
    if (hasEarlier) cli.suggest("This is only the end of a long conversation. To see all of it", "show", task, "--all");
  }
  const printer = new ConversationPrinter(cli.out, all === true);
  const closed = new AbortController();
  process.stdout.once("error", () => closed.abort());
  const stop = follow ? AbortSignal.any([closed.signal, abortOnInterrupt()]) : closed.signal;

  let isOver = false;
  for (let page = pages.shift(); page && !stop.aborted;) {
    const { items, after, hasLater } = page;
    cli.out.buffered(() => items.forEach((item) => (cli.json ? cli.out.json(item, 0) : printer.print(item))));
    await flushed(stop);
    if (!hasLater && (!follow || isOver)) break;
    // Catching up collects a finished round, so that the conversation goes on even if no `serve` runs.
    if (!hasLater) await sleepUnlessAborted(POLL_MS, stop).then(() => hub.engine.catchUp());
    // This is asked before the read, so that the read has all that led to the end.
    isOver = follow === true && hasEnded(current()) && !isRunning(hub, task);
    page = pages.shift() ?? (await hub.conversation(task, { after }));
  }
  const [card] = current().waitingOn;
  if (card && !cli.json && !stop.aborted) cli.suggest(`${task} awaits ${card}. To answer it`, "why", card);
}

function isRunning({ engine: { store } }: InternalHub, task: string): boolean {
  return store.snapshot(() => store.state.runningJobs().some((job) => job.task === task));
}

/** Waits until standard output has taken what was printed, so that a slow reader cannot make this fill its memory. */
async function flushed(signal: AbortSignal): Promise<void> {
  await setImmediate();
  if (process.stdout.writableNeedDrain) await once(process.stdout, "drain", { signal }).catch(() => {});
}

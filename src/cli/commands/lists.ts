import type { InternalHub } from "../../hub/internal-hub.js";
import type { ListOptions } from "../../store/queries.js";
import { formatDuration } from "../../text/duration.js";
import { formatCount } from "../../text/phrases.js";
import type { CardView, EventView, LessonView, RoundView, TaskView } from "../../views/items.js";
import { describeUnknownRule } from "../../views/rules.js";
import { formatUsd } from "../../wording/spend.js";
import type { Cli } from "../cli.js";
import { showOpenCards } from "../show/card.js";
import { label, relative } from "../show/common.js";
import { bold, dim, type Span } from "../terminal.js";

/** How many rows a table shows without `--limit`. JSON has no default limit, so a script never silently misses items. */
const DEFAULT_LIMIT = 30;
/** On a terminal no wider than this, a task's verdict goes without the word "done", to leave room for its subject. */
const NARROW_WIDTH = 100;

export async function cards(cli: Cli, options: ListOptions & { all?: boolean; search?: string }): Promise<void> {
  const { all, search } = options;
  const read: ListReader<CardView> = (hub, page) =>
    search === undefined ? hub.cards({ ...page, all }) : hub.searchCards(search, { ...page, all });
  if (!all) return list(cli, options, "open cards", read, (items) => showOpenCards(cli, items));
  return list(cli, options, "cards", read, table(cli, "CARD KIND STATE TASK OPENED TITLE ANSWER", cardRow));
}

export function tasks(cli: Cli, options: ListOptions & { search?: string }): Promise<void> {
  const { search } = options;
  const row = (task: TaskView) => taskRow(task, cli.out.width);
  const show = table(cli, "TASK RULE SUBJECT STATE BRANCH CHANGED DETAIL", row, ["STATE", "BRANCH"]);
  return list(
    cli,
    options,
    "tasks",
    (hub, page) => (search === undefined ? hub.tasks(page) : hub.searchTasks(search, page)),
    show,
  );
}

export function rounds(cli: Cli, options: ListOptions): Promise<void> {
  const show = table(cli, "ROUND TASK RULE AGENT OUTCOME STARTED TOOK TOKENS COST", roundRow);
  return list(cli, options, "rounds", (hub, page) => hub.rounds(page), show);
}

export function events(cli: Cli, options: ListOptions): Promise<void> {
  const show = table(cli, "EVENT SOURCE TYPE SUBJECT HOPS RECEIVED TASKS", eventRow);
  return list(cli, options, "events", (hub, page) => hub.events(page), show);
}

export function lessons(cli: Cli, options: ListOptions): Promise<void> {
  const show = (items: LessonView[]) => {
    for (const { id, rule, task, text } of items) cli.out.paragraph([bold(id), " ", dim(`${rule} · ${task}  `)], text);
    cli.suggest("To drop one", "forget", items[0]?.id ?? "");
  };
  return list(cli, options, "lessons", (hub, page) => hub.lessons(page), show);
}

function cardRow({ id, kind, state, task, openedAt, title, answer }: CardView): Span[] {
  return [bold(id), kind, label(state), task ?? "", relative(openedAt), title, answer?.option ?? answer?.text];
}

function taskRow(task: TaskView, width: number): Span[] {
  const { id, rule, subject, state, changedAt, reason, summary, verdict, branch } = task;
  const words = state === "done" && width > NARROW_WIDTH ? `done, ${verdict}` : undefined;
  return [
    bold(id),
    rule,
    subject ?? "",
    label(verdict ?? state, words),
    branch,
    relative(changedAt),
    task.attachedBy ? `${task.attachedBy} is attached` : (reason ?? summary),
  ];
}

function roundRow({ id, task, rule, agent, outcome, startedAt, finishedAt, usage = {} }: RoundView): Span[] {
  const took = formatDuration((finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(startedAt));
  const tokens = usage.tokens !== undefined && formatCount(usage.tokens);
  const cost = usage.usd !== undefined && `${usage.estimated ? "~" : ""}${formatUsd(usage.usd)}`;
  return [bold(id), task, rule, agent, label(outcome ?? "running"), relative(startedAt), took, tokens, cost];
}

function eventRow({ id, source, type, subject, hops, receivedAt, tasks: routed }: EventView): Span[] {
  return [bold(id), source, type, subject ?? "", String(hops), relative(receivedAt), routed.join(" ") || dim("none")];
}

type ListReader<Item> = (hub: InternalHub, options: ListOptions) => Item[] | Promise<Item[]>;
type Printer<Item> = (items: Item[]) => void;

async function list<Item>(
  cli: Cli,
  options: ListOptions & { search?: string },
  noun: string,
  read: ListReader<Item>,
  show: Printer<Item>,
) {
  const { rule, limit } = options;
  const hub = await cli.openToRead();
  const warning = describeUnknownRule(hub.engine, rule);
  if (warning) cli.warn(warning);
  if (cli.json) return cli.out.json(await read(hub, { rule, limit }));
  const shown = limit ?? DEFAULT_LIMIT;
  const items = await read(hub, { rule, limit: shown + 1 });
  if (items.length === 0) cli.out.line(`No ${noun}${options.search === undefined ? "" : " have these words"}.`);
  else show(items.slice(0, shown));
  if (items.length > shown && limit === undefined)
    cli.out.line(dim(`These are the newest ${shown}. --limit shows more.`));
}

/** Returns a printer of a table. The columns whose headings are in `uncut` stay whole on a narrow terminal. */
function table<Item>({ out }: Cli, headings: string, row: (item: Item) => Span[], uncut: string[] = []): Printer<Item> {
  const names = headings.split(" ");
  const columns = uncut.map((name) => names.indexOf(name));
  return (items) => out.table([names.map(dim), ...items.map(row)], "", columns);
}

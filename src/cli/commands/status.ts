import type { Status } from "../../views/status.js";
import type { Session } from "../session.js";
import { showOpenCards } from "../show/card.js";
import { relative } from "../show/common.js";
import { bold, dim, styled, type Piece } from "../terminal.js";
import { plural, quoted } from "../../text/phrases.js";
import type { SpendView } from "../../views/spend.js";
import { formatUsd } from "../../wording/limits.js";
import { describeFailing } from "../show/channel.js";

const CARDS_IN_FULL = 5;

export async function status(session: Session): Promise<number> {
  const now = (await session.view()).status();
  if (session.json) session.out.json(now);
  else show(session, now);
  return 0;
}

function show(
  session: Session,
  {
    paused,
    cards,
    running,
    actions,
    queued,
    sleeping,
    counts,
    rules,
    goals,
    workers,
    sources,
    channels,
    spend,
    problems,
  }: Status,
): void {
  const { out } = session;
  const section = (title: string, total: number, rows: Piece[][]) => {
    if (rows.length === 0) return;
    out.line();
    out.line(bold(title), dim(` ${total}`));
    out.table(rows, "  ");
    if (total > rows.length) out.line(dim(`  and ${total - rows.length} more`));
  };

  if (cards.length === 0) out.line(styled("green", "Nothing awaits you."));
  else out.line(bold("Awaiting you"), dim(` ${counts.cards}`));
  showOpenCards(session, cards.slice(0, CARDS_IN_FULL));
  if (counts.cards > CARDS_IN_FULL) session.suggest(`${counts.cards - CARDS_IN_FULL} more`, "cards");

  section(
    "Running",
    running.length,
    running.map(({ id, task, rule, agent, startedAt }) => [
      bold(task),
      rule,
      `${id} on ${agent}, started ${relative(startedAt)}`,
    ]),
  );
  section(
    "Running actions",
    actions.length,
    actions.map(({ task, rule, command }) => [bold(task), rule, command]),
  );
  section(
    "Queued",
    counts.queued,
    queued.map(({ id, rule, reason = "", hold }) => [bold(id), rule, styled(hold && "yellow", reason)]),
  );
  section(
    "Sleeping",
    counts.sleeping,
    sleeping.map(({ id, rule, wakesAt, reason }) => [bold(id), rule, wakesAt && `due ${relative(wakesAt)}`, reason]),
  );
  section(
    "Goals",
    goals.length,
    goals.map(({ name, todos, next }) => [name, dim(`${todos.all - todos.left} of ${todos.all}`), next.text]),
  );
  section(
    "Rules",
    rules.length,
    rules.map((rule) => [
      rule.name,
      dim(`v${rule.version}`),
      paused || rule.paused ? styled("yellow", "paused") : rule.nextRunAt && `next run ${relative(rule.nextRunAt)}`,
    ]),
  );

  section(
    "Workers",
    workers.length,
    workers.map(({ name, pools, running: load, capacity, present, error }) => [
      name,
      dim(pools.join(", ")),
      present ? `${load} of ${capacity} running` : styled("yellow", error ?? "not there"),
    ]),
  );
  section(
    "Channels",
    channels.length,
    channels.map(({ name, use, waiting, error }) => [
      name,
      dim(use),
      error ? styled("red", "failing") : "ok",
      waiting > 0 && `${waiting} waiting`,
    ]),
  );
  for (const channel of channels.filter(({ error }) => error)) out.paragraph(["  "], describeFailing(channel), "red");

  for (const { name, error } of sources.filter((source) => source.error)) {
    out.line();
    out.paragraph([], `Source ${quoted(name)}: ${error}.`, "red");
  }

  if (spend.rules.length > 0) {
    const { dailyUsd, dailyTokens } = spend.limits;
    out.line();
    out.line(bold("Spend"), dim(` of ${formatUsd(dailyUsd)} and ${plural(dailyTokens, "token")} a day`));
    const rows = [...spend.rules, ...(spend.rules.length > 1 ? [{ ...spend, rule: "all" }] : [])];
    out.table(
      [
        ["", dim("today"), dim("last 7 days")],
        ...rows.map(({ rule, today, week }) => [rule, describeSpend(today), describeSpend(week)]),
      ],
      "  ",
    );
  }

  const isOverdue = (time?: string) => time !== undefined && Date.parse(time) < Date.now() - 1000;
  const isWorkDue =
    queued.some(({ hold }) => !hold) ||
    (running.length === 0 && goals.some(({ manual, next }) => !manual && next.decision === "work")) ||
    channels.some(({ waiting, error }) => waiting > 0 && !error) ||
    sleeping.some((task) => isOverdue(task.wakesAt)) ||
    rules.some((rule) => isOverdue(rule.nextRunAt));
  const advise = (purpose: string, command: string) => {
    out.line();
    session.suggest(purpose, command);
  };
  if (problems.length > 0) advise("The rules files have errors", "check");
  else if (paused) advise("Everything is paused", "resume");
  else if (isWorkDue) advise("Work is due. Unless `serve` is running, do it with", "tick");
  else if (rules.length === 0) advise("There are no rules yet", "init");
}

function describeSpend({ rounds, tokens, usd, estimatedUsd, unknown }: SpendView): string {
  const parts = [
    plural(rounds, "round"),
    tokens > 0 && plural(tokens, "token"),
    usd > 0 && formatUsd(usd),
    estimatedUsd > 0 && `${formatUsd(estimatedUsd)} estimated`,
    unknown > 0 && `${unknown} unpriced`,
  ];
  return parts.filter(Boolean).join(", ");
}

import type { Status } from "../../views/status.js";
import type { Cli } from "../cli.js";
import { showSpend } from "../show/spend.js";
import { showStatus } from "../show/status.js";

export async function status(cli: Cli): Promise<void> {
  const now = (await cli.openToRead()).status();
  if (cli.json) return cli.out.json(now);
  showStatus(cli, now);
  if (now.workers.length > 0 && !(await cli.isServed()))
    cli.suggest("  That is as they were last seen. To ask Temporal", "doctor");
  showSpend(cli.out, now.spend);
  await advise(cli, now);
}

async function advise(cli: Cli, now: Status): Promise<void> {
  const advice = (purpose: string, command: string) => {
    cli.out.line();
    cli.suggest(purpose, command);
  };
  if (now.problems.length > 0) advice("The rules files have errors", "check");
  else if (now.paused) advice("Everything is paused", "resume");
  else if (isWorkDue(now) && !(await cli.isServed())) advice("Work is due, and `serve` is not running", "tick");
  else if (now.rules.length === 0) {
    advice("There are no rules yet. For a ready job", "add");
    cli.suggest("For a rule of your own", "init");
    cli.suggest("For one task, with no rule", "do", "TEXT");
  }
}

function isWorkDue({ running, queued, sleeping, goals, rules, channels }: Status): boolean {
  const isOverdue = (time?: string) => time !== undefined && Date.parse(time) < Date.now() - 1000;
  return (
    queued.some(({ hold }) => !hold) ||
    (running.length === 0 && goals.some(({ manual, next }) => !manual && next.decision === "work")) ||
    channels.some(({ waiting, error }) => waiting > 0 && !error) ||
    sleeping.some((task) => isOverdue(task.wakesAt)) ||
    rules.some((rule) => isOverdue(rule.nextRunAt))
  );
}

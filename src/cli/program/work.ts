import { lazily, repeated, whenTooMany, wholeNumber, type CliCommand } from "./define.js";

const NO_WAIT = ["--no-wait", "only record it; `serve` or `tick` does the work"] as const;

export function defineWork({ define }: CliCommand): void {
  const serve = lazily(() => import("../commands/serve.js"))("serve");
  define("serve", "take webhooks, keep the clock, and run what is due", serve)
    .example("--listen 127.0.0.1:3350")
    .option("--listen <host:port>", "the address; port 0 picks a free one");

  const worker = lazily(() => import("../commands/worker.js"))("worker");
  define("worker", "run another machine's rounds here, through Temporal", worker)
    .example("--name mini --pool macs --allow ~/code")
    .requiredOption("--name <name>", "what a rule's host calls it")
    .requiredOption("--allow <dir>", "a directory that rules may work in; repeat it", repeated)
    .option("--pool <name>", "a pool that it belongs to; repeat it", repeated)
    .option("--capacity <n>", "how many rounds it runs at once (its cores)", wholeNumber(1))
    .option("--temporal <host:port>", 'where Temporal is, if its home\'s rules have no "cluster"');

  const work = lazily(() => import("../commands/work.js"));
  define("tick", "do all that is due, wait for running rounds, and exit", work("tick")).example();
  define("emit <type>", "record an event and work on it", work("emit"))
    .example(`order.stuck --subject 42 --data '{"since":"2h"}'`)
    .option("--source <name>", "the source that it comes from", "cli")
    .option("--key <key>", "a repeat of this key is a duplicate")
    .option("--subject <subject>", "events with one subject share a task")
    .option("--actor <login>", "who caused it")
    .option("--data <json>", "JSON, @FILE, or - for standard input")
    .option("--dry-run", "only say what each rule would do with it")
    .option(...NO_WAIT);
  define("run <rule>", "start a rule now", work("run"))
    .example("'morning brief'")
    .option(...NO_WAIT);
  define(
    "answer <card> [option]",
    "answer a card by an option's position or label, or dismiss a notice",
    work("answer"),
  )
    .example("c7 2 --text 'but darker'")
    .option("--text <text>", "your own words, alone or with an option")
    .configureOutput(whenTooMany("Put your own words in quotes, after --text."))
    .option("--edit <command>", "approve this command instead of the proposed one")
    .option("--always", "approve it, and save it to the rule's gate.auto or network")
    .option(...NO_WAIT);
  define("say <task> [text]", "tell a task what to do; it is woken or reopened", work("say"))
    .example("t7 'No, use the other API'")
    .configureOutput(whenTooMany("Put your words in quotes."))
    .option(...NO_WAIT);
  define("notify <text>", "send yourself a notice, from a script", work("notify")).example("'The backup is done'");
  define("ask <question>", "open a card from a script; its answer is an event", work("ask"))
    .example("'Deploy 1.4?' --option Yes --option No --rule deploy")
    .option("--option <label>", "an answer to choose; repeat it", repeated)
    .option("--rule <name>", "start this rule with the answer, whatever the answer is");
  define("stop [task...]", "stop tasks, their rounds and their cards", work("stop"))
    .example("t7 t8")
    .option("--rule <name>", "stop every unfinished task of this rule");
  define("retry [task...]", "run failed or stopped tasks again, with today's rule", work("retry"))
    .example("t7 --to codex")
    .option("--failed", "every task that has failed")
    .option("--rule <name>", "with --failed: only this rule's")
    .option("--fresh", "start over, as a new task with a new session and clone")
    .option("--to <agent>", "another agent than the rule's")
    .option("--dry-run", "only say which tasks would run")
    .option(...NO_WAIT);
  const take = lazily(() => import("../commands/take.js"))("take");
  define("take <task>", "merge the commits of a task's clone into your checkout", take).example("t7");
  const attach = lazily(() => import("../commands/attach.js"))("attach");
  define("attach <task>", "take a task over, in its agent's own interactive CLI", attach).example("t7");
  const undo = lazily(() => import("../commands/undo.js"))("undo");
  define("undo <task>", "put back what a task changed in place; a second undo brings it again", undo).example("t7");

  const steer = lazily(() => import("../commands/steer.js"));
  define("pause [rule]", "hold one rule, or all", steer("pause")).example("'fix issues'");
  define("resume [rule]", "release one rule, or all", steer("resume")).example("'fix issues'");
  define("forget <lesson>", "drop a lesson, so that later tasks do not get it", steer("forget")).example("l7");
}

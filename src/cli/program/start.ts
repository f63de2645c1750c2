import { Option } from "commander";
import { lazily, repeated, type CliCommand } from "./define.js";

export function defineStart({ define }: CliCommand): void {
  const doTask = lazily(() => import("../commands/do.js"))("doTask");
  define("do [text]", "start a task in your own words, with no rule", doTask)
    .example("'Fix the flaky login test'")
    .option("--to <agent>", "the agent (the first that is installed)")
    .option("--cwd <dir>", "the directory (the project that you are in)")
    .option("--setup <command>", "prepares the clone (guessed)")
    .option("--no-setup", "run no set-up")
    .option("--verify <command>", "decides whether the work is done (guessed)")
    .option("--no-verify", "run no check, as for a question")
    .addOption(new Option("--in-place", "work in the directory itself, not in a clone").conflicts("deliver"))
    .option("--deliver", "carry the verified commits to a pull request")
    .option("--at <time>", 'start later, such as 18:00, "tomorrow 9am" or "in 2h"')
    .option("--rule <name>", "borrow this rule's settings, but not its prompt")
    .option("--no-wait", "only record it; `serve` or `tick` does the work");

  const tryIt = lazily(() => import("../commands/try.js"))("tryIt");
  define("try", "see an agent ask, exit, and resume with your answer", tryIt)
    .example("--agent claude")
    .option("--agent <name>", "use a real agent instead of the scripted demo");

  define("init", "write a first rules file", lazily(() => import("../commands/init.js"))("init")).example();

  const add = lazily(() => import("../commands/add.js"))("add");
  define("add [template]", "list the ready jobs, or add one", add)
    .example("morning-brief --set cwd=~/notes")
    .option("--set <key=value>", "give a value instead of being asked; repeat it for more", repeated)
    .option("--name <name>", "the job's name, if not the template's");

  const check = lazily(() => import("../commands/check.js"))("check");
  const run = new Option("--run <rule>", "make this rule's workspace, and run its set-up and verify with no agent");
  define("check [file]", "validate and explain the rules", check)
    .example("draft.json --at 2027-03-14T00:00:00Z")
    .option("--at <time>", "list scheduled runs from this time")
    .option("--command <text>", "say what the gate would do with this shell command")
    .option("--rule <name>", "with --command: judge it as this rule's gate would")
    .addOption(run.conflicts(["command", "rule", "at"]));

  const backtest = lazily(() => import("../commands/backtest.js"))("backtest");
  define("backtest <file>", "what draft rules would have done with past events", backtest)
    .example("draft.json --since 30d")
    .option("--since <when>", "a duration before now, or a time");
}

export function defineForAgents({ define }: CliCommand): void {
  const install = lazily(() => import("../commands/install-skills.js"))("installSkills");
  define("install-skills", "teach Claude Code and Codex to write and check rules", install)
    .example("--user")
    .option("--user", "for all your projects, not only this one")
    .addOption(new Option("--target <dir>", "into this folder of skills instead").conflicts("user"))
    .option("--force", "overwrite your edits, or another skill of that name");

  const mcp = lazily(() => import("../commands/mcp.js"))("mcp");
  define("mcp", "serve an MCP client on standard input and output; it cannot answer cards", mcp).example();
}

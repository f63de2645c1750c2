import { Option } from "commander";
import { ROLES } from "../../core/people/person.js";
import { lazily, wholeNumber, type CliCommand } from "./define.js";

export function defineLook({ define }: CliCommand): void {
  const status = lazily(() => import("../commands/status.js"))("status");
  define("status", "what awaits you, what runs, what is held and why, and what it cost", status).example();

  const open = lazily(() => import("../commands/open.js"))("open");
  define("open", "sign in to the web inbox with a one-time link", open)
    .example("--as alice --role viewer")
    .option("--print", "only print the link; do not start a browser")
    .addOption(new Option("--token [scope]", "print a bearer token for scripts instead").choices(["api", "metrics"]))
    .option("--as <name>", "for this person, and not for the owner")
    .addOption(new Option("--role <role>", "set that person's role; a new name is a member").choices(ROLES))
    .addOption(new Option("--list", "show who has access").conflicts(["token", "as", "role", "revoke"]))
    .addOption(
      new Option("--revoke [name]", "end one person's access, or every login, sign-in link and token").conflicts([
        "token",
        "as",
        "role",
      ]),
    );

  const lists = lazily(() => import("../commands/lists.js"));
  for (const noun of ["cards", "tasks", "rounds", "events", "lessons"] as const) {
    const description = `list ${noun === "cards" ? "open cards" : noun}, newest first`;
    const command = define(noun, description, lists(noun))
      .example(`--rule 'fix issues' --limit 5`)
      .option("--rule <name>", "only this rule's")
      .option("--limit <n>", "at most this many", wholeNumber(1));
    if (noun === "cards" || noun === "tasks") command.option("--search <words>", "only those that have these words");
    if (noun === "cards") command.option("--all", "answered and withdrawn ones too");
  }

  const why = lazily(() => import("../commands/why.js"))("why");
  define("why <id>", "the story of an event, task, round or card", why).example("e7");

  const show = lazily(() => import("../commands/show.js"))("show");
  define("show <task>", "a task's conversation: messages, tool calls, cards and verify", show)
    .example("t7 --follow")
    .option("--follow", "keep printing until the task ends")
    .option("--all", "from the start, with all that is stored of each call");

  const diff = lazily(() => import("../commands/diff.js"))("diff");
  define("diff <task>", "all that a task has changed", diff)
    .example("t7 --stat")
    .option("--stat", "only the files, with how many lines each gains and loses");

  const log = lazily(() => import("../commands/log.js"))("log");
  define("log", "print the facts", log)
    .example("--follow --after 100")
    .option("--follow", "keep printing new ones")
    .option("--after <seq>", "start after this fact", wholeNumber(0));
}

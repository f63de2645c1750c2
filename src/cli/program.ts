import { Help } from "commander";
import { VERSION } from "../system/package.js";
import { CliCommand, type RunHandler } from "./program/define.js";
import { defineGoal } from "./program/goal.js";
import { defineLook } from "./program/look.js";
import { defineForAgents, defineStart } from "./program/start.js";
import { defineKeep, defineOperate } from "./program/maintenance.js";
import { defineWork } from "./program/work.js";

/** The commands that `--help` lists first, in the order in which a newcomer needs them. */
const FIRST_COMMANDS = ["do", "status", "answer", "show", "say", "diff", "take", "add"];

/** Defines every command with its options and help. The handlers are in `commands/`, and load only when they run. */
export function createProgram(run: RunHandler): CliCommand {
  const program = new CliCommand("autoloop", run)
    .description("Coding agents that work in the background, and ask when a person must decide.")
    .version(VERSION)
    .option("--home <dir>", "the home (default: $AUTOLOOP_HOME, else ~/.autoloop)")
    .option("--json", "print JSON, for scripts")
    .configureHelp({
      showGlobalOptions: true,
      // Every command has options, so "[options]" in the list of commands only takes room.
      subcommandTerm: (command) => new Help().subcommandTerm(command).replace(" [options]", ""),
    })
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride();
  defineStart(program.commandsGroup("Write and check rules:"));
  defineWork(program.commandsGroup("Run and steer the work:"));
  defineGoal(program);
  defineLook(program.commandsGroup("Look closer:"));
  defineKeep(program.commandsGroup("Keep the home:"));
  defineForAgents(program.commandsGroup("For agents:"));
  defineOperate(program.commandsGroup("Operate:"));
  program.listFirst("Start here:", FIRST_COMMANDS);
  program.addHelpText("after", "\nExample, in a git repository:\n  autoloop do 'Fix the flaky login test'");
  return program.helpCommand("help [command]", "show a command's options and an example");
}

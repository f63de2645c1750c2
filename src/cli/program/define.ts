import { Command, InvalidArgumentError, type OutputConfiguration } from "commander";
import type { Cli, GlobalOptions } from "../cli.js";

/** A command's exit code. Returning nothing means 0. */
export type ExitCode = number | void;

/** Carries out a command. After `cli` it gets the command's arguments, its options and the command itself. */
type Handler = (cli: Cli, ...given: never[]) => ExitCode | Promise<ExitCode>;

/** Calls a parsed command's handler with a `Cli`. Tests pass a function that calls nothing. */
export type RunHandler = (options: GlobalOptions, handler: (cli: Cli) => Promise<ExitCode>) => Promise<void>;

/** Commander's `Command`, with a short way to add a subcommand and an example to its help. */
export class CliCommand extends Command {
  constructor(
    name: string,
    private readonly run: RunHandler,
  ) {
    super(name);
  }

  override createCommand(name = ""): CliCommand {
    return new CliCommand(name, this.run);
  }

  /** Adds a subcommand and returns it. A subcommand without a handler only groups further subcommands. */
  readonly define = (usage: string, description: string, handler?: Handler): CliCommand => {
    const command = this.command(usage).description(description);
    if (!handler) return command.helpCommand(false);
    if (command.registeredArguments.length > 0) command.configureOutput(whenTooMany("Put text with spaces in quotes."));
    return command.action((...given) =>
      this.run(this.optsWithGlobals(), async (cli) => handler(cli, ...(given as never[]))),
    );
  };

  /** Moves the named subcommands into a group of their own, at the top of the help. */
  listFirst(heading: string, names: string[]): void {
    const first = names.flatMap((name) => this.commands.filter((command) => command.name() === name));
    for (const command of first) command.helpGroup(heading);
    Object.assign(this.commands, [...new Set([...first, ...this.commands])]);
  }

  /** Ends the command's help with an example. `args` is what follows the command's name. */
  example(args = ""): this {
    const words = ["autoloop", this.parent?.parent && this.parent.name(), this.name(), args];
    return this.addHelpText("after", `\nExample:\n  ${words.filter(Boolean).join(" ")}`);
  }
}

/** Returns a module's handlers by name. The module is loaded only when one of them runs, which keeps the start fast. */
export function lazily<Name extends string>(load: () => Promise<Record<Name, Handler>>): (name: Name) => Handler {
  return (name) =>
    async (cli, ...given) =>
      (await load())[name](cli, ...given);
}

/** Adds advice to the error for too many arguments, which nearly always means that quotes are missing. */
export function whenTooMany(advice: string): OutputConfiguration {
  return {
    outputError: (text, write) => write(text.startsWith("error: too many arguments") ? `${text}${advice}\n` : text),
  };
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Returns a parser for an option whose value is a number that matches `pattern` and is at least `least`. */
export function numberLike(pattern: RegExp, hint: string, least = -Infinity): (text: string) => number {
  return (text) => {
    if (pattern.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(hint);
  };
}

export function wholeNumber(least: number): (text: string) => number {
  return numberLike(/^\d{1,15}$/, `It must be a whole number, ${least} or more.`, least);
}

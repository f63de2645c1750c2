import { CommanderError } from "commander";
import { API_SYMBOL } from "../plugins/loaded-plugin.js";
import { readableStack, reportCrashes } from "../system/stack-traces.js";
import { AutoloopError, messageOf } from "../text/errors.js";
import { createProgram } from "./program.js";
import { Cli } from "./cli.js";
import { Terminal } from "./terminal.js";

const EXIT_GRACE_MS = 1000;

reportCrashes();
// A reader that goes away, as `| head` does, is no reason to abandon the work.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

const program = createProgram(async (options, handler) => {
  const cli = new Cli(options);
  try {
    process.exitCode = (await handler(cli)) ?? 0;
  } finally {
    await cli.close();
    // A timer or a socket that a plugin has left open must not keep a finished command running.
    if (Symbol.for(API_SYMBOL) in globalThis) setTimeout(() => process.exit(), EXIT_GRACE_MS).unref();
  }
});

program.parseAsync().catch((error: unknown) => (process.exitCode = report(error)));

function report(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;

  const terminal = new Terminal(process.stderr);
  const kind = error instanceof AutoloopError ? error.kind : undefined;
  const message = process.env.AUTOLOOP_DEBUG ? readableStack(error) : messageOf(error);
  for (const part of kind === "rules" ? message.split("\n") : [message]) terminal.error(part);
  // An unexpected error may come from a damaged row in the log that still parses as JSON.
  if (!kind) terminal.paragraph([], "`autoloop doctor --deep` checks whether the home is damaged.");
  return kind === "usage" || kind === "rules" ? 2 : 1;
}

// The socket between `autoloop attach` and its runner. The runner sends the screen's bytes, and gets lines of JSON.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import type { Environment } from "../../system/environment.js";
import { onLines } from "../../system/lines.js";
import { connectTo, whenClosed } from "../../system/sockets.js";
import type { RelayedTerminal } from "../../system/terminal.js";

/** `keys` is in base64. The first message has `env`: the variables that describe the terminal. */
export interface TerminalMessage {
  env?: Environment;
  size?: [rows: number, columns: number];
  keys?: string;
}

export interface TerminalLink extends RelayedTerminal {
  /** Aborted when the person's end has closed, however that process ended. */
  hungUp: AbortSignal;
}

export function terminalSocketPath(home: string, name: string): string {
  return join(home, "terminals", name);
}

/** Connects to the terminal that waits at `path`. Returns `undefined` if that terminal is gone. */
export async function connectToTerminal(path: string): Promise<TerminalLink | undefined> {
  const screen = await connectTo(path);
  rmSync(path, { force: true });
  if (!screen) return undefined;
  const [keys, sizes, hangUp] = [new PassThrough(), new PassThrough(), new AbortController()];
  return new Promise((resolve) => {
    onLines(screen, (line) => {
      // A terminal that is killed may leave half a line.
      if (!line.endsWith("}")) return;
      const message = JSON.parse(line) as TerminalMessage;
      if (message.size) sizes.write(`${message.size.join(" ")}\n`);
      if (message.keys) keys.write(Buffer.from(message.keys, "base64"));
      if (message.env) resolve({ keys, sizes, screen, env: message.env, hungUp: hangUp.signal });
    });
    void whenClosed(screen).then(() => {
      hangUp.abort();
      resolve(undefined);
    });
  });
}

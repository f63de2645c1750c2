// Runs a program on a pseudo-terminal of its own, inside its sandbox. The program never has the person's terminal, so
// it can neither type into that (TIOCSTI) nor read it later. Only bytes and sizes are relayed.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { Writable, type Readable } from "node:stream";
import { shellJoin } from "../text/shell.js";
import type { Environment } from "./environment.js";

/** A person's terminal, as a program's runner has it. */
export interface RelayedTerminal {
  /** The variables that describe the terminal, such as TERM. */
  env: Environment;
  keys: Readable;
  /** A line `ROWS COLUMNS` for the size at the start, and one for each change. */
  sizes: Readable;
  screen: Writable;
}

/** The descriptor on which the wrapped program gets the terminal's sizes. */
const SIZES_FD = 5;

const SIZE_THEN_RUN = [
  `resize() { read -r rows columns <&${SIZES_FD} && stty rows "$rows" cols "$columns" </dev/tty; }`,
  "resize",
  "(while resize; do :; done) >/dev/null 2>&1 &",
  'SHELL="$0"',
  `exec "$@" ${SIZES_FD}<&-`,
].join("\n");

/** Wraps a command in `script`, which makes the pseudo-terminal. `shell` is the SHELL that the command is to get. */
export function onPseudoTerminal(argv: string[], shell = "/bin/sh"): string[] {
  const command = ["/bin/sh", "-c", SIZE_THEN_RUN, shell, ...argv];
  // The `script` of macOS fails if its input is a socket, as Node's pipes are.
  if (process.platform === "darwin")
    return ["/bin/bash", "-c", 'exec /usr/bin/script -q /dev/null "$@" < <(cat)', "autoloop", ...command];
  return ["env", "SHELL=/bin/sh", "script", "-qefc", `exec ${shellJoin(command)}`, "/dev/null"];
}

/** Joins a wrapped command's pipes to the terminal. Returns a function that parts them again. */
export function joinTerminal(child: ChildProcessWithoutNullStreams, { keys, sizes, screen }: RelayedTerminal) {
  const sizesPipe = child.stdio.at(SIZES_FD);
  if (sizesPipe instanceof Writable) sizes.pipe(sizesPipe.on("error", () => {}));
  keys.pipe(child.stdin);
  child.stdout.pipe(screen, { end: false });
  // With the terminal gone the output is dropped, or the program would block on it before it has saved its session.
  screen.once("close", () => child.stdout.unpipe(screen).resume());
  return () => void keys.unpipe(child.stdin);
}

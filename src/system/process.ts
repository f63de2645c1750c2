import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { Writable } from "node:stream";
import { tail } from "../text/phrases.js";
import { stdioWithoutInherited } from "./descriptors.js";
import type { Environment } from "./environment.js";
import { onLines } from "./lines.js";
import { findRoundProcesses, signalProcess, killRoundProcesses } from "./round-processes.js";
import { joinTerminal, type RelayedTerminal } from "./terminal.js";
import { waitAtMost } from "./timers.js";

const TERMINATE_GRACE_MS = 2000;
const DRAIN_MS = 1000;

// A watchdog shell in the program's process group waits on a pipe from autoloop. However autoloop dies, the pipe closes
// and the watchdog kills the group. It also keeps the group's id from being reused while it may be signalled.
const WATCHDOG = "trap '' TERM; read _ <&3 && exit; kill -TERM 0; sleep 1; kill -KILL 0";
const WITH_WATCHDOG = `( (${WATCHDOG}) >/dev/null 2>&1 & ); exec "$@" 3<&-`;

/** Takes what a process sends over Node's IPC channel: a message, and perhaps a socket. */
export type HandleListener = (message: unknown, handle: unknown) => void;

export interface ProcessOptions {
  argv: string[];
  cwd: string;
  env: Environment;
  /** Aborting ends the process. */
  signal: AbortSignal;
  onLine: (line: string) => void;
  onErrorLine?: (line: string) => void;
  /** Called with a line, from either output stream, that has no line break yet. */
  onUnfinishedLine?: (text: string) => void;
  /** The program is a sandbox. SIGTERM then goes to the processes inside it, or it would die before they tidy up. */
  isConfined?: boolean;
  /** Leaves the program's children running if it exits by itself, as a command that starts a service needs. */
  leavesChildren?: boolean;
  /** Gives the program an IPC channel, and receives what it sends there. */
  onHandle?: HandleListener;
  /** Joins the input and output of a command from `onPseudoTerminal` to this terminal. `onLine` then gets nothing. */
  terminal?: RelayedTerminal;
}

export interface ProcessExit {
  exitCode?: number;
  signal?: string;
  /** The last 2,000 characters of the program's standard error. */
  errorOutput: string;
}

export interface RunningProcess {
  write(text: string): void;
  endInput(): void;
  /** Resolves when the program has exited, its children have been dealt with, and its output has been read. */
  exited: Promise<ProcessExit>;
  /** Gives the program `graceMs` to exit by itself, and then sends SIGTERM and, if needed, SIGKILL. */
  endWithin(graceMs: number): Promise<ProcessExit>;
}

/** Starts a program. Its children are killed when it exits, and both are when `signal` aborts or autoloop dies. */
export function startProcess(options: ProcessOptions): RunningProcess {
  const { argv, cwd, env, signal: abort, onLine, onErrorLine, onUnfinishedLine, terminal } = options;
  const stdio = stdioWithoutInherited([
    "pipe",
    "pipe",
    "pipe",
    "pipe",
    options.onHandle ? "ipc" : "ignore",
    terminal && "pipe",
  ]);
  const args = ["-c", WITH_WATCHDOG, "autoloop", ...argv];
  const child = spawn("/bin/sh", args, { cwd, env, detached: true, stdio }) as ChildProcessWithoutNullStreams;
  const closed = new Promise((resolve) => child.once("close", resolve));
  if (options.onHandle) child.on("message", options.onHandle);
  const signalGroup = (name: NodeJS.Signals) => child.pid !== undefined && signalProcess(-child.pid, name);

  let errorOutput = "";
  const keepErrorLine = (line: string) => {
    errorOutput = tail(`${errorOutput}${line}\n`, 2000);
    onErrorLine?.(line);
  };
  const flushes = [
    terminal ? joinTerminal(child, terminal) : onLines(child.stdout, onLine, onUnfinishedLine),
    onLines(child.stderr, keepErrorLine, onUnfinishedLine),
  ];
  child.stdin.on("error", () => {});

  // This waits for "exit" and not "close", because a child that the program left behind may hold its output open.
  const mainExit = new Promise<Omit<ProcessExit, "errorOutput">>((resolve) => {
    child.once("exit", (exitCode, name) => resolve({ exitCode: exitCode ?? undefined, signal: name ?? undefined }));
    child.on("error", ({ message }) => {
      errorOutput = message;
      resolve({ exitCode: 127 });
    });
  });
  const exited = mainExit.then(async (exit) => {
    if (options.leavesChildren && exit.signal === undefined && !abort.aborted) dismissWatchdog(child.stdio[3]);
    else signalGroup("SIGKILL");
    if (env.AUTOLOOP_CONTEXT) killRoundProcesses(env.AUTOLOOP_CONTEXT);
    await waitAtMost(DRAIN_MS, closed);
    for (const flush of flushes) flush();
    return { ...exit, errorOutput: errorOutput.trim() };
  });

  const endWithin = async (graceMs: number) => {
    if (await waitAtMost(graceMs, mainExit)) return exited;
    const context = options.isConfined && env.AUTOLOOP_CONTEXT;
    const inside = context ? findRoundProcesses(context).filter((pid) => pid !== child.pid) : [];
    for (const pid of inside) signalProcess(pid, "SIGTERM");
    if (inside.length === 0) signalGroup("SIGTERM");
    if (!(await waitAtMost(TERMINATE_GRACE_MS, mainExit))) signalGroup("SIGKILL");
    return exited;
  };
  if (abort.aborted) void endWithin(0);
  else abort.addEventListener("abort", () => void endWithin(0), { once: true });

  return { write: (text) => child.stdin.write(text), endInput: () => child.stdin.end(), exited, endWithin };
}

/** Makes the watchdog exit without killing the process group, by writing a line to its pipe. */
function dismissWatchdog(pipe: unknown): void {
  if (pipe instanceof Writable) pipe.on("error", () => {}).write("\n");
}

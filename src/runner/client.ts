import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import type { Socket } from "node:net";
import type { ActionResult } from "../core/actions/proposal.js";
import type { RoundResult } from "../core/rounds/results.js";
import { stdioWithoutInherited } from "../system/descriptors.js";
import { onLines } from "../system/lines.js";
import { packageFile } from "../system/package.js";
import { killRoundProcesses } from "../system/round-processes.js";
import { connectTo, whenClosed } from "../system/sockets.js";
import { waitAtMost } from "../system/timers.js";
import { tail } from "../text/phrases.js";
import { OutputTail } from "./output.js";
import type { ContextMessage, Launch } from "./plan.js";
import type { RunFolder } from "./run-folder.js";

const MAX_FLUSH_MS = 5000;

/** Starts a runner and waits until it has claimed its job or exited. Returns its error output if it failed. */
export function launchRunner(launch: Launch): Promise<string | undefined> {
  // AUTOLOOP_CONTEXT marks a round's processes. If this hub runs inside a round, the runner must not be killed with it.
  const { AUTOLOOP_CONTEXT: _mark, ...env } = process.env;
  const options = { cwd: "/", env, detached: true, stdio: stdioWithoutInherited(["pipe", "pipe", "pipe"]) };
  const script = packageFile("dist/cli/runner.js");
  const runner = spawn(process.execPath, [script], options) as ChildProcessWithoutNullStreams;
  return new Promise<string | undefined>((resolve) => {
    let errorOutput = "";
    runner.once("error", (error) => resolve(error.message));
    runner.once("close", (exitCode) => resolve(exitCode === 0 ? undefined : tail(errorOutput.trim(), 1000)));
    runner.stderr.on("data", (chunk: Buffer) => (errorOutput += chunk.toString()));
    runner.stdout.once("data", () => resolve(undefined));
    runner.stdin.on("error", () => {}).end(JSON.stringify(launch));
  }).finally(() => {
    runner.stdout.destroy();
    runner.stderr.destroy();
    runner.unref();
  });
}

/** A hub's socket to a live runner. It carries the runner's output one way, and "stop", "renew" and messages the other. */
export class RunnerConnection {
  readonly ended: Promise<void>;
  private hasSent = false;

  private constructor(private readonly socket: Socket) {
    this.ended = whenClosed(socket);
  }

  /** Connects to the runner of `folder`. Returns `undefined` if that runner is gone. */
  static async to(folder: RunFolder, onProgress: (line: string) => void): Promise<RunnerConnection | undefined> {
    const socket = await connectTo(folder.runner);
    if (socket) onLines(socket, onProgress);
    return socket && new RunnerConnection(socket);
  }

  stop(): Promise<void> {
    this.hasSent = true;
    return new Promise((resolve) => this.socket.write("stop\n", () => resolve()));
  }

  /** Passes on a person's message to a running round. The runner drops it if it has it already. */
  tell(message: ContextMessage): void {
    this.hasSent = true;
    this.socket.write(`${JSON.stringify(message)}\n`);
  }

  renew(): void {
    this.socket.write("renew\n");
  }

  /** Detaches once the runner has read what it was sent. A runner that writes to a closed socket reads no more of it. */
  async flushAndDetach(): Promise<void> {
    if (this.hasSent) {
      this.socket.end();
      await waitAtMost(MAX_FLUSH_MS, this.ended);
    }
    this.detach();
  }

  detach(): void {
    this.socket.destroy();
  }
}

/** Returns the result of a round whose runner is gone. With no result, kills its processes and reports it as lost. */
export function collectRound(folder: RunFolder): RoundResult {
  const result = folder.readResult() as RoundResult | undefined;
  if (result) return result;
  killRoundProcesses(folder.contextFile);
  return { kind: "lost", ...folder.readCheckpoint() };
}

export function collectAction(folder: RunFolder): ActionResult {
  const result = folder.readResult() as ActionResult | undefined;
  if (result) return result;
  const output = new OutputTail();
  for (const line of folder.output.read()) output.add(line);
  return { kind: "unknown", error: "its runner died", output: output.text };
}

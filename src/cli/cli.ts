import type { WorkScopeKind } from "../hub/engine/work-scope.js";
import type { InternalHub } from "../hub/internal-hub.js";
import { isInsideRound } from "../hub/machine/inside-round.js";
import { openHub, rulesWarning } from "../hub/open.js";
import { Home } from "../system/home.js";
import { AutoloopError } from "../text/errors.js";
import { shellJoin } from "../text/shell.js";
import { describeLoss } from "../wording/restore.js";
import { bold, dim, styled, Terminal } from "./terminal.js";

/** How long an interrupted command has to close. After that, the same signal ends the process at once. */
const CLOSE_GRACE_MS = 10_000;

export interface GlobalOptions {
  home?: string;
  json?: boolean;
}

/** What every command's handler gets: the output streams, the home, and methods that open a hub on that home. */
export class Cli {
  readonly out = new Terminal(process.stdout);
  readonly err = new Terminal(process.stderr);
  readonly home: Home;
  readonly json: boolean;
  private hub?: InternalHub;

  constructor(private readonly options: GlobalOptions) {
    if (options.home === "") throw new AutoloopError("usage", "--home is empty. Name a directory, or leave it out.");
    this.home = new Home(options.home);
    this.json = options.json ?? false;
  }

  /** Opens a hub for a command that only reads. An agent may run such a command from inside its round. */
  async openToRead(): Promise<InternalHub> {
    return this.open("record");
  }

  refuseInsideRound(): void {
    const refusal = "An agent may not do this from inside its round. It can ask in its reply instead.";
    if (isInsideRound(this.home)) throw new AutoloopError("refused", refusal);
  }

  /** Opens a hub for a command that changes something. `scope` says which work the hub may start. */
  async openToChange(scope: WorkScopeKind): Promise<InternalHub> {
    this.refuseInsideRound();
    const hub = await this.open(scope);
    const warning = rulesWarning(hub.engine);
    if (warning) this.warn(warning);
    return hub;
  }

  warn(message: string): void {
    this.err.paragraph([styled("yellow", "warning"), ": "], message);
  }

  /** Whether a `serve` is running, and so will do the work that this command leaves. */
  async isServed(): Promise<boolean> {
    return (await this.hub?.engine.isAnotherServing()) ?? false;
  }

  /** Returns an autoloop command line as this user must type it, with their `--home` and their way to start autoloop. */
  command(...args: string[]): string {
    const { npm_package_name: name, npm_lifecycle_event: script = "" } = process.env;
    const isFromClone = name === "autoloop" && ["try", "autoloop"].includes(script);
    const home = this.options.home === undefined ? [] : ["--home", this.home.root];
    return shellJoin([...(isFromClone ? ["npm", "run", "-s", "autoloop", "--"] : ["autoloop"]), ...args, ...home]);
  }

  /** Prints a command that the person may want to type next, after its purpose. */
  suggest(purpose: string, ...args: string[]): void {
    const command = this.command(...args);
    if (`${purpose}: ${command}`.length <= this.out.width) return this.out.line(dim(`${purpose}: `), bold(command));
    this.out.paragraph([], `${purpose}:`, "dim");
    this.out.line("    ", bold(command));
  }

  async close(): Promise<void> {
    await this.hub?.close();
  }

  private async open(scope: WorkScopeKind): Promise<InternalHub> {
    this.hub = await openHub(scope, "cli", { home: this.home.root });
    const { lostFacts } = this.hub.engine;
    if (lostFacts) this.warn(`${describeLoss(lostFacts)} All rules are paused: see \`${this.command("cards")}\`.`);
    // `serve` prints the hub's warnings itself, because it leaves out repeats.
    if (scope !== "all") this.hub.engine.signals.on("warning", (message) => this.warn(message));
    return this.hub;
  }
}

/**
 * Resolves on Ctrl-C or a request to terminate, so that the command can close in order. Signals that follow within
 * `CLOSE_GRACE_MS` are ignored, because one Ctrl-C often arrives twice: from the terminal, and from `npm run`.
 */
export function waitForInterrupt(): Promise<"interrupted"> {
  return new Promise((resolve) => {
    const onSignal = (signal: NodeJS.Signals) => {
      resolve("interrupted");
      setTimeout(() => process.off(signal, onSignal), CLOSE_GRACE_MS).unref();
    };
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, onSignal);
  });
}

/** Returns a signal that aborts when `waitForInterrupt` would resolve. */
export function abortOnInterrupt(): AbortSignal {
  const ending = new AbortController();
  void waitForInterrupt().then(() => ending.abort());
  return ending.signal;
}

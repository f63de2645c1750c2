// Runs the rule's own commands, `setup` and `verify`, in the sandbox.
import type { NetworkHost } from "../core/network/hosts.js";
import { findProgram } from "../system/files.js";
import { startProcess, type ProcessOptions } from "../system/process.js";
import { onPseudoTerminal } from "../system/terminal.js";
import type { Mask } from "../text/mask.js";
import { describeRefusedHost } from "../wording/network.js";
import type { WorkspaceRuntime } from "../workspace/runtime.js";
import type { ConfineOptions } from "../workspace/sandbox-view.js";
import { collectOutput } from "./output-sanitizer.js";

/** What a round needs in order to run commands in its workspace. */
export interface Shell {
  runtime: WorkspaceRuntime;
  /** The rule's variables, without the agent's login. */
  env: Record<string, string>;
  signal: AbortSignal;
  mask: Mask;
  progress: (line: string) => void;
  /** Shows a line that has no line break yet. */
  progressSoFar?: (text: string) => void;
}

export interface CommandOptions extends ConfineOptions {
  /** What the command can reach. `list`, the default, is the agent's network list. `open` adds the public internet. */
  network?: "none" | "list" | "open";
}

export async function runCommand(shell: Shell, argv: string[], options: CommandOptions = {}, cwd = shell.runtime.cwd) {
  const { runtime, signal } = shell;
  const { network = "list", ...extras } = options;
  const { output, onLine } = collectOutput(shell.mask, shell.progress);
  // Many tools hide why a proxy refused. Refusals are appended in sorted order, so equal failures give equal output.
  const refusals: string[] = [];
  const onRefusal = (host: NetworkHost) => refusals.push(describeRefusedHost(host));
  const gatewayOptions = { isOpen: network === "open", onRefusal, onError: shell.progress };
  const gateway = network === "none" ? undefined : await runtime.network.open(gatewayOptions);
  const connection = gateway?.connect(shell.env);
  const env = connection?.env ?? shell.env;
  const shown = { ...extras, env, connection, argv: [findProgram(argv[0] ?? "", env.PATH, cwd) ?? "", ...argv] };
  const listeners = { onLine, onErrorLine: onLine, onUnfinishedLine: shell.progressSoFar };
  const child = startConfined(runtime, shown, { argv, cwd, env, signal, ...listeners });
  child.endInput();
  // A command that a signal ended has no exit code, and counts as 137, which a shell reports for SIGKILL.
  const { exitCode = 137 } = await child.exited;
  gateway?.close();
  for (const line of refusals.toSorted()) onLine(line);
  return { exitCode, output: exitCode === 0 ? output.text : runtime.explainFailure(output.text, shown) };
}

/** Starts a program in the workspace's sandbox, which `shown` extends. With no sandbox, the program runs as it is. */
export function startConfined(runtime: WorkspaceRuntime, shown: ConfineOptions, options: ProcessOptions) {
  const prefix = runtime.confine(shown, options.cwd);
  const { env = options.env, onHandle } = shown.connection ?? {};
  const command = options.terminal ? onPseudoTerminal(options.argv, env.SHELL) : options.argv;
  return startProcess({ ...options, argv: [...prefix, ...command], env, onHandle, isConfined: prefix.length > 0 });
}

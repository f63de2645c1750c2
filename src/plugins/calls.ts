// Every call into a plugin's code goes through here, so that a hang or a late error costs only that plugin.
import { AsyncLocalStorage } from "node:async_hooks";
import { createContext, Script } from "node:vm";
import { codeOf } from "../text/errors.js";

/** The longest that a plugin may keep the process busy in one call. */
export const MAX_BUSY_MS = 10_000;
/** How long a call may go on after its signal has aborted. */
const ABORT_GRACE_MS = 5000;

/** Gets an error that a plugin's timer, listener or unawaited promise throws. */
export type StrayErrorHandler = (error: unknown) => void;

type Emit = (this: unknown, event: string | symbol, ...args: unknown[]) => boolean;

const insidePlugin = new AsyncLocalStorage<StrayErrorHandler | undefined>();
let caller: { script: Script; context: object } | undefined;

/** Calls a plugin's code, and interrupts it after `timeoutMs`. Errors of the work that it leaves go to `onStray`. */
export function callPlugin<Result>(act: () => Result, onStray: StrayErrorHandler, timeoutMs = MAX_BUSY_MS): Result {
  if (!caller) divertStrayErrors();
  const { script, context } = (caller ??= { script: new Script("act()"), context: createContext({}) });
  try {
    // Running a script is the only way in which Node can interrupt a loop.
    const run = () => script.runInContext(Object.assign(context, { act }), { timeout: timeoutMs }) as Result;
    return insidePlugin.run(onStray, run);
  } catch (error) {
    const code = codeOf(error) ?? (error as { code?: unknown } | undefined)?.code;
    if (code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new Error(`it was still busy after ${timeoutMs / 1000} seconds`, { cause: error });
  }
}

/**
 * Calls a plugin's code, and waits for its result. It rejects after `timeoutMs`, soon after `signal` aborts, and at a
 * stray error. A stray error that comes after the result goes to `onStray`.
 */
export async function awaitPlugin<Result>(
  act: () => Result | Promise<Result>,
  onStray: StrayErrorHandler,
  { timeoutMs, signal }: { timeoutMs?: number; signal?: AbortSignal },
): Promise<Result> {
  const timers: NodeJS.Timeout[] = [];
  let fail = onStray;
  const failure = new Promise<never>((_, reject) => (fail = reject));
  const failAfter = (ms: number, text: string) => timers.push(setTimeout(() => fail(new Error(text)), ms));
  const onAbort = () => failAfter(ABORT_GRACE_MS, "it did not end when it was told to");
  if (timeoutMs) failAfter(timeoutMs, `it gave no result within ${timeoutMs / 1000} seconds`);
  if (signal?.aborted) onAbort();
  signal?.addEventListener("abort", onAbort);
  try {
    return await Promise.race([failure, callPlugin(act, (error) => fail(error))]);
  } finally {
    fail = onStray;
    signal?.removeEventListener("abort", onAbort);
    for (const timer of timers) clearTimeout(timer);
  }
}

/** Wraps a function of autoloop that a plugin calls, so that autoloop's own errors are not blamed on the plugin. */
export function outsidePlugin<Args extends unknown[], Result>(call: (...args: Args) => Result) {
  return (...args: Args): Result => insidePlugin.run(undefined, call, ...args);
}

/** Takes plugins' uncaught errors before any listener sees them. A listener could not keep the others from exiting. */
function divertStrayErrors(): void {
  const diverting = (emit: Emit): Emit =>
    function (event, ...args) {
      const onStray = (event === "uncaughtException" || event === "unhandledRejection") && insidePlugin.getStore();
      if (!onStray) return emit.call(this, event, ...args);
      outsidePlugin(onStray)(args[0]);
      return true;
    };
  let current = diverting(Reflect.get(process, "emit") as Emit);
  // execa replaces `process.emit` while a child runs, and then puts back the function that it saw when it was loaded.
  const set = (emit: Emit) => (current = diverting(emit));
  Object.defineProperty(process, "emit", { get: () => current, set, configurable: true });
}

import type { Usage } from "../core/rounds/results.js";
import type { ProcessExit } from "../system/process.js";
import type { AgentEnding } from "./agent.js";

/** How long an agent's program may keep running after its result, before it is ended. */
export const EXIT_GRACE_MS = 3000;

/** The most tokens or dollars that a report may claim. More cannot be true, and could overflow the sums. */
export const MAX_AMOUNT = 1e12;

/** Matches Anthropic's errors for an empty account. They have status 400, but every other task would fail too. */
const OUT_OF_FUNDS = /credit balance is too low|reached your specified (workspace )?API usage limits/i;

export function describeExit({ exitCode, signal, errorOutput }: ProcessExit): string {
  const how = signal ? `was ended by ${signal}` : `exited with code ${exitCode}`;
  return errorOutput ? `${how}: ${errorOutput}` : how;
}

/** Returns the ending for a program that exited without a result. It is retried only if it was killed. */
export function endedEarly(name: string, exit: ProcessExit): AgentEnding {
  const killed = exit.signal !== undefined || (exit.exitCode ?? 0) > 128;
  return { kind: killed ? "transient" : "failed", error: `${name} ${describeExit(exit)}` };
}

/** Returns the ending for an interactive CLI that has exited. */
export function endedAtTerminal(name: string, exit: ProcessExit): AgentEnding {
  if (exit.exitCode === 0) return { kind: "replied", reply: { outcome: "done" } };
  return { kind: "failed", error: `${name} ${describeExit(exit)}` };
}

export interface ProviderError {
  message: string;
  status?: number;
  /** The provider sent no response at all. */
  unreachable?: boolean;
  resetsAt?: number;
  loginHint: string;
}

/** Converts a provider's error to a round's ending, by its HTTP status. `usage` is what the round has spent. */
export function classifyProviderError(error: ProviderError, usage?: Usage): AgentEnding {
  const { message, status = 0, unreachable, resetsAt, loginHint } = error;
  // `offline` uses up no retry, so a round that spent tokens is `transient`: a flaky line must not spend without end.
  if (unreachable) return { kind: usage?.tokens ? "transient" : "offline", error: message };
  if (status === 401 || status === 403) return { kind: "unauthorized", error: `${message}. ${loginHint}` };
  if (status === 429 || status === 402 || OUT_OF_FUNDS.test(message))
    return { kind: "limited", error: message, resetsAt: resetsAt && (new Date(resetsAt).getTime() || undefined) };
  // A plain 500 is no outage: this one request may cause it, so it uses up retries instead of holding every task.
  if ([502, 503, 504, 529].includes(status)) return { kind: "outage", error: message };
  return { kind: status >= 500 || status === 408 ? "transient" : "failed", error: message };
}

/** Subtracts `before` from a session's running totals. A total that has fallen counts as restarted from zero. */
export function usageSince(totals: Usage | undefined, before: Usage = {}): Usage | undefined {
  const share = (now?: number, then = 0) =>
    isAmount(now) ? Number((now < then || !isAmount(then) ? now : now - then).toFixed(9)) : undefined;
  if (!totals) return undefined;
  const [tokens, outputTokens, usd] = (["tokens", "outputTokens", "usd"] as const).map((unit) =>
    share(totals[unit], before[unit]),
  );
  return { tokens, outputTokens, usd, estimated: totals.estimated };
}

function isAmount(value: number | undefined): value is number {
  return value !== undefined && value >= 0 && value <= MAX_AMOUNT;
}

import type { Usage } from "../core/results.js";
import type { Exit, TurnEnding } from "./agent.js";

/** How long a program may linger after its result. */
export const LINGER_MS = 3000;

export function describeExit({ exitCode, signal, errorOutput }: Exit): string {
  const how = signal ? `was ended by ${signal}` : `exited with code ${exitCode}`;
  return errorOutput ? `${how}: ${errorOutput}` : how;
}

/** A program that left without a result. Being killed is bad luck; giving up will happen again. */
export function endedEarly(name: string, exit: Exit): TurnEnding {
  const killed = exit.signal !== undefined || (exit.exitCode ?? 0) > 128;
  return { kind: killed ? "transient" : "failed", error: `${name} ${describeExit(exit)}` };
}

export interface ProviderError {
  message: string;
  status?: number;
  /** No answer came at all. */
  unreachable?: boolean;
  loginHint: string;
}

export function providerFailure(
  { message, status = 0, unreachable, loginHint }: ProviderError,
  usage?: Usage,
): TurnEnding {
  // A round that has spent something must use up a retry, or a flaky line could spend without end.
  if (unreachable) return { kind: usage?.tokens ? "transient" : "offline", error: message };
  if (status === 401 || status === 403) return { kind: "failed", error: `${message}. ${loginHint}` };
  return { kind: status >= 500 || status === 408 || status === 429 ? "transient" : "failed", error: message };
}

/** This round's part of a session's running totals. A total that has fallen has started again from zero. */
export function shareOf(totals: Usage | undefined, before: Usage = {}): Usage | undefined {
  const share = (now?: number, then = 0) => now && Number((now < then ? now : now - then).toFixed(9));
  return totals && { tokens: share(totals.tokens, before.tokens), usd: share(totals.usd, before.usd) };
}

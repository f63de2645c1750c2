import { messageOf } from "./errors.js";
import { createMask } from "./mask.js";
import { shorten } from "./phrases.js";

/** An error made fit for the log. A service may quote the request, with the token in its path or query. */
export function explainFailure(error: unknown, secrets: string[]): string {
  const pieces = secrets.flatMap((secret) => secret.split(/[/?&=]/)).filter((piece) => piece.length >= 16);
  return shorten(createMask([...secrets, ...pieces])(messageOf(error)), 500);
}

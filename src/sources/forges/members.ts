import { encodeSegment } from "../../text/url-segment.js";
import { ServiceError } from "../source.js";
import type { ForgeClient } from "./client.js";
import { createTtlCache } from "./ttl-cache.js";

/** The time for all the calls of one look-up. The webhook's reply waits for them, and Gitea gives up after 5 s. */
const TIMEOUT_MS = 3000;
const CACHE_MS = 120_000;

/** Sends a GET to the forge's API. It throws if the status is neither a success nor listed in `expected`. */
export type Get = (path: string[], expected?: number[]) => Promise<{ status: number; data?: unknown }>;

/** Turns `mayWrite` into a cached look-up of a sender's standing. `needs` says which rights the token must have. */
export function createMemberLookup<Names extends string[]>(
  client: ForgeClient,
  needs: string,
  mayWrite: (get: Get, ...names: Names) => Promise<boolean>,
): (...names: Names) => Promise<"member" | "stranger"> {
  const cached = createTtlCache<boolean>(CACHE_MS);
  const ask = (names: Names) => {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const get: Get = async (path, expected = []) => {
      // The parts come from a payload, and a URL resolves "." and ".." however they are encoded.
      if (path.some((part) => /^\.{0,2}$/.test(part))) throw new Error("the event names no real repository or user");
      const { status, data } = await client.send(`/${path.map(encodeSegment).join("/")}`, { signal });
      if (status >= 300 && !expected.includes(status)) throw lookupError(status, needs);
      if (data === undefined && ![204, 303].some((empty) => empty === status && expected.includes(empty)))
        throw new Error(`the forge answered ${status} without JSON. Check "apiUrl"`);
      return { status, data };
    };
    return mayWrite(get, ...names);
  };
  return async (...names) => ((await cached(JSON.stringify(names), () => ask(names))) ? "member" : "stranger");
}

export function lookupError(status: number, needs: string): Error {
  const fix = status >= 500 || status === 429 ? "" : `. Check "apiUrl", and that "token" ${needs}`;
  return new ServiceError(`the forge answered ${status}${fix}`, { isLasting: fix !== "" });
}

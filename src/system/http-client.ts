import type { Dispatcher } from "undici";
import { whyUnreachable } from "../text/failures.js";
import { VERSION } from "./package.js";
import { proxyFor, type HttpProxy } from "./proxy.js";

export interface FetchOptions {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
  /** By default no redirect is followed, since it would carry a token or a card to an address that nobody named. */
  redirect?: "manual" | "follow" | "error";
}

const dispatchers = new Map<string, Dispatcher>();

/** `fetch` through the proxy that the environment names, which Node's own `fetch` ignores. */
export async function fetchWithProxy(url: string | URL, given: FetchOptions = {}): Promise<Response> {
  const headers = new Headers(given.headers);
  if (!headers.has("user-agent")) headers.set("user-agent", `autoloop/${VERSION}`);
  const init = { redirect: "manual" as const, ...given, headers: Object.fromEntries(headers) };
  const proxy = proxyFor(url);
  if (!proxy) return fetch(url, init);
  // undici's own `fetch` is used, because its dispatcher may not fit the release of undici that is inside Node.
  const [undici, dispatcher] = await Promise.all([import("undici"), proxyDispatcher(proxy)]);
  const response: unknown = await undici.fetch(url, { ...init, dispatcher }).catch((error: unknown) => {
    const cause = describeProxyRefusal(error) ?? whyUnreachable(error, given.signal);
    throw new Error(`through the proxy in ${proxy.variable}: ${cause}`);
  });
  // undici and the DOM declare the same Response class with different types.
  return response as Response;
}

/** Returns the shared undici dispatcher for a proxy. An SDK that connects with undici can use it too. */
export async function proxyDispatcher({ url: { href } }: HttpProxy): Promise<Dispatcher> {
  const { ProxyAgent } = await import("undici");
  // Plain HTTP is sent without a tunnel, because most proxies open a tunnel only for TLS.
  const dispatcher = dispatchers.get(href) ?? new ProxyAgent({ uri: href, proxyTunnel: false });
  dispatchers.set(href, dispatcher);
  return dispatcher;
}

/** Reads a response's body as text, and stops after the chunk that passes `mostBytes`. */
export async function readBodyUpTo({ body }: Response, mostBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > mostBytes) break;
  }
  return Buffer.concat(chunks).toString();
}

/** Reads a response's body to its end, and returns the whole lines among about its last `mostBytes`. */
export async function readBodyEnd({ body }: Response, mostBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let [bytes, isCut] = [0, false];
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    for (bytes += chunk.length; bytes > mostBytes && chunks.length > 1; isCut = true)
      bytes -= chunks.shift()?.length ?? 0;
  }
  const text = Buffer.concat(chunks).toString();
  return isCut ? text.replace(/^[^\n]*\n?/, "") : text;
}

/** Describes a proxy's refusal of a tunnel. undici gives the status only in the message of an error's cause. */
function describeProxyRefusal(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const status = /^Proxy response \((\d+)\)/.exec(error.message)?.[1];
  return status ? `it answered ${status}` : describeProxyRefusal(error.cause);
}

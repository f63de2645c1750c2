import { once } from "node:events";
import { Agent, type RequestOptions } from "node:https";
import type { Duplex } from "node:stream";
import { connect } from "node:tls";
import type * as Lark from "@larksuiteoapi/node-sdk";
import * as z from "zod";
import { proxyFor } from "../../system/proxy.js";
import { ChannelError, ignore, REQUEST_TIMEOUT_MS, SILENT, type PressListener } from "../channel.js";
import { renderCard } from "./card.js";
import { readMessage } from "./messages.js";

const LAST_REPLY_MS = 100;

export type App = Transport & { appId: string; appSecret: string; domain: string; logger: typeof SILENT };

const cardAction = z.object({
  operator: z.object({ open_id: z.string() }),
  action: z.object({ value: z.object({ press: z.string() }), input_value: z.string().optional() }),
});

/** How the SDK makes its calls, and how it opens its WebSocket. */
interface Transport {
  httpInstance: Lark.HttpInstance;
  agent?: Agent;
}

/** Sends a text as a reply to the message with this id. */
type SendReply = (id: string, text: string) => Promise<unknown>;

/** Listens for presses and messages on Feishu's WebSocket, which it calls the long connection, until that ends. */
export async function listen(sdk: typeof Lark, app: App, listener: PressListener, reply: SendReply): Promise<void> {
  const eventDispatcher = new sdk.EventDispatcher({ logger: SILENT }).register({
    async "card.action.trigger"(event: unknown) {
      const { operator, action } = cardAction.parse(event);
      const user = { id: operator.open_id };
      const receipt = await listener.onPress({ value: action.value.press, text: action.input_value, user });
      // An update sent while a press is being answered can be undone, so the reply itself carries the closed card too.
      const card = receipt.message && { type: "raw", data: JSON.parse(renderCard(receipt.message)) as unknown };
      return { toast: { type: receipt.isAccepted ? "success" : "error", content: receipt.text }, card };
    },
    async "im.message.receive_v1"(event: unknown) {
      const message = readMessage(event);
      const receipt = message && (await listener.onMessage(message));
      // The receipt is not awaited, because Feishu delivers an event again if it has no reply within three seconds.
      if (message && receipt) reply(message.id, receipt.text).catch(ignore);
    },
  });
  if (listener.signal.aborted) return;
  const ending = new AbortController();
  const end = (error?: ChannelError) => ending.abort(error ?? "over");
  let isReady = false;
  // The SDK would wait minutes between tries and tell only its logger, so any failure ends this call instead.
  const complain = (words: unknown[]) =>
    isReady || end(new ChannelError("channel", `the long connection failed (${words.slice(1).join(" ")})`));
  const socket = new sdk.WSClient({
    ...app,
    handshakeTimeoutMs: REQUEST_TIMEOUT_MS,
    wsConfig: { pingTimeout: REQUEST_TIMEOUT_MS / 1000 },
    logger: { ...SILENT, error: (words: unknown[]) => void complain(words) },
    onReady() {
      isReady = true;
      listener.onReady();
    },
    onReconnecting: () => end(),
  });
  // Closing is delayed, so that the press which ends `doctor --channel` still gets its reply.
  listener.signal.addEventListener("abort", () => setTimeout(end, LAST_REPLY_MS), { signal: ending.signal });
  await Promise.all([once(ending.signal, "abort"), socket.start({ eventDispatcher })]).finally(() =>
    socket.close({ force: true }),
  );
  if (ending.signal.reason instanceof ChannelError) throw ending.signal.reason;
}

/**
 * Replaces the SDK's transport, which has no timeout, follows redirects, garbles a proxy's password, and uses no proxy
 * for its WebSocket.
 */
export function transportFor(sdk: typeof Lark, apiUrl: string): Transport {
  const agent = tunnelFor(apiUrl);
  const options = { timeout: REQUEST_TIMEOUT_MS, maxRedirects: 0, proxy: false, httpsAgent: agent } as const;
  const http = sdk.defaultHttpInstance.create(options);
  http.interceptors.response.use(({ data }) => data as never);
  return { httpInstance: http as Lark.HttpInstance, agent };
}

function tunnelFor(apiUrl: string): Agent | undefined {
  const proxy = proxyFor(apiUrl);
  if (!proxy || !apiUrl.startsWith("https:")) return undefined;
  const createConnection = (target: RequestOptions, done: (error: unknown, socket?: Duplex) => void) =>
    void openTunnel(proxy.url, target).then((socket) => done(null, socket), done);
  return Object.assign(new Agent(), { createConnection });
}

async function openTunnel({ origin, username, password }: URL, { host, port, servername }: RequestOptions) {
  const { Client } = await import("undici");
  const path = `${host}:${port}`;
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  const { statusCode, socket } = await new Client(origin).connect({
    path,
    headers: { host: path, "proxy-authorization": username ? `Basic ${login}` : undefined },
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  if (statusCode === 200) return connect({ socket, host: host ?? undefined, servername });
  socket.on("error", () => {}).destroy();
  throw new Error(`the proxy answered ${statusCode}`);
}

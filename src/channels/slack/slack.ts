import type { FetchFunction, KnownBlock, Logger, LogLevel, WebClient, WebClientOptions } from "@slack/web-api";
import * as z from "zod";
import { proxyDispatcher, fetchWithProxy } from "../../system/http-client.js";
import { proxyFor } from "../../system/proxy.js";
import { text, webUrl } from "../../text/schema.js";
import { ChannelError, defineChannel, REQUEST_TIMEOUT_MS, ignore, SILENT } from "../channel.js";
import type { PressListener, PressReceipt } from "../channel.js";
import { escapeMarkup, breakAutoLinks, type ChannelMessage } from "../message.js";
import { httpError, unreachable } from "../request.js";
import { secret } from "../settings.js";
import { readMessage } from "./messages.js";

const ABOUT_ONE_MESSAGE = /^(invalid_blocks|msg_|message_not_found|cant_update_message|edit_window_closed)/;
const ABOUT_THE_CHAT = /^(is_archived|channel_not_found|not_in_channel|restricted_action)/;
const HINTS = new Map([
  ["not_in_channel", "Invite the app to the chat"],
  ["channel_not_found", 'Set "chat" to the id of a chat that the app is in'],
  ["invalid_auth", "Check the channel's tokens"],
  ["missing_scope", "The bot token needs chat:write, and the app token connections:write"],
]);

const QUIET = { mrkdwn: false, unfurl_links: false, unfurl_media: false };

const logger: Logger = { ...SILENT, setLevel: ignore, setName: ignore, getLevel: () => "error" as LogLevel };

const blockActions = z.object({
  user: z.object({ id: z.string(), username: z.string().optional() }),
  channel: z.object({ id: z.string() }).optional(),
  actions: z.array(z.object({ type: z.string().optional(), action_id: z.string(), value: z.string().nullish() })),
});

export const slack = defineChannel({
  settings: z.object({
    token: secret.startsWith("xoxb-", "must be the bot token, which begins with xoxb-"),
    appToken: secret.startsWith("xapp-", "must be an app-level token, which begins with xapp-"),
    chat: text.describe("A channel's id, or a member's id for direct messages"),
    apiUrl: webUrl.default("https://slack.com/api"),
  }),
  secretKeys: ["token", "appToken"],
  answeredBy: "presser",
  // A section takes 3,000 characters, and one part may get all the room.
  capabilities: { maxSize: 2900, sizeOf: (words) => escapeMarkup(words).length, maxButtons: 20, takesText: true },
  rates: [{ requests: 3, perMs: 3000 }],

  async connect({ token, appToken, chat, apiUrl }) {
    const sdk = await import("@slack/web-api");
    // The outbox retries. The SDK's own retries would post a card twice, and hide an outage for half an hour.
    const options = {
      slackApiUrl: `${apiUrl}/`,
      // The cast is safe: the SDK passes a form as the body only for uploads, which are not used.
      fetch: fetchWithProxy as FetchFunction,
      timeout: REQUEST_TIMEOUT_MS,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
    };
    const web = new sdk.WebClient(token, { ...options, logger });
    const explain = (error: unknown): never => {
      if (error instanceof sdk.WebAPIRateLimitedError) throw httpError(429, undefined, error.retryAfter);
      if (error instanceof sdk.WebAPIHTTPError) throw httpError(error.statusCode);
      if (error instanceof sdk.WebAPIRequestError) throw unreachable(error.original);
      if (!(error instanceof sdk.WebAPIPlatformError))
        throw error ?? new ChannelError("channel", "Slack closed the connection");
      const code = error.data.error;
      const scope = ABOUT_ONE_MESSAGE.test(code) ? "message" : ABOUT_THE_CHAT.test(code) ? "chat" : "channel";
      throw new ChannelError(scope, [`Slack says ${code}`, HINTS.get(code) ?? []].flat().join(". "));
    };
    return {
      async send(message) {
        const sent = await web.chat.postMessage({ channel: chat, ...contentOf(message), ...QUIET }).catch(explain);
        return `${sent.channel}/${sent.ts}`;
      },
      async update(ref, message) {
        const [channel = "", ts = ""] = ref.split("/");
        await web.chat.update({ channel, ts, ...contentOf(message) }).catch(explain);
      },
      answers: { key: appToken, listen: (listener) => listen(appToken, options, web, listener).catch(explain) },
    };
  },
});

type Envelope = { ack: () => Promise<void>; body: unknown };
type ClientOptions = WebClientOptions & { slackApiUrl: string };

async function listen(appToken: string, clientOptions: ClientOptions, web: WebClient, listener: PressListener) {
  const { SocketModeClient } = await import("@slack/socket-mode");
  const proxy = proxyFor(clientOptions.slackApiUrl);
  const dispatcher = proxy && (await proxyDispatcher(proxy));
  // The SDK's own reconnecting is off, because it throws errors that nobody can catch.
  const socket = new SocketModeClient({ appToken, clientOptions, dispatcher, autoReconnectEnabled: false, logger });
  socket.on("interactive", ({ ack, body }: Envelope) => {
    // If handling fails, the press is not acknowledged, and Slack tells the person that it did not work.
    handle(body, ack, web, listener).catch(ignore);
  });
  socket.on("slack_event", ({ type, ack, body }: Envelope & { type: string }) => {
    // Slack delivers an event again unless it is acknowledged.
    if (type === "events_api") handleEvent(body, ack, web, listener).catch(ignore);
  });
  const ended = new Promise((resolve) => socket.once("disconnected", resolve));
  const leave = () => void socket.disconnect();
  if (listener.signal.aborted) return;
  listener.signal.addEventListener("abort", leave);
  try {
    await socket.start();
    listener.onReady();
    await ended;
  } finally {
    listener.signal.removeEventListener("abort", leave);
  }
}

async function handle(body: unknown, ack: () => Promise<void>, web: WebClient, listener: PressListener): Promise<void> {
  const { user, channel, actions: [action] = [] } = blockActions.safeParse(body).data ?? {};
  if (!user || !action) return ack();
  const typed = action.type === "plain_text_input" ? (action.value ?? "") : undefined;
  const presser = { id: user.id, name: user.username };
  const receipt = await listener.onPress({ value: action.action_id, text: typed, user: presser });
  await ack();
  if (receipt.isAccepted || !channel) return;
  await web.chat.postEphemeral({ channel: channel.id, user: user.id, ...contentOfReceipt(receipt) });
}

/** Handles a typed message. Everybody sees the receipt of one that was taken, and only its writer sees a refusal. */
async function handleEvent(body: unknown, ack: () => Promise<void>, web: WebClient, listener: PressListener) {
  const found = readMessage(body);
  const receipt = found && (await listener.onMessage(found.message));
  await ack();
  if (!found || !receipt) return;
  const { channel, ts, thread_ts, message } = found;
  const content = { channel, ...contentOfReceipt(receipt) };
  if (receipt.isAccepted) await web.chat.postMessage({ ...content, thread_ts: thread_ts ?? ts, ...QUIET });
  else await web.chat.postEphemeral({ ...content, thread_ts, user: message.user.id });
}

function contentOfReceipt({ text: words }: PressReceipt) {
  return { text: escapeMarkup(breakAutoLinks(words)), blocks: [section(words)] };
}

function contentOf({ heading, title, parts, buttons, textValue, link }: ChannelMessage) {
  const sections = [title, ...parts.map((part) => part.text)].map(section);
  const blocks: KnownBlock[] = [{ type: "header", text: plain(heading) }, ...sections];
  const elements = buttons.map(({ label, value, tone }) => ({
    type: "button" as const,
    text: plain(label),
    action_id: value,
    value,
    style: tone,
  }));
  if (elements.length > 0) blocks.push({ type: "actions", elements });
  if (textValue) {
    const element = { type: "plain_text_input" as const, action_id: textValue };
    blocks.push({ type: "input", dispatch_action: true, label: plain("Answer in your own words"), element });
  }
  const markup = link && `<${escapeMarkup(link.url)}|${link.label}>`;
  if (markup) blocks.push({ type: "context", elements: [{ type: "mrkdwn", verbatim: true, text: markup }] });
  // `text` is what a notification shows, and Slack reads it as markup.
  return { blocks, text: `${heading}: ${escapeMarkup(breakAutoLinks(title))}`, parse: "none" as const };
}

function section(words: string): KnownBlock {
  return { type: "section", text: plain(words) };
}

function plain(words: string) {
  return { type: "plain_text" as const, text: escapeMarkup(words), emoji: false };
}

import type { Api } from "grammy";
import type { Update } from "grammy/types";
import * as z from "zod";
import { fetchWithProxy, type FetchOptions } from "../../system/http-client.js";
import { shorten } from "../../text/phrases.js";
import { webUrl } from "../../text/schema.js";
import { ChannelError, defineChannel, REQUEST_TIMEOUT_MS, ignore, type PressListener } from "../channel.js";
import { escapeMarkup, type ChannelMessage } from "../message.js";
import { httpError, unreachable } from "../request.js";
import { secret, serviceId } from "../settings.js";
import { readMessage, refOf, userOf } from "./messages.js";

const POLL_S = 30;
const UPDATE_TYPES = ["callback_query", "message"] as const;
/** Matches the errors which say that the bot may not write in the chat. Their status is 400, as for a bad message. */
const MAY_NOT_WRITE = /not enough rights|have no rights|need administrator rights|CHAT_WRITE_FORBIDDEN|TOPIC_CLOSED/i;

export const telegram = defineChannel({
  settings: z.object({
    token: secret.regex(/^\d+:[\w-]+$/, "must be a bot's token as BotFather gives it: digits, a colon and letters"),
    chat: serviceId.describe("The chat's id. For a chat with the bot alone, that is your user id"),
    apiUrl: webUrl.default("https://api.telegram.org"),
  }),
  secretKeys: ["token"],
  answeredBy: "presser",
  keepsAnswers: true,
  // Telegram measures a message after it has removed the markup, so escaping adds nothing.
  capabilities: { maxSize: 3900, sizeOf: (text) => text.length, maxButtons: 20, takesText: true },
  rates: [
    { requests: 3, perMs: 3000 },
    { requests: 20, perMs: 60_000 },
  ],

  async connect({ token, chat, apiUrl }) {
    const sdk = await import("grammy");
    const apiFor = (timeoutSeconds: number) =>
      new sdk.Api(token, { apiRoot: apiUrl, timeoutSeconds, fetch: fetchForSdk });
    const [api, poller] = [apiFor(REQUEST_TIMEOUT_MS / 1000), apiFor(POLL_S + 15)];
    const explain = (error: unknown): never => {
      if (error instanceof sdk.HttpError) throw unreachable(error.error);
      if (!(error instanceof sdk.GrammyError)) throw error;
      const { error_code: status, description, parameters } = error;
      if (status === 409 && /webhook/i.test(description))
        throw new ChannelError("channel", "the bot has a webhook set. Call its deleteWebhook, or make another bot");
      if (status === 409)
        throw new ChannelError("channel", "another program reads this bot's updates. Give each home a bot of its own");
      if (parameters.migrate_to_chat_id)
        throw new ChannelError("chat", `the group has a new id. Set "chat" to "${parameters.migrate_to_chat_id}"`);
      if (/chat not found/i.test(description))
        throw new ChannelError("chat", 'the chat was not found. Check "chat", and write to the bot first');
      if (MAY_NOT_WRITE.test(description))
        throw new ChannelError("chat", `the bot may not write in the chat (${description}). Give it that right`);
      throw httpError(status === 404 ? 401 : status, description, parameters.retry_after);
    };
    return {
      send: (message) => api.sendMessage(chat, htmlOf(message), extrasOf(message)).then(refOf, explain),
      async update(ref, message) {
        const [chatId = "", messageId] = ref.split("/");
        try {
          await api.editMessageText(chatId, Number(messageId), htmlOf(message), extrasOf(message));
        } catch (error) {
          if (!(error instanceof sdk.GrammyError && error.description.includes("not modified"))) explain(error);
        }
      },
      answers: { key: token, listen: (listener) => poll(poller, api, listener).catch(explain) },
    };
  },
});

/** The `fetch` for grammY, whose own ignores proxies. grammY's signal is a polyfill, so a real one follows it. */
async function fetchForSdk(url: string | URL, { method, headers, body, signal }: FetchOptions): Promise<Response> {
  const ending = new AbortController();
  signal?.addEventListener("abort", () => ending.abort());
  const response = await fetchWithProxy(url, { method, headers, body, signal: ending.signal });
  // A gateway's error page is no JSON, and grammY would report only that.
  if (response.ok || response.headers.get("content-type")?.includes("json")) return response;
  await response.body?.cancel();
  return Response.json({ ok: false, error_code: response.status, description: "" });
}

/** Long-polls for presses. An update is confirmed only by the next request, so one that was not stored comes again. */
async function poll(poller: Api, api: Api, listener: PressListener): Promise<void> {
  // grammY declares a polyfill's signal, and works with Node's own.
  const signal = listener.signal as Parameters<Api["getUpdates"]>[1];
  for (let [offset, timeout] = [0, 0]; !listener.signal.aborted; timeout = listener.once ? 0 : POLL_S) {
    const updates = await poller.getUpdates({ offset, timeout, allowed_updates: UPDATE_TYPES }, signal);
    listener.onReady();
    if (listener.once && updates.length === 0) return;
    // Every earlier update is confirmed by now. The offset is reset, since after a quiet week the next id may be lower.
    offset = 0;
    for (const update of updates) {
      await handle(api, update, listener);
      offset = update.update_id + 1;
    }
  }
}

async function handle(api: Api, { callback_query: press, message }: Update, listener: PressListener): Promise<void> {
  // Telegram refuses a reply to an old press. That failure is ignored, or the press would be read again.
  if (press?.data !== undefined) {
    const receipt = await listener.onPress({ value: press.data, user: userOf(press.from) });
    const text = shorten(receipt.text, 200);
    await api.answerCallbackQuery(press.id, { text, show_alert: !receipt.isAccepted }).catch(ignore);
  }
  const typed = message && readMessage(message, parseInt(api.token));
  const receipt = typed && (await listener.onMessage(typed));
  if (!message || !receipt) return;
  const reply = { parse_mode: "HTML", reply_parameters: { message_id: message.message_id } } as const;
  await api.sendMessage(message.chat.id, inCode(receipt.text), reply).catch(ignore);
}

/** Renders a message as HTML. Text goes in code tags, the only place where Telegram makes no links of it. */
function htmlOf({ heading, title, parts, link, textValue, talksTo }: ChannelMessage): string {
  return [
    `<b>${heading}</b>\n${inCode(title)}`,
    ...parts.map(({ text, isCode }) => (isCode ? `<pre>${escapeMarkup(text)}</pre>` : inCode(text))),
    textValue && "<i>To answer in your own words, reply to this message.</i>",
    talksTo && `<i>To talk to ${talksTo}, reply to this message.</i>`,
    link && `<a href="${escapeMarkup(link.url).replaceAll('"', "&quot;")}">${link.label}</a>`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function inCode(text: string): string {
  return `<code>${escapeMarkup(text)}</code>`;
}

function extrasOf({ buttons }: ChannelMessage) {
  const keys = buttons.map(({ label, value }) => ({ text: label, callback_data: value }));
  const fitsOneRow = keys.length <= 3 && keys.every(({ text }) => text.length <= 12);
  return {
    parse_mode: "HTML" as const,
    link_preview_options: { is_disabled: true },
    reply_markup: keys.length === 0 ? undefined : { inline_keyboard: fitsOneRow ? [keys] : keys.map((key) => [key]) },
  };
}

import { EventEmitter, once } from "node:events";
import { expect } from "vitest";
import { fakeServer } from "../servers.js";
import { createChat, liveIn, RETRY_AFTER_S, WITH_MARKUP_READ } from "./chat.js";

const TOKEN = "123456:telegram-token-that-is-secret";
const USERS = { approver: { id: 42, username: "ann" }, stranger: { id: 666 } };

/** Keeps an update until a later call confirms it, and refuses what the Bot API would. */
export async function telegram() {
  const chat = createChat();
  const news = new EventEmitter();
  let [updates, nextUpdate, poller] = [[], 100, undefined];
  const ok = (result) => [200, { ok: true, result }];
  const refuse = (error_code, description, parameters?) => [
    error_code,
    { ok: false, error_code, description, parameters },
  ];

  const fake = await fakeServer(async ({ path, text, response }) => {
    const [, token, method] = /^\/bot([^/]*)\/(\w+)$/.exec(path);
    const body = JSON.parse(text || "{}");
    if (token !== TOKEN) return refuse(401, "Unauthorized");
    if (chat.refusal) return refuse(...chat.refusal);
    if (method === "getUpdates") {
      if (poller && !poller.closed) return refuse(409, "Conflict: terminated by other getUpdates request");
      updates = updates.filter(({ update_id }) => update_id >= body.offset);
      poller = response;
      if (updates.length === 0 && body.timeout > 0) await once(news, "update");
      if (poller === response) poller = undefined;
      updates = updates.filter(({ update_id }) => update_id >= body.offset);
      return ok(updates);
    }
    if (method === "answerCallbackQuery" || body.reply_parameters)
      return ok(chat.told.push(body.parse_mode ? read(body).text : (body.text ?? "")));
    if (chat.takeThrottle()) return refuse(429, "Too Many Requests", { retry_after: RETRY_AFTER_S });
    if (!["42", "-7"].includes(String(body.chat_id))) return refuse(400, "Bad Request: chat not found");
    const message = read(body);
    if (/<(?!\/?(b|i|code|pre|a)[ >])/.test(body.text)) return refuse(400, "Bad Request: can't parse entities");
    if (message.text.length > 4096 || message.buttons.some(({ value }) => Buffer.byteLength(value) > 64))
      return refuse(400, "Bad Request: too long");
    if (method === "sendMessage") return ok({ message_id: chat.add(message), chat: { id: Number(body.chat_id) } });
    return chat.edit(body.message_id, message) ? ok(true) : refuse(400, "Bad Request: message to edit not found");
  });
  let written = 1000;
  const push = (update) => {
    updates.push({ update_id: (nextUpdate += 1), ...update });
    news.emit("update");
  };
  return Object.assign(chat, fake, {
    channel: { use: "telegram", token: TOKEN, chat: 42, approvers: [42], apiUrl: fake.url },
    secret: TOKEN,
    by: ":42 (ann)",
    /** As after a week with no updates. */
    renumber: () => (nextUpdate = 0),
    /** Ends a long poll as its time-out would, and waits for the next. */
    async timeOut() {
      const isWaiting = () => expect.poll(() => news.listenerCount("update")).toBe(1);
      await isWaiting();
      news.emit("update");
      await isWaiting();
    },
    unconfirmed: () => updates.length,
    pressOnly: (button, who = "approver") =>
      push({ callback_query: { id: "q", from: USERS[who], data: button.value } }),
    press: (_, button, who) => chat.nextTold(() => chat.pressOnly(button, who)),
    type: (to, text) => chat.write({ to, text }),
    /** Writes a message, as a reply `to` one of the bot's or else directly to the bot. The same `id` delivers it again. */
    write: ({ to, text, who = "approver", id = (written += 1), ...rest }) =>
      push({
        message: {
          message_id: id,
          date: Math.floor(Date.now() / 1000),
          chat: { id: to?.chat ?? USERS[who].id, type: to?.chat < 0 ? "group" : "private" },
          from: USERS[who],
          text,
          reply_to_message: to && { message_id: to.id, from: { id: parseInt(TOKEN) }, chat: { id: to.chat } },
          ...rest,
        },
      }),
  });
}

function read({ text, chat_id, reply_markup }) {
  const outsideCode = text.replaceAll(/<(code|pre)>[^<]*<\/\1>|<a href="[^"]*">/g, "");
  return {
    chat: Number(chat_id),
    text: WITH_MARKUP_READ(text.replaceAll(/<[^>]*>/g, "")),
    buttons: reply_markup?.inline_keyboard.flat().map((key) => ({ label: key.text, value: key.callback_data })) ?? [],
    link: /<a href="([^"]*)"/.exec(text)?.[1],
    live: liveIn(outsideCode),
  };
}

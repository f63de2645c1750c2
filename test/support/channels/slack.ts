import { expect } from "vitest";
import { WebSocketServer } from "ws";
import { escapeMarkup } from "../../../src/channels/message.js";
import { fakeServer, socketUrl } from "../servers.js";
import { createChat, liveIn, RETRY_AFTER_S, WITH_MARKUP_READ } from "./chat.js";

const [TOKEN, APP_TOKEN] = ["xoxb-slack-token-that-is-secret", "xapp-1-slack-app-token"];
const USERS = { approver: { id: "U42", username: "ann" }, stranger: { id: "U666" } };
const LIMITS = { section: 3000, header: 150, button: 75 };

export async function slack() {
  const chat = createChat();
  const acknowledged = new Set();
  const refuse = (error) => [200, { ok: false, error }];
  const fake = await fakeServer(({ path, text, headers }) => {
    const body = Object.fromEntries(new URLSearchParams(text));
    const isForSocket = path === "/api/apps.connections.open";
    if (headers.authorization !== `Bearer ${isForSocket ? APP_TOKEN : TOKEN}`) return refuse("invalid_auth");
    if (isForSocket) return [200, { ok: true, url: `${socketUrl(headers)}/link` }];
    if (path === "/api/chat.postEphemeral" || body.thread_ts)
      return [200, { ok: chat.told.push(WITH_MARKUP_READ(JSON.parse(body.blocks)[0].text.text)) > 0 }];
    if (chat.takeThrottle())
      return [429, { ok: false, error: "ratelimited" }, { "retry-after": String(RETRY_AFTER_S) }];
    const blocks = JSON.parse(body.blocks);
    const pieces = blocks.flatMap((block) => [block, ...(block.elements ?? [])]);
    if (
      pieces.some(
        ({ type, text: label }) => type in LIMITS && !(label.text.length > 0 && label.text.length <= LIMITS[type]),
      )
    )
      return refuse("invalid_blocks");
    const message = read(body.text, pieces);
    if (path === "/api/chat.postMessage") return [200, { ok: true, channel: "C1", ts: `${chat.add(message)}.000` }];
    return chat.edit(parseInt(body.ts), message) ? [200, { ok: true }] : refuse("message_not_found");
  });
  const sockets = new WebSocketServer({ server: fake.server });
  sockets.on("connection", (socket) => {
    socket.on("message", (data) => acknowledged.add(JSON.parse(Buffer.from(data).toString()).envelope_id));
    socket.send(JSON.stringify({ type: "hello" }));
  });

  const deliver = async (type, payload) => {
    await expect.poll(() => sockets.clients.size).toBe(1);
    const envelope_id = `envelope-${acknowledged.size}`;
    for (const socket of sockets.clients) socket.send(JSON.stringify({ type, envelope_id, payload }));
    await expect.poll(() => acknowledged.has(envelope_id)).toBe(true);
  };
  const act = (action, who = "approver") =>
    deliver("interactive", { type: "block_actions", user: USERS[who], channel: { id: "C1" }, actions: [action] });
  const times = new Map();
  /** Writes a message, in the thread of the message `to` or else directly to the bot. The same `id` delivers it again. */
  const write = ({ to, text, who = "approver", id = times.size, ...rest }) => {
    if (!times.has(id)) times.set(id, `${Math.floor(Date.now() / 1000)}.${String(times.size).padStart(6, "0")}`);
    const place = to
      ? { channel: "C1", channel_type: "channel", thread_ts: `${to.id}.000` }
      : { channel: "D1", channel_type: "im" };
    const event = {
      type: "message",
      user: USERS[who].id,
      ts: times.get(id),
      text: escapeMarkup(text),
      ...place,
      ...rest,
    };
    return deliver("events_api", {
      type: "event_callback",
      authorizations: [{ user_id: "UBOT", is_bot: true }],
      event,
    });
  };
  return Object.assign(chat, fake, {
    write,
    channel: {
      use: "slack",
      token: TOKEN,
      appToken: APP_TOKEN,
      chat: "C1",
      approvers: ["U42"],
      apiUrl: `${fake.url}/api`,
    },
    secret: TOKEN,
    by: ":U42 (ann)",
    sockets: sockets.clients,
    press: (_, { value }, who) => act({ type: "button", action_id: value, value }, who),
    type: ({ input }, value) => act({ type: "plain_text_input", action_id: input, value }),
  });
}

function read(fallback, pieces) {
  const texts = pieces.filter(({ type }) => type === "section" || type === "header").map(({ text }) => text);
  return {
    text: texts.map(({ text }) => WITH_MARKUP_READ(text)).join("\n"),
    buttons: pieces
      .filter(({ type }) => type === "button")
      .map(({ text, value }) => ({ label: WITH_MARKUP_READ(text.text), value })),
    input: pieces.find(({ type }) => type === "input")?.element.action_id,
    link: /^<([^|]*)/.exec(pieces.find(({ type }) => type === "mrkdwn")?.text)?.[1],
    live: [
      ...liveIn(fallback),
      ...(fallback.match(/<.*/g) ?? []),
      ...texts.flatMap(({ type, text }) => (type === "plain_text" ? (text.match(/<.*/g) ?? []) : text)),
    ],
  };
}

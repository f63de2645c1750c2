import protobuf from "protobufjs";
import { expect } from "vitest";
import { WebSocketServer } from "ws";
import { fakeServer, socketUrl } from "../servers.js";
import { createChat, RETRY_AFTER_S } from "./chat.js";

const [APP_ID, SECRET] = ["cli_0123456789abcdef", "feishu-secret-that-is-secret"];
const USERS = { approver: "ou_ann", stranger: "ou_666" };
const Frame = protobuf
  .parse(
    `syntax = "proto2";
    message Header { required string key = 1; required string value = 2; }
    message Frame {
      required uint32 SeqID = 1; required uint32 LogID = 2; required int32 service = 3; required int32 method = 4;
      repeated Header headers = 5; optional bytes payload = 8;
    }`,
  )
  .root.lookupType("Frame");

export async function feishu() {
  const chat = createChat();
  const fake = await fakeServer(({ method, path, text, headers }) => {
    const body = JSON.parse(text);
    if (path === "/callback/ws/endpoint") {
      if (body.AppSecret !== SECRET) return [200, { code: 514, msg: "invalid app secret", data: {} }];
      const ClientConfig = { PingInterval: 120, ReconnectCount: -1, ReconnectInterval: 120, ReconnectNonce: 30 };
      return [200, { code: 0, data: { URL: `${socketUrl(headers)}/?device_id=1&service_id=2`, ClientConfig } }];
    }
    if (path.endsWith("/tenant_access_token/internal")) {
      return [
        200,
        body.app_secret === SECRET
          ? { code: 0, tenant_access_token: "t-access", expire: 7200 }
          : { code: 10014, msg: "app secret invalid" },
      ];
    }
    if (headers.authorization !== "Bearer t-access") return [400, { code: 99991663, msg: "invalid access token" }];
    if (chat.takeThrottle())
      return [
        400,
        { code: 99991400, msg: "request trigger frequency limit" },
        { "x-ogw-ratelimit-reset": String(RETRY_AFTER_S) },
      ];
    if (chat.code) return [400, { code: chat.code, msg: "Refused." }];
    if (Buffer.byteLength(text) > 30_000) return [200, { code: 230025, msg: "too long" }];
    if (path.endsWith("/reply")) {
      chat.told.push(JSON.parse(body.content).body.elements[0].text.content);
      return [200, { code: 0, data: { message_id: "om_receipt" } }];
    }
    const message = read(JSON.parse(body.content));
    if (method === "POST") return [200, { code: 0, data: { message_id: `om_${chat.add(message)}` } }];
    return [
      200,
      chat.edit(Number(path.split("_").at(-1)), message) ? { code: 0, data: {} } : { code: 230011, msg: "withdrawn" },
    ];
  });
  const sockets = new WebSocketServer({ server: fake.server });
  // The SDK drops a frame that arrives in one packet with the handshake. By its first ping it is reading.
  const pinged = new WeakSet();
  sockets.on("connection", (socket) =>
    socket.on("message", (data) => {
      const frame = Frame.decode(data);
      if (frame.method === 0) return pinged.add(socket) && socket.send(data);
      const reply = JSON.parse(Buffer.from(frame.payload).toString());
      if (reply.data) chat.told.push(JSON.parse(Buffer.from(reply.data, "base64").toString()).toast.content);
    }),
  );

  let delivered = 0;
  const deliver = async (event_type, body) => {
    await expect.poll(() => [...sockets.clients].map((socket) => pinged.has(socket))).toEqual([true]);
    const id = `event-${(delivered += 1)}`;
    const event = { schema: "2.0", header: { event_id: id, event_type }, event: body };
    const headers = Object.entries({ type: "event", message_id: id, sum: "1", seq: "0", trace_id: id }).map(
      ([key, value]) => ({ key, value }),
    );
    const frame = { SeqID: 1, LogID: 1, service: 2, method: 1, headers, payload: Buffer.from(JSON.stringify(event)) };
    for (const socket of sockets.clients) socket.send(Frame.encode(frame).finish());
  };
  const act = (action, who = "approver") =>
    chat.nextTold(() => deliver("card.action.trigger", { operator: { open_id: USERS[who] }, action }));
  /** Writes a message, as a reply `to` a card in a group or else directly to the bot. The same `id` delivers it again. */
  const write = ({ to, text, who = "approver", id = delivered }) =>
    deliver("im.message.receive_v1", {
      sender: { sender_type: "user", sender_id: { open_id: USERS[who] } },
      message: {
        message_id: `om_typed${id}`,
        parent_id: to && `om_${to.id}`,
        create_time: String(Date.now()),
        chat_type: to ? "group" : "p2p",
        message_type: "text",
        content: JSON.stringify({ text: to ? `@_user_1 ${text}` : text }),
        mentions: to && [{ key: "@_user_1", id: { open_id: "ou_bot" }, name: "autoloop" }],
      },
    });
  return Object.assign(chat, fake, {
    channel: { use: "feishu", appId: APP_ID, secret: SECRET, chat: "oc_1", approvers: ["ou_ann"], apiUrl: fake.url },
    secret: SECRET,
    by: ":ou_ann",
    write,
    press: (_, { value }, who) => act({ tag: "button", value: { press: value } }, who),
    type: ({ input }, input_value) => act({ tag: "input", value: { press: input }, input_value }),
  });
}

function read({ header, body: { elements } }) {
  const texts = [header.subtitle, header.title, ...elements.filter(({ tag }) => tag === "div").map(({ text }) => text)];
  const behaving = (tag, type) =>
    elements.filter((element) => element.tag === tag && element.behaviors[0].type === type);
  return {
    text: texts.map(({ content }) => content).join("\n"),
    buttons: behaving("button", "callback").map(({ text, behaviors }) => ({
      label: text.content,
      value: behaviors[0].value.press,
    })),
    input: behaving("input", "callback")[0]?.behaviors[0].value.press,
    link: behaving("button", "open_url")[0]?.behaviors[0].default_url,
    live: [...texts.filter(({ tag }) => tag !== "plain_text"), ...elements.filter(({ tag }) => tag === "markdown")],
  };
}

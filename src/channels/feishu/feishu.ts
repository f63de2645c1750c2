import type * as Lark from "@larksuiteoapi/node-sdk";
import * as z from "zod";
import { codeOf, messageOf } from "../../text/errors.js";
import { isRecord } from "../../text/json.js";
import { text, webUrl } from "../../text/schema.js";
import { ChannelError, defineChannel, SILENT, type ChannelKind, type ChannelConnection } from "../channel.js";
import { httpError, unreachable } from "../request.js";
import { secret } from "../settings.js";
import { renderCard, renderText } from "./card.js";
import { listen, transportFor, type App } from "./connection.js";

/** The codes that mean "try later": the rate limits of the app, the tenant and the chat, and a send still under way. */
const THROTTLED = [99991400, 11232, 11233, 11247, 230020, 230049];
const BAD_TOKEN = [99991661, 99991663, 99991668];
/** Codes from this one up come from Feishu's gateway. They are about the app, and not about one message. */
const FIRST_ABOUT_THE_APP = 99_990_000;
/** The codes which mean that no message can go to the chat, each with what a person must do about it. */
const ABOUT_THE_CHAT = new Map([
  [230002, "Add the bot to the group"],
  [230006, "Enable the app's bot, and publish the version"],
  [230013, "Make the app available to this person, and publish the version"],
  [230018, "Check the group's settings"],
  [230027, "Grant the app's permissions, and publish the version"],
  [230029, 'Check "chat"'],
  [230034, 'Check "chat"'],
  [230035, "Let the bot speak in the group"],
  [230038, 'Check "chat"'],
  [230053, "Unblock the bot"],
  [232009, 'Check "chat"'],
]);

const reply = z.object({
  code: z.number(),
  msg: z.string().optional(),
  data: z.object({ message_id: z.string().optional() }).nullish(),
});
const refusal = z.object({ response: z.object({ status: z.number(), data: z.unknown(), headers: z.looseObject({}) }) });
type SdkResponse = z.output<typeof refusal>["response"];

export const feishu = serviceAt("https://open.feishu.cn");
export const lark = serviceAt("https://open.larksuite.com");

function serviceAt(host: string): ChannelKind {
  return defineChannel({
    settings: z.object({
      appId: text.regex(/^cli_[\da-f]{16}$/i, "must be the App ID: cli_ and 16 hex digits"),
      secret,
      chat: text.describe("A group's id (oc_…), a person's open id (ou_…) or their email address"),
      apiUrl: webUrl.default(host),
    }),
    secretKeys: ["secret"],
    answeredBy: "presser",
    // A card may have 30 KB, and travels as JSON inside JSON.
    capabilities: {
      maxSize: 12_000,
      sizeOf: (words) => Buffer.byteLength(JSON.stringify(JSON.stringify(words))),
      maxButtons: 20,
      takesText: true,
    },
    rates: [{ requests: 5, perMs: 1000 }],
    async connect({ appId, secret: appSecret, chat, apiUrl: domain }) {
      const sdk = await loadSdk();
      return lineOf(sdk, { appId, appSecret, domain, logger: SILENT, ...transportFor(sdk, domain) }, chat);
    },
  });
}

function lineOf(sdk: typeof Lark, app: App, chat: string): ChannelConnection {
  const newClient = () => new sdk.Client({ ...app, cache: new sdk.DefaultCache() });
  let client = newClient();
  const succeeded = (data: unknown): SdkResponse => ({ status: 200, data, headers: {} });
  const call = async (method: string, path: string, data: object) => {
    const request = client.request<unknown>({ method, url: `/open-apis/im/v1/${path}`, data });
    const { status, data: body, headers } = await request.then(succeeded, responseInError);
    // A failure may come with status 200, and throttling with 400.
    const { code = -1, msg = "", data: result } = reply.safeParse(body).data ?? {};
    if (code === 0) return result?.message_id ?? "";
    if (status === 429 || THROTTLED.includes(code))
      throw httpError(429, undefined, Number(headers["x-ogw-ratelimit-reset"]));
    if (BAD_TOKEN.includes(code)) client = newClient();
    if (code === -1) throw httpError(status);
    const fix = ABOUT_THE_CHAT.get(code);
    const said = `the service says ${code}: ${msg.replace(/\.$/, "")}`;
    if (fix) throw new ChannelError("chat", `${said}. ${fix}`);
    throw new ChannelError(status >= 500 || code >= FIRST_ABOUT_THE_APP ? "channel" : "message", said);
  };
  const sendReply = (id: string, words: string) =>
    call("POST", `messages/${encodeURIComponent(id)}/reply`, { msg_type: "interactive", content: renderText(words) });
  const idType = chat.includes("@") ? "email" : chat.startsWith("ou_") ? "open_id" : "chat_id";
  return {
    send: (message) =>
      call("POST", `messages?receive_id_type=${idType}`, {
        receive_id: chat,
        msg_type: "interactive",
        content: renderCard(message),
        uuid: message.key,
      }),
    update: (ref, message) => call("PATCH", `messages/${encodeURIComponent(ref)}`, { content: renderCard(message) }),
    answers: { key: app.appId, listen: (listener) => listen(sdk, app, listener, sendReply) },
  };
}

function responseInError(error: unknown): SdkResponse {
  const response = refusal.safeParse(error).data?.response;
  if (response) return response;
  if (isRecord(error) && error.isAxiosError) throw unreachable(error);
  // What is neither a reply nor a failed request is the SDK's word that it got no token.
  throw new ChannelError("channel", `${messageOf(error)}. Check "appId" and "secret"`);
}

async function loadSdk(): Promise<typeof Lark> {
  return import("@larksuiteoapi/node-sdk").catch((error: unknown) => {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    const fix = "Run `npm install -g @larksuiteoapi/node-sdk`, or install it beside autoloop";
    throw new ChannelError("channel", `Feishu's SDK is not installed. ${fix}`);
  });
}

import { asText } from "../text/json.js";
import { ChannelError } from "./channel.js";
import { callJson } from "./request.js";

/** DingTalk's and WeCom's group robots take the same body, and report failure with status 200. */
export async function postToRobot(url: string | URL, content: string, blockedMs: Map<unknown, number>): Promise<void> {
  const { errcode, errmsg } = await callJson(url, { body: { msgtype: "text", text: { content } } });
  if (errcode === 0) return;
  if (errcode === undefined) throw new ChannelError("channel", 'the reply was not a robot\'s. Check "url"');
  throw new ChannelError(
    blockedMs.has(errcode) ? "channel" : "message",
    `the service says ${asText(errcode)}: ${asText(errmsg)}`,
    blockedMs.get(errcode),
  );
}

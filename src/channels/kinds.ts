import type { ChannelKind } from "./channel.js";
import { desktop } from "./desktop.js";
import { discord } from "./discord.js";
import { feishu, lark } from "./feishu/feishu.js";
import { ntfy } from "./ntfy.js";
import { dingtalk, wecom } from "./robots.js";
import { slack } from "./slack/slack.js";
import { telegram } from "./telegram/telegram.js";
import { webhook } from "./webhook.js";

/** The kinds that rules can declare. */
export const CHANNEL_KINDS = new Map<string, ChannelKind>(
  Object.entries({ telegram, slack, feishu, lark, ntfy, discord, dingtalk, wecom, webhook }),
);

/** Finds a kind of channel by its `use`. The desktop is never declared, so it is not in `CHANNEL_KINDS`. */
export function kindOfChannel(use: string): ChannelKind | undefined {
  return use === "desktop" ? desktop : CHANNEL_KINDS.get(use);
}

import type { ChannelKind } from "../../channels/channel.js";
import { kindOfChannel } from "../../channels/kinds.js";
import { resolveConnectorSettings, resolvePluginConnector } from "../../config/connectors.js";
import type { Secrets } from "../../config/secrets.js";
import type { Channel } from "../../core/rules/settings.js";
import { toChannelKind } from "../../plugins/channel.js";

export type ResolvedChannel =
  { kind: ChannelKind; settings: Record<string, unknown>; secrets: string[] } | { problem: string };

/** Looks up a channel's kind and fills in its secrets, or says why this process cannot use the channel. */
export function resolveChannel(channel: Channel, secrets: Secrets): ResolvedChannel {
  if (channel.plugin) {
    const found = resolvePluginConnector("channel", channel, secrets);
    return "problem" in found ? found : { ...found, kind: toChannelKind(found.kind) };
  }
  const kind = kindOfChannel(channel.use);
  if (!kind) return { problem: `this autoloop has no "${channel.use}" channels. Upgrade it` };
  const filled = resolveConnectorSettings(channel, kind, secrets);
  return "problem" in filled ? filled : { kind, ...filled };
}

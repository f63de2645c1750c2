import { quoted } from "../../text/phrases.js";
import type { ChannelView } from "../../views/channels.js";
import { relative } from "./common.js";

export function describeFailing({ name, error, retryAt }: ChannelView): string {
  const retry = retryAt && Date.parse(retryAt) > Date.now() ? ` The next try is due ${relative(retryAt)}.` : "";
  return `Channel ${quoted(name)}: ${error}.${retry}`;
}

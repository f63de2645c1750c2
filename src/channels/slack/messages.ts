import * as z from "zod";
import type { TypedMessage } from "../channel.js";
import { asQuote } from "../message.js";

/** A person's new message. An edit or a deletion has another `subtype`, and what an app posts has a `bot_id`. */
const messageEvent = z.object({
  authorizations: z.array(z.object({ user_id: z.string() })).default([]),
  event: z.object({
    type: z.literal("message"),
    subtype: z.enum(["thread_broadcast", "file_share"]).optional(),
    bot_id: z.null().optional(),
    user: z.string(),
    channel: z.string(),
    channel_type: z.string().optional(),
    ts: z.string(),
    thread_ts: z.string().optional(),
    text: z.string().default(""),
    attachments: z.array(z.object({ text: z.string().optional() })).default([]),
    files: z.array(z.unknown()).default([]),
  }),
});

const LEADING_MENTION = /^\s*<@(\w+)(?:\|[^<>]*)?>[\s:,]*/;

/** Reads an event of the Events API. Returns undefined unless it is a person's message that may be for autoloop. */
export function readMessage(body: unknown) {
  const { data } = messageEvent.safeParse(body);
  if (!data) return undefined;
  const { user, channel, channel_type, ts, thread_ts, text, attachments, files } = data.event;
  const [, mentioned] = LEADING_MENTION.exec(text) ?? [];
  // People also talk to each other in a card's thread.
  if (mentioned && !data.authorizations.some(({ user_id }) => user_id === mentioned)) return undefined;
  // An attachment is a shared message, or the preview of a link.
  const shared = attachments.flatMap((attachment) => (attachment.text ? asQuote(plainText(attachment.text)) : []));
  const message: TypedMessage = {
    id: `${channel}/${ts}`,
    user: { id: user },
    sentAt: Number(ts) * 1000,
    text: [plainText(text.replace(LEADING_MENTION, "")), ...shared].join("\n"),
    replyTo: thread_ts && `${channel}/${thread_ts}`,
    isToBot: channel_type === "im" || mentioned !== undefined,
    hasFiles: files.length > 0,
  };
  return { channel, ts, thread_ts, message };
}

/** Turns Slack's markup back into what the person typed. `>>>` quotes all that follows it. */
function plainText(markup: string): string {
  return markup
    .replaceAll(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => {
      if (!label || target.startsWith("#")) return label ? `#${label}` : target;
      // Slack makes a link of anything that looks like a host, such as main.py.
      return target.endsWith(label) || /^[@!]/.test(target) ? label : `${label} (${target})`;
    })
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&")
    .replace(/^>>> ?([^]*)/m, (_, rest: string) => asQuote(rest));
}

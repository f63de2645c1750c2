import * as z from "zod";
import { parseStored } from "../../system/files.js";
import type { TypedMessage } from "../channel.js";

const messageEvent = z.object({
  sender: z.object({ sender_type: z.literal("user"), sender_id: z.object({ open_id: z.string() }) }),
  message: z.object({
    message_id: z.string(),
    parent_id: z.string().optional(),
    create_time: z.string(),
    chat_type: z.string(),
    message_type: z.string(),
    content: z.string(),
    mentions: z.array(z.object({ key: z.string(), name: z.string(), mentioned_type: z.string().optional() })).nullish(),
  }),
});

const element = z.object({
  tag: z.string(),
  text: z.string().optional(),
  href: z.string().optional(),
  user_id: z.string().optional(),
});
const plain = z.object({ text: z.string() });
const post = z.object({ title: z.string().default(""), content: z.array(z.array(element)) });

/** What stands for a mention in a message's text. */
const MENTION = /@_user_\d+/g;
const LEADING_MENTION = /^\s*(@_user_\d+)\s*/;

/** Reads the event `im.message.receive_v1`. Returns undefined unless it is a person's message that may be for autoloop. */
export function readMessage(event: unknown): TypedMessage | undefined {
  const { data } = messageEvent.safeParse(event);
  if (!data) return undefined;
  const { message_id: id, parent_id, create_time, chat_type, message_type, content, mentions } = data.message;
  const { text, hasFiles } = readContent(message_type, parseStored(content));
  const mentionOf = (key?: string) => mentions?.find((mention) => mention.key === key);
  const first = mentionOf(LEADING_MENTION.exec(text)?.[1]);
  // People also talk to each other in a card's thread.
  if (first?.mentioned_type === "user") return undefined;
  return {
    id,
    user: { id: data.sender.sender_id.open_id },
    sentAt: Number(create_time),
    text: text.replace(LEADING_MENTION, "").replaceAll(MENTION, (key) => `@${mentionOf(key)?.name ?? "somebody"}`),
    replyTo: parent_id || undefined,
    isToBot: chat_type === "p2p" || first !== undefined,
    hasFiles,
  };
}

/** Reads plain or rich text. Any other type of message, such as a picture or forwarded messages, counts as a file. */
function readContent(type: string, content: unknown): { text: string; hasFiles: boolean } {
  const simple = type === "text" ? plain.safeParse(content).data : undefined;
  if (simple) return { text: simple.text, hasFiles: false };
  const rich = type === "post" ? post.safeParse(content).data : undefined;
  if (!rich) return { text: "", hasFiles: true };
  const lines = rich.content.map((line) => line.map(textOfElement).join(""));
  const hasFiles = rich.content.flat().some(({ tag }) => tag === "img" || tag === "media");
  return { text: [rich.title, ...lines].join("\n").trim(), hasFiles };
}

function textOfElement({ tag, text = "", href, user_id = "" }: z.output<typeof element>): string {
  if (tag === "at") return user_id;
  return href && !href.endsWith(text) ? `${text} (${href})` : text;
}

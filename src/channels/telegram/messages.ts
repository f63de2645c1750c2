import type { Message, User } from "grammy/types";
import type { ChatUser, TypedMessage } from "../channel.js";
import { asQuote } from "../message.js";

/** Telegram's form of a command, as in `/do` or `/do@acme_bot`. A bot in a group gets only commands and replies. */
const DO_COMMAND = /^\/do(?:@\w+)?(?=\s|$)/;

export function refOf({ chat, message_id }: { chat: { id: number }; message_id: number }): string {
  return `${chat.id}/${message_id}`;
}

export function userOf({ id, username }: User): ChatUser {
  return { id: String(id), name: username };
}

/** Reads a person's message. Returns undefined for one from a bot or a channel, and for a reply to somebody else. */
export function readMessage(message: Message, botId: number): TypedMessage | undefined {
  const { from, chat, date, reply_to_message: parent, quote, text } = message;
  const isReplyToBot = parent?.from?.id === botId;
  const written = textOf(message);
  const isToBot = isReplyToBot || chat.type === "private" || DO_COMMAND.test(written);
  if (!from || from.is_bot || !isToBot || message.pinned_message) return undefined;
  // The words of a forwarded message, or of one that an inline bot has made, are somebody else's.
  const own = (message.forward_origin ?? message.via_bot) ? asQuote(written) : written.replace(DO_COMMAND, "do");
  return {
    id: refOf(message),
    user: userOf(from),
    sentAt: date * 1000,
    text: quote ? `${own}\n${asQuote(quote.text)}` : own,
    replyTo: isReplyToBot ? refOf(parent) : undefined,
    isToBot,
    hasFiles: text === undefined,
  };
}

/** Returns a message's text or caption, with its block quotes marked and the addresses of its links written out. */
function textOf({ text, caption = "", entities, caption_entities }: Message): string {
  const all = entities ?? caption_entities ?? [];
  const quotes = all.filter(({ type }) => type.endsWith("blockquote")).toSorted((a, b) => a.offset - b.offset);
  const source = text ?? caption;
  const part = (start: number, end: number) => {
    const links = all.filter(({ offset, length }) => offset >= start && offset + length <= end);
    return links
      .toSorted((a, b) => b.offset - a.offset)
      .reduce(
        (words, entity) => {
          const at = entity.offset + entity.length - start;
          return entity.type === "text_link" ? `${words.slice(0, at)} (${entity.url})${words.slice(at)}` : words;
        },
        source.slice(start, end),
      );
  };
  let [result, done] = ["", 0];
  for (const { offset, length } of quotes) {
    result += `${part(done, offset).replace(/([^\n])$/, "$1\n")}${asQuote(part(offset, offset + length))}\n`;
    done = offset + length + Number(source[offset + length] === "\n");
  }
  return result + part(done, source.length);
}

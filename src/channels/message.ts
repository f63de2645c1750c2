import type { Topic } from "../core/cards/topics.js";

/** A card, fitted to one service. Everything but the heading is untrusted text, and is not yet escaped. */
export interface ChannelMessage {
  /** An idempotency key: the same when a send is retried, and different for every other message and version. */
  key: string;
  kind: Topic["kind"];
  occasion: "opened" | "reminded" | "updated" | "closed";
  heading: string;
  title: string;
  parts: MessagePart[];
  buttons: Button[];
  /** The value with which to send back a typed answer, if the card takes one. */
  textValue?: string;
  /** The task that gets the words of a reply to this message. */
  talksTo?: string;
  link?: { label: string; url: string };
  /** The card as `autoloop cards --json` gives it. */
  card: object;
}

export interface MessagePart {
  text: string;
  isCode?: boolean;
}

export interface Button {
  label: string;
  value: string;
  tone?: "primary" | "danger";
}

/** What a service can show. */
export interface ChannelCapabilities {
  /** The largest size of the title, the parts and the link together, as `sizeOf` measures it. */
  maxSize: number;
  /** Measures a text as the service will count it, after escaping. */
  sizeOf: (text: string) => number;
  maxButtons: number;
  takesText?: boolean;
  /** The longest command that is sure to be shown whole, for a service that shows less than it accepts. */
  maxCommand?: { characters: number; lines: number };
}

export const JOINER = "\u2060";
/** File extensions that are not top-level domains. Names that end in one are left alone, so that they can be copied. */
const FILE_ENDINGS = "[cm]?[jt]sx?|json|txt|ya?ml|toml|html|css|log|go|lock|env|sql|csv|xml|conf|ini|cpp|rb";
const HOST = new RegExp(
  String.raw`(?<=://)[^\s/]+|(?<=[\p{L}\p{N}])\.(?=\p{L}{2})(?!(?:${FILE_ENDINGS})(?![\w.-]*\w))|(?<=\d)\.(?=\d{1,3}\.\d{1,3}\.\d)`,
  "giu",
);

/** Joins a message's parts as plain text, for a service with no formatting. */
export function plainBody({ parts }: ChannelMessage, escape: (text: string) => string): string {
  return parts.map(({ text }) => escape(text)).join("\n\n");
}

/** The whole message as plain text, with its link. */
export function plainText(message: ChannelMessage, escape: (text: string) => string): string {
  const { heading, title, link } = message;
  return [`${heading}: ${escape(title)}`, plainBody(message, escape), link && `${link.label}: ${link.url}`]
    .filter(Boolean)
    .join("\n\n");
}

/** Keeps a chat app from turning plain text into links and mentions, by putting an invisible character into each. */
export function breakAutoLinks(text: string): string {
  return text
    .replaceAll(HOST, (host) => host.replaceAll(".", `.${JOINER}`))
    .replaceAll("://", `:${JOINER}//`)
    .replaceAll(/@(?=\S)/g, `@${JOINER}`);
}

export function escapeMarkup(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Breaks up backticks, so that the text cannot end the Markdown code block that it stands in. */
export function escapeFence(text: string): string {
  return text.replaceAll(/`(?=`)|`$|^`/g, (tick) => `${JOINER}${tick}${JOINER}`);
}

/** Marks each line of a text as quoted. */
export function asQuote(text: string): string {
  return text.replaceAll(/^/gm, "> ");
}

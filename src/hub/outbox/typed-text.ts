import type { PressReceipt, TypedMessage } from "../../channels/channel.js";
import type { Channel } from "../../core/rules/settings.js";

export const ALREADY_TAKEN: PressReceipt = { isAccepted: true, text: "Your message has already been taken." };

const QUOTED_LINE = /^\s*> ?/;

/** Returns the idempotency key of a message, so that one which the service delivers again is acted on once. */
export function requestKeyOf({ name }: Channel, { id }: TypedMessage): string {
  return `chat:${JSON.stringify([name, id])}`;
}

/** Separates the lines that a person has typed from those that they quote, which anyone may have written. */
export function splitQuotes(text: string): { words: string; quote: string } {
  const lines = text.split("\n");
  const words = lines.filter((line) => !QUOTED_LINE.test(line));
  const quoted = lines.flatMap((line) => (QUOTED_LINE.test(line) ? line.replace(QUOTED_LINE, "") : []));
  return { words: words.join("\n").trim(), quote: quoted.join("\n").trim() };
}

/** Returns a sentence to add to a receipt, if the message had files. */
export function noteOnFiles({ hasFiles }: TypedMessage): string {
  return hasFiles ? " Only the text was passed on, and no picture or file." : "";
}

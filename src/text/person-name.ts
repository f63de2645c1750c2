export const PERSON_NAME_HINT = 'up to 40 letters, digits, ".", "_" and "-", beginning with a letter, and not "link"';

/** The log writes the holder of a card's link as `CHANNEL:link`, and a channel may be named "web". */
const RESERVED = "link";

/**
 * Whether the text, in lower case, can be a person's name. A name has no colon and no leading digit, so that it cannot
 * pass for `cli:ann` or for a chat's numeric id.
 */
export function isPersonName(text: string): boolean {
  return /^\p{L}[\p{L}\p{M}\d._-]{0,39}$/u.test(text) && text === text.toLowerCase() && text !== RESERVED;
}

/** Whether the text has the form of a user's id in Telegram, Slack or Feishu. */
export function looksLikeChatId(text: string): boolean {
  return /^(\d+|[UW](?=.*\d)[A-Z\d]+|ou_\w+)$/.test(text);
}

const JOINER = "\u2060";
const COMMON_DOMAINS = "com|net|org|io|co|cn|dev|app|ai|me|ru|de|uk|xyz|top|info|biz|site|link|gov|edu|ly|tk|cc|gg";
const HOST = new RegExp(
  String.raw`(?<=://|\bwww)[^\s/]+|\.(?=[a-z]{2,}/|(?:${COMMON_DOMAINS})\b)|(?<=\d)\.(?=\d{1,3}\.\d{1,3}\.\d)`,
  "giu",
);

/** For apps that make links and mentions out of plain text. It looks the same, but an invisible mark breaks each. */
export function inert(text: string): string {
  return text
    .replaceAll(HOST, (host) => host.replaceAll(".", `.${JOINER}`))
    .replaceAll("://", `:${JOINER}//`)
    .replaceAll(/@(?=\S)/g, `@${JOINER}`);
}

export function escapeMarkup(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Text that cannot end the Markdown code block that it stands in. */
export function withinFence(text: string): string {
  return text.replaceAll(/`(?=`)|`$|^`/g, (tick) => `${JOINER}${tick}${JOINER}`);
}

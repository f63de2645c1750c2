// The `contains` and `startsWith` of a rule's `where`. Both ignore case.

/** Matches a wanted text that is a mention, such as `@helper`. */
const MENTION = /^@[\w.-]*\w$/;
/** Matches a wanted text that is a slash command, such as `/fix`. */
const SLASH_COMMAND = /^\/[\w-]*\w$/;
/** Matches the text after a mention if the name goes on there, as in `@helper-bot`, `@helper.two` and `@helper/team`. */
const NAME_GOES_ON = /^([\w-]|[./]\w)/;

/** Whether the text has `wanted` in it. A mention counts only as a whole name, outside quoted lines and code. */
export function contains(text: string, wanted: string): boolean {
  const [whole, part] = [text.toLowerCase(), wanted.toLowerCase()];
  if (!MENTION.test(part)) return whole.includes(part);
  const prose = withoutCode(withoutQuotes(whole));
  for (let at = prose.indexOf(part); at !== -1; at = prose.indexOf(part, at + 1)) {
    // `ann@helper` is an address and no mention. But a wanted text with a dot, such as `@example.com`, may mean one.
    const beginsName = part.includes(".") || !/[\w/]/.test(prose.charAt(at - 1));
    if (beginsName && endsName(prose, at + part.length)) return true;
  }
  return false;
}

/** Whether the text begins with `wanted`, after any white space. A mention or a slash command must be the whole word. */
export function startsWith(text: string, wanted: string): boolean {
  const [whole, part] = [text.trimStart().toLowerCase(), wanted.trimStart().toLowerCase()];
  if (!whole.startsWith(part)) return false;
  if (MENTION.test(part)) return endsName(whole, part.length);
  return !SLASH_COMMAND.test(part) || !/[\w-]/.test(whole.charAt(part.length));
}

/** Removes the lines that a Markdown text quotes, which are somebody else's words. */
export function withoutQuotes(text: string): string {
  return text.replaceAll(/^[ \t]*>.*/gm, "");
}

function withoutCode(text: string): string {
  const outsideBlocks = text.split(/^[ \t]*```/m).filter((_, index) => index % 2 === 0);
  return outsideBlocks.join("\n").replaceAll(/`[^`\n]+`/g, " ");
}

function endsName(text: string, at: number): boolean {
  return !NAME_GOES_ON.test(text.slice(at, at + 2));
}

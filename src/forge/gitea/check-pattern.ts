const WILDCARDS = new Map([
  ["*", ".*"],
  ["?", "."],
]);

const escape = (text: string) => text.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&");

/** Whether a check's name matches one of Gitea's patterns for required checks. In those, `*` also matches a slash. */
export function matchesCheckPattern(name: string, pattern: string): boolean {
  try {
    return new RegExp(`^${toRegExpSource(pattern)}$`, "s").test(name);
  } catch {
    // A range such as `[z-a]` is no valid pattern for Gitea either.
    return false;
  }
}

function toRegExpSource(pattern: string): string {
  return pattern.replaceAll(/\\.|\[[^\]]+\]|\{[^{}]*\}|\*+|./gs, (part) => {
    if (part.length === 1 || part.startsWith("*")) return WILDCARDS.get(part.charAt(0)) ?? escape(part);
    if (part.startsWith("\\")) return escape(part.slice(1));
    if (part.startsWith("[")) return part.replace(/^\[!/, "[^");
    return `(?:${part.slice(1, -1).split(",").map(toRegExpSource).join("|")})`;
  });
}

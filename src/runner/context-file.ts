import type { Context } from "./plan.js";

const MAX_INDENTED_CONTEXT_LENGTH = 1_000_000;

/** Formats the context file. It is indented, because agents' tools cut long lines, unless it is already huge. */
export function contextText(context: Context): string {
  const compact = JSON.stringify(context);
  return compact.length > MAX_INDENTED_CONTEXT_LENGTH ? compact : `${JSON.stringify(context, undefined, 2)}\n`;
}

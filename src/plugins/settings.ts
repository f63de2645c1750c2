import { formatValidationError, validate } from "../text/schema.js";
import { callPlugin } from "./calls.js";
import type { Seam } from "./definitions.js";
import type { PluginKind } from "./lookup.js";

/** Parses a kind's settings with the plugin's schema, which is the plugin's code too, and so may throw or leak. */
export function parseSettings(
  { plugin, definition: { use, settings: schema } }: PluginKind<Seam>,
  options: Record<string, unknown>,
  secrets: Record<string, string>,
): { settings: Record<string, unknown> } | { problem: string } {
  plugin.conceal(Object.values(secrets));
  try {
    const parse = () => validate(schema, { ...options, ...secrets });
    const { value, errors } = callPlugin(parse, (error) => plugin.noteStray(error, use));
    return errors ? { problem: plugin.describe(errors.map(formatValidationError).join("; ")) } : { settings: value };
  } catch (error) {
    return { problem: plugin.noteFault(error, use) };
  }
}

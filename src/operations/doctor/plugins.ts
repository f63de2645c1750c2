import { isPresent, readCatalogue } from "../../plugins/catalogue.js";
import { loadPlugin } from "../../plugins/lookup.js";
import { quoted } from "../../text/phrases.js";
import type { DoctorContext } from "./context.js";
import { findingsIn, type Finding } from "./finding.js";

/** Loads each plugin, whether or not a rule uses it. */
export function checkPlugins({ home }: DoctorContext): Finding[] {
  const { ok, problem } = findingsIn("plugins");
  return readCatalogue(home.root).plugins.map((plugin) => {
    const who = `Plugin ${quoted(plugin.name)}`;
    const error = isPresent(home.root, plugin) ? loadPlugin(home.root, plugin).loadError : "its files are gone";
    if (error === undefined) return ok(`${who} loads.`);
    return problem(`${who} cannot be loaded: ${error.replace(/\.$/, "")}.`, ["plugin", "add", plugin.spec]);
  });
}

import { messageOf } from "../text/errors.js";
import { quoted } from "../text/phrases.js";
import { entryFile, isPresent, isSameKind, readCatalogue } from "./catalogue.js";
import type { Catalogue, InstalledPlugin } from "./catalogue.js";
import type { Definitions, Seam } from "./definitions.js";
import { LoadedPlugin } from "./loaded-plugin.js";

export interface PluginKind<Of extends Seam> {
  plugin: LoadedPlugin;
  definition: Definitions[Of];
}

/** By main file. Adding a plugin again gives it a new folder, so the new code is loaded without a restart. */
const loaded = new Map<string, LoadedPlugin>();

/** Finds the plugin that has a kind, or says why there is none. It runs no plugin's code. */
export function findPlugin(home: string, seam: Seam, use: string): InstalledPlugin | { problem: string } {
  let catalogue: Catalogue;
  try {
    catalogue = readCatalogue(home);
  } catch (error) {
    return { problem: messageOf(error).replace(/\.$/, "") };
  }
  const plugin = catalogue.plugins.find(({ kinds }) => kinds.some((kind) => isSameKind(kind, { seam, use })));
  if (!plugin)
    return { problem: `no plugin on this machine has ${quoted(use)} ${seam}s. Add it with \`autoloop plugin add\`` };
  if (isPresent(home, plugin)) return plugin;
  return {
    problem: `the files of the plugin ${quoted(plugin.name)} are gone. Add it again with \`autoloop plugin add\``,
  };
}

/** A value that changes when the plugin of a kind is added again, is removed or loses its files. */
export function pluginStamp(home: string, seam: Seam, use: string): string {
  const found = findPlugin(home, seam, use);
  return "problem" in found ? found.problem : found.folder;
}

export function loadPlugin(home: string, installed: InstalledPlugin): LoadedPlugin {
  const file = entryFile(home, installed);
  const plugin = loaded.get(file) ?? new LoadedPlugin(installed.name, file);
  loaded.set(file, plugin);
  return plugin;
}

/** Loads the plugin that has a kind, or says why it cannot. */
export function loadKind<Of extends Seam>(home: string, seam: Of, use: string): PluginKind<Of> | { problem: string } {
  const found = findPlugin(home, seam, use);
  if ("problem" in found) return found;
  const plugin = loadPlugin(home, found);
  const definition = plugin.definitions.find((each): each is Definitions[Of] => isSameKind(each, { seam, use }));
  if (definition) return { plugin, definition };
  return { problem: describeLoadError(plugin.name, plugin.loadError ?? `it no longer defines ${quoted(use)}`) };
}

export function describeLoadError(name: string, error: string): string {
  return `the plugin ${quoted(name)} cannot be loaded: ${error.replace(/\.$/, "")}. Mend it, and add it again`;
}

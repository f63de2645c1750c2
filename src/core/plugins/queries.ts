import { loadedSources } from "../rules/queries.js";
import type { State } from "../state.js";

interface PluginConnector {
  seam: "source" | "channel";
  use: string;
  plugin: string;
  polls?: boolean;
}

/** The sources and channels whose kinds come from plugins. */
export function pluginConnectors(state: State): PluginConnector[] {
  const sources = loadedSources(state).flatMap(({ use, plugin, polls }): PluginConnector[] =>
    plugin === undefined ? [] : [{ seam: "source", use, plugin, polls }],
  );
  const channels = state
    .channels()
    .flatMap(({ channel: { use, plugin } }): PluginConnector[] =>
      plugin === undefined ? [] : [{ seam: "channel", use, plugin }],
    );
  return [...sources, ...channels];
}

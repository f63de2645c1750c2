import { notify, withdrawNotice } from "../cards/lifecycle.js";
import type { Deciders } from "../handlers.js";

/** Reports that a plugin is missing or has failed. With no `error`, it works again. */
export type PluginCommand = { type: "report-plugin"; plugin: string; error?: string };

export const pluginDeciders: Deciders<PluginCommand> = {
  "report-plugin"(state, { plugin, error }) {
    const key = `plugin:${plugin}`;
    if (error === undefined) return withdrawNotice(state, key);
    return notify(state, { about: "plugin-trouble", plugin, error }, {}, key);
  },
};

import { pluginConnectors } from "../../core/plugins/queries.js";
import { pluginFaults } from "../../plugins/loaded-plugin.js";
import { loadKind } from "../../plugins/lookup.js";
import { createMask } from "../../text/mask.js";
import type { Deps } from "../engine/capabilities.js";
import { TimerLoop } from "../engine/timer-loop.js";
import { confidentialValues } from "../machine/confidential.js";
import type { BackgroundService } from "./service.js";

/** How often the plugins are looked at. Their files can go or return without any commit. */
const RECHECK_MS = 10_000;
/** How long after a commit they are looked at, so that a burst of commits shares one look. */
const LOOK_DELAY_MS = 200;

export type PluginWatcherDeps = Deps<"home" | "store" | "machine" | "run" | "warn">;

/** Keeps a notice open for each plugin of a source or a channel that is missing or has failed. */
export function createPluginWatcher(deps: PluginWatcherDeps): BackgroundService {
  /** For each plugin, whether this hub last reported it as failing. A notice that was dismissed stays closed. */
  const reported = new Map<string, boolean>();
  let lookAt = Infinity;
  const loop = new TimerLoop({
    dueInMs: () => lookAt - performance.now(),
    async run() {
      lookAt = performance.now() + RECHECK_MS;
      const errors = findErrors(deps);
      for (const plugin of new Set([...errors.keys(), ...reported.keys()])) {
        const error = errors.get(plugin);
        if (reported.get(plugin) === (error !== undefined)) continue;
        await deps.run({ type: "report-plugin", plugin, error: createMask(confidentialValues(deps))(error) });
        reported.set(plugin, error !== undefined);
      }
    },
    onError(error) {
      deps.warn(error);
      return RECHECK_MS;
    },
  });
  const wake = () => {
    lookAt = Math.min(lookAt, performance.now() + LOOK_DELAY_MS);
    loop.wake();
  };
  pluginFaults.on("change", wake);
  return {
    wake,
    stop() {
      pluginFaults.off("change", wake);
      return loop.stop();
    },
  };
}

/** Returns each plugin that a source or a channel uses, with its error if it has one. */
function findErrors({ home, store }: PluginWatcherDeps): Map<string, string | undefined> {
  const errors = new Map<string, string | undefined>();
  for (const { seam, use, plugin, polls } of pluginConnectors(store.state)) {
    const found = loadKind(home.root, seam, use);
    // A source that polls gets a notice of its own when it cannot be opened.
    const error = "problem" in found ? (polls ? undefined : found.problem) : found.plugin.fault?.error;
    errors.set(plugin, errors.get(plugin) ?? error);
  }
  return errors;
}

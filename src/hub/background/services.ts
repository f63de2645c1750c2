import { pluginConnectors } from "../../core/plugins/queries.js";
import { loadedSources, settingsOf } from "../../core/rules/queries.js";
import { nextPost } from "../../store/queries.js";
import { waitAtMost } from "../../system/timers.js";
import type { Deps } from "../engine/capabilities.js";
import type { PollDeps } from "../intake/deps.js";
import type { OutboxDeps, PressCommands } from "../outbox/deps.js";
import type { DailyPruningDeps } from "../retention/daily-pruning.js";
import type { PosterDeps } from "../threads/poster.js";
import type { PluginWatcherDeps } from "./plugin-watcher.js";
import type { PullWatcherDeps } from "./pull-watcher.js";
import type { BackgroundService } from "./service.js";
import type { WorkerWatcherDeps } from "./worker-watcher.js";

type BackgroundDeps = Deps<"signals"> &
  WorkerWatcherDeps &
  PluginWatcherDeps &
  PullWatcherDeps &
  PosterDeps &
  OutboxDeps &
  PollDeps &
  DailyPruningDeps;

interface ServiceKind {
  isNeeded(deps: BackgroundDeps): boolean;
  load(deps: BackgroundDeps, commands: PressCommands): Promise<BackgroundService>;
}

const KINDS: ServiceKind[] = [
  {
    isNeeded: ({ store }) => settingsOf(store.state).cluster !== undefined,
    load: async (deps) => (await import("./worker-watcher.js")).createWorkerWatcher(deps),
  },
  {
    isNeeded: ({ store }) => store.state.tasksWithPulls().length > 0,
    load: async (deps) => new (await import("./pull-watcher.js")).PullWatcher(deps).loop,
  },
  {
    // The sources are in the cache, so a home with no forge makes no query.
    isNeeded: ({ store }) => loadedSources(store.state).some(({ isForge }) => isForge) && nextPost(store) !== undefined,
    load: async (deps) => new (await import("../threads/poster.js")).Poster(deps).loop,
  },
  {
    isNeeded: ({ store }) => store.state.channels().length > 0,
    load: async (deps, commands) => (await import("../outbox/channel-sender.js")).createOutbox(deps, commands),
  },
  {
    isNeeded: ({ store, scope }) => scope.coversAll && loadedSources(store.state).some(({ polls }) => polls),
    load: async (deps) => (await import("../intake/poll.js")).createPollers(deps),
  },
  {
    isNeeded: ({ store, scope }) => scope.kind === "all" && pluginConnectors(store.state).length > 0,
    load: async (deps) => (await import("./plugin-watcher.js")).createPluginWatcher(deps),
  },
  {
    isNeeded: ({ scope }) => scope.coversAll,
    load: async (deps) => (await import("../retention/daily-pruning.js")).createDailyPruning(deps),
  },
];

/** How long a closing hub lets its services go on with what is due. */
const CLOSE_GRACE_MS = 3000;

/** Runs a hub's background services. Each service is loaded only once the home needs it, which keeps the start fast. */
export class BackgroundServices {
  private readonly loaded = new Map<ServiceKind, Promise<BackgroundService>>();
  private isClosed = false;

  constructor(
    private readonly deps: BackgroundDeps,
    private readonly commands: PressCommands,
  ) {
    deps.signals.on("change", () => this.sync());
  }

  /** Waits for the services to do what is due. Work that is not done within `timeoutMs` stays due for the next hub. */
  async settled(timeoutMs: number): Promise<void> {
    if (this.loaded.size > 0) await this.forEach((service) => service.finished?.());
    await this.settledWithin(timeoutMs);
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    await this.settledWithin(CLOSE_GRACE_MS);
    this.isClosed = true;
    await this.forEach((service) => service.stop());
  }

  private async settledWithin(timeoutMs: number): Promise<void> {
    if (this.loaded.size === 0) return;
    const settled = this.forEach((service) => service.idle?.());
    await waitAtMost(timeoutMs, settled);
  }

  private sync(): void {
    const { deps, loaded } = this;
    if (this.isClosed || (deps.scope.kind === "record" && deps.scope.channels.size === 0)) return;
    for (const kind of KINDS)
      if (!loaded.has(kind) && kind.isNeeded(deps)) loaded.set(kind, kind.load(deps, this.commands));
    if (loaded.size > 0) void this.forEach((service) => (this.isClosed ? undefined : service.wake?.()));
  }

  private async forEach(call: (service: BackgroundService) => void | Promise<void>): Promise<void> {
    const warn = (error: unknown) => this.deps.warn(error);
    await Promise.all([...this.loaded.values()].map((loading) => loading.then(call).catch(warn)));
  }
}

import type { Source } from "../../core/rules.js";
import { loadedSources } from "../../core/state.js";
import type { Errand } from "../errands.js";
import type { Engine } from "../engine.js";
import { keepPolling } from "./polling.js";
import { openSource, type OpenSource } from "./sources.js";

/** Keeps one loop for each source that polls, and a new one whenever its settings or secrets change. */
export class Pollers implements Errand {
  private readonly loops = new Map<string, { intake: OpenSource; ending: AbortController }>();
  private readonly running = new Set<Promise<void>>();

  constructor(private readonly engine: Engine) {}

  sync(): void {
    const sources = loadedSources(this.engine.store.state).filter(({ polls }) => polls);
    for (const name of this.loops.keys()) if (!sources.some((source) => source.name === name)) this.end(name);
    for (const source of sources) {
      const intake = openSource(source, this.engine.machine.secrets);
      if (this.loops.get(source.name)?.intake !== intake) this.begin(source, intake);
    }
  }

  /** A hub that stays polls for good, and has nothing to wait for. */
  async settled(): Promise<void> {
    if (this.engine.duty.kind !== "all") await Promise.all(this.running);
  }

  async close(): Promise<void> {
    for (const name of this.loops.keys()) this.end(name);
    await Promise.all(this.running);
  }

  private begin({ name }: Source, intake: OpenSource): void {
    const isChange = this.loops.has(name);
    this.end(name);
    const ending = new AbortController();
    this.loops.set(name, { intake, ending });
    const running = keepPolling({ engine: this.engine, name, intake, signal: ending.signal }, isChange);
    this.running.add(running);
    void running.then(() => this.running.delete(running));
  }

  private end(name: string): void {
    this.loops.get(name)?.ending.abort();
    this.loops.delete(name);
  }
}

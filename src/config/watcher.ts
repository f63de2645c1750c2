import { watch, type FSWatcher } from "node:fs";
import { basename, dirname } from "node:path";
import { realPath } from "../system/files.js";
import type { Home } from "../system/home.js";
import { attempt } from "../text/errors.js";

/** How long to wait after a change before reading. An editor may save in several writes, or remove the file first. */
export const SETTLE_MS = 200;

/** Calls back soon after a rules file, a prompt file, secrets.env or the list of plugins may have changed. */
export class RulesWatcher {
  private watchers: FSWatcher[] = [];
  private debounceTimer?: NodeJS.Timeout;

  constructor(
    private readonly home: Home,
    private readonly onChange: () => void,
  ) {}

  /** Watches `files` in place of the earlier ones. It watches their folders, because saving often replaces a file. */
  watch(files: string[]): void {
    const names = new Map<string, Set<string>>();
    const always = ["rules.json", "rules.jsonc", "rules", "secrets.env", "plugins.json"].map((name) =>
      this.home.path(name),
    );
    for (const file of [...always, ...files, ...files.map(realPath)]) {
      names.set(dirname(file), (names.get(dirname(file)) ?? new Set<string>()).add(basename(file)));
    }
    const dropIns = this.home.path("rules");
    const before = this.watchers;
    this.watchers = [...new Set([...names.keys(), dropIns])].flatMap((folder) =>
      this.watchFolder(folder, (name) => folder === dropIns || names.get(folder)?.has(name) === true),
    );
    for (const watcher of before) watcher.close();
  }

  close(): void {
    clearTimeout(this.debounceTimer);
    for (const watcher of this.watchers) watcher.close();
  }

  private watchFolder(folder: string, matters: (name: string) => boolean): FSWatcher[] {
    const onEvent = (_: string, name: string | null) => {
      if (name !== null && !matters(name)) return;
      clearTimeout(this.debounceTimer);
      this.debounceTimer = setTimeout(this.onChange, SETTLE_MS);
    };
    // The folder may not exist yet. The watcher of its parent folder reports when it is made.
    return attempt(() => [watch(folder, onEvent).on("error", () => {})]) ?? [];
  }
}

import { closeSync, openSync, rmSync } from "node:fs";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { isFile, withFullDiskError } from "../../system/files.js";
import type { Home } from "../../system/home.js";
import { AutoloopError } from "../../text/errors.js";
import { openDatabase } from "../binding.js";
import { BUSY_TIMEOUT_MS } from "../connection.js";
import { isBusy, isCorrupt, storageError } from "../errors.js";
import type { Store } from "../store.js";
import { SearchIndex } from "./search-index.js";

/** How long one transaction may work on the index before the rest of the process gets a turn. */
const MAX_STEP_MS = 20;
const RETRY_MS = 5;

/** A piece of work on the index. It returns undefined if there is more to do, and should do so once `isLate()`. */
type Step<Result> = (index: SearchIndex, isLate: () => boolean) => Result | undefined;

/**
 * Repeats `step` until it gives a result. Each step has the index to itself, and sees one snapshot of the log. An index
 * that is damaged, or is of another log or release, is begun afresh.
 */
export async function withSearchIndex<Result>(
  { home, store }: { home: Home; store: Store },
  step: Step<Result>,
  assertWanted: () => void,
): Promise<Result> {
  const file = home.searchIndex;
  for (let steppedAt = performance.now(), wasDiscarded = false; ;) {
    assertWanted();
    try {
      const result = runStep(file, store, step);
      if (result !== undefined) return result;
      await nextTurn();
      steppedAt = performance.now();
    } catch (error) {
      if (isBusy(error) && performance.now() - steppedAt < BUSY_TIMEOUT_MS) await sleep(RETRY_MS);
      else if (isBusy(error)) throw new AutoloopError("storage", `Another process is using ${file}. Try again later.`);
      else if (wasDiscarded || !(error instanceof ForeignIndex || isCorrupt(error))) throw storageError(error, file);
      else {
        discardSearchIndex(home);
        wasDiscarded = true;
      }
    }
  }
}

/** Deletes the index. The next search makes it again. */
export function discardSearchIndex({ searchIndex }: Home): void {
  for (const file of [`${searchIndex}-journal`, searchIndex]) rmSync(file, { force: true });
}

/** Erases from the index, if there is one, all text whose body the log no longer has. */
export async function erasePrunedText(deps: { home: Home; store: Store }, signal: AbortSignal): Promise<void> {
  if (!isFile(deps.home.searchIndex)) return;
  let cursor = 0;
  const erase: Step<true> = (index, isLate) => {
    for (let seq = index.nextQuoted(cursor); seq !== undefined; seq = index.nextQuoted(seq)) {
      if (!deps.store.log.hasBody(seq)) index.eraseQuotes(seq);
      cursor = seq;
      if (isLate()) return undefined;
    }
    return true;
  };
  await withSearchIndex(deps, erase, () => signal.throwIfAborted()).catch(() => {
    // Deleting the whole index also erases the text, and needs no room on a full disk.
    discardSearchIndex(deps.home);
  });
}

class ForeignIndex extends Error {
  override message = "The search index keeps being replaced. Restart every autoloop process that uses this home.";
}

function runStep<Result>(file: string, store: Store, step: Step<Result>): Result | undefined {
  // The file is made first, so that only the user can read it. Closing an existing file would drop SQLite's locks on it.
  if (!isFile(file)) withFullDiskError(file, () => closeSync(openSync(file, "a", 0o600)));
  const database = openDatabase(file, { timeout: 0 });
  try {
    // The lock is taken before the snapshot, so that the index is never ahead of the snapshot.
    database.exec("PRAGMA secure_delete = ON; BEGIN EXCLUSIVE");
    const index = new SearchIndex(database);
    const lateAt = performance.now() + MAX_STEP_MS;
    const result = store.snapshot(() => {
      if (!index.isOf(store.log)) throw new ForeignIndex();
      return step(index, () => performance.now() > lateAt);
    });
    database.exec("COMMIT");
    return result;
  } finally {
    database.close();
  }
}

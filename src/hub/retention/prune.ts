import { setImmediate as nextTurn } from "node:timers/promises";
import type { RecordedFact } from "../../core/facts.js";
import { tryLock } from "../../store/lock.js";
import { deliveriesOf, latestClockCorrection } from "../../store/queries.js";
import { erasePrunedText } from "../../store/search/file.js";
import type { Store } from "../../store/store.js";
import { iso } from "../../views/items.js";
import { pruneFolders, type FolderKind } from "./folders.js";
import { isPastRetention, type IsOld, type PruneRun, type PruneTotal, type RetentionDeps } from "./policy.js";

// Each batch is one commit, which other hubs may have to wait for, so batches are kept small.
const MAX_BODIES_PER_BATCH = 200;
const MAX_BYTES_PER_BATCH = 8_000_000;

export interface Pruned extends Pick<PruneRun, "dryRun" | "keptClones" | "problems"> {
  /** The start of the retention period, as an ISO time. What had ended before it was pruned. */
  before: string;
  removed: Record<"bodies" | FolderKind, PruneTotal>;
}

/** Removes what is past the retention, and is safe to abort. Resolves with undefined if another process is pruning. */
export async function prune(
  deps: RetentionDeps,
  retentionMs: number,
  { signal, dryRun = false }: { signal: AbortSignal; dryRun?: boolean },
): Promise<Pruned | undefined> {
  const lock = tryLock(deps.home, "prune");
  if (!lock) return undefined;
  try {
    const now = deps.now();
    const cutoff = now - retentionMs;
    // A time in the future was stored before the clock was set back, so its age counts from that correction.
    const setBackAt = latestClockCorrection(deps.store) ?? now;
    const isOld = (at: number) => (at > now ? setBackAt : at) < cutoff;
    const run: PruneRun = { deps, isOld, dryRun, signal, keptClones: [], problems: [] };
    // Folders go first, because on a full disk the commit that drops bodies needs the room that they free.
    const folders = await pruneFolders(run);
    // The index is swept even if no body goes now, because an earlier pruning may have been killed before its sweep.
    const bodies = await pruneBodies(run).finally(() => (dryRun ? undefined : erasePrunedText(deps, signal)));
    const removed = { bodies, ...folders };
    return { before: iso(cutoff), dryRun, removed, keptClones: run.keptClones, problems: run.problems };
  } finally {
    lock.release();
  }
}

/** Drops the event data, diffs and output that are past the retention. It reads only the bodies that are still stored. */
async function pruneBodies({ deps, isOld, dryRun, signal }: PruneRun): Promise<PruneTotal> {
  const { store } = deps;
  const total = { count: 0, bytes: 0 };
  for (let cursor = 0; ; await nextTurn()) {
    signal.throwIfAborted();
    const choose = () => nextBatch(store, cursor, isOld);
    const drop = () => {
      const batch = choose();
      for (const seq of batch.seqs) store.log.dropBody(seq);
      return batch;
    };
    const found = store.snapshot(choose);
    // The batch is chosen again under the write lock, because a person may have reopened a task in between.
    const { seqs, bytes, last } = dryRun || found.seqs.length === 0 ? found : await deps.commit(drop);
    if (last === undefined) return total;
    total.count += seqs.length;
    total.bytes += bytes;
    cursor = last;
  }
}

function nextBatch(store: Store, cursor: number, isOld: IsOld) {
  const batch: { seqs: number[]; bytes: number; last?: number } = { seqs: [], bytes: 0 };
  for (const { fact, bytes } of store.log.bodiesAfter(cursor, MAX_BODIES_PER_BATCH)) {
    if (batch.bytes >= MAX_BYTES_PER_BATCH) break;
    batch.last = fact.seq;
    if (!isOld(fact.at) || isNeeded(store, fact, isOld)) continue;
    batch.seqs.push(fact.seq);
    batch.bytes += bytes;
  }
  return batch;
}

function isNeeded(store: Store, fact: RecordedFact, isOld: IsOld): boolean {
  const { state } = store;
  if (fact.type !== "event.received")
    return "task" in fact && fact.task !== undefined && !isPastRetention(state, fact.task, isOld);
  const { id, heldBy } = state.get("events", fact.event);
  if (heldBy && state.find("waits", `${heldBy}/${id}`)) return true;
  return deliveriesOf(store, id).some(({ task }) => !isPastRetention(state, task, isOld));
}

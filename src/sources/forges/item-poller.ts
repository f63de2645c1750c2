// Gitea and GitLab have no list of a repository's changes. So a poll lists the issues and pull requests that were
// updated lately, and reads the history of each.
import * as z from "zod";
import type { PollBatch, PollContext, SourceEvent } from "../source.js";
import { inBatches, OVERLAP_MS, SettledItems, truncationError, type ItemStamp } from "./polling.js";
import type { RepositoryReader } from "./repository-reader.js";

/** How far a repository has been read. Times are the forge's. */
const cursorSchema = z.object({
  /** When the first poll ran. Nothing older is taken. */
  start: z.number(),
  /** The latest update that has been seen. Unlike the time of the poll, it stays the same while nothing happens. */
  latest: z.number(),
  /** Whatever else the forge's poller needs to remember. */
  notes: z.array(z.string()).optional(),
});
export type ItemCursor = z.output<typeof cursorSchema>;

/** Something that happened. Its event is made only if its key is new, because that may take requests. */
export interface Happening {
  key: string;
  at: number;
  /** Orders the happenings of one moment, lowest first. */
  rank: number;
  toEvent(key: string): Promise<SourceEvent | undefined>;
}

export interface UpdatedItem extends ItemStamp {
  readHappenings(): Promise<Happening[]>;
}

export interface ItemForge {
  /** How long after an item's update time its history may still grow without moving that time. */
  settleMs: number;
  open(repository: string, signal: AbortSignal): RepositoryReader;
  /** Returns the notes for a repository's first cursor. */
  firstNotes?(reader: RepositoryReader): Promise<string[]>;
  /** Lists what has been updated at or after `since`. */
  listUpdated(
    reader: RepositoryReader,
    since: number,
    cursor: ItemCursor,
  ): Promise<{ items: UpdatedItem[]; notes?: string[] }>;
}

/** Returns the function that polls one of the forge's repositories. */
export function itemPoller(forge: ItemForge) {
  const settled = new SettledItems(forge.settleMs);
  return async function* poll(name: string, { cursors, signal, isKnown }: PollContext): AsyncGenerator<PollBatch> {
    const reader = forge.open(name, signal);
    const cursor = cursorSchema.safeParse(cursors[name]).data;
    if (!cursor) {
      await reader.details();
      const value = { start: reader.beganAt, latest: reader.beganAt, notes: await forge.firstNotes?.(reader) };
      yield { events: [], cursor: { name, value } };
      return;
    }

    const since = Math.max(cursor.latest - OVERLAP_MS, cursor.start);
    const { items, notes } = await forge.listUpdated(reader, since, cursor);
    const found: Happening[] = [];
    for (const item of items) if (!settled.has(name, item)) found.push(...(await item.readHappenings()));
    async function* events() {
      for (const happening of found.toSorted((a, b) => a.at - b.at || a.rank - b.rank)) {
        const key = name + happening.key;
        const event = happening.at >= since && !isKnown(key) && (await happening.toEvent(key));
        if (event) yield event;
      }
    }
    // What was updated during this poll does not move the cursor, since other items may have been read before then.
    const { beganAt = cursor.latest } = reader;
    const latest = items.reduce((most, { updatedAt }) => Math.max(most, Math.min(updatedAt, beganAt)), cursor.latest);
    yield* inBatches(events(), { name, value: { start: cursor.start, latest, notes } });
    settled.set(name, items, beganAt);
    if (reader.isTruncated) throw truncationError();
  };
}

import * as z from "zod";
import { isRecord } from "../../text/json.js";
import { textAt } from "../fields.js";
import type { ForgeClient, ApiResponse } from "../forges/client.js";
import { MAX_PAGES, OVERLAP_MS } from "../forges/polling.js";
import { timeAt, type Fields } from "../forges/repository-reader.js";
import { ServiceError } from "../source.js";

const MAX_WALKS = 4;

/** One of a repository's lists, newest first. Its path must never change, or its ETag would be of no use. */
export interface ListSpec {
  path: string;
  /** `madeAt` names the field with an entry's creation time. `sortedBy` names the sort field, if that is another. */
  madeAt: string;
  sortedBy?: string;
}

/** How far a list has been read. Times are GitHub's. */
export const listCursorSchema = z.object({
  etag: z.string().optional(),
  at: z.number(),
  /** When the first poll ran. Older entries are never taken. Within that second, `lastPastId` decides. */
  start: z.number(),
  lastPastId: z.number(),
});
export type ListCursor = z.output<typeof listCursorSchema>;

export interface ListEntry {
  id: string;
  at: number;
  sortedAt: number;
  fields: Fields;
}

export interface ListUpdate {
  /** Every new entry, and some that earlier polls have already seen. */
  entries: ListEntry[];
  /** Every entry, however old, whose sort field is at or after the time `since`. */
  updated: ListEntry[];
  since: number;
  cursor: ListCursor;
  /** Whether there were more than `MAX_PAGES` pages of new entries, so that the oldest were skipped. */
  isTruncated?: boolean;
}

export async function readList(
  client: ForgeClient,
  list: ListSpec,
  cursor: ListCursor | undefined,
  signal: AbortSignal,
): Promise<ListUpdate> {
  const first = await client.call(list.path, { etag: cursor?.etag, signal });
  const { etag, at } = first;
  if (!cursor) {
    const lastPastId = Math.max(0, ...entriesOf(first, list).map(({ id }) => Number(id)));
    return { entries: [], updated: [], since: at, cursor: { etag, at, start: at, lastPastId } };
  }
  if (first.status === 304) return { entries: [], updated: [], since: at, cursor };

  const floor = Math.max(cursor.at - OVERLAP_MS, cursor.start);
  const found = new Map<string, ListEntry>();
  const pages = new Map([[list.path, first]]);
  const walk = async (isFirst: boolean) => {
    let [count, hasMissed] = [0, false];
    let url: string | undefined = list.path;
    for (; url !== undefined && count < MAX_PAGES; count += 1) {
      const known = pages.get(url);
      const reply: ApiResponse = isFirst && known ? known : await client.call(url, { etag: known?.etag, signal });
      const page: ApiResponse = reply.status === 304 && known ? known : reply;
      pages.set(url, page);
      const entries = entriesOf(page, list);
      for (const entry of entries.filter(({ sortedAt }) => sortedAt >= floor)) {
        hasMissed ||= !found.has(entry.id) && entry.sortedAt <= at;
        found.set(entry.id, entry);
      }
      url = (entries.at(-1)?.sortedAt ?? floor) < floor ? undefined : page.next;
    }
    return { isWhole: count === 1 || !hasMissed, isCut: url !== undefined };
  };

  // If an entry is deleted during the walk, another slips onto a page that was already read. So the pages are walked
  // again until nothing new turns up. Unchanged pages answer 304, and use no quota.
  let walked = await walk(true);
  for (let walks = 1; !walked.isWhole && walks < MAX_WALKS; walks += 1) walked = await walk(false);
  return {
    entries: [...found.values()].filter((entry) => entry.at >= cursor.start && Number(entry.id) > cursor.lastPastId),
    updated: [...found.values()],
    since: floor,
    cursor: walked.isWhole ? { ...cursor, etag, at } : cursor,
    isTruncated: walked.isCut,
  };
}

function entriesOf({ data }: ApiResponse, { madeAt, sortedBy = madeAt }: ListSpec): ListEntry[] {
  if (!Array.isArray(data)) throw new ServiceError('the reply is not a list. Check "apiUrl"');
  return data.filter(isRecord).flatMap((fields) => {
    const [id = "", at, sortedAt] = [textAt(fields, "id"), timeAt(fields, madeAt), timeAt(fields, sortedBy)];
    return /^\d+$/.test(id) && Number.isFinite(at + sortedAt) ? { id, at, sortedAt, fields } : [];
  });
}

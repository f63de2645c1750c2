import * as z from "zod";
import { textAt } from "../fields.js";
import { isRefusal, type ForgeClient } from "../forges/client.js";
import { inBatches, isAlwaysPolled, SettledItems, truncationError, type RepositoryPoller } from "../forges/polling.js";
import { RepositoryReader } from "../forges/repository-reader.js";
import type { PollContext } from "../source.js";
import { FEEDS, type Feed, type FoundEntry } from "./feeds.js";
import { listCursorSchema, readList, type ListUpdate } from "./lists.js";
import { eventFromPayload } from "./payload.js";
import { rebuildPayload } from "./rebuild-payload.js";
import { readEdits, readReviews } from "./revisions.js";

/** How long after a pull request's update its reviews are still read at each poll, in case one is listed late. */
const SETTLE_MS = 60_000;

const cursorSchema = z.record(z.string(), listCursorSchema).catch({});

export function gitHubPoller(client: ForgeClient): RepositoryPoller {
  const settled = new SettledItems(SETTLE_MS);
  return {
    seesAll: isAlwaysPolled,
    async *poll(name, context) {
      const repository = new RepositoryReader(client, `/repos/${name}`, context.signal);
      const updates = await readFeeds(client, name, context);
      const found: FoundEntry[] = updates.flatMap(({ feed, entries }) => entries.map((entry) => ({ ...entry, feed })));
      for (const { feed, updated, since } of updates)
        if (feed.hasTexts) found.push(...(await readEdits(repository, feed, updated, since)));

      const { updated = [], since = 0, cursor } = updates.find(({ feed }) => feed.name === "opened") ?? {};
      const pulls = updated.flatMap(({ id, sortedAt, fields }) =>
        fields.pull_request ? { id, updatedAt: sortedAt, fields } : [],
      );
      for (const pull of pulls)
        if (!settled.has(name, pull)) found.push(...(await readReviews(repository, pull.fields, since)));

      const value = Object.fromEntries(updates.map((update) => [update.feed.name, update.cursor]));
      yield* inBatches(eventsOf(found.toSorted(inOrder), name, repository, context), { name, value });
      if (cursor && pulls.length > 0) settled.set(name, pulls, cursor.at);
      if (repository.isTruncated || updates.some(({ isTruncated }) => isTruncated)) throw truncationError();
    },
  };
}

async function readFeeds(client: ForgeClient, name: string, { cursors, signal }: PollContext) {
  const before = cursorSchema.parse(cursors[name]);
  const updates: (ListUpdate & { feed: Feed })[] = [];
  for (const feed of FEEDS) {
    try {
      const list = { ...feed, path: `/repos/${name}${feed.path}` };
      updates.push({ ...(await readList(client, list, before[feed.name], signal)), feed });
    } catch (error) {
      if (!feed.isOptional || !isRefusal(error, 403, 404, 409)) throw error;
    }
  }
  return updates;
}

async function* eventsOf(found: FoundEntry[], name: string, repository: RepositoryReader, { isKnown }: PollContext) {
  const changes = new Map<string | undefined, FoundEntry[]>();
  for (const entry of found.toReversed()) {
    const { feed, fields } = entry;
    if (feed.name === "opened") repository.remember(`/issues/${textAt(fields, "number")}`, fields);
    if (feed.name !== "event") continue;
    const number = textAt(fields, "issue.number");
    repository.remember(`/issues/${number}`, fields.issue);
    changes.set(number, [...(changes.get(number) ?? []), entry]);
  }

  for (const entry of found) {
    for (const itemChange of await entry.feed.readChanges(entry, repository)) {
      const key = `${name}#${itemChange.number}:${entry.feed.name}:${entry.id}`;
      if (isKnown(key)) continue;
      const later = changes.get(itemChange.number)?.filter((change) => inOrder(entry, change) < 0) ?? [];
      const payload = await rebuildPayload(itemChange, later, repository);
      if (payload) yield eventFromPayload(itemChange.name, key, payload);
    }
  }
}

function inOrder(a: FoundEntry, b: FoundEntry): number {
  return a.at - b.at || a.feed.rank - b.feed.rank || parseInt(a.id) - parseInt(b.id);
}

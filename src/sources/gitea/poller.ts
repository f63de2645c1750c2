import { isRecord } from "../../text/json.js";
import { shortDigest, textAt } from "../fields.js";
import type { ForgeClient } from "../forges/client.js";
import { itemAfter } from "../forges/item-history.js";
import { itemPoller, type Happening, type ItemCursor, type UpdatedItem } from "../forges/item-poller.js";
import { isAlwaysPolled, type RepositoryPoller } from "../forges/polling.js";
import { RepositoryReader, timeAt, unlessGone, type Fields } from "../forges/repository-reader.js";
import { commentChanges, readHistory, type ItemChange } from "./history.js";
import { eventFromPayload } from "./payload.js";

/** Gitea's times have whole seconds, and a change is listed only once its transaction ends. */
const SETTLE_MS = 5000;
/** Gitea does not list the edits of an item's text. So the cursor has a digest of it, for this many recent items. */
const MAX_DIGESTS = 100;

export function giteaPoller(client: ForgeClient): RepositoryPoller {
  const poll = itemPoller({
    settleMs: SETTLE_MS,
    open: (name, signal) => new RepositoryReader(client, `/repos/${name}`, signal),
    firstNotes: async (reader) =>
      (await reader.list("/issues?state=open&limit=50", { isLast: () => true })).map(digestOf),
    listUpdated,
  });
  return { poll, seesAll: isAlwaysPolled };
}

async function listUpdated(reader: RepositoryReader, since: number, cursor: ItemCursor) {
  const query = `limit=50&since=${new Date(since).toISOString()}`;
  // Comments have a list of their own, because editing one does not update its issue. It is read first, so that if a
  // comment is seen, all that came before it is seen too.
  const comments = await reader.list(`/issues/comments?${query}`);
  const issues = await reader.list(`/issues?state=all&${query}`);
  const histories = new Map<string, ItemChange[]>();
  const happening = (number: string, change: ItemChange): Happening => ({
    key: `#${number}:${change.id}`,
    at: change.at,
    rank: change.rank,
    toEvent: (key) => eventOf(reader, number, change, histories.get(number) ?? [], key),
  });

  const ofIssues = issues.map((issue): UpdatedItem => {
    const number = String(Number(issue.number));
    const readHappenings = async () => {
      const history = (await unlessGone(readHistory(reader, issue))) ?? [];
      histories.set(number, history);
      return [...history, ...textEdit(issue, cursor)].map((change) => happening(number, change));
    };
    return { id: `issue ${number}`, updatedAt: timeAt(issue, "updated_at"), readHappenings };
  });
  const ofComments = comments.flatMap((comment): UpdatedItem[] => {
    const number = /\/(\d+)$/.exec(textAt(comment, "issue_url") ?? textAt(comment, "pull_request_url") ?? "")?.[1];
    if (!number) return [];
    const readHappenings = async () => commentChanges(comment).map((change) => happening(number, change));
    return [{ id: `comment ${Number(comment.id)}`, updatedAt: timeAt(comment, "updated_at"), readHappenings }];
  });
  return { items: [...ofIssues, ...ofComments], notes: withDigests(cursor.notes ?? [], issues) };
}

function digestOf({ number, body }: Fields): string {
  return `${Number(number)}:${shortDigest(String(body)).slice(0, 8)}`;
}

function numberOf(digest: string): number {
  return parseInt(digest);
}

/** Puts the digests of the updated items first. If none has changed, the list stays as it is, and so does the cursor. */
function withDigests(digests: string[], issues: Fields[]): string[] {
  const fresh = issues.slice(0, MAX_DIGESTS).map(digestOf);
  if (fresh.every((digest) => digests.includes(digest))) return digests;
  const numbers = new Set(issues.map(({ number }) => Number(number)));
  return [...fresh, ...digests.filter((digest) => !numbers.has(numberOf(digest)))].slice(0, MAX_DIGESTS);
}

/** The edit of an item's text, if its digest has changed. Gitea does not say who edited it, so it counts as the author's. */
function textEdit(issue: Fields, { notes = [], latest }: ItemCursor): ItemChange[] {
  const digest = digestOf(issue);
  const before = notes.find((each) => numberOf(each) === numberOf(digest)) ?? digest;
  // The cursor's time is in the id, because a text may be changed back and forth.
  const edit = { id: `text:${latest}:${digest}`, at: timeAt(issue, "updated_at"), rank: Number.MAX_SAFE_INTEGER };
  return before === digest
    ? []
    : [{ ...edit, action: "edited", sender: issue.user, details: { changes: { body: {} } } }];
}

/** Rebuilds the payload that a webhook would have sent for a change, and turns it into an event. */
async function eventOf(
  reader: RepositoryReader,
  number: string,
  change: ItemChange,
  history: ItemChange[],
  key: string,
) {
  // The item is read anew, because the list that named it may be older than the change.
  const issue = await reader.item("issues", number);
  const isPull = isRecord(issue?.pull_request);
  const pull = isPull ? await reader.item("pulls", number) : undefined;
  if (!issue || (isPull && !pull)) return undefined;

  const { action, sender, details, head, name = isPull ? "pull_request" : "issues" } = change;
  const later = history.flatMap(({ undone, at, rank, sender: user }) =>
    undone && (at - change.at || rank - change.rank) > 0 ? { ...undone, at, by: textAt(user, "login") } : [],
  );
  const updated = { updated_at: new Date(change.at).toISOString() };
  const asItWas = (now: Fields) => ({ ...itemAfter(action, now, later.toReversed()), ...updated });
  const pushed = head !== undefined && isRecord(pull?.head) && { head: { ...pull.head, sha: head } };
  const payload = {
    action,
    ...(name === "issue_comment" ? { is_pull: isPull } : { number: issue.number }),
    ...(name.startsWith("issue") && { issue: asItWas(issue) }),
    ...(pull && { pull_request: { ...asItWas(pull), ...pushed } }),
    ...details,
    repository: await reader.details(),
    sender,
  };
  return eventFromPayload(name, key, payload);
}

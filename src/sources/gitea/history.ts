import { attempt } from "../../text/errors.js";
import { isRecord, parseJson } from "../../text/json.js";
import { fieldReader, textAt } from "../fields.js";
import type { PastChange } from "../forges/item-history.js";
import { timeAt, type Fields, type RepositoryReader } from "../forges/repository-reader.js";

/** Something that somebody did to an issue or a pull request, in the words of Gitea's webhooks. */
export interface ItemChange {
  /** Identifies the change within its item. */
  id: string;
  at: number;
  /** The id of the change's entry in the timeline. Comments and all other entries are numbered together. */
  rank: number;
  /** The event's name, unless it is `issues` or `pull_request`. */
  name?: string;
  action: string;
  sender: unknown;
  /** Further fields for the payload. */
  details?: Fields;
  /** The commit that a push made the head. */
  head?: string;
  /** Set if the change must be undone to show the item as it was before. */
  undone?: Pick<PastChange, "event" | "label">;
}

/** Maps the state of a submitted review to its `review.type` in a webhook. */
const REVIEW_TYPES = new Map<unknown, string>([
  ["APPROVED", "pull_request_review_approved"],
  ["REQUEST_CHANGES", "pull_request_review_rejected"],
  ["COMMENT", "pull_request_review_comment"],
]);

/** Reads all that has happened to an item but its comments and the edits of its text. */
export async function readHistory(reader: RepositoryReader, item: Fields): Promise<ItemChange[]> {
  const number = Number(item.number);
  const timeline = await reader.list(`/issues/${number}/timeline?limit=50`, { lacksTotal: true });
  // A pull request's first push is the commits that it was opened with.
  const firstPush = timeline.find(({ type }) => type === "pull_push");
  const opened = { id: "opened", at: timeAt(item, "created_at"), rank: 0, action: "opened", sender: item.user };
  return [
    opened,
    ...timeline.flatMap((entry) => {
      const change = entry === firstPush ? undefined : readEntry(entry);
      return change ? { ...stampOf(entry, "event"), ...change } : [];
    }),
    ...(timeline.some(({ type }) => type === "review") ? await readReviews(reader, number, timeline) : []),
  ];
}

/** The making of a comment, and its latest edit if it has one. Gitea does not say who edited it. */
export function commentChanges(comment: Fields): ItemChange[] {
  const made = { ...stampOf(comment, "comment"), name: "issue_comment", action: "created", details: { comment } };
  const at = timeAt(comment, "updated_at");
  const edit = { id: `${made.id}:${at}`, at, action: "edited", details: { comment, changes: { body: {} } } };
  return at > made.at ? [made, { ...made, ...edit }] : [made];
}

function stampOf(entry: Fields, kind: string) {
  return {
    id: `${kind}:${Number(entry.id)}`,
    at: timeAt(entry, "created_at"),
    rank: Number(entry.id),
    sender: entry.user,
  };
}

function readEntry({
  type,
  body,
  label,
  old_title: from,
}: Fields): (Pick<ItemChange, "action"> & Partial<ItemChange>) | undefined {
  if (type === "close" || type === "merge_pull") return { action: "closed", undone: { event: "closed" } };
  if (type === "reopen") return { action: "reopened", undone: { event: "reopened" } };
  if (type === "change_title") return { action: "edited", details: { changes: { title: { from } } } };
  if (type === "pull_push") {
    const commits = fieldReader(attempt(() => parseJson(String(body)))).all("commit_ids");
    return { action: "synchronized", head: commits.at(-1) };
  }
  // A deleted label is null. The body is "1" if the label was added.
  if (type !== "label" || !isRecord(label)) return undefined;
  const isAdded = body === "1";
  const undone = { event: isAdded ? "labeled" : "unlabeled", label };
  return { action: "label_updated", details: isAdded ? { label } : undefined, undone };
}

/** Reads the submitted reviews and their comments on lines. The timeline also has entries for pending reviews. */
async function readReviews(reader: RepositoryReader, number: number, timeline: Fields[]): Promise<ItemChange[]> {
  const changes: ItemChange[] = [];
  for (const { id, state, body, user, comments_count: count } of await reader.list(
    `/pulls/${number}/reviews?limit=50`,
  )) {
    // A review's own `submitted_at` is when its draft was begun, so the time is that of its last entry.
    const entry = timeline.findLast((each) => each.type === "review" && each.review_id === id);
    const type = REVIEW_TYPES.get(state);
    if (!entry || !type) continue;
    const submitted = { ...stampOf(entry, "review"), id: `review:${Number(id)}`, sender: user };
    changes.push({ ...submitted, action: "reviewed", details: { review: { id, type, content: body } } });
    const comments = count === 0 ? [] : await reader.list(`/pulls/${number}/reviews/${Number(id)}/comments?limit=50`);
    for (const comment of comments.filter((each) => textAt(each, "body"))) {
      const made = stampOf(comment, "comment");
      const [at, rank] = [Math.max(made.at, submitted.at), Math.max(made.rank, submitted.rank)];
      changes.push({ ...made, at, rank, name: "pull_request_review_comment", action: "created", details: { comment } });
    }
  }
  return changes;
}

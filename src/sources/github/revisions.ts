// GitHub has no list of a repository's reviews or edits. They are found through the items that have been updated.
import { valuesAt } from "../../core/rules/filter.js";
import { isRecord } from "../../text/json.js";
import { fieldReader, textAt } from "../fields.js";
import { timeAt, unlessGone, type Fields, type RepositoryReader } from "../forges/repository-reader.js";
import type { Feed, FoundEntry, ItemChange } from "./feeds.js";
import type { ListEntry } from "./lists.js";

/** Only the GraphQL API says whether a text was edited, and by whom. `Comment` also covers issues, pulls and reviews. */
const EDITS_QUERY =
  "query($ids: [ID!]!) { nodes(ids: $ids) { id ... on Comment { body lastEditedAt editor { __typename login } } } }";
const MAX_IDS_PER_QUERY = 100;

type TextFeed = Pick<Feed, "name" | "readChanges">;

/** Finds the reviews of a pull request that were submitted at or after `since`, and the edits made since then. */
export async function readReviews(repository: RepositoryReader, pull: Fields, since: number): Promise<FoundEntry[]> {
  const number = String(Number(textAt(pull, "number")));
  const listed = (await unlessGone(repository.list(`/pulls/${number}/reviews?per_page=100`))) ?? [];
  const feed: FoundEntry["feed"] = {
    name: "review",
    rank: 1.5,
    readChanges({ fields }) {
      // A webhook gives the state in lower case.
      const review = { ...fields, state: textAt(fields, "state")?.toLowerCase() };
      return [{ name: "pull_request_review", action: "submitted", number, sender: fields.user, details: { review } }];
    },
  };
  // A pending review has no time. No review has a time of update, so each may have been edited.
  const reviews = listed.flatMap((fields) => {
    const at = timeAt(fields, "submitted_at");
    return Number.isFinite(at) ? { id: textAt(fields, "id") ?? "", at, sortedAt: Infinity, fields, feed } : [];
  });
  return [...reviews.filter(({ at }) => at >= since), ...(await readEdits(repository, feed, reviews, since))];
}

/** Finds the latest edit of the text of each entry in a feed, if it was made at or after `since`. */
export async function readEdits(repository: RepositoryReader, feed: TextFeed, entries: ListEntry[], since: number) {
  const updated = entries.filter(({ at, sortedAt, fields }) => sortedAt > at && textAt(fields, "node_id"));
  const edits: FoundEntry[] = [];
  for (let from = 0; from < updated.length; from += MAX_IDS_PER_QUERY) {
    const batch = new Map(
      updated.slice(from, from + MAX_IDS_PER_QUERY).map((entry) => [textAt(entry.fields, "node_id"), entry]),
    );
    const data = await repository.query(EDITS_QUERY, { ids: [...batch.keys()] });
    for (const node of valuesAt(data, "nodes").filter(isRecord)) {
      const [entry, at] = [batch.get(textAt(node, "id")), timeAt(node, "lastEditedAt")];
      // A review may have been edited as a draft, before anybody else could see it.
      if (!entry || !(at >= since && at >= entry.at)) continue;
      const changes = (await feed.readChanges(entry, repository)).map((change) => asEdit(change, node));
      edits.push(found({ name: `${feed.name}-edit`, rank: 5 }, `${entry.id}:${at}`, at, changes));
    }
  }
  return edits;
}

/** Turns the change that made a text into its edit. The text is taken from the node, which is sure to be the editor's. */
function asEdit({ name, number, details }: ItemChange, node: Fields): ItemChange {
  const { at } = fieldReader(node);
  const [login, type] = [at("editor.login"), at("editor.__typename")];
  const sender = login && { login: type === "Bot" ? `${login}[bot]` : login, type };
  const edit = { name, action: "edited", number, sender };
  const [changes, text] = [{ body: {} }, { body: node.body }];
  for (const key of ["comment", "review"]) {
    const holder = details?.[key];
    if (isRecord(holder)) return { ...edit, details: { changes, [key]: { ...holder, ...text } } };
  }
  return { ...edit, details: { changes }, edited: text };
}

function found(feed: Pick<Feed, "name" | "rank">, id: string, at: number, changes: ItemChange[]): FoundEntry {
  return { id, at, sortedAt: at, fields: {}, feed: { ...feed, readChanges: () => changes } };
}

import { isRecord } from "../../text/json.js";
import { encodeSegment } from "../../text/url-segment.js";
import { textAt } from "../fields.js";
import { timeAt, type Fields, type RepositoryReader } from "../forges/repository-reader.js";
import type { ListEntry, ListSpec } from "./lists.js";

/** Something that somebody did to an issue or a pull request. */
export interface ItemChange {
  /** The event's name, as a webhook would have it. */
  name: "issues" | "pull_request" | "issue_comment" | "pull_request_review" | "pull_request_review_comment";
  action: string;
  number: string;
  /** The user whom GitHub names for this very change. The item's author or last editor is never used as a guess. */
  sender: unknown;
  /** Further fields for the rebuilt payload. */
  details?: Fields;
  /** The fields of the item that the change has edited. */
  edited?: Fields;
}

export interface Feed extends ListSpec {
  name: string;
  /** Orders changes that happened in the same second, lowest first. */
  rank: number;
  /** Whether the feed may be missing: it needs a right that the others do not, and older servers lack it. */
  isOptional?: boolean;
  /** Whether the entries have a text that can be edited. Such a feed is sorted by the time of update. */
  hasTexts?: boolean;
  readChanges(entry: ListEntry, repository: RepositoryReader): ItemChange[] | Promise<ItemChange[]>;
}

export type FoundEntry = ListEntry & { feed: Pick<Feed, "name" | "rank" | "readChanges"> };

const CHANGES = ["labeled", "unlabeled", "closed", "reopened"];
const PUSHES = ["push", "force_push", "pr_merge", "merge_queue_merge"];

/**
 * The lists that a poll reads, in order. The highest rank is read first, so that if a change is seen, every change that
 * came before it is seen too.
 */
export const FEEDS: Feed[] = [
  {
    name: "event",
    path: "/issues/events?per_page=100",
    madeAt: "created_at",
    rank: 4,
    readChanges({ fields: { event, issue, actor, label, rename } }) {
      if (event === "renamed") {
        const details = { changes: { title: { from: textAt(rename, "from") } } };
        return onItem(issue, { action: "edited", sender: actor, details, edited: { title: textAt(rename, "to") } });
      }
      const action = CHANGES.find((change) => change === event);
      const details = isRecord(label) ? { label } : undefined;
      return action ? onItem(issue, { action, sender: actor, details }) : [];
    },
  },
  {
    name: "comment",
    path: "/issues/comments?sort=updated&direction=desc&per_page=100",
    madeAt: "created_at",
    sortedBy: "updated_at",
    hasTexts: true,
    rank: 3,
    readChanges: ({ fields }) => commented("issue_comment", fields, "issue_url"),
  },
  {
    name: "review-comment",
    path: "/pulls/comments?sort=updated&direction=desc&per_page=100",
    madeAt: "created_at",
    // A comment drafted in a review appears only when the review is submitted, which may be long after it was made.
    sortedBy: "updated_at",
    hasTexts: true,
    rank: 2,
    readChanges: ({ fields }) => commented("pull_request_review_comment", fields, "pull_request_url"),
  },
  { name: "push", path: "/activity?per_page=100", madeAt: "timestamp", rank: 1, isOptional: true, readChanges: pushed },
  {
    name: "opened",
    path: "/issues?state=all&sort=updated&direction=desc&per_page=100",
    madeAt: "created_at",
    sortedBy: "updated_at",
    hasTexts: true,
    rank: 0,
    readChanges: ({ fields }) => onItem(fields, { action: "opened", sender: fields.user }),
  },
];

/** Makes a change to an issue or a pull request. GitHub's lists of issues hold both. */
function onItem(issue: unknown, act: Omit<ItemChange, "name" | "number">): ItemChange[] {
  const number = textAt(issue, "number");
  return number && isRecord(issue) ? [{ ...act, name: issue.pull_request ? "pull_request" : "issues", number }] : [];
}

function commented(name: ItemChange["name"], comment: Fields, parent: string): ItemChange[] {
  const number = /\/(\d+)$/.exec(textAt(comment, parent) ?? "")?.[1];
  return number ? [{ name, action: "created", number, sender: comment.user, details: { comment } }] : [];
}

/** Turns a push into `synchronize` changes. Only the activity list says who moved a pull request's head. */
async function pushed({ at, fields }: ListEntry, repository: RepositoryReader): Promise<ItemChange[]> {
  const { activity_type: type, before, after, actor: sender } = fields;
  const branch = textAt(fields, "ref")?.replace(/^refs\/heads\//, "");
  if (!branch || !PUSHES.some((push) => push === type)) return [];
  const wasOpen = (pull: Fields) => timeAt(pull, "created_at") < at && !(timeAt(pull, "closed_at") < at);
  return (await pullsFrom(repository, branch)).filter(wasOpen).flatMap((pull) => {
    const number = textAt(pull, "number");
    return number ? { name: "pull_request", action: "synchronize", number, sender, details: { before, after } } : [];
  });
}

/** Lists the pull requests, in any state, that were made from a branch of this repository and not of a fork. */
async function pullsFrom(reader: RepositoryReader, branch: string): Promise<Fields[]> {
  const repository = await reader.details();
  const head = encodeSegment(`${textAt(repository, "owner.login")}:${branch}`);
  const pulls = await reader.get(`/pulls?state=all&per_page=100&head=${head}`);
  const isFromIt = (pull: Fields) =>
    textAt(pull, "head.ref") === branch && textAt(pull, "head.repo.full_name") === repository.full_name;
  return Array.isArray(pulls) ? pulls.filter(isRecord).filter(isFromIt) : [];
}

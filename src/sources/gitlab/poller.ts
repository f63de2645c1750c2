import { isRecord } from "../../text/json.js";
import { fieldReader, textAt } from "../fields.js";
import type { ForgeClient } from "../forges/client.js";
import { itemPoller, type UpdatedItem } from "../forges/item-poller.js";
import type { RepositoryPoller } from "../forges/polling.js";
import { RepositoryReader, timeAt, unlessGone, type Fields } from "../forges/repository-reader.js";
import type { SourceEvent } from "../source.js";
import { readHistory, type ItemChange } from "./history.js";
import { eventFromPayload } from "./payload.js";

/** A comment moves its item's `updated_at` only if that is over a minute old. */
const SETTLE_MS = 70_000;

const KINDS = [
  { kind: "issue", list: "issues", sign: "#", noteable: "Issue" },
  { kind: "merge_request", list: "merge_requests", sign: "!", noteable: "MergeRequest" },
];
type Kind = (typeof KINDS)[number];

const STATES = new Map([
  ["open", "opened"],
  ["reopen", "opened"],
  ["close", "closed"],
  ["merge", "merged"],
]);

export function gitlabPoller(client: ForgeClient): RepositoryPoller {
  const poll = itemPoller({
    settleMs: SETTLE_MS,
    open: (name, signal) => new RepositoryReader(client, `/projects/${encodeURIComponent(name)}`, signal),
    listUpdated: async (reader, since) => {
      const items: UpdatedItem[] = [];
      for (const kind of KINDS) items.push(...(await listUpdated(reader, kind, since)));
      return { items };
    },
  });
  return { poll, seesAll };
}

/** Approvals, pushes and the edits of comments are left out, because a webhook tells more about them. */
function seesAll({ type, subject, data }: SourceEvent): boolean {
  if (type === "note.create") return subject !== undefined;
  // A poll lists work items as issues.
  if (/^(issue|work_item|merge_request)\.(open|close|reopen|merge)$/.test(type)) return true;
  const changes = isRecord(data) && isRecord(data.changes) ? data.changes : {};
  return (
    /^(issue|work_item|merge_request)\.update$/.test(type) &&
    ["labels", "title", "description"].some((key) => key in changes)
  );
}

async function listUpdated(reader: RepositoryReader, kind: Kind, since: number): Promise<UpdatedItem[]> {
  // A project may have issues or merge requests turned off, and GitLab then refuses their list.
  if ((await reader.details())[`${kind.list}_enabled`] === false) return [];
  // The order is by creation, so that an update during the paging moves no item to a page that has been read.
  const query = `state=all&order_by=created_at&per_page=100&updated_after=${new Date(since).toISOString()}`;
  return (await reader.list(`/${kind.list}?${query}`)).map((item) => {
    const number = Number(item.iid);
    const readHappenings = async () => {
      const history = (await unlessGone(readHistory(reader, `/${kind.list}/${number}`, item, since))) ?? [];
      return history.map((change, index) => ({
        key: `${kind.sign}${number}:${change.id}`,
        at: change.at,
        rank: index,
        toEvent: async (key: string) =>
          eventFromPayload(key, rebuildPayload(kind, await reader.details(), item, history, index)),
      }));
    };
    return { id: `${kind.sign}${number}`, updatedAt: timeAt(item, "updated_at"), readHappenings };
  });
}

/** Rebuilds the payload that a webhook would have sent for the change at `index` of an item's history. */
function rebuildPayload({ kind, noteable }: Kind, project: Fields, item: Fields, history: ItemChange[], index: number) {
  const { action = "", user, note, edited, push, at = 0 } = history[index] ?? {};
  const [current, previous] = [labelsBefore(item, history, index + 1), labelsBefore(item, history, index)];
  const state = history.slice(0, index + 1).flatMap((change) => STATES.get(change.action) ?? []);
  const attributes = {
    ...item,
    url: item.web_url,
    author_id: Number(textAt(item, "author.id")),
    state: state.at(-1) ?? item.state,
    labels: current,
    updated_at: new Date(at).toISOString(),
    ...(kind === "merge_request" && { last_commit: { id: push?.to ?? item.sha } }),
    ...(push && { oldrev: push.from }),
  };
  const common = { user, project: pickProject(project) };
  if (note) {
    const { body, author, ...rest } = note;
    const url = `${textAt(item, "web_url")}#note_${Number(note.id)}`;
    const own = { ...rest, note: body, noteable_type: noteable, author_id: Number(textAt(author, "id")), url, action };
    return {
      object_kind: "note",
      event_type: "note",
      ...common,
      project_id: project.id,
      object_attributes: own,
      [kind]: attributes,
    };
  }
  const changes = {
    ...(history[index]?.labels && { labels: { previous, current } }),
    ...(edited && { [edited]: { current: item[edited] } }),
  };
  return {
    object_kind: kind,
    event_type: kind,
    ...common,
    object_attributes: { ...attributes, action },
    labels: current,
    changes,
  };
}

/** The labels that an item had before the change at `index` of its history. */
function labelsBefore(item: Fields, history: ItemChange[], index: number): { title: string }[] {
  const titles = new Set(fieldReader(item).all("labels"));
  for (const { labels } of history.slice(index).toReversed()) {
    for (const title of labels?.added ?? []) titles.delete(title);
    for (const title of labels?.removed ?? []) titles.add(title);
  }
  // The item may have been listed before this change was made.
  for (const { labels } of history.slice(0, index)) {
    for (const title of labels?.added ?? []) titles.add(title);
    for (const title of labels?.removed ?? []) titles.delete(title);
  }
  return [...titles].map((title) => ({ title }));
}

/** Keeps only the fields that a webhook has, because the API gives a maintainer the project's secrets too. */
function pickProject({ id, name, description, web_url, path_with_namespace, default_branch, namespace }: Fields) {
  return { id, name, description, web_url, path_with_namespace, default_branch, namespace: textAt(namespace, "name") };
}

import { valuesAt } from "../../core/rules/filter.js";
import { isRecord } from "../../text/json.js";
import { textAt } from "../fields.js";
import { timeAt, type Fields, type RepositoryReader } from "../forges/repository-reader.js";

/** Something that somebody did to an issue or a merge request, in the words of GitLab's webhooks. */
export interface ItemChange {
  /** Identifies the change within its item. */
  id: string;
  at: number;
  /** Orders the changes of one moment. */
  rank: number;
  action: string;
  user: unknown;
  /** The comment, if the change is to one. */
  note?: Fields;
  /** The field that an `update` has edited. */
  edited?: "title" | "description";
  /** The heads before and after a push to a merge request. */
  push?: { from: string; to?: string };
  labels?: { added: string[]; removed: string[] };
}

const STATE_ACTIONS = new Map<unknown, string>([
  ["closed", "close"],
  ["reopened", "reopen"],
  ["opened", "reopen"],
  ["merged", "merge"],
]);

/** What GitLab's own notes say of the changes that have no list of their own. */
const SYSTEM_NOTES: [RegExp, Pick<ItemChange, "action" | "edited">][] = [
  [/^approved this merge request/, { action: "approved" }],
  [/^unapproved this merge request/, { action: "unapproved" }],
  [/^(<\w+>)?changed title from/, { action: "update", edited: "title" }],
  [/^changed the description/, { action: "update", edited: "description" }],
];

/** GitLab's note of a push. Its last line links the new version of the diff, and names the head before the push. */
const PUSH_NOTE = /^added \d+ commit.*\/diffs\?diff_id=(\d+)&start_sha=([\da-f]{40,64})\)\s*$/s;

/** A note's `updated_at` also moves with a reaction. Only the GraphQL API says whether it was edited, and by whom. */
const EDIT_QUERY = "query($id: NoteID!) { note(id: $id) { body lastEditedAt lastEditedBy { id username } } }";

/** Reads what has happened to an item. `path` is the item's, and comments that are older than `since` may be left out. */
export async function readHistory(reader: RepositoryReader, path: string, item: Fields, since: number) {
  const isOld = (note: Fields) => timeAt(note, "updated_at") < since;
  const notes = await reader.list(`${path}/notes?order_by=updated_at&sort=desc&per_page=100`, { isLast: isOld });
  const states = await reader.list(`${path}/resource_state_events?per_page=100`);
  const labels = await reader.list(`${path}/resource_label_events?per_page=100`);
  const changes: ItemChange[] = [
    { id: "opened", at: timeAt(item, "created_at"), rank: 0, action: "open", user: item.author },
    ...labelChanges(labels),
    ...states.flatMap((entry) => {
      const action = STATE_ACTIONS.get(entry.state);
      // "Comment and close" makes both at once, and the comment comes first.
      return action ? { ...stampOf(entry, "state"), rank: Number.MAX_SAFE_INTEGER, action, user: entry.user } : [];
    }),
  ];
  for (const note of notes.filter((each) => !isOld(each))) changes.push(...(await noteChanges(reader, path, note)));
  return changes.toSorted((a, b) => a.at - b.at || a.rank - b.rank);
}

function stampOf(entry: Fields, kind: string) {
  return { id: `${kind}:${Number(entry.id)}`, at: timeAt(entry, "created_at"), rank: Number(entry.id) };
}

/** GitLab lists each label by itself, but sends one webhook for all that one person changes at one moment. */
function labelChanges(entries: Fields[]): ItemChange[] {
  const changes = new Map<string, ItemChange & Required<Pick<ItemChange, "labels">>>();
  for (const entry of entries.toSorted((a, b) => Number(a.id) - Number(b.id))) {
    // A deleted label is null.
    const title = textAt(entry, "label.name");
    if (title === undefined) continue;
    const moment = `${textAt(entry, "user.id")} ${textAt(entry, "created_at")}`;
    const change = changes.get(moment) ?? {
      ...stampOf(entry, "label"),
      action: "update",
      user: entry.user,
      labels: { added: [], removed: [] },
    };
    change.labels[entry.action === "add" ? "added" : "removed"].push(title);
    changes.set(moment, change);
  }
  return [...changes.values()];
}

async function noteChanges(reader: RepositoryReader, path: string, note: Fields): Promise<ItemChange[]> {
  const made = { ...stampOf(note, "note"), user: note.author };
  if (note.system === true) {
    const [, version, from] = PUSH_NOTE.exec(textAt(note, "body") ?? "") ?? [];
    if (from) {
      const versions = await reader.list(`${path}/versions?per_page=100`);
      const to = textAt(
        versions.find(({ id }) => id === Number(version)),
        "head_commit_sha",
      );
      return [{ ...made, action: "update", push: { from, to } }];
    }
    const [, change] = SYSTEM_NOTES.find(([words]) => words.test(textAt(note, "body") ?? "")) ?? [];
    return change ? [{ ...made, ...change }] : [];
  }
  const created = { ...made, action: "create", note };
  if (!(timeAt(note, "updated_at") > made.at)) return [created];

  const data = await reader.query(EDIT_QUERY, { id: `gid://gitlab/Note/${made.rank}` });
  const [{ body, lastEditedBy: editor } = {}] = valuesAt(data, "note").filter(isRecord);
  const editedAt = timeAt(data, "note.lastEditedAt");
  if (!isRecord(editor) || Number.isNaN(editedAt)) return [created];
  const user = { id: Number(textAt(editor, "id")?.split("/").at(-1)), username: editor.username };
  // The time of an edit has whole seconds, and that of the note's making has milliseconds.
  const at = Math.max(editedAt, made.at);
  return [created, { ...made, id: `${made.id}:${editedAt}`, at, action: "update", user, note: { ...note, body } }];
}

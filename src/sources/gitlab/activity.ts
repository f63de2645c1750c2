import { isRecord } from "../../text/json.js";
import { fieldReader } from "../fields.js";
import { parseTime, stripMarkers } from "../forges/activity.js";
import type { EventComment, ForgeActivity } from "../source.js";

const VERBS = new Map([
  ["close", ["close"]],
  ["merge", ["merge", "accept"]],
  ["reopen", ["reopen"]],
  ["approval", ["approve"]],
  ["approved", ["approve"]],
  ["unapproval", ["unapprove", "revoke"]],
  ["unapproved", ["unapprove", "revoke"]],
]);

/** Reads what was done from a GitLab payload. A mere reaction, such as a pipeline, gives `undefined`. */
export function readGitlabActivity(
  kind: string,
  action: string | undefined,
  number: string | undefined,
  payload: unknown,
): ForgeActivity | undefined {
  const { at, all } = fieldReader(payload);
  const own = (name: string) => `object_attributes.${name}`;
  if (kind === "push" || kind === "tag_push") return { commit: at("checkout_sha") ?? at("after") };
  if (kind === "release") {
    return action === "create" ? { texts: all("name", "description", "tag"), url: at("url") } : undefined;
  }
  if (!["issue", "work_item", "merge_request", "note"].includes(kind)) return undefined;

  if (action === "open" || action === "create") {
    const texts = kind === "note" ? all(own("note")) : all(own("title"), own("description"));
    return { at: parseTime(at(own("created_at"))), number, texts, url: at(own("url")) };
  }
  if (at(own("oldrev"))) return { commit: at(own("last_commit.id")) };
  // An approval does not change `updated_at`, so its time is unknown.
  const happened = { at: action?.includes("approv") ? undefined : parseTime(at(own("updated_at"))), number };
  if (action !== "update") return { ...happened, words: VERBS.get(action ?? "") };

  // GitLab calls every edit `update`, and `changes` says what was edited.
  const changed = (list: string, name: string) => {
    const [before, after] = [all(`changes.${list}.previous.${name}`), all(`changes.${list}.current.${name}`)];
    const [had, has] = [new Set(before), new Set(after)];
    return [...before, ...after].filter((each) => had.has(each) !== has.has(each));
  };
  return {
    ...happened,
    texts: all(own("note"), "changes.title.current", "changes.description.current").map(stripMarkers),
    words: [...changed("labels", "title"), ...changed("assignees", "username"), ...changed("reviewers", "username")],
  };
}

/** Reads a comment in a thread from the payload of a note. GitLab's own notes and those on lines give `undefined`. */
export function readGitlabComment(
  action: string | undefined,
  payload: Record<string, unknown>,
): EventComment | undefined {
  const note = payload.object_attributes;
  const { at } = fieldReader(note);
  if (!isRecord(note) || note.system === true || at("type")?.endsWith("DiffNote")) return undefined;
  return { id: at("id") ?? "", text: at("note") ?? "", isNew: action === "create" };
}

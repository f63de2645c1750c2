import { isRecord } from "../../text/json.js";
import { fieldReader } from "../fields.js";
import type { EventComment, ForgeActivity } from "../source.js";

const VERBS = new Map([
  ["closed", ["close", "closed", "merge"]],
  ["reopened", ["reopen", "open"]],
  ["submitted", ["review", "reviews", "approve"]],
  ["reviewed", ["review", "reviews", "approve"]],
  ["ready_for_review", ["ready"]],
  ["locked", ["lock"]],
]);

/** Reads what was done from a GitHub or Gitea payload. A mere reaction, such as a check, gives `undefined`. */
export function readActivity(name: string, payload: Record<string, unknown>): ForgeActivity | undefined {
  const { at, all } = fieldReader(payload);
  if (name === "push") return { commit: at("after") };
  // The order matters. A review without text must not be mistaken for its pull request, whose text may be ours.
  const item = ["comment", "review", "release", "pull_request", "issue", "discussion"].find((key) =>
    isRecord(payload[key]),
  );
  if (!item || /^(check|workflow|deployment)_/.test(name)) return undefined;

  const own = fieldReader(payload[item]);
  const action = at("action") ?? "";
  const number = at("issue.number") ?? at("pull_request.number") ?? at("discussion.number");
  const isNew = ["opened", "created", "submitted", "reviewed", "published"].includes(action);
  const time = isNew ? (own.at("submitted_at") ?? own.at("created_at")) : own.at("updated_at");
  const when = parseTime(time);
  if (action.startsWith("synchronize")) return { at: when, commit: at("pull_request.head.sha") };
  const texts = own.all("title", "body", "content", "tag_name");
  if (isNew) return { at: when, number, texts, url: own.at("html_url"), words: VERBS.get(action) };
  if (action === "edited") return { at: when, number, texts: texts.map(stripMarkers) };
  const named =
    action === "label_updated"
      ? own.all("labels.name")
      : all("label.name", "assignee.login", "requested_reviewer.login", "milestone.title");
  return { at: when, number, words: [...(VERBS.get(action) ?? []), ...named] };
}

/** Reads a comment in a thread from a GitHub or Gitea payload. */
export function readComment(name: string, payload: unknown): EventComment | undefined {
  if (name !== "issue_comment") return undefined;
  const { at } = fieldReader(payload);
  return { id: at("comment.id") ?? "", text: at("comment.body") ?? "", isNew: at("action") === "created" };
}

export function parseTime(time = ""): number | undefined {
  return Date.parse(time) || undefined;
}

/** Removes autoloop's hidden markers, which stay in a text that a person edits and make the edit look like ours. */
export function stripMarkers(text: string): string {
  return text.replaceAll(/<!-- autoloop [^>]{1,80}-->/g, "");
}

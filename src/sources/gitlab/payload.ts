import { AutoloopError } from "../../text/errors.js";
import { eventType, fieldReader } from "../fields.js";
import type { SourceEvent } from "../source.js";
import { readGitlabActivity, readGitlabComment } from "./activity.js";
import { isGitlabBot } from "./members.js";

/** The sign before an item's number. GitLab numbers issues and merge requests separately, as in #12 and !12. */
export const SIGNS = new Map([
  ["issue", "#"],
  ["work_item", "#"],
  ["merge_request", "!"],
]);

const SUBJECT_STATES = new Map<string | undefined, SourceEvent["subjectState"]>([
  ["close", "closed"],
  ["merge", "closed"],
  ["reopen", "reopened"],
]);

/** The events that only the project, its automation or someone with write access can cause. */
const PROJECT_EVENTS = ["build", "deployment", "feature_flag", "pipeline", "push", "release", "tag_push"];

/** Turns a webhook's payload into an event. Polling rebuilds the same payloads, so that one rule serves both. */
export function eventFromPayload(key: string, data: Record<string, unknown>, knowsMembers = true): SourceEvent {
  const { at } = fieldReader(data);
  // Events about a group's members and projects have `event_name` in place of `object_kind`.
  const kind = at("object_kind") ?? at("event_name");
  if (!kind) throw new AutoloopError("usage", 'missing "object_kind". A custom template must keep it');

  // Before GitLab 16.11 a comment had no action.
  const action = at("object_attributes.action") ?? at("action") ?? (kind === "note" ? "create" : undefined);
  const isItem = SIGNS.has(kind);
  // A comment or a pipeline has its own number, and its issue's or merge request's is in a field beside it.
  const item = isItem ? kind : [...SIGNS.keys()].find((name) => at(`${name}.iid`));
  const number = item && at(isItem ? "object_attributes.iid" : `${item}.iid`);
  const project = at("project.path_with_namespace");
  // On an event about a membership, `user_username` is the member and not who acted.
  const actor = at("user.username") ?? (kind.endsWith("push") ? at("user_username") : undefined);
  return {
    type: eventType(kind, action),
    key,
    subject: project && number && `${project}${SIGNS.get(item)}${number}`,
    actor,
    standing: knowsMembers ? standingFromPayload(kind, actor, data) : "stranger",
    subjectState: isItem ? SUBJECT_STATES.get(action) : undefined,
    activity: readGitlabActivity(kind, action, number, data),
    comment: kind === "note" ? readGitlabComment(action, data) : undefined,
    data,
  };
}

/** Judges a sender's standing from the payload alone. The payload has no rights, so most senders are strangers here. */
function standingFromPayload(kind: string, actor: string | undefined, payload: unknown) {
  const { at } = fieldReader(payload);
  // A fork's pipeline is not trusted, because the fork's owner chooses its branch name and title.
  const isForFork = at("merge_request.source_project_id") !== at("merge_request.target_project_id");
  if (PROJECT_EVENTS.includes(kind) && !isForFork) return "member";
  return isGitlabBot(actor) ? "bot" : "stranger";
}

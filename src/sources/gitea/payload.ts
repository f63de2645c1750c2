import { isRecord } from "../../text/json.js";
import { eventType, fieldReader } from "../fields.js";
import { readActivity, readComment } from "../forges/activity.js";
import type { Fields } from "../forges/repository-reader.js";
import type { SourceEvent } from "../source.js";
import { standingFromPayload } from "./members.js";

/** Maps Gitea's names of actions to GitHub's. */
const ACTIONS = new Map([
  ["synchronized", "synchronize"],
  ["label_updated", "labeled"],
  ["label_cleared", "unlabeled"],
]);
const REVIEW_STATES = new Map([
  ["pull_request_review_approved", "approved"],
  ["pull_request_review_rejected", "changes_requested"],
  ["pull_request_review_comment", "commented"],
]);

const SUBJECT_STATES = new Map<string | undefined, SourceEvent["subjectState"]>([
  ["closed", "closed"],
  ["deleted", "closed"],
  ["reopened", "reopened"],
]);

/** Turns a webhook's payload into an event. Polling rebuilds the same payloads, so that one rule serves both. */
export function eventFromPayload(name: string, key: string, payload: Fields, knowsMembers = true): SourceEvent {
  const { at } = fieldReader(payload);
  const action = at("action");
  const repository = at("repository.full_name");
  const number = at("issue.number") ?? at("pull_request.number");
  const { review } = payload;
  const state = REVIEW_STATES.get(at("review.type") ?? "");
  return {
    type: state ? "pull_request_review.submitted" : eventType(name, ACTIONS.get(action ?? "") ?? action),
    key,
    subject: repository && number && `${repository}#${number}`,
    actor: at("sender.login"),
    standing: knowsMembers ? standingFromPayload(name, payload) : "stranger",
    subjectState: ["issues", "pull_request"].includes(name) ? SUBJECT_STATES.get(action) : undefined,
    activity: readActivity(name, payload),
    comment: readComment(name, payload),
    data: state && isRecord(review) ? { ...payload, review: { ...review, state, body: review.content } } : payload,
  };
}

import * as z from "zod";
import { AutoloopError } from "../../text/errors.js";
import { isRecord } from "../../text/json.js";
import { webUrl } from "../../text/schema.js";
import { shortDigest, fieldReader, eventType } from "../fields.js";
import { readActivity, readComment } from "../forges/activity.js";
import { GITEA_CASELESS } from "../forges/caseless.js";
import { GITHUB_TYPES } from "../github/github.js";
import { hmacAuth } from "../http/auth.js";
import { forgePayload, parseObject, bodyText } from "../http/body.js";
import { defineSource, type WebhookRequest, type SourceEvent } from "../source.js";
import { standingFromPayload, giteaMemberLookup } from "./members.js";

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

/** Gitea, and its fork Forgejo. */
export const gitea = defineSource({
  settings: z.object({
    secret: z.string().min(1).describe("The webhook's secret"),
    token: z.string().min(1).optional().describe("An access token with which to ask who is a member"),
    apiUrl: webUrl.optional().describe('Where to ask, such as "https://git.example.com/api/v1"'),
  }),
  secretKeys: ["secret", "token"],
  family: "forge",
  types: [...GITHUB_TYPES, "release.updated", "package.created", "package.deleted"],
  caseless: GITEA_CASELESS,
  check: ({ token, apiUrl }) =>
    token !== undefined && apiUrl === undefined
      ? [{ path: ["apiUrl"], message: 'is missing. A "token" needs it, such as "https://git.example.com/api/v1"' }]
      : [],
  knowsMembers: ({ token }) => token !== undefined,
  open({ secret, token, apiUrl }) {
    const findAuthError = hmacAuth(secret, {
      sender: "The forge",
      fix: "Set the secret in the webhook's settings.",
      signatures: (headers) => [header(headers, "signature")],
      // Unlike GitHub, Gitea signs a form's `payload` field and not the whole form.
      signed: forgePayload,
    });
    const lookUpStanding = token && apiUrl ? giteaMemberLookup(apiUrl, token) : undefined;
    return {
      hook: { findAuthError, parse: (request) => [parse(request, lookUpStanding !== undefined)] },
      lookUpStanding,
    };
  },
});

function parse(request: WebhookRequest, knowsMembers: boolean): SourceEvent {
  const name = header(request.headers, "event");
  if (!name) throw new AutoloopError("usage", "missing the header X-Gitea-Event");
  const text = bodyText({ ...request, body: forgePayload(request) });
  const payload = parseObject(text);

  const { at } = fieldReader(payload);
  const action = at("action");
  const repository = at("repository.full_name");
  const number = at("issue.number") ?? at("pull_request.number");
  const { review } = payload;
  const state = REVIEW_STATES.get(at("review.type") ?? "");
  return {
    type: state ? "pull_request_review.submitted" : eventType(name, ACTIONS.get(action ?? "") ?? action),
    // The delivery id is no key, because a replay gets a new one.
    key: shortDigest(text),
    subject: repository && number && `${repository}#${number}`,
    actor: at("sender.login"),
    standing: knowsMembers ? standingFromPayload(name, payload) : "stranger",
    subjectState: ["issues", "pull_request"].includes(name) ? SUBJECT_STATES.get(action) : undefined,
    activity: readActivity(name, payload),
    comment: readComment(name, payload),
    data: state && isRecord(review) ? { ...payload, review: { ...review, state, body: review.content } } : payload,
  };
}

function header(headers: WebhookRequest["headers"], name: string): string | undefined {
  return headers[`x-forgejo-${name}`] || headers[`x-gitea-${name}`];
}

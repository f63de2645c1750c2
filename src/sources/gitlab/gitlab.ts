import * as z from "zod";
import { AutoloopError } from "../../text/errors.js";
import { words } from "../../text/phrases.js";
import { webUrl } from "../../text/schema.js";
import { shortDigest, fieldReader, eventType } from "../fields.js";
import { GITLAB_CASELESS } from "../forges/caseless.js";
import { standardWebhookAuth, secretsMatch, standardSecret, type Authenticator } from "../http/auth.js";
import { parseObject, bodyText } from "../http/body.js";
import { defineSource, type WebhookRequest, type SourceEvent, type SourceAdapter } from "../source.js";
import { readGitlabActivity, readGitlabComment } from "./activity.js";
import { GITLAB_COM, gitlabStandingLookup, isGitlabBot } from "./members.js";

/** The sign before an item's number. GitLab numbers issues and merge requests separately, as in #12 and !12. */
const SIGNS = new Map([
  ["issue", "#"],
  ["work_item", "#"],
  ["merge_request", "!"],
]);

const SUBJECT_STATES = new Map<string | undefined, SourceEvent["subjectState"]>([
  ["close", "closed"],
  ["merge", "closed"],
  ["reopen", "reopened"],
]);

const CHANGES = ["open", "close", "reopen", "update"];
const REVIEWS = ["approval", "approved", "unapproval", "unapproved"];
const TYPES = [
  ...[...SIGNS.keys()].flatMap((kind) => CHANGES.map((action) => eventType(kind, action))),
  ...["merge", ...REVIEWS].map((action) => eventType("merge_request", action)),
  ...words("note.create note.update push tag_push pipeline"),
];

/** The events that only the project, its automation or someone with write access can cause. */
const PROJECT_EVENTS = ["build", "deployment", "feature_flag", "pipeline", "push", "release", "tag_push"];

export const gitlab = defineSource({
  settings: z.object({
    secret: standardSecret.describe("The webhook's secret token or signing token"),
    token: z.string().min(1).optional().describe("An access token with which to ask who is a member"),
    apiUrl: webUrl.optional().describe('Where to ask, if not at "https://gitlab.com/api/v4"'),
  }),
  secretKeys: ["secret", "token"],
  family: "forge",
  types: TYPES,
  caseless: GITLAB_CASELESS,
  knowsMembers: ({ token }) => token !== undefined,
  open: ({ secret, token, apiUrl }) => ({
    hook: { findAuthError: byEitherToken(secret), parse: (request) => [parse(request, token !== undefined)] },
    lookUpStanding: token === undefined ? undefined : gitlabMemberLookup(apiUrl, token),
  }),
});

/** Accepts `secret` as either of GitLab's two kinds: a secret token, which is sent as it is, or a signing token. */
function byEitherToken(secret: string): Authenticator {
  const bySigning = standardWebhookAuth(secret);
  return (headers, body) => {
    const { "x-gitlab-token": given, "webhook-signature": signature } = headers;
    if (given && secretsMatch(given, secret)) return undefined;
    if (signature) return bySigning(headers, body);
    return given
      ? "The token does not match. GitLab and this source must have the same secret."
      : "The request has no token. Set the secret in the webhook's settings on GitLab.";
  };
}

function parse(request: WebhookRequest, knowsMembers: boolean): SourceEvent {
  const { headers, body } = request;
  const data = parseObject(bodyText(request));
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
    // GitLab's two UUID headers cannot be keys: one changes on a retry, and the other is shared by different events.
    key: headers["webhook-id"] || headers["idempotency-key"] || shortDigest(body),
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

function gitlabMemberLookup(apiUrl: string | undefined, token: string): SourceAdapter["lookUpStanding"] {
  const lookUp = gitlabStandingLookup(apiUrl, token);
  return async ({ standing, data }) => {
    const { at } = fieldReader(data);
    const [project, user] = [at("project.id") ?? at("project_id"), at("user.id")];
    if (standing !== "stranger" || !project || !user) return standing;
    // Asking gitlab.com about another server's event would leak the token, and the ids mean other people there.
    if (apiUrl === undefined && !at("project.web_url")?.startsWith(`${GITLAB_COM}/`)) {
      throw new Error('the event is not from gitlab.com. Set "apiUrl", such as "https://git.example.com/api/v4"');
    }
    return lookUp(project, user);
  };
}

import * as z from "zod";
import { words } from "../../text/phrases.js";
import { webUrl } from "../../text/schema.js";
import { shortDigest, fieldReader, eventType } from "../fields.js";
import { GITLAB_CASELESS } from "../forges/caseless.js";
import { ForgeClient } from "../forges/client.js";
import { checkPolling, createPoller, pollingShape } from "../forges/polling.js";
import { standardWebhookAuth, secretsMatch, standardSecret, type Authenticator } from "../http/auth.js";
import { parseObject, bodyText } from "../http/body.js";
import { defineSource, type WebhookRequest, type SourceEvent, type SourceAdapter } from "../source.js";
import { GITLAB_COM, gitlabStandingLookup } from "./members.js";
import { eventFromPayload, SIGNS } from "./payload.js";
import { gitlabPoller } from "./poller.js";

const CHANGES = ["open", "close", "reopen", "update"];
const REVIEWS = ["approval", "approved", "unapproval", "unapproved"];
const TYPES = [
  ...[...SIGNS.keys()].flatMap((kind) => CHANGES.map((action) => eventType(kind, action))),
  ...["merge", ...REVIEWS].map((action) => eventType("merge_request", action)),
  ...words("note.create note.update push tag_push pipeline"),
];

export const gitlab = defineSource({
  settings: z.object({
    secret: standardSecret.optional().describe("The webhook's secret token or signing token"),
    ...pollingShape(/^[\w.-]+(\/[\w.-]+)+$/),
    token: z.string().min(1).optional().describe("For polling, for comments, and for asking who is a member"),
    apiUrl: webUrl.optional().describe('Where to ask, if not at "https://gitlab.com/api/v4"'),
  }),
  secretKeys: ["secret", "token"],
  family: "forge",
  types: TYPES,
  caseless: GITLAB_CASELESS,
  knowsMembers: ({ token }) => token !== undefined,
  check: checkPolling,
  polls: ({ poll }) => poll !== undefined,
  open({ secret, poll, repos = [], token, apiUrl }) {
    const client = token && new ForgeClient(token, apiUrl ?? `${GITLAB_COM}/api/v4`, "GitLab");
    return {
      hook:
        secret === undefined
          ? undefined
          : { findAuthError: byEitherToken(secret), parse: (request) => [parse(request, token !== undefined)] },
      poller: client && poll ? createPoller(poll, repos, gitlabPoller(client)) : undefined,
      lookUpStanding: token === undefined ? undefined : gitlabMemberLookup(apiUrl, token),
    };
  },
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
  // GitLab's two UUID headers cannot be keys: one changes on a retry, and the other is shared by different events.
  const key = request.headers["webhook-id"] || request.headers["idempotency-key"] || shortDigest(request.body);
  return eventFromPayload(key, parseObject(bodyText(request)), knowsMembers);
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

import * as z from "zod";
import { AutoloopError } from "../../text/errors.js";
import { webUrl } from "../../text/schema.js";
import { shortDigest } from "../fields.js";
import { GITEA_CASELESS } from "../forges/caseless.js";
import { ForgeClient } from "../forges/client.js";
import { checkPolling, createPoller, pollingShape } from "../forges/polling.js";
import { GITHUB_TYPES } from "../github/github.js";
import { hmacAuth } from "../http/auth.js";
import { forgePayload, parseObject, bodyText } from "../http/body.js";
import { defineSource, type WebhookHandler, type WebhookRequest, type SourceEvent } from "../source.js";
import { giteaMemberLookup } from "./members.js";
import { eventFromPayload } from "./payload.js";
import { giteaPoller } from "./poller.js";

/** Gitea, and its fork Forgejo. */
export const gitea = defineSource({
  settings: z.object({
    secret: z.string().min(1).optional().describe("The webhook's secret"),
    ...pollingShape(),
    token: z.string().min(1).optional().describe("For polling, for comments, and for asking who is a member"),
    apiUrl: webUrl.optional().describe('Where to ask, such as "https://git.example.com/api/v1"'),
  }),
  secretKeys: ["secret", "token"],
  family: "forge",
  types: [...GITHUB_TYPES, "release.updated", "package.created", "package.deleted"],
  caseless: GITEA_CASELESS,
  check: (fields) => [
    ...checkPolling(fields),
    ...(fields.token !== undefined && fields.apiUrl === undefined
      ? [{ path: ["apiUrl"], message: 'is missing. A "token" needs it, such as "https://git.example.com/api/v1"' }]
      : []),
  ],
  knowsMembers: ({ token }) => token !== undefined,
  polls: ({ poll }) => poll !== undefined,
  open({ secret, poll, repos = [], token, apiUrl }) {
    const hook = secret === undefined ? undefined : giteaWebhook(secret, token !== undefined);
    if (!token || !apiUrl) return { hook };
    const poller = poll ? createPoller(poll, repos, giteaPoller(new ForgeClient(token, apiUrl, "Gitea"))) : undefined;
    return { hook, poller, lookUpStanding: giteaMemberLookup(apiUrl, token) };
  },
});

function giteaWebhook(secret: string, knowsMembers: boolean): WebhookHandler {
  const findAuthError = hmacAuth(secret, {
    sender: "The forge",
    fix: "Set the secret in the webhook's settings.",
    signatures: (headers) => [header(headers, "signature")],
    // Unlike GitHub, Gitea signs a form's `payload` field and not the whole form.
    signed: forgePayload,
  });
  return { findAuthError, parse: (request) => [parse(request, knowsMembers)] };
}

function parse(request: WebhookRequest, knowsMembers: boolean): SourceEvent {
  const name = header(request.headers, "event");
  if (!name) throw new AutoloopError("usage", "missing the header X-Gitea-Event");
  const text = bodyText({ ...request, body: forgePayload(request) });
  // The delivery id is no key, because a replay gets a new one.
  return eventFromPayload(name, shortDigest(text), parseObject(text), knowsMembers);
}

function header(headers: WebhookRequest["headers"], name: string): string | undefined {
  return headers[`x-forgejo-${name}`] || headers[`x-gitea-${name}`];
}

import { emitterEventNames as names } from "@octokit/webhooks";
import * as z from "zod";
import { AutoloopError } from "../../text/errors.js";
import { webUrl } from "../../text/schema.js";
import { GITHUB_CASELESS } from "../forges/caseless.js";
import { ForgeClient } from "../forges/client.js";
import { checkPolling, createPoller, pollingShape } from "../forges/polling.js";
import { hmacAuth } from "../http/auth.js";
import { forgePayload, parseObject, bodyText } from "../http/body.js";
import { defineSource, type WebhookHandler, type WebhookRequest, type SourceEvent } from "../source.js";
import { gitHubMemberLookup } from "./members.js";
import { eventFromPayload } from "./payload.js";
import { gitHubPoller } from "./poller.js";

const withActions = new Set(names.flatMap((name) => (name.includes(".") ? name.split(".", 1) : [])));

/** The event types that GitHub sends. An event with actions always has one, and a dispatch's action can be any word. */
export const GITHUB_TYPES = [...names.filter((name) => !withActions.has(name)), "repository_dispatch.*"];

/** GitHub, by its webhook or by polling. */
export const github = defineSource({
  settings: z.object({
    secret: z.string().min(1).optional().describe("The webhook's secret"),
    ...pollingShape(),
    token: z.string().min(1).optional().describe("For polling, for comments, and for asking who is a member"),
    apiUrl: webUrl.optional().describe("For Enterprise Server: https://HOST/api/v3"),
  }),
  secretKeys: ["secret", "token"],
  family: "forge",
  types: GITHUB_TYPES,
  caseless: GITHUB_CASELESS,
  check: (fields) => [
    ...checkPolling(fields),
    ...(fields.apiUrl !== undefined && fields.token === undefined && fields.poll === undefined
      ? [{ path: ["apiUrl"], message: 'has no use without "token"' }]
      : []),
  ],
  knowsMembers: () => true,
  polls: ({ poll }) => poll !== undefined,
  open({ secret, poll: everyMs, repos = [], token, apiUrl }) {
    const client = token === undefined ? undefined : new ForgeClient(token, apiUrl);
    return {
      hook: secret === undefined ? undefined : gitHubWebhook(secret),
      poller: client && everyMs ? createPoller(everyMs, repos, gitHubPoller(client)) : undefined,
      lookUpStanding: client && gitHubMemberLookup(client),
    };
  },
});

function gitHubWebhook(secret: string): WebhookHandler {
  const findAuthError = hmacAuth(secret, {
    sender: "GitHub",
    fix: "Set the secret in the webhook's settings on GitHub.",
    signatures: (headers) => [/^sha256=(.*)$/.exec(headers["x-hub-signature-256"] ?? "")?.[1]],
  });
  return { findAuthError, parse: parseWebhook };
}

function parseWebhook(request: WebhookRequest): SourceEvent[] {
  const { "x-github-event": name, "x-github-delivery": key } = request.headers;
  if (!name || !key) throw new AutoloopError("usage", "missing the header X-GitHub-Event or X-GitHub-Delivery");
  const text = bodyText({ ...request, body: forgePayload(request) });
  return [eventFromPayload(name, key, parseObject(text))];
}

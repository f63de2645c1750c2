import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { z } from "zod";
import { Refused } from "../core/handlers.js";
import type { Person, Role } from "../core/people/person.js";
import type { CommandDeps } from "../hub/commands/definition.js";
import type { Deps } from "../hub/engine/capabilities.js";
import { AutoloopError } from "../text/errors.js";
import { quoted } from "../text/phrases.js";
import type { ViewContext } from "../views/items.js";
import type { Metrics } from "../views/metrics.js";
import type { AccessTokens } from "./access-tokens.js";
import type { LiveStreams } from "./live-streams.js";
import { errorResponse, type HttpResponse } from "./response.js";

/**
 * The credentials that a route asks for.
 * - `page`: a login's cookie. This is for static files, which hold nothing of the home.
 * - A role: a login's cookie and key, or an API token, of a person with that role or a higher one.
 * - `metrics`: the same as `viewer`, or a metrics token.
 * - `ticket`, `link`: none that the router checks. The route itself checks the secret that it is sent.
 * - `public`: none. This is for files that are the same in every home.
 */
export type RouteAccess = "page" | Role | "metrics" | "ticket" | "link" | "public";

export interface Route {
  method: "GET" | "POST";
  /** One segment of the path may be `:id`, which matches any text. */
  path: string;
  access: RouteAccess;
  handle(context: RequestContext): HttpResponse | Promise<HttpResponse>;
}

/** What the routes need of the hub. */
export type RouteHub = CommandDeps & Deps<"signals">;

/** What the routes share for as long as the server runs. */
export interface RouteDeps {
  hub: RouteHub;
  tokens: AccessTokens;
  streams: LiveStreams;
  metrics: Metrics;
}

export interface RequestContext extends RouteDeps {
  request: IncomingMessage;
  /** The segment of the path that matched `:id`, decoded. */
  id: string;
  query: Record<string, string>;
  /** Who sent the request: `web:NAME`, `api:NAME`, or `anyone` on a route that checks its own secret. */
  by: string;
  /** The sender's name and role. On a route that checks its own secret, the role is `none`. */
  person: Person;
  /** Reads the request's body. */
  text(): Promise<string>;
}

/** A GET route that answers with a view of one snapshot of the store, or with 404 if the view is `undefined`. */
export function viewRoute<Query>(
  path: string,
  querySchema: z.ZodType<Query>,
  view: (from: ViewContext, query: Query, id: string, person: Person) => object | undefined,
): Route {
  const handle = ({ hub, query, id, person }: RequestContext): HttpResponse => {
    const given = parseRequest(querySchema, query);
    const body = hub.store.snapshot(() => view(hub, given, id, person));
    return body ? { status: 200, body } : notFound(id);
  };
  return { method: "GET", path, access: "viewer", handle };
}

/** Like `viewRoute`, for a view that has to wait, and so takes its own snapshots. */
export function asyncRoute<Query>(
  path: string,
  querySchema: z.ZodType<Query>,
  view: (hub: RouteHub, query: Query, id: string, person: Person) => Promise<object | undefined>,
): Route {
  const handle = async ({ hub, query, id, person }: RequestContext): Promise<HttpResponse> => {
    const body = await view(hub, parseRequest(querySchema, query), id, person);
    return body ? { status: 200, body } : notFound(id);
  };
  return { method: "GET", path, access: "viewer", handle };
}

/** Whether the error says that its caller's role or a rule's approvers do not allow the request. */
export function isForbidden({ cause }: AutoloopError): boolean {
  return cause instanceof Refused && cause.refusal.code === "forbidden";
}

export function notFound(id: string): HttpResponse {
  return errorResponse(404, `There is no ${quoted(id)} in this home.`);
}

/** Parses a request's query or body. Throws a usage error that lists every fault. */
export function parseRequest<Input>(schema: z.ZodType<Input>, given: unknown): Input {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${path.join(".") || "The request"}: ${message}.`);
  throw new AutoloopError("usage", faults.join(" "));
}

/**
 * Turns the idempotency key that a client sent, if any, into the key under which its command is recorded.
 * The sender, the path and the body are hashed with it, so that a different request is never taken for a repeat.
 */
export function requestKeyOf({ request, by }: RequestContext, key: unknown, body: string): string | undefined {
  if (typeof key !== "string" || key === "") return undefined;
  const parts = JSON.stringify([by, request.url, key, body]);
  return createHash("sha256").update(parts).digest("base64url");
}

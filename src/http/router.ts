import type { IncomingMessage } from "node:http";
import { settingsOf } from "../core/rules/queries.js";
import { requireRole } from "../hub/commands/call.js";
import { AccessTokens } from "./access-tokens.js";
import { ChangeFeed, LiveStreams } from "./live-streams.js";
import { AutoloopError, messageOf, type ErrorKind } from "../text/errors.js";
import { decodeSegment } from "../text/url-segment.js";
import { Metrics } from "../views/metrics.js";
import { describeOnPage } from "../wording/refusals.js";
import { BodyError, type BodyReader } from "./body.js";
import type { Connections } from "./connections.js";
import { authenticate, isOwnHost, isOwnOrigin } from "./authentication.js";
import { policy, signInPage } from "./pages.js";
import { errorResponse, type HttpResponse } from "./response.js";
import { isForbidden, type Route, type RouteDeps, type RouteHub } from "./route.js";
import { API_ROUTES } from "./routes/api.js";
import { APP_ROUTES } from "./routes/app.js";
import { COMMAND_ROUTES } from "./routes/commands.js";
import { INSTALL_ROUTES } from "./routes/install.js";
import { LINK_ROUTES } from "./routes/link.js";

/** Every route but `/healthz` and `/hooks`. */
export const ROUTES: Route[] = [...APP_ROUTES, ...INSTALL_ROUTES, ...API_ROUTES, ...COMMAND_ROUTES, ...LINK_ROUTES];

const MAX_REQUEST_BYTES = 1024 * 1024;
const STATUS: Record<ErrorKind, number> = { usage: 400, rules: 400, refused: 409, storage: 503 };

const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": policy(),
  // The Referer gets no path, because a card's link is a secret. `no-referrer` would make a form's Origin "null".
  "referrer-policy": "strict-origin",
  "cross-origin-resource-policy": "same-origin",
  "x-robots-tag": "noindex",
};

/** Checks a request's host, origin and credentials, in that order, before its route sees it. */
export class Router {
  private readonly deps: RouteDeps;

  constructor(
    hub: RouteHub,
    private readonly listenHost: string,
    private readonly bodies: BodyReader,
    private readonly connections: Connections,
    private readonly onError: (message: string) => void,
  ) {
    const tokens = new AccessTokens(hub.home, () => hub.now());
    this.deps = { hub, tokens, streams: new LiveStreams(new ChangeFeed(hub)), metrics: new Metrics() };
  }

  async handle(request: IncomingMessage, path: string): Promise<HttpResponse> {
    const response = await this.dispatch(request, path).catch((error: unknown) => this.responseToError(error, request));
    const challenge = response.status === 401 && { "www-authenticate": "Bearer" };
    return { ...response, headers: { ...HEADERS, ...challenge, ...response.headers } };
  }

  close(): void {
    this.deps.streams.close();
  }

  private async dispatch(request: IncomingMessage, path: string): Promise<HttpResponse> {
    const matches = matchRoutes(path);
    const found = matches.find(({ route }) => route.method === request.method);
    if (!found) return noRoute(path, matches);
    const { route, id } = found;

    const { publicUrl } = settingsOf(this.deps.hub.store.state);
    if (!isOwnHost(request, this.listenHost, publicUrl)) {
      return errorResponse(403, 'autoloop does not answer to this host name. To use it, set "publicUrl" in the rules.');
    }
    const isForeign = route.method === "POST" && !isOwnOrigin(request, route.access, publicUrl);
    if (isForeign && request.headers.origin !== undefined) {
      const fix = 'If that is your own proxy, set "publicUrl" in the rules.';
      return errorResponse(403, `This came from another site. ${fix}`);
    }
    const sender = authenticate(request, route.access, this.deps);
    if (!sender && route.access === "page") return signInPage();
    // A POST with a login's cookie but no Origin does not come from the inbox, so it counts as not signed in.
    if (!sender || isForeign) {
      return errorResponse(401, "Sign in with `autoloop open`, or send a bearer token from `autoloop open --token`.");
    }

    if (route.access !== "ticket" && route.access !== "link" && route.access !== "public") {
      this.connections.trust(request.socket);
      // A route that names no role is closed to everybody, since nobody has the role `undefined`.
      requireRole(sender.person, route.access === "page" || route.access === "metrics" ? "viewer" : route.access);
    }

    const query = Object.fromEntries(new URLSearchParams(request.url?.slice(path.length)));
    const text = async () => {
      const { body } = await this.bodies.read(request, route.path, MAX_REQUEST_BYTES);
      // A body can take its time, and its sender may have been revoked or given a lower role meanwhile.
      const now = authenticate(request, route.access, this.deps)?.person ?? { ...sender.person, role: "none" };
      if (sender.person.role !== "none") requireRole(now, sender.person.role);
      return body.toString();
    };
    return route.handle({ ...this.deps, request, id, query, ...sender, text });
  }

  private responseToError(error: unknown, { headers }: IncomingMessage): HttpResponse {
    if (error instanceof BodyError) return errorResponse(error.status, error.message);
    if (error instanceof AutoloopError) {
      const status = isForbidden(error) ? 403 : STATUS[error.kind];
      // Only the inbox sends this header. Its messages name the page's buttons instead of the command line's flags.
      return errorResponse(status, "autoloop-key" in headers ? describeOnPage(error) : error.message);
    }
    this.onError(messageOf(error));
    return errorResponse(500, "That failed. `autoloop serve` has printed why.");
  }
}

/** The routes that match a path, of any method, each with the text that matched its `:id`. */
function matchRoutes(path: string): { route: Route; id: string }[] {
  const given = path.split("/");
  return ROUTES.flatMap((route) => {
    const parts = route.path.split("/");
    const fits = parts.length === given.length && parts.every((part, index) => part === ":id" || part === given[index]);
    return fits ? { route, id: decodeSegment(given[parts.indexOf(":id")] ?? "") } : [];
  });
}

/** The 404 or 405 for a request that no route takes. `others` are the routes of its path with another method. */
function noRoute(path: string, others: { route: Route }[]): HttpResponse {
  if (!path.startsWith("/api/")) return errorResponse(404, "No such route. Events go to POST /hooks/SOURCE.");
  const allow = others.map(({ route }) => route.method).join(", ");
  if (allow === "") return errorResponse(404, "No such route. docs/inbox.md lists those of the API.");
  return { ...errorResponse(405, `This route takes ${allow}.`), headers: { allow } };
}

import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { receiveHook, type HookResult } from "../hub/intake/hooks.js";
import { RefusedRequests } from "../store/refused-requests.js";
import { waitAtMost } from "../system/timers.js";
import { AutoloopError, codeOf, messageOf } from "../text/errors.js";
import { BodyReader, BodyError } from "./body.js";
import { Connections, TIMEOUTS } from "./connections.js";
import { errorResponse, send, type HttpResponse } from "./response.js";
import type { RouteHub } from "./route.js";
import { Router } from "./router.js";
import { decodeSegment } from "../text/url-segment.js";

const STATUS: Record<HookResult["kind"], number> = {
  stored: 202,
  malformed: 400,
  unauthentic: 401,
  "unknown-source": 404,
  busy: 503,
  unavailable: 503,
};

const LISTEN_FAULTS = new Map([
  ["EADDRINUSE", "the port is in use. Is autoloop already serving?"],
  ["EACCES", "this user may not use that port."],
  ["EADDRNOTAVAIL", "this machine has no such address."],
  ["ENOTFOUND", "the host name is unknown."],
]);

const CLOSE_GRACE_MS = 5000;
const TRY_LATER = "It cannot be stored now. Send it again later.";

/** Gets the errors that the owner should see. `status` is set for a refused webhook, which any stranger can cause. */
export type OnServerError = (message: string, status?: number) => void;

interface ServerParts {
  hub: RouteHub;
  bodies: BodyReader;
  connections: Connections;
  router: Router;
  refusals: RefusedRequests;
  onError: OnServerError;
}

/** Starts the HTTP server for webhooks, the API and the inbox. */
export async function listen(
  { engine: hub }: { engine: RouteHub },
  { host, port }: { host: string; port: number },
  onError: OnServerError,
  timeouts = TIMEOUTS,
) {
  const bodies = new BodyReader();
  const connections = new Connections(timeouts);
  const { server } = connections;
  const router = new Router(hub, host, bodies, connections, onError);
  const parts = { hub, bodies, connections, router, refusals: new RefusedRequests(hub.home), onError };
  server.on("request", (request, response) => {
    if (!connections.admit(request, response)) return;
    void route(request, parts)
      .catch((error: unknown) => {
        onError(messageOf(error));
        return errorResponse(503, TRY_LATER);
      })
      .then((answer) => send(request, response, answer));
  });

  const shownHost = host.includes(":") ? `[${host}]` : host;
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const fault = LISTEN_FAULTS.get(codeOf(error) ?? "") ?? `${messageOf(error)}.`;
    throw new AutoloopError("refused", `Cannot listen on ${shownHost}:${port}: ${fault} Choose another with --listen.`);
  }
  return {
    url: `http://${shownHost}:${(server.address() as AddressInfo).port}`,
    async close() {
      router.close();
      await waitAtMost(CLOSE_GRACE_MS, once(server.close(), "close"));
      server.closeAllConnections();
      // A page may have opened a new live stream during the wait, and the hub is about to close.
      router.close();
    },
  };
}

async function route(
  request: IncomingMessage,
  { hub, bodies, connections, router, refusals, onError }: ServerParts,
): Promise<HttpResponse> {
  const [path = ""] = (request.url ?? "").split("?");
  // `/healthz` and `/hooks` skip the router's checks of host and origin, so that they work behind any proxy.
  if (path === "/healthz") return { status: 200, body: { ok: true } };

  const segment = /^\/hooks\/([^/]+)\/?$/.exec(path)?.[1];
  if (segment === undefined) return router.handle(request, path);
  const source = decodeSegment(segment);
  if (request.method !== "POST")
    return { ...errorResponse(405, "Events are sent with POST."), headers: { allow: "POST" } };

  // A sender that cannot set headers may put its token in the address, as `access_token`, which CloudEvents specifies.
  const token =
    request.url?.includes("access_token=") && new URLSearchParams(request.url.slice(path.length)).get("access_token");
  const given = request.headers as Record<string, string | undefined>;
  const headers = token ? { authorization: `Bearer ${Buffer.from(token).toString("latin1")}`, ...given } : given;
  const refuse = (status: number, message: string, told = message) => {
    if (status !== 404) onError(`A request to ${source} got ${status}: ${message}`, status);
    if (status !== 404) refusals.note(source, { status, message, at: hub.now() });
    return errorResponse(status, told);
  };
  try {
    const result = await receiveHook(hub, source, headers, () => bodies.read(request, source));
    const status = (result.kind === "stored" && result.status) || STATUS[result.kind];
    if (result.kind === "unavailable") return refuse(status, result.message, TRY_LATER);
    if (result.kind !== "stored") return refuse(status, result.message);
    connections.trust(request.socket);
    refusals.clear(source);
    return { status, body: { events: result.receipts.map(({ id, duplicate }) => ({ id, duplicate })) } };
  } catch (error) {
    if (error instanceof BodyError) return refuse(error.status, error.message);
    throw error;
  }
}

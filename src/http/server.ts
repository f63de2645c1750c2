import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { receiveHook, type Reception } from "../hub/intake/hooks.js";
import type { Hub } from "../hub/hub.js";
import { within } from "../system/within.js";
import { AutoloopError, codeOf, messageOf } from "../text/errors.js";
import { BodyReader, BodyRefused } from "./body.js";
import { failure, send, type Reply } from "./reply.js";
import { Router } from "./router.js";

const STATUS: Record<Reception["kind"], number> = {
  stored: 202,
  malformed: 400,
  unauthentic: 401,
  "unknown-source": 404,
  unavailable: 503,
};

const LISTEN_FAULTS = new Map([
  ["EADDRINUSE", "the port is in use. Is autoloop already serving?"],
  ["EACCES", "this user may not use that port."],
  ["EADDRNOTAVAIL", "this machine has no such address."],
  ["ENOTFOUND", "the host name is unknown."],
]);

const CLOSE_GRACE_MS = 5000;

export interface Listening {
  url: string;
  close(): Promise<void>;
}

/** `onTrouble` hears what the owner should know and a sender should not. */
export async function listen(
  hub: Hub,
  { host, port }: { host: string; port: number },
  onTrouble: (message: string) => void,
): Promise<Listening> {
  const bodies = new BodyReader();
  const router = new Router(hub, host, bodies, onTrouble);
  const server = createServer({ headersTimeout: 15_000, requestTimeout: 60_000, connectionsCheckingInterval: 15_000 });
  server.on("request", (request, response) => {
    void route(hub, request, bodies, router, onTrouble)
      .catch((error: unknown) => {
        if (error instanceof BodyRefused) return failure(error.status, error.message);
        onTrouble(messageOf(error));
        return failure(503, "It cannot be stored now. Send it again later.");
      })
      .then((reply) => send(request, response, reply));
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
      await within(CLOSE_GRACE_MS, once(server.close(), "close"));
      server.closeAllConnections();
      // A page may have come back during the wait, and the hub is about to close.
      router.close();
    },
  };
}

async function route(
  hub: Hub,
  request: IncomingMessage,
  bodies: BodyReader,
  router: Router,
  onTrouble: (message: string) => void,
): Promise<Reply> {
  const [path = ""] = (request.url ?? "").split("?");
  // These two come before the router and its checks, so that they work behind any proxy.
  if (path === "/healthz") return { status: 200, body: { ok: true } };

  const source = decode(/^\/hooks\/([^/]+)\/?$/.exec(path)?.[1]);
  if (source === undefined) return router.handle(request, path);
  if (request.method !== "POST") return { ...failure(405, "Events are sent with POST."), headers: { allow: "POST" } };

  // Some senders can set nothing but the address. CloudEvents names this parameter.
  const token =
    request.url?.includes("access_token=") && new URLSearchParams(request.url.slice(path.length)).get("access_token");
  const given = request.headers as Record<string, string | undefined>;
  const headers = token ? { authorization: `Bearer ${Buffer.from(token).toString("latin1")}`, ...given } : given;
  const reception = await receiveHook(hub, source, headers, () => bodies.read(request));
  const status = STATUS[reception.kind];
  if (reception.kind === "stored") {
    return { status, body: { events: reception.receipts.map(({ id, duplicate }) => ({ id, duplicate })) } };
  }
  if (reception.kind !== "unknown-source") onTrouble(`A request to ${source} got ${status}: ${reception.message}`);
  return failure(status, status === 503 ? "It cannot be stored now. Send it again later." : reception.message);
}

function decode(segment: string | undefined): string | undefined {
  try {
    return segment && decodeURIComponent(segment);
  } catch {
    return undefined;
  }
}

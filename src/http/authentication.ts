import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import type { Home } from "../system/home.js";
import type { RequestContext, RouteAccess, RouteDeps } from "./route.js";

/** At most this many of a request's cookies are checked, because each check reads a file. */
const MAX_COOKIES = 32;

/**
 * Whether the Host header is an IP address, `localhost`, or a name that this server was given. This stops DNS rebinding,
 * in which another site points a name of its own at this machine.
 */
export function isOwnHost({ headers }: IncomingMessage, listenHost: string, publicUrl?: string): boolean {
  const [, address, name = ""] =
    /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(headers.host?.toLowerCase() ?? "") ?? [];
  const names = ["localhost", listenHost.toLowerCase(), publicUrl && new URL(publicUrl).hostname];
  return isIP(address ?? name) !== 0 || names.includes(name);
}

/**
 * Whether a POST is safe from cross-site forgery. A browser always sends an Origin, which must be this server's. A script
 * sends none, and must then show a bearer token or a card's link, which no other site's page can make a browser send.
 */
export function isOwnOrigin({ headers }: IncomingMessage, access: RouteAccess, publicUrl?: string): boolean {
  const { origin, host, authorization } = headers;
  if (origin === undefined)
    return access === "link" || (access !== "ticket" && bearerToken(authorization) !== undefined);
  return [`http://${host}`, `https://${host}`, publicUrl && new URL(publicUrl).origin].includes(origin);
}

/** Returns who sends the request, or `undefined` if it lacks the credentials that `access` asks for. No role is checked. */
export function authenticate(
  request: IncomingMessage,
  access: RouteAccess,
  { hub, tokens }: RouteDeps,
): Pick<RequestContext, "by" | "person"> | undefined {
  if (access === "ticket" || access === "link" || access === "public")
    return { by: "anyone", person: { role: "none" } };
  const bearer = access === "page" ? undefined : bearerToken(request.headers.authorization);
  if (bearer !== undefined) {
    const { kind, person } = tokens.find(bearer) ?? {};
    const fits = kind === "api" || (kind === "metrics" && access === "metrics");
    return fits && person ? { by: `api:${person.name}`, person } : undefined;
  }
  const key = request.headers["autoloop-key"];
  for (const cookie of cookiesOf(request, hub.home)) {
    const { kind, person } = tokens.find(cookie) ?? {};
    const hasKey = () => typeof key === "string" && tokens.isLogin({ cookie, key });
    if (kind === "login" && person && (access === "page" || hasKey())) return { by: `web:${person.name}`, person };
  }
  return undefined;
}

/** The values of this home's login cookie. There may be several, as a page on another port can set the same name. */
export function cookiesOf({ headers }: IncomingMessage, home: Home): string[] {
  const prefix = `${cookieName(home)}=`;
  const pairs = (headers.cookie ?? "").split(/;\s*/);
  const ours = pairs.filter((pair) => pair.startsWith(prefix)).slice(-MAX_COOKIES);
  return ours.map((pair) => pair.slice(prefix.length));
}

/** The header that sets the login cookie. It is SameSite=Lax, so that a link from a chat opens the inbox signed in. */
export function setCookie({ headers }: IncomingMessage, home: Home, value: string, lifeMs: number) {
  const secure = headers.origin?.startsWith("https:") ? "; Secure" : "";
  const attributes = `Max-Age=${lifeMs / 1000}; Path=/; HttpOnly; SameSite=Lax${secure}`;
  return { "set-cookie": `${cookieName(home)}=${value}; ${attributes}` };
}

/** Each home has its own cookie name, because a browser shares cookies between the ports of one host. */
function cookieName(home: Home): string {
  return `autoloop-${createHash("sha256").update(home.root).digest("hex").slice(0, 12)}`;
}

function bearerToken(authorization = ""): string | undefined {
  return /^Bearer (\S+)$/i.exec(authorization)?.[1];
}

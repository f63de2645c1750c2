import { LIFETIME_MS } from "../access-tokens.js";
import { cookiesOf, setCookie } from "../authentication.js";
import { appPage, asset, signInPage } from "../pages.js";
import { errorResponse, type HttpResponse } from "../response.js";
import type { RequestContext, Route } from "../route.js";

export const APP_ROUTES: Route[] = [
  { method: "GET", path: "/", access: "page", handle: appPage },
  file("app.js", "text/javascript"),
  file("app.css", "text/css"),
  { method: "GET", path: "/login", access: "ticket", handle: signInPage },
  { method: "POST", path: "/api/login", access: "ticket", handle: signIn },
  { method: "POST", path: "/api/logout", access: "viewer", handle: signOut },
];

function file(name: string, type: string): Route {
  return { method: "GET", path: `/${name}`, access: "page", handle: () => ({ status: 200, type, text: asset(name) }) };
}

/** Trades a ticket for a login. The ticket comes in a header, so that no unauthenticated request's body is read. */
function signIn({ request, hub, tokens }: RequestContext): HttpResponse {
  const ticket = request.headers["autoloop-ticket"];
  const login = typeof ticket === "string" ? tokens.redeem(ticket) : undefined;
  if (!login) return errorResponse(401, "This link has been used or has expired.");
  const headers = setCookie(request, hub.home, login.cookie, LIFETIME_MS.login);
  return { status: 200, body: { key: login.key }, headers };
}

function signOut({ request, hub, tokens }: RequestContext): HttpResponse {
  for (const cookie of cookiesOf(request, hub.home)) tokens.revoke(cookie);
  return { status: 200, body: {}, headers: setCookie(request, hub.home, "", 0) };
}

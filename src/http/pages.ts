// The responses that are HTML pages, each with its content security policy. src/web/server draws the HTML.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { packageFile } from "../system/package.js";
import type { FullCard } from "../views/inbox.js";
import type { HttpResponse } from "./response.js";

/** An answer that was sent from a card's link and not taken. */
export interface RefusedAnswer {
  text?: string;
  /** The version of the card that was answered. */
  version: string;
  error: string;
}

/** The text of the style sheet and the script that a page holds within itself. */
export interface InlineAssets {
  style: string;
  script?: string;
}

/** What src/web/server/main.tsx exports. Each function returns a whole HTML document. */
export interface PageRenderer {
  app(): string;
  signIn(assets: InlineAssets): string;
  card(assets: InlineAssets, card: FullCard, refused?: RefusedAnswer): string;
  deadLink(assets: InlineAssets, title: string): string;
}

const SELF = "'self'";
const NONE = "'none'";

const DEAD_LINKS = {
  expired: { status: 410, title: "This link has expired" },
  unknown: { status: 404, title: "This link does not work" },
};

const assetCache = new Map<string, string>();

/** Returns the text of a file that the build made from src/web. */
export function asset(name: string): string {
  const text = assetCache.get(name) ?? readFileSync(packageFile(`dist/web/${name}`), "utf8");
  assetCache.set(name, text);
  return text;
}

/** Returns a content security policy that forbids everything but the directives in `allowed`. */
export function policy(allowed: Record<string, string> = {}): string {
  const directives = { "default-src": NONE, "base-uri": NONE, "form-action": NONE, "frame-ancestors": NONE };
  return Object.entries({ ...directives, ...allowed })
    .map((directive) => directive.join(" "))
    .join("; ");
}

/** The inbox's page is empty, because a cookie alone can fetch it. Its script reads the data from the API. */
export async function appPage(): Promise<HttpResponse> {
  const allowed = {
    "script-src": SELF,
    "style-src": SELF,
    "connect-src": SELF,
    "manifest-src": SELF,
    "img-src": `${SELF} data:`,
  };
  return htmlResponse(200, (await loadRenderer()).app(), { ...allowed, "require-trusted-types-for": "'script'" });
}

export async function signInPage(): Promise<HttpResponse> {
  const assets = { style: asset("standalone.css"), script: asset("sign-in.js") };
  return htmlResponse(401, (await loadRenderer()).signIn(assets), allowInline(assets));
}

export async function cardPage(card: FullCard, status: number, refused?: RefusedAnswer): Promise<HttpResponse> {
  const assets = { style: asset("link.css"), script: asset("link.js") };
  return htmlResponse(status, (await loadRenderer()).card(assets, card, refused), allowInline(assets));
}

export async function deadLinkPage(cause: keyof typeof DEAD_LINKS): Promise<HttpResponse> {
  const { status, title } = DEAD_LINKS[cause];
  const assets = { style: asset("standalone.css") };
  return htmlResponse(status, (await loadRenderer()).deadLink(assets, title), allowInline(assets));
}

/** Loads the renderer from its own bundle, so that Preact and the DOM's types stay out of the rest of the program. */
async function loadRenderer(): Promise<PageRenderer> {
  const bundle = pathToFileURL(packageFile("dist/web/server.js")).href;
  return ((await import(bundle)) as { renderer: PageRenderer }).renderer;
}

/** Returns the directives that allow exactly this style sheet and script, and requests back to autoloop. */
function allowInline({ style, script }: InlineAssets): Record<string, string> {
  const hash = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  return {
    "style-src": hash(style),
    "form-action": SELF,
    ...(script && { "script-src": hash(script), "connect-src": SELF }),
  };
}

function htmlResponse(status: number, text: string, allowed: Record<string, string>): HttpResponse {
  const headers = { "content-security-policy": policy({ "img-src": "data:", ...allowed }) };
  return { status, type: "text/html", text, headers };
}

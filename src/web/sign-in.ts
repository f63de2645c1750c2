import { followPastedLink, keepDestination, takeDestination, LOGIN_KEY_ITEM } from "./login.js";

const FAILED = "Signing in failed. Is autoloop serving, and may this site store data?";

addEventListener("hashchange", start);
followPastedLink();
start();

function start(): void {
  signIn().catch(() => showError(FAILED));
}

/** At `/login`, redeems the ticket in the address. At `/`, where this page replaces the inbox, saves the address. */
async function signIn(): Promise<void> {
  if (!location.pathname.endsWith("/login")) return keepDestination();
  const ticket = /^#([\w-]+)$/.exec(location.hash)?.[1];
  history.replaceState(undefined, "", location.pathname);
  const error = ticket === undefined ? "" : await redeem(ticket);
  if (error === undefined || (await isSignedIn())) location.replace(`./${takeDestination()}`);
  else showError(error);
}

/** Trades a sign-in ticket for a login. Returns an error message, or undefined on success. */
async function redeem(ticket: string): Promise<string | undefined> {
  const response = await fetch("api/login", { method: "POST", headers: { "autoloop-ticket": ticket } });
  const { key, error } = (await response.json()) as { key?: string; error?: string };
  if (!key) return error ?? FAILED;
  localStorage.setItem(LOGIN_KEY_ITEM, key);
  return undefined;
}

async function isSignedIn(): Promise<boolean> {
  const key = localStorage.getItem(LOGIN_KEY_ITEM);
  return key !== null && (await fetch("api/events?limit=1", { headers: { "autoloop-key": key } })).ok;
}

function showError(text: string): void {
  document.querySelector("#fault")?.replaceChildren(text);
}

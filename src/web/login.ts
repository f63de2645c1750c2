import { HOUR_MS } from "../text/duration.js";

/** The localStorage item with the login's key. Unlike a cookie, the item is hidden from the host's other ports. */
export const LOGIN_KEY_ITEM = "autoloop-key";
/** The localStorage item with the address that a signed-out user wanted. The sign-in link often opens another tab. */
const DESTINATION_ITEM = "autoloop-destination";

/** Saves this page's address, such as `#/cards/c7`, and reloads the page once another tab has signed in. */
export function keepDestination(): void {
  addEventListener("storage", ({ key, newValue }) => key === LOGIN_KEY_ITEM && newValue && location.reload());
  if (location.hash.startsWith("#/"))
    localStorage.setItem(DESTINATION_ITEM, JSON.stringify({ hash: location.hash, at: Date.now() }));
}

/** Removes and returns the address saved within the last hour. With none it returns "", the inbox's address. */
export function takeDestination(): string {
  const saved = JSON.parse(localStorage.getItem(DESTINATION_ITEM) ?? "null") as { hash: string; at: number } | null;
  localStorage.removeItem(DESTINATION_ITEM);
  return saved?.hash.startsWith("#/") && Date.now() - saved.at < HOUR_MS ? saved.hash : "";
}

/**
 * Signs in with a link that is pasted into the page, until the returned function is called. An app on a home screen has
 * no address bar, and may not share the browser's login.
 */
export function followPastedLink(): () => void {
  const follow = ({ target }: Event) => {
    const ticket = target instanceof HTMLInputElement && /\/login#([\w-]{20,})$/.exec(target.value.trim())?.[1];
    if (ticket) location.assign(`login#${ticket}`);
  };
  addEventListener("input", follow);
  return () => removeEventListener("input", follow);
}

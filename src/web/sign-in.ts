import { KEY_ITEM } from "./key.js";

addEventListener("hashchange", () => void signIn());
void signIn();

async function signIn(): Promise<void> {
  const ticket = /^#([\w-]+)$/.exec(location.hash)?.[1];
  if (ticket === undefined) return;
  history.replaceState(undefined, "", location.pathname);
  const fault = await redeem(ticket).catch(
    () => "Signing in failed. Is autoloop serving, and may this site store data?",
  );
  if (fault === undefined) location.replace("./");
  else document.querySelector("#fault")?.replaceChildren(fault);
}

/** Gives what went wrong, if anything did. */
async function redeem(ticket: string): Promise<string | undefined> {
  const response = await fetch("api/login", { method: "POST", headers: { "autoloop-ticket": ticket } });
  const { key, error } = (await response.json()) as { key?: string; error?: string };
  if (key) localStorage.setItem(KEY_ITEM, key);
  return error;
}

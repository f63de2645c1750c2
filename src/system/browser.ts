import { spawn } from "node:child_process";
import { findProgram } from "./files.js";

/** Opens a page in the desktop's browser. Says whether there was one to ask. */
export function openInBrowser(url: string): boolean {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION, PATH } = process.env;
  const isMac = process.platform === "darwin";
  const hasDesktop = isMac ? !SSH_CONNECTION : Boolean(DISPLAY || WAYLAND_DISPLAY);
  const opener = hasDesktop ? findProgram(isMac ? "open" : "xdg-open", PATH, "/") : undefined;
  if (!opener) return false;
  // The link is printed too, so an opener that fails costs nothing.
  spawn(opener, [url], { detached: true, stdio: "ignore" })
    .on("error", () => {})
    .unref();
  return true;
}

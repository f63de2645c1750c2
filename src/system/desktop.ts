import { findProgram } from "./files.js";

/** Whether a person is likely to see a notification from this process. */
export function canNotify(): boolean {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION, PATH } = process.env;
  if (SSH_CONNECTION) return false;
  return (
    process.platform === "darwin" || Boolean((DISPLAY || WAYLAND_DISPLAY) && findProgram("notify-send", PATH, "/"))
  );
}

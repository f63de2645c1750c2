import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { execaSync } from "execa";
import { shellJoin } from "../../src/text/shell.js";
import { CLI } from "./world.js";

/** A real terminal, on a tmux server of its own. */
export function terminal(world, ...args) {
  const env = { ...world.env, LANG: "C.UTF-8", SHELL: "/bin/sh" };
  const socket = join(world.root, `tmux-${randomUUID().slice(0, 8)}`);
  const tmux = (...rest) => execaSync("tmux", ["-S", socket, ...rest], { env, extendEnv: false }).stdout;
  tmux(
    "new-session",
    "-d",
    "-c",
    world.project,
    "-x",
    "100",
    "-y",
    "50",
    `${shellJoin([process.execPath, CLI, ...args])}; echo "exit $?"; read _`,
  );
  return {
    screen: (...options) => tmux("capture-pane", "-p", ...options),
    tmux,
    press: (...keys) => tmux("send-keys", ...keys),
  };
}

import { execa } from "execa";
import { AutoloopError } from "../../text/errors.js";
import { tail } from "../../text/phrases.js";
import { withoutPassword } from "./spec.js";

const MAX_RUN_MS = 600_000;

/**
 * npm's settings for every call. Some versions of npm run `prepare` in spite of `ignore-scripts`, for a folder or a git
 * dependency. So npm also gets no git and no shell. They are variables, which reach any npm that npm starts.
 */
const NPM_SETTINGS = {
  npm_config_ignore_scripts: "true",
  npm_config_script_shell: "false",
  npm_config_git: "/usr/bin/false",
  npm_config_allow_git: "none",
  npm_config_global: "false",
  npm_config_dry_run: "false",
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_update_notifier: "false",
};

/** Runs npm, git or tar, and returns its output. It throws with the program's own words if that fails. */
export async function runProgram([program = "", ...args]: string[], cwd: string, signal: AbortSignal): Promise<string> {
  const env = program === "npm" ? NPM_SETTINGS : {};
  const options = { cwd, env, stdin: "ignore", reject: false, timeout: MAX_RUN_MS, cancelSignal: signal } as const;
  const { failed, code, stdout, stderr } = await execa(program, args, options);
  if (!failed) return stdout;
  if (signal.aborted) throw new AutoloopError("refused", "Interrupted. Nothing has changed.");
  if (code === "ENOENT") throw new AutoloopError("refused", `Adding this plugin needs ${program}. Install it.`);
  const said = tail(withoutPassword(stderr.replaceAll(/^npm (warn|error A complete log).*\n?/gm, "").trim()), 1000);
  throw new AutoloopError("refused", `${program} failed, and nothing has changed.\n${said}`);
}

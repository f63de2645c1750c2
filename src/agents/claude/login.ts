import { rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readIfPresent } from "../../system/files.js";
import { expandTilde } from "../../system/home.js";
import { decodeText } from "../../text/decode.js";
import { AutoloopError } from "../../text/errors.js";
import { isRecord } from "../../text/json.js";
import { isSecretName } from "../../text/mask.js";
import type { Turn } from "../agent.js";
import type { Environment } from "../../system/environment.js";

const LOGIN_SETTINGS = ["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "model"];
const LOGIN_STATE = ["primaryApiKey", "oauthAccount", "customApiKeyResponses", "userID", "hasCompletedOnboarding"];

interface Login {
  settings: Environment;
  env: Environment;
  /** The variables that point Claude at the session's folder. */
  place: Environment;
  /** Scripts that the settings name. */
  helpers: string[];
}

/**
 * Gives the session a Claude folder of its own, with the user's login but not their hooks or permissions. Only text
 * is carried over from their settings, because one value of a wrong type makes Claude drop all that it is given.
 */
export function lendLogin(turn: Turn): Login {
  const custom = turn.env.CLAUDE_CONFIG_DIR;
  const usersFolder = custom ?? join(homedir(), ".claude");
  const folder = turn.sessionFolder;
  turn.lendLogin(join(usersFolder, ".credentials.json"), join(folder, ".credentials.json"));

  const state = Object.entries(readSettings(join(custom ?? homedir(), ".claude.json"))).filter(([key]) =>
    LOGIN_STATE.includes(key),
  );
  rmSync(join(folder, ".claude.json"), { recursive: true, force: true });
  writeFileSync(join(folder, ".claude.json"), JSON.stringify(Object.fromEntries(state)), { mode: 0o600, flag: "wx" });

  const own = readSettings(join(usersFolder, "settings.json"));
  const settings = LOGIN_SETTINGS.flatMap((key) => (typeof own[key] === "string" ? [[key, own[key]] as const] : []));
  const env = Object.entries(isRecord(own.env) ? own.env : {}).map(([name, value]) => [name, String(value)] as const);
  turn.conceal(
    [...env, ...state].flatMap(([name, value]) => (isSecretName(name) && typeof value === "string" ? value : [])),
  );

  // On macOS the login is in the keychain, under a name that follows the user's own folder.
  const keychain = process.platform === "darwin" ? { CLAUDE_SECURESTORAGE_CONFIG_DIR: custom ?? "" } : undefined;
  return {
    settings: Object.fromEntries(settings),
    env: Object.fromEntries(env),
    place: { CLAUDE_CONFIG_DIR: folder, CLAUDE_CODE_TMPDIR: turn.env.TMPDIR ?? "/tmp", ...keychain },
    helpers: settings.flatMap(([, command]) => command.split(/\s+/).map(expandTilde)),
  };
}

export function readSettings(path: string): Record<string, unknown> {
  const bytes = readIfPresent(path);
  try {
    const settings: unknown = bytes?.length ? JSON.parse(decodeText(bytes)) : {};
    return isRecord(settings) ? settings : {};
  } catch {
    throw new AutoloopError("refused", `${path} is not valid JSON, so Claude's login cannot be read from it`);
  }
}

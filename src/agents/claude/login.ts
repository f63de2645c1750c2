import { homedir } from "node:os";
import { join } from "node:path";
import { readIfPresent } from "../../system/files.js";
import { decodeText } from "../../text/decode.js";
import { AutoloopError } from "../../text/errors.js";
import { isRecord } from "../../text/json.js";
import type { Environment } from "../agent.js";

const LOGIN_SETTINGS = ["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "model"];

export function configFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? homedir(), ".claude");
}

/**
 * The part of the user's own Claude settings that makes up their login. The rest (hooks, permissions) must not
 * load. Only text is carried over, because one value of a wrong type makes Claude drop all the settings it is given.
 */
export function loginOf(env: Environment): { settings: Environment; env: Environment } {
  const own = readSettings(join(configFolder(env), "settings.json"));
  const variables = isRecord(own.env) ? Object.entries(own.env) : [];
  return {
    settings: Object.fromEntries(
      LOGIN_SETTINGS.flatMap((key) => (typeof own[key] === "string" ? [[key, own[key]]] : [])),
    ),
    env: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])),
  };
}

function readSettings(path: string): Record<string, unknown> {
  const bytes = readIfPresent(path);
  try {
    const settings: unknown = bytes?.length ? JSON.parse(decodeText(bytes)) : {};
    return isRecord(settings) ? settings : {};
  } catch {
    throw new AutoloopError("refused", `${path} is not valid JSON, so Claude's login cannot be read from it`);
  }
}

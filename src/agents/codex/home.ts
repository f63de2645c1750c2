import { existsSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import { readIfPresent } from "../../system/files.js";
import { makeFolder } from "../../system/home.js";
import { decodeText } from "../../text/decode.js";
import { AutoloopError } from "../../text/errors.js";
import { asText, isRecord } from "../../text/json.js";
import type { Environment, Turn } from "../agent.js";

/** The keys of the user's config.toml that choose the model and the login. */
const CARRIED_OVER = /^(model|forced_)|_base_url$|^(analytics|service_tier|project_doc_\w+)$/;

const FIXED = {
  check_for_update_on_startup: false,
  cli_auth_credentials_store: "file",
  shell_environment_policy: { inherit: "all", ignore_default_excludes: true },
  features: {
    // Each of these acts without an approval request.
    unified_exec_tty: false,
    apps: false,
    plugins: false,
    hooks: false,
    browser_use: false,
    computer_use: false,
    // It would retry for ever while offline, and the log does that better.
    unbounded_connection_retries: false,
  },
};

/**
 * Gives the session a Codex home of its own, with the user's login and model but none of their trusted projects,
 * allow rules or servers, any of which would let a command run unasked.
 */
export function prepareHome(turn: Turn): Environment {
  const usersHome = turn.env.CODEX_HOME ?? join(turn.env.HOME ?? homedir(), ".codex");
  const config = readConfig(join(usersHome, "config.toml"));
  const home = makeFolder(join(turn.sessionFolder, "codex"));

  // An earlier round could have left anything here, links included.
  for (const name of ["config.toml", "rules", "hooks.json", "auth.json", ".env"]) {
    rmSync(join(home, name), { recursive: true, force: true });
  }
  const carried = Object.fromEntries(Object.entries(config).filter(([key]) => CARRIED_OVER.test(key)));
  writeFileSync(join(home, "config.toml"), stringify({ ...carried, ...FIXED }), { mode: 0o600 });
  // Codex writes through the link, so a refreshed token reaches the user's own login.
  for (const name of ["auth.json", ".env"].filter((file) => existsSync(join(usersHome, file)))) {
    symlinkSync(join(usersHome, name), join(home, name));
  }

  const login = providerKey(config);
  turn.conceal(Object.values(login));
  return { ...login, ...turn.env, CODEX_HOME: home };
}

/** The variable that the user's chosen provider reads its key from is part of their login. */
function providerKey({ model_provider: chosen, model_providers: providers }: Record<string, unknown>): Environment {
  const provider = isRecord(providers) ? providers[asText(chosen) ?? ""] : undefined;
  const name = isRecord(provider) ? asText(provider.env_key) : undefined;
  const value = name && process.env[name];
  return name && value ? { [name]: value } : {};
}

function readConfig(path: string): Record<string, unknown> {
  const bytes = readIfPresent(path);
  try {
    const config: Record<string, unknown> = bytes ? parse(decodeText(bytes)) : {};
    const profile = isRecord(config.profiles) ? config.profiles[asText(config.profile) ?? ""] : undefined;
    return { ...config, ...(isRecord(profile) && profile) };
  } catch {
    throw new AutoloopError("refused", `${path} is not valid TOML, so Codex's login cannot be read from it`);
  }
}

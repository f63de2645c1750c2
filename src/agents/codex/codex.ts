import { join } from "node:path";
import * as z from "zod";
import { readIfPresent } from "../../system/files.js";
import { asText } from "../../text/json.js";
import { text } from "../../text/schema.js";
import type { AgentKind, Checkup } from "../agent.js";
import { modelOptions } from "../options.js";
import { prices } from "../prices.js";
import { DUMMY_KEY } from "../scripted-model/script.js";
import { TOOLS } from "./protocol.js";
import { LOCAL_PROVIDERS, readUserSetup } from "./user-setup.js";

const proofConfig = (modelUrl: string) => `model = "scripted"
model_provider = "scripted"
analytics = { enabled = false }
[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
env_key = "MODEL_KEY"
request_max_retries = 1
stream_max_retries = 0
`;

const checkup: Checkup = {
  tested: "0.177.3",
  npm: "@openai/codex",
  // A login in the system's keyring cannot be lent to a round.
  logIn: "codex login -c cli_auth_credentials_store=file",
  proof: {
    setUp: (modelUrl) => ({ env: { MODEL_KEY: DUMMY_KEY }, files: { ".codex/config.toml": proofConfig(modelUrl) } }),
    shell: (cmd) => ({ name: "exec_command", input: { cmd } }),
  },

  findLogin(env) {
    const { home, config, provider } = readUserSetup(env);
    const read = (name: string) => readIfPresent(join(home, name))?.toString() ?? "";

    const key = asText(provider?.env_key);
    if (key !== undefined) {
      const inFile = Array.from(read(".env").matchAll(/^(?:export )?(\w+)=./gm), ([, name]) => name);
      if (env[key] || process.env[key] || inFile.includes(key)) return { found: key };
      return { missing: `its provider reads ${key}, which is not set`, variables: [key], needsVariable: true };
    }
    const needsNoLogin = provider
      ? !provider.requires_openai_auth
      : LOCAL_PROVIDERS.has(asText(config.model_provider) ?? "");
    if (needsNoLogin) return { found: "its provider's own settings" };
    if (/"(OPENAI_API_KEY|access_token)"\s*:\s*"[^"]/.test(read("auth.json")))
      return { found: join(home, "auth.json") };
    return { missing: `${join(home, "auth.json")} holds none`, variables: [] };
  },
};

export const codex: AgentKind = {
  options: { program: text.optional(), ...modelOptions(z.enum(TOOLS)), prices: prices.optional() },
  program: ["codex"],
  repliesBy: "fence",
  inherits: ["CODEX_HOME"],
  checkup,
  run: async (round) => (await import("./round.js")).runRound(round),
  attach: async (round, terminal) => (await import("./attach.js")).attach(round, terminal),
};

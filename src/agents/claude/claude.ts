import { isRecord } from "../../text/json.js";
import { text } from "../../text/schema.js";
import type { AgentKind, Checkup } from "../agent.js";
import { objectAt } from "../json.js";
import { modelOptions } from "../options.js";
import { DUMMY_KEY } from "../scripted-model/script.js";
import { CLOUD_VARIABLES, KEY_VARIABLES, readSettings, userPaths } from "./login.js";

const checkup: Checkup = {
  tested: "2.1.358",
  npm: "@anthropic-ai/claude-code",
  logIn: "claude auth login",
  proof: {
    setUp: (modelUrl) => ({
      env: {
        ANTHROPIC_BASE_URL: modelUrl,
        ANTHROPIC_API_KEY: DUMMY_KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_MAX_RETRIES: "1",
      },
    }),
    shell: (command) => ({ name: "Bash", input: { command } }),
    reply: (input) => ({ name: "StructuredOutput", input }),
  },

  findLogin(env) {
    const { settingsFile, loginFile, stateFile } = userPaths(env);
    const [settings, state] = [readSettings(settingsFile), readSettings(stateFile)];

    const variable = [...KEY_VARIABLES, ...CLOUD_VARIABLES].find((name) => env[name] ?? objectAt(settings.env)[name]);
    if (variable) return { found: variable };
    if (settings.apiKeyHelper) return { found: `the apiKeyHelper in ${settingsFile}` };
    if (state.primaryApiKey) return { found: `the key in ${stateFile}` };

    const { claudeAiOauth: token } = readSettings(loginFile);
    if (process.platform === "darwin" && !isRecord(token)) {
      const missing = "on macOS it is in the Keychain, which no round may read, so rounds need a token of their own";
      return { missing, variables: ["CLAUDE_CODE_OAUTH_TOKEN"], needsVariable: true, command: "claude setup-token" };
    }
    if (!isRecord(token) || !token.accessToken) return { missing: `${loginFile} holds none`, variables: KEY_VARIABLES };
    const isSpent = !token.refreshToken && typeof token.expiresAt === "number" && token.expiresAt < Date.now();
    return isSpent
      ? { missing: `the one in ${loginFile} has expired`, variables: KEY_VARIABLES }
      : { found: loginFile };
  },
};

export const claude: AgentKind = {
  options: { program: text.optional(), ...modelOptions(text) },
  program: ["claude"],
  repliesBy: "tool",
  inherits: ["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"],
  checkup,
  run: async (round) => (await import("./round.js")).runRound(round),
  attach: async (round, terminal) => (await import("./attach.js")).attach(round, terminal),
};

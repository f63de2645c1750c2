import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { expandTilde } from "../../system/home.js";
import type { AgentResult, AgentRound, StartOptions } from "../agent.js";
import { replySchema } from "../reply.js";
import { ClaudeConversation, GUARD_SETTINGS } from "./conversation.js";
import { prepareInstructions } from "./instructions.js";
import { lendLogin } from "./login.js";
import { connectProvider } from "./provider.js";
import { DEFAULT_TOOLS } from "./tools.js";

const DEFAULT_VARIABLES = {
  // Claude's default of ten retries takes three minutes, and autoloop retries a failed round anyway.
  CLAUDE_CODE_MAX_RETRIES: "4",
  DISABLE_AUTOUPDATER: "1",
  // Long builds must run in the foreground, so these timeouts are long and the rule's `roundTime` is the real limit.
  BASH_DEFAULT_TIMEOUT_MS: String(10 * 60_000),
  BASH_MAX_TIMEOUT_MS: String(24 * 3_600_000),
};

const FIXED_VARIABLES = {
  // Starts each command in the working directory, so that a `cd` in one call cannot change what a later one means.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
  // Claude exits after its reply, and work in the background would be killed unfinished.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_DISABLE_MCP_TASK_BACKGROUND: "1",
  CLAUDE_CODE_DISABLE_CRON: "1",
};

const FOREGROUND =
  "Every process that you have started is killed when you reply. Run builds and tests in the foreground, with as " +
  "long a timeout as they need. Start a server that a later command needs with `COMMAND > $TMPDIR/server.log 2>&1 &`.";

/** Starts Claude Code, and runs one round's conversation with it. */
export async function runRound(round: AgentRound): Promise<AgentResult> {
  const id = round.transcript?.id ?? randomUUID();
  round.keepTranscript(id);
  const mcpFile = join(round.roundFolder, "claude-mcp.json");
  const start = await prepareStart(round, id, mcpFile);
  const { totals, ...result } = await new ClaudeConversation(round, isBilled(start.env), start).run();
  rmSync(mcpFile, { force: true });
  return { ...result, transcript: { id, totals } };
}

async function prepareStart(round: AgentRound, id: string, mcpFile: string): Promise<Omit<StartOptions, "onLine">> {
  const start = await prepareLaunch(round, mcpFile, { settings: GUARD_SETTINGS, loadsSkills: true });
  const reply = round.isReview
    ? replySchema.pick({ outcome: true, summary: true, objections: true }).required({ objections: true })
    : replySchema.omit({ usage: true, objections: true });
  const schema = z.toJSONSchema(reply, { io: "input", target: "draft-7" });
  const argv = [
    start.argv,
    ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
    // Claude asks autoloop about each call, also about those that it would otherwise refuse by itself.
    ["--permission-mode", "manual", "--permission-prompt-tool", "stdio"],
    ["--append-system-prompt", FOREGROUND, "--json-schema", JSON.stringify(schema)],
    [round.transcript ? "--resume" : "--session-id", id],
  ].flat();
  return { ...start, argv };
}

/** Prepares what a round and an attachment share: the login, the provider, the instructions, the tools and the model. */
export async function prepareLaunch(
  round: AgentRound,
  mcpFile: string,
  guard: { settings: object; loadsSkills: boolean },
): Promise<Omit<StartOptions, "onLine">> {
  const { program = [], model, tools = DEFAULT_TOOLS, mcp } = round.agent;
  const login = await lendLogin(round);
  const provider = connectProvider(round, { env: { ...login.env, ...round.env }, settings: login.settings });
  const instructions = prepareInstructions(round, guard.loadsSkills);
  const settingsFile = join(round.roundFolder, "claude-settings.json");
  writeFileSync(settingsFile, JSON.stringify({ ...provider.settings, ...instructions.settings, ...guard.settings }));
  if (mcp) writeFileSync(mcpFile, JSON.stringify({ mcpServers: mcpServersFor(round) }));

  const argv = [
    program,
    ["--tools", tools.join(","), "--settings", settingsFile, "--strict-mcp-config"],
    instructions.options,
    mcp ? ["--mcp-config", mcpFile] : [],
    model ? ["--model", model] : [],
  ].flat();
  const env = { ...DEFAULT_VARIABLES, ...provider.env, ...login.sessionEnv, ...instructions.env, ...FIXED_VARIABLES };
  // The sandbox shows only the helpers that still run inside it, because a key helper's script may contain the key.
  const isInUse = (word: string) =>
    Object.values(provider.settings).join(" ").split(/\s+/).map(expandTilde).includes(word);
  return { argv, env, keepsSession: true, read: login.helpers.filter(isInUse) };
}

/** Whether Claude pays by use although it has no API key, as it does with a gateway's token or a cloud account. */
function isBilled(env: StartOptions["env"]): boolean {
  return Object.keys(env).some(
    (name) => /^(ANTHROPIC_AUTH_TOKEN$|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY))/.test(name) && env[name],
  );
}

function mcpServersFor(round: AgentRound) {
  const servers = Object.entries(round.agent.mcp ?? {}).map(([name, server]) => {
    if ("url" in server)
      return [name, { type: "http", url: server.url, headers: round.resolveSecrets(server.headers) }] as const;
    // Claude would start the server in the stand-in settings folder, so a shell first changes to the real directory.
    const args = ["-c", 'cd "$0" && CLAUDE_PROJECT_DIR="$0" exec "$@"', round.cwd, ...server.command];
    return [name, { command: "/bin/sh", args, env: round.resolveSecrets(server.env) }] as const;
  });
  return Object.fromEntries<object>(servers);
}

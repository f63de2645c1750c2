// Turns a plugin's agent into the kind that the runner uses. Whatever the plugin returns is checked first.
import * as z from "zod";
import type { AgentKind, AgentResult, AgentRound } from "../agents/agent.js";
import { MAX_AMOUNT } from "../agents/endings.js";
import { readMessage } from "../agents/reply.js";
import { awaitPlugin } from "./calls.js";
import type { PluginRound } from "./definitions.js";
import { loadKind, type PluginKind } from "./lookup.js";
import { checkResult } from "./results.js";
import { parseSettings } from "./settings.js";

const amount = z.number().min(0).max(MAX_AMOUNT).optional();
const common = {
  sessionId: z.string().min(1).max(1000).optional(),
  usage: z.object({ tokens: amount, outputTokens: amount, usd: amount }).optional(),
};
const failures = z.enum(["failed", "transient", "unauthorized", "offline", "limited", "outage"]);
const result = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("replied"), message: z.string(), ...common }),
  z.object({ kind: failures, error: z.string(), ...common }),
  z.object({ kind: z.literal("session-lost"), ...common }),
]);

/** Loads the kind of a plugin's agent for one round, which ends when `signal` aborts. */
export function loadAgentKind(home: string, use: string, signal: AbortSignal): AgentKind | { problem: string } {
  const kind = loadKind(home, "agent", use);
  return "problem" in kind ? kind : { options: {}, repliesBy: "fence", run: (round) => run(kind, round, signal) };
}

async function run(kind: PluginKind<"agent">, round: AgentRound, signal: AbortSignal): Promise<AgentResult> {
  const { plugin, definition } = kind;
  const { options = {}, secrets = {} } = round.agent.plugin ?? {};
  const parsed = parseSettings(kind, options, round.resolveSecrets(secrets));
  if ("problem" in parsed) return { kind: "failed", error: parsed.problem };
  try {
    const act = () => definition.run(publicRound(round, signal), parsed.settings);
    const given = await awaitPlugin(act, (error) => round.progress(plugin.blame(error)), { signal });
    const { sessionId: id, usage, ...ending } = checkResult("run", result, given);
    const transcript = id === undefined ? undefined : { id };
    return { ...(ending.kind === "replied" ? readMessage(ending.message, round.fence) : ending), transcript, usage };
  } catch (error) {
    return { kind: "failed", error: plugin.blame(error) };
  }
}

function publicRound(round: AgentRound, signal: AbortSignal): PluginRound {
  const { agent, cwd, env, prompt, sessionFolder, transcript, gateway, recorder, progress } = round;
  return {
    program: agent.program ?? [],
    model: agent.model,
    sessionId: transcript?.id,
    signal,
    cwd,
    env,
    prompt,
    sessionFolder,
    gateway,
    recorder,
    progress,
    start: (options) => round.start(options),
    judge: (call, why, id) => round.judge(call, why, id),
  };
}

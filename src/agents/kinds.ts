import { acp } from "./acp/acp.js";
import type { AgentKind } from "./agent.js";
import { claude } from "./claude/claude.js";
import { codex } from "./codex/codex.js";
import { command } from "./command.js";

export const AGENT_KINDS = new Map<string, AgentKind>([
  ["claude", claude],
  ["codex", codex],
  ["acp", acp],
  ["command", command],
  ["function", { options: {}, repliesBy: "return" }],
]);

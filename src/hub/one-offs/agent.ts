import { BUILT_IN_AGENTS, installedAgent } from "../../agents/kinds.js";
import { declaredAgents } from "../../core/rules/queries.js";
import type { Agent } from "../../core/rules/rule.js";
import { AutoloopError } from "../../text/errors.js";
import { oneOf } from "../../text/phrases.js";
import { requireAgent } from "../commands/agents.js";
import type { Deps } from "../engine/capabilities.js";

type AgentDeps = Deps<"store" | "machine">;

/** Returns the agent that a person names, which may be a function of this program that no rule has. */
export function namedAgent({ store, machine }: AgentDeps, name: string): Agent {
  return machine.functions.has(name) ? { name, use: "function", env: {} } : requireAgent(store.state, name);
}

/** Returns the first agent CLI that is installed, or else the only agent that the rules declare. */
export function defaultAgent(deps: AgentDeps): Agent {
  const declared = declaredAgents(deps.store.state).map(({ name }) => name);
  const name = installedAgent(process.cwd()) ?? (declared.length === 1 ? declared[0] : undefined);
  if (name !== undefined) return namedAgent(deps, name);
  const fix =
    declared.length > 0
      ? `Choose one of the rules' agents with --to: ${oneOf(declared)}.`
      : "Install one and log in to it, as with `npm install --global @anthropic-ai/claude-code` and then `claude`. " +
        "`autoloop try` shows how autoloop works without one.";
  throw new AutoloopError("refused", `No agent was found: ${oneOf(BUILT_IN_AGENTS)} must be on your PATH. ${fix}`);
}

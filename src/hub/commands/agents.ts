import { builtInAgents } from "../../config/compile.js";
import { declaredAgents } from "../../core/rules/queries.js";
import { agentsOf, type Agent } from "../../core/rules/rule.js";
import type { State } from "../../core/state.js";
import { AutoloopError } from "../../text/errors.js";
import { noSuch } from "../../wording/sentences.js";

/** Returns the agents that a person can choose for a task: the built-in ones, the declared ones, and those of rules. */
function knownAgents(state: State): Map<string, Agent> {
  const ofRules = state.activeRules().flatMap(({ origin, rule }) => (origin === "library" ? agentsOf(rule) : []));
  return new Map([...builtInAgents(), ...ofRules, ...declaredAgents(state)].map((agent) => [agent.name, agent]));
}

export function requireAgent(state: State, name: string): Agent {
  const agents = knownAgents(state);
  const agent = agents.get(name);
  if (!agent) throw new AutoloopError("usage", noSuch("agent", name, [...agents.keys()]));
  return agent;
}

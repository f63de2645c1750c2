import { unusedGrants } from "../actions/grants.js";
import { loginCardOf } from "../limits/budgets.js";
import { agentOf, type Rule } from "../rules/rule.js";
import type { State } from "../state.js";
import type { Task } from "../tasks/rows.js";
import type { Outage } from "./rows.js";

/** Why a fallback agent cannot take over: its own provider is down, or a card asks a person to log it in. */
export type FallbackHold = { agent: string } & ({ outage: Outage } | { outage?: undefined; card: string });

/** Whether a task's running round, or else its next one, is the work of its rule's fallback. */
export function usesFallback(state: State, rule: Rule, task: Task): boolean {
  const { fallback } = rule;
  const first = agentOf(rule, task.rung).name;
  if (!fallback || fallback.name === first) return false;
  const hadLastRound = task.session?.agent === fallback.name;
  // A running round keeps its agent, and an action runs with the paths of the agent that proposed it.
  if (task.state === "running" || task.action || task.session?.isAttached) return hadLastRound;
  if (fallbackHold(state, fallback.name)) return false;
  if (hadLastRound && unusedGrants(state, task).length > 0) return true;
  const outage = state.find("outages", first);
  // While a probe runs the other tasks wait for its result, since the fallback may cost more than waiting.
  return outage !== undefined && !outage.probing && !outage.isQuiet;
}

export function fallbackHold(state: State, agent: string): FallbackHold | undefined {
  const outage = state.find("outages", agent);
  if (outage && !outage.probing) return { agent, outage };
  const card = loginCardOf(state, agent);
  return card && { agent, card: card.id };
}

/** Lists the rules that use `agent` and have a fallback, each with the name of that fallback. */
export function fallbacksFor(state: State, agent: string): { rule: string; agent: string }[] {
  return state
    .activeRules()
    .flatMap(({ rule: { name, agents, fallback } }) =>
      fallback && fallback.name !== agent && agents.some((each) => each.name === agent)
        ? { rule: name, agent: fallback.name }
        : [],
    );
}

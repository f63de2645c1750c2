import { ONE_OFF_RULE } from "../../core/one-offs/types.js";
import { declaredAgents, loadedSources } from "../../core/rules/queries.js";
import type { RuleRow } from "../../core/rules/rows.js";
import { variablesOf } from "../../core/rules/rule.js";
import type { State } from "../../core/state.js";
import type { Deps } from "../engine/capabilities.js";
import { PUBLIC_FORGES } from "../one-offs/public-forges.js";

type RuleVariable = ReturnType<typeof variablesOf>[number];

/** The values of the secrets that the rules, sources and channels name. They are masked in all text from outside. */
export function confidentialValues({ store: { state }, machine: { secrets } }: Deps<"store" | "machine">): string[] {
  const asSecret = (ref: string): RuleVariable => ["SECRET", ref];
  const ofSources = loadedSources(state).flatMap(({ secrets: refs, env = {} }) => [
    ...Object.values(refs).map(asSecret),
    ...Object.entries(env),
  ]);
  // A short ntfy topic is not masked: it is the name of a password-protected topic, and likely to be an ordinary word.
  const ofChannels = state
    .channels()
    .flatMap(({ channel }) => Object.entries(channel.secrets))
    .filter(([key, ref]) => key !== "topic" || (secrets.resolve(ref) ?? "").length >= 16)
    .map(([, ref]) => asSecret(ref));
  return secrets.valuesToMask([
    ...ofSources,
    ...ofChannels,
    ...distinctVariables(state.activeRules()),
    ...oneOffVariables(state),
  ]);
}

/** The variables that a one-off task may use although no rule names them. A home that has had no such task has none. */
function oneOffVariables(state: State): RuleVariable[] {
  const rule = state.find("origins", "do") && state.get("rules", ONE_OFF_RULE).rule;
  if (!rule) return [];
  const tokens = PUBLIC_FORGES.flatMap(({ variables }) => variables.map((name): RuleVariable => [name, `env:${name}`]));
  return [...tokens, ...variablesOf(rule, declaredAgents(state))];
}

const variablesByRules = new WeakMap<RuleRow[], RuleVariable[]>();

/** The variables of all rules, without repeats. The list is cached until the rules change, because every event needs it. */
function distinctVariables(rules: RuleRow[]): RuleVariable[] {
  let variables = variablesByRules.get(rules);
  if (!variables) {
    const all = rules.flatMap(({ rule }) => variablesOf(rule));
    variablesByRules.set(rules, (variables = [...new Map(all.map((each) => [JSON.stringify(each), each])).values()]));
  }
  return variables;
}

import { merge } from "../changes.js";
import { Refused } from "../handlers.js";
import type { State } from "../state.js";
import { DEFAULT_LIMITS, type Limits, type Settings, type Source } from "./settings.js";
import type { RuleRow } from "./rows.js";
import type { Agent } from "./rule.js";

/** Returns the home's settings. Those given through the library override those in the rules files, key by key. */
export function settingsOf(state: State): Omit<Settings, "limits"> & { limits: Limits } {
  const files = state.find("origins", "files")?.loaded?.settings;
  const library = state.find("origins", "library")?.loaded?.settings;
  return merge(files, library, { limits: { ...DEFAULT_LIMITS, ...files?.limits, ...library?.limits } });
}

export function loadedSources(state: State): Source[] {
  return (["library", "files"] as const).flatMap((origin) => state.find("origins", origin)?.loaded?.sources ?? []);
}

/** Returns the agents that the rules declare. Of two with one name, the later is from the library, and counts. */
export function declaredAgents(state: State): Agent[] {
  return (["files", "library"] as const).flatMap((origin) => state.find("origins", origin)?.loaded?.agents ?? []);
}

export function findSource(state: State, name: string): Source | undefined {
  return loadedSources(state).find((source) => source.name === name);
}

/** Returns the rules in force that a person or a program wrote, without those that `try` and `do` keep for themselves. */
export function writtenRules(state: State): RuleRow[] {
  return state.activeRules().filter(({ origin }) => origin !== "try" && origin !== "do");
}

/** Returns the names to suggest when someone names an unknown rule. */
export function ruleNames(state: State): string[] {
  return writtenRules(state).map(({ id }) => id);
}

/** Returns a rule that can be given work. The rule of one-off tasks cannot, because it has no agent or directory of its own. */
export function requireRule(state: State, name: string): RuleRow {
  const row = requireAnyRule(state, name);
  if (row.origin === "do") throw unknownRule(state, name);
  return row;
}

/** Like `requireRule`, but also gives the rule of one-off tasks, which can be paused and stopped. */
export function requireAnyRule(state: State, name: string): RuleRow {
  const row = state.find("rules", name);
  if (!row || row.removed) throw unknownRule(state, name);
  return row;
}

function unknownRule(state: State, rule: string): Refused {
  return new Refused({ code: "unknown-rule", rule, known: ruleNames(state) });
}

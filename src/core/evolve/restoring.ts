import { put, type Change } from "../changes.js";
import type { RestoreFact } from "../facts.js";
import type { State } from "../state.js";

export function evolveRestore(state: State, fact: RestoreFact): Change[] {
  if (fact.type === "home.restored") {
    // The next hub reads the rules files afresh, which also gives back the values that are written in them.
    const files = state.find("origins", "files");
    return files ? [put("origins", { ...files, fingerprint: "" })] : [];
  }
  const task = state.get("tasks", fact.task);
  const actions = [...new Set([...(task.news.actions ?? []), fact.action])];
  return [
    put("actions", { ...state.get("actions", fact.action), state: "unknown" }),
    put("tasks", { ...task, action: undefined, news: { ...task.news, actions } }),
  ];
}

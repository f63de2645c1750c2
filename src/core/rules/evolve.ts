import { put, remove, update, type RowChange } from "../changes.js";
import type { FactOf } from "../facts.js";
import type { Evolvers } from "../handlers.js";
import { endRestoreWindow, restoreMarkOfNewRules } from "../restore/evolve.js";
import type { State } from "../state.js";
import type { RulesFact } from "./facts.js";
import { EVERY_RULE, type SourceListener } from "./rows.js";
import { isSchedule } from "./rule.js";

export const rulesEvolvers: Evolvers<RulesFact> = {
  "rules.loaded"(state, fact) {
    const { origin, fingerprint, files, settings, sources, agents, rules } = fact;
    const names = new Set(rules.map(({ rule }) => rule.name));
    const gone = state.activeRules().filter((row) => row.origin === origin && !names.has(row.id));
    const common = { ...restoreMarkOfNewRules(state), origin, removed: undefined };
    return [
      put("origins", { id: origin, fingerprint, files, loaded: { settings, sources, agents } }),
      ...evolveListeners(state, fact),
      ...gone.flatMap((row) => [
        update("rules", row, { removed: true, doubtedUntil: undefined }),
        remove("pauses", row.id),
      ]),
      ...rules.map(({ rule, version }) =>
        put("rules", { ...state.find("rules", rule.name), ...common, id: rule.name, version, rule }),
      ),
    ];
  },
  "rules.rejected": (state, { origin, fingerprint, files, problems }) => [
    put("origins", { ...state.find("origins", origin), id: origin, fingerprint, files, problems }),
  ],
  "work.paused": (_, { rule = EVERY_RULE, at }) => [put("pauses", { id: rule, at })],
  "work.resumed"(state, { rule, keepOwn, at }) {
    const resumed = rule === undefined && !keepOwn ? state.pauses().map(({ id }) => id) : [rule ?? EVERY_RULE];
    return [...resumed.map((id) => remove("pauses", id)), ...endRestoreWindow(state, at)];
  },
};

// Keeps the history of which rules listen to each source, so that `why` can explain an event by the rules of its time.

/** Returns the changes to the `listeners` table. It reads no other table, so an upgrade can fill this one alone. */
export function evolveListeners(state: State, { origin, rules, seq }: FactOf<"rules.loaded">): RowChange[] {
  const before = new Map(state.currentListeners().map((row) => [row.source, row]));
  const kept = [...before.values()].flatMap((row) => row.rules.filter((listener) => listener.origin !== origin));
  const loaded = rules.flatMap(({ rule: { name, when } }) =>
    isSchedule(when) || origin === "do" ? [] : { rule: name, origin, when },
  );
  const after = new Map([...before.keys()].map((source): [string, SourceListener[]] => [source, []]));
  for (const listener of [...kept, ...loaded].toSorted((a, b) => (a.rule < b.rule ? -1 : 1))) {
    const { source } = listener.when;
    if (!after.has(source)) after.set(source, []);
    after.get(source)?.push(listener);
  }

  const changes: RowChange[] = [];
  let id = state.nextNumber("listeners");
  for (const [source, listeners] of after) {
    const last = before.get(source);
    if (JSON.stringify(last?.rules) === JSON.stringify(listeners)) continue;
    if (last) changes.push(put("listeners", { ...last, untilSeq: seq }));
    if (listeners.length > 0) changes.push(put("listeners", { id: id++, source, sinceSeq: seq, rules: listeners }));
  }
  return changes;
}

import type { RecordedFact } from "../core/facts.js";
import type { EventId, TaskId } from "../core/ids.js";
import type { EventRow } from "../core/events/rows.js";
import { writtenRules } from "../core/rules/queries.js";
import { isSchedule, type Rule } from "../core/rules/rule.js";
import { deliveriesOf } from "../store/queries.js";
import { quoted } from "../text/phrases.js";
import { taskView, type ViewContext } from "./items.js";
import { explainMisses } from "./misses.js";

export interface Rehearsal {
  /** The earlier event that this one would duplicate, in which case nothing would happen. */
  duplicateOf?: EventId;
  /** For each rule: `condition` is the key of `when` that the event fails, and `task` the task that it would join. */
  rules: { rule: string; takes: boolean; condition?: string; task?: TaskId; text: string }[];
}

/** Says what each rule did with an event. Call it inside the trial transaction, before that is rolled back. */
export function rehearsalView(from: ViewContext, event: EventRow, facts: RecordedFact[]): Rehearsal {
  const rules = writtenRules(from.store.state);
  const misses = new Map(explainMisses(from.store, event).map(({ rule, ...miss }) => [rule, miss]));
  return {
    rules: rules.map(({ rule }) => ({
      rule: rule.name,
      takes: event.matched.includes(rule.name),
      ...(misses.get(rule.name) ?? describeEffect(from, rule, event, facts)),
    })),
  };
}

function describeEffect(from: ViewContext, { name, when }: Rule, event: EventRow, facts: RecordedFact[]) {
  const { state } = from.store;
  const delivery = deliveriesOf(from.store, event.id).find(({ rule }) => rule === name);
  if (!delivery)
    return isSchedule(when)
      ? { condition: "cron", text: "it runs on a schedule" }
      : { condition: "source", text: `it listens to ${quoted(when.source)}` };

  const task = taskView(from, state.get("tasks", delivery.task));
  const isNew = facts.some((fact) => fact.type === "task.created" && fact.task === task.id);
  if (!isNew) return { task: task.id, text: `it would join ${task.id}, which is ${task.state}` };
  if (task.hold) return { text: `a new task would begin, which would be held: ${task.reason}` };
  return { text: `a new task would begin${task.state === "sleeping" ? `, which ${task.reason}` : ""}` };
}

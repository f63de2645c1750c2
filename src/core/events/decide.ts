import { ensureLimitCard } from "../cards/lifecycle.js";
import type { Deciders, Decision } from "../handlers.js";
import type { EventId } from "../ids.js";
import { hopLimitPassed } from "../limits/budgets.js";
import type { Round } from "../rounds/rows.js";
import { requireRule } from "../rules/queries.js";
import type { RuleRow } from "../rules/rows.js";
import { matchingRules } from "../rules/rule-index.js";
import { isSchedule } from "../rules/rule.js";
import type { State } from "../state.js";
import { createTask } from "../tasks/lifecycle.js";
import type { GoalWork, Task } from "../tasks/rows.js";
import type { EventCommand } from "./commands.js";
import { routeEvent } from "./routing.js";
import type { EventInput } from "./rows.js";

export const eventDeciders: Deciders<EventCommand> = {
  "receive-event": (state, { event }) => receiveEvent(state, event),
  "run-rule"(state, { rule, by }) {
    const subject = subjectOfRun(requireRule(state, rule));
    return receiveEvent(state, { source: "cli", type: "run", subject, actor: by }, { rule });
  },
};

/** Returns the subject of an event that starts a rule by name. A schedule or a loop has one task at a time. */
export function subjectOfRun({ id, rule: { when, loop } }: RuleRow): string | undefined {
  return isSchedule(when) || loop ? id : undefined;
}

interface Provenance {
  /** The round that emitted the event. */
  round?: Round;
  /** The only rule that gets the event. Filters are not applied. */
  rule?: string;
  skippedSlots?: number;
  /** Makes the event start a task of its own: one for a goal, or a one-off task. */
  work?: GoalWork & Pick<Task, "oneOff" | "agent">;
}

/** Records an event unless its key is a repeat. The event is then routed, or held at a card if it has too many hops. */
export function* receiveEvent(state: State, input: EventInput, provenance: Provenance = {}): Decision {
  const { source, key, subject, actor, standing, subjectState, quiet, echoOf, inThread } = input;
  if (key !== undefined && state.eventByKey(source, key)) return;

  const { round, rule, skippedSlots } = provenance;
  const event: EventId = `e${state.nextNumber("events")}`;
  const cause = round ?? (echoOf && state.get("tasks", echoOf));
  const [chain, hops] = cause ? [cause.chain, cause.hops + 1] : [event, 0];
  const listeners = rule === undefined ? state.listenersOf(source) : [];
  const matched = rule === undefined ? matchingRules(listeners, input) : [rule];
  const body = JSON.stringify(input.data ?? {});
  yield {
    type: "event.received",
    event,
    source,
    key,
    eventType: input.type,
    subject,
    actor,
    standing,
    subjectState,
    quiet: quiet || undefined,
    echoOf,
    inThread,
    chain,
    hops,
    round: round?.id,
    skippedSlots,
    matched,
    missed: listeners.length > matched.length ? listeners.length - matched.length : undefined,
    misses: [],
    bytes: body.length,
    body,
  };

  const { work } = provenance;
  if (work && rule !== undefined) {
    const task = yield* createTask(state, { rule, subject, source, chain, hops, ...work });
    return yield { type: "event.routed", event, task };
  }
  const passed = matched.length > 0 ? hopLimitPassed(state, chain, hops) : undefined;
  if (!passed) return yield* routeEvent(state, state.get("events", event));
  const card = yield* ensureLimitCard(state, passed, { task: round?.task ?? echoOf, rule: cause?.rule });
  yield { type: "event.held", event, card };
}

import type { CommandOf } from "../commands.js";
import type { Decision } from "../facts.js";
import type { State } from "../state.js";
import { receiveEvent } from "./routing.js";
import { liftLimit } from "./cards.js";

/** The deadlines that need nothing from outside the core. */
export const TIMERS = ["task", "outage", "card"] as const;

export function* fireTimers(state: State, now: number): Decision {
  for (const deadline of TIMERS.flatMap((kind) => state.dueDeadlines(kind, now))) {
    if (deadline.kind === "card") yield* liftLimit(state, deadline.card);
    if (deadline.kind === "task") yield { type: "task.queued", task: deadline.task, cause: "timer" };
    if (deadline.kind === "outage") yield { type: "outage.eased", agent: deadline.agent };
  }
}

/** One tick for the latest slot that is due, however many were missed. */
export function* fireSchedule(state: State, { rule, slot, skipped, nextAt }: CommandOf<"fire-schedule">): Decision {
  yield { type: "schedule.set", rule, nextAt };
  const at = new Date(slot).toISOString();
  const tick = { source: "cron", type: "cron.tick", key: `${rule}@${at}`, subject: rule, data: { slot: at, skipped } };
  yield* receiveEvent(state, tick, { rule, skippedSlots: skipped });
}

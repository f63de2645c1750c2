import { receiveEvent } from "../events/decide.js";
import { Refused, type Deciders } from "../handlers.js";
import type { TaskId } from "../ids.js";
import { recordMessage } from "../messages/record.js";
import { requireAnyRule } from "../rules/queries.js";
import type { OneOffCommand } from "./types.js";

export const oneOffDeciders: Deciders<OneOffCommand> = {
  /** Starts a chain with a task whose first message is the person's words. Its event has no data, and no other rule gets it. */
  *"start-one-off"(state, { rule, agent, title, settings, text, quote, by, at, askedAt = 0 }, now) {
    const row = requireAnyRule(state, rule);
    if (row.rule.loop || row.origin === "try") throw new Refused({ code: "not-borrowable", rule });
    const task: TaskId = `t${state.nextNumber("tasks")}`;
    yield* receiveEvent(
      state,
      { source: "cli", type: "do", actor: by },
      { rule, work: { agent, oneOff: { title, settings } } },
    );
    yield* recordMessage(state, task, { by, text, quote });
    // If the clock has been set back since the person asked, the wait keeps its length.
    const until = (at ?? now) - Math.max(askedAt - now, 0);
    if (until > now) yield { type: "task.slept", task, cause: "start", until };
  },
};

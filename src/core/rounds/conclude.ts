import { notify } from "../cards/lifecycle.js";
import type { Decision } from "../handlers.js";
import { notifyRefusedHosts } from "../network/cards.js";
import { startDelivery } from "../pulls/steps.js";
import { opinionOf } from "../reviews/queries.js";
import type { State } from "../state.js";
import { endTask } from "../tasks/lifecycle.js";
import { notifyChangedTests, notifyRecovery, notifyResult } from "../tasks/notices.js";
import type { Task } from "../tasks/rows.js";

/** Delivers a task's finished work, or else ends the task and gives its notices. */
export function* concludeWork(state: State, task: Task, outcome: "done" | "nothing", now: number): Decision {
  const { id, rule } = task;
  if (!(yield* startDelivery(state, id, now))) {
    yield* notifyRecovery(state, task);
    yield* endTask(state, id, outcome);
    yield* notifyResult(state, id, outcome);
    yield* notifyChangedTests(state, id);
    // No merge card will show what the review has left open, so a notice does, whatever the rule's `tell`.
    const opinion = opinionOf(state, state.get("tasks", id));
    if (opinion && opinion.verdict !== "approved")
      yield* notify(state, { about: "review", opinion }, { task: id, rule });
  }
  yield* notifyRefusedHosts(state, id);
}

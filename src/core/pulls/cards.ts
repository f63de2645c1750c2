import type { Card } from "../cards/rows.js";
import type { Decision } from "../handlers.js";
import type { State } from "../state.js";
import type { Task } from "../tasks/rows.js";
import type { MergeStep } from "./rows.js";

/** Returns the task's card that news of its pull request may outdate: one that asks to merge, or to go on waiting. */
export function pullCardOf(state: State, { waitingOn }: Task): Card | undefined {
  return waitingOn
    .map((id) => state.get("cards", id))
    .find((card) => card.topic.about === "checks-late" || mergeAskedOn(card));
}

export function mergeAskedOn(card: Card | undefined): MergeStep | undefined {
  const step = card?.topic.kind === "approval" ? card.topic.proposal.step : undefined;
  return step?.do === "merge" ? step : undefined;
}

export function* withdrawPullCard(task: Task, card: Card | undefined): Decision {
  if (!card) return;
  yield { type: "card.withdrawn", card: card.id, task: task.id, cause: "pull-changed" };
  yield { type: "task.released", task: task.id, card: card.id };
}

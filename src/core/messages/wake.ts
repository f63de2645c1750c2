import { unusedGrants } from "../actions/grants.js";
import type { Topic } from "../cards/topics.js";
import type { Decision } from "../handlers.js";
import type { CardId, TaskId } from "../ids.js";
import type { State } from "../state.js";
import { hasEnded } from "../tasks/rows.js";
import { hasUnreadMessages } from "./rows.js";

/**
 * Queues a resting task that has unread messages. Its cards are withdrawn and never answered, so words approve nothing.
 * An approved action that has not begun is withdrawn too, since the words may be "wait, do not".
 */
export function* wakeForMessages(state: State, id: TaskId): Decision {
  const task = state.get("tasks", id);
  if (!hasUnreadMessages(task) || task.state === "running" || hasEnded(task)) return;
  // A person chose the task's time to start, and more words for it are no reason to begin early.
  if (task.sleep?.cause === "start") return;

  if (task.action) yield { type: "action.withdrawn", action: task.action, task: id };
  for (const { id: action } of unusedGrants(state, task)) yield { type: "action.withdrawn", action, task: id };
  for (const card of task.waitingOn) yield* leaveCard(state, id, card);
  if (task.state !== "queued" && state.get("tasks", id).waitingOn.length === 0)
    yield { type: "task.queued", task: id, cause: "message" };
}

/** Releases a task from a card, and withdraws the card unless other work waits on it too. */
function* leaveCard(state: State, task: TaskId, card: CardId): Decision {
  const { topic } = state.get("cards", card);
  if (outlastsMessages(topic)) return;
  if (state.waitsOn(card, 2).length === 1) yield { type: "card.withdrawn", card, task, cause: "message" };
  yield { type: "task.released", task, card };
  if (topic.kind === "approval") yield { type: "action.withdrawn", action: topic.action, task };
}

/** Whether the card is about a budget that no message renews, so that admission would only open the card again. */
function outlastsMessages({ about }: Topic): boolean {
  return about === "daily" || about === "subject-rate";
}

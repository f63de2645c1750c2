import type { RecordedFact } from "../core/facts.js";
import { numberOf, type ActionId, type CardId, type MessageId, type TaskId } from "../core/ids.js";
import type { LineComment, Message } from "../core/messages/rows.js";
import { effectiveRuleOf } from "../core/rules/effective-rule.js";
import { agentOf, takesMessagesMidRound } from "../core/rules/rule.js";
import type { State } from "../core/state.js";
import type { Task } from "../core/tasks/rows.js";
import { describeMessageEffect, type MessageEffect } from "../wording/messages.js";
import { iso, taskView, type TaskView, type ViewContext } from "./items.js";

export interface MessageView {
  id: MessageId;
  task: TaskId;
  by: string;
  sentAt: string;
  text?: string;
  quote?: string;
  comments?: LineComment[];
  /** A round that has ended took the message in. */
  isHeard: boolean;
}

/** What `say` has done with a person's words. */
export interface SayView {
  message: MessageView;
  task: TaskView;
  effect: MessageEffect;
  /** The cards that the task awaited, and that are now closed without an answer. */
  withdrawn: CardId[];
  /** The task's proposed or approved actions that will now not run. */
  cancelled: ActionId[];
  /** All of this, in sentences for the person. */
  note: string;
}

export function messageView(state: State, { id, task, by, sentAt, text, quote, comments }: Message): MessageView {
  const isHeard = numberOf(id) <= (state.get("tasks", task).messages?.heard ?? 0);
  return { id, task, by, sentAt: iso(sentAt), text, quote, comments, isHeard };
}

/** Describes the facts of one `send-message`. */
export function sayView(from: ViewContext, id: TaskId, facts: RecordedFact[]): SayView {
  const { state } = from.store;
  const task = state.get("tasks", id);
  const sent = facts.find((fact) => fact.type === "message.sent");
  if (!sent) throw new Error(`No message to ${id} was recorded`);
  const effect = effectOf(state, task, facts);
  const closed = facts.flatMap((fact) => (fact.type === "card.withdrawn" ? state.get("cards", fact.card) : []));
  const withdrawn = closed.filter(({ topic }) => topic.kind !== "notice").map((card) => card.id);
  const actions = facts.flatMap((fact) => (fact.type === "action.withdrawn" ? state.get("actions", fact.action) : []));
  return {
    message: messageView(state, state.get("messages", sent.message)),
    task: taskView(from, task),
    effect,
    withdrawn,
    cancelled: actions.map((action) => action.id),
    note: describeMessageEffect(task, effect, withdrawn, actions),
  };
}

function effectOf(state: State, task: Task, facts: RecordedFact[]): MessageEffect {
  if (facts.some(({ type }) => type === "task.reopened")) return "reopened";
  if (facts.some((fact) => fact.type === "task.queued" && fact.task === task.id)) return "woken";
  if (task.state === "awaiting") return "held";
  const round = task.state === "running" ? state.runningRounds().find((each) => each.task === task.id) : undefined;
  const agent = agentOf(effectiveRuleOf(state, task), task.rung);
  return round && round.worker === undefined && takesMessagesMidRound(agent) ? "next-step" : "next-round";
}

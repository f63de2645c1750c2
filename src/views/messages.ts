import type { RecordedFact } from "../core/facts.js";
import type { ActionId, CardId, MessageId, TaskId } from "../core/ids.js";
import type { LineComment, Message } from "../core/messages/rows.js";
import { effectiveRuleOf } from "../core/rules/effective-rule.js";
import { agentOf } from "../core/rules/rule.js";
import type { State } from "../core/state.js";
import type { Task } from "../core/tasks/rows.js";
import { describeMessageEffect, type MessageEffect } from "../wording/messages.js";
import { iso, taskView, type TaskView, type ViewContext } from "./items.js";

/** The kinds of agent whose adapter gives a message to a running round. */
const STEERED_KINDS = ["claude", "codex"];

export interface MessageView {
  id: MessageId;
  task: TaskId;
  by: string;
  sentAt: string;
  text?: string;
  quote?: string;
  comments?: LineComment[];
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

function messageView({ id, task, by, sentAt, text, quote, comments }: Message): MessageView {
  return { id, task, by, sentAt: iso(sentAt), text, quote, comments };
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
  const view = taskView(from, task);
  return {
    message: messageView(state.get("messages", sent.message)),
    task: view,
    effect,
    withdrawn,
    cancelled: actions.map((action) => action.id),
    note: describeMessageEffect(task, {
      effect,
      withdrawn,
      actions,
      hold: view.hold === "paused" || view.hold === "attached" ? view.reason : undefined,
    }),
  };
}

function effectOf(state: State, task: Task, facts: RecordedFact[]): MessageEffect {
  if (facts.some(({ type }) => type === "task.reopened")) return "reopened";
  if (facts.some((fact) => fact.type === "task.queued" && fact.task === task.id)) return "woken";
  if (task.state === "awaiting") return "held";
  const round = task.state === "running" ? state.runningRounds().find((each) => each.task === task.id) : undefined;
  const agent = agentOf(effectiveRuleOf(state, task), task.rung);
  return round && !round.role && round.worker === undefined && STEERED_KINDS.includes(agent.use)
    ? "next-step"
    : "next-round";
}

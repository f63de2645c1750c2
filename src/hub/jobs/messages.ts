// Chooses the messages that a round is given: at its start in its context, and later over its runner's socket.
import { numberOf } from "../../core/ids.js";
import type { Message } from "../../core/messages/rows.js";
import { isRound, type Job } from "../../core/rounds/job.js";
import type { Round } from "../../core/rounds/rows.js";
import type { State } from "../../core/state.js";
import { isJobStopped, type Task } from "../../core/tasks/rows.js";
import type { RunnerConnection } from "../../runner/client.js";
import type { Context, ContextMessage } from "../../runner/plan.js";

/** The messages that a round begins with. An agent with no transcript remembers none, so it always gets them all. */
export function messagesAtStart(state: State, task: Task, round: Round): Pick<Context, "messages" | "earlierMessages"> {
  const { lastMessage } = round;
  if (!task.messages || lastMessage === undefined) return {};
  const { heard } = task.messages;
  const known = task.session?.transcript ? (task.session.heard ?? 0) : 0;
  const unknown = state.messagesAfter(task.id, Math.min(known, heard)).filter(({ id }) => numberOf(id) <= lastMessage);
  const select = (isEarlier: boolean) => {
    const selected = unknown.filter(({ id }) => numberOf(id) <= heard === isEarlier);
    return selected.length > 0 ? selected.map(messageContext) : undefined;
  };
  return { messages: select(false), earlierMessages: select(true) };
}

/** Returns a function that sends a job's runner the messages that have come since the round began, each once. */
export function createMessageRelay(state: State, job: Job, runner: RunnerConnection): () => void {
  let sent = isRound(job) ? (job.lastMessage ?? 0) : Infinity;
  return () => {
    const task = state.get("tasks", job.task);
    if ((task.messages?.last ?? 0) <= sent || task.state !== "running" || isJobStopped(task, job)) return;
    for (const message of state.messagesAfter(task.id, sent)) {
      runner.tell(messageContext(message));
      sent = numberOf(message.id);
    }
  };
}

function messageContext({ id, by, text, quote, comments }: Message): ContextMessage {
  return { id, by, text, quote, comments: comments?.map((comment) => ({ ...comment })) };
}

import { Refused, type Deciders } from "../handlers.js";
import { renewTask } from "../limits/allowances.js";
import { isRound } from "../rounds/job.js";
import type { State } from "../state.js";
import { reopenTask } from "../tasks/reopen.js";
import { hasEnded, type Task } from "../tasks/rows.js";
import type { MessageCommand } from "./commands.js";
import { recordMessage } from "./record.js";
import type { MessageObstacle } from "./rows.js";
import { wakeForMessages } from "./wake.js";

/** The most messages that one task takes. A new session is given all of them. */
export const MAX_MESSAGES_PER_TASK = 500;
/** The most characters in all of a task's messages, with what they quote. A model's context holds about twice that. */
export const MAX_CHARACTERS_PER_TASK = 400_000;

export const messageDeciders: Deciders<MessageCommand> = {
  *"send-message"(state, command) {
    const { task: id, by } = command;
    const task = state.find("tasks", id);
    if (!task) throw new Refused({ code: "unknown-id", id });
    const obstacle = obstacleToMessages(state, task) ?? (fits(state, command) ? undefined : "too-long");
    if (obstacle) throw new Refused({ code: "takes-no-message", task, obstacle });

    yield* recordMessage(state, id, command);
    if (hasEnded(task)) return yield* reopenTask(state, id, { cause: "say", by });
    yield* renewTask(state, id);
    yield* wakeForMessages(state, id);
  },
};

/** Returns why no agent would act on a message to the task. For an ended task, also ask `obstacleToReopening`. */
export function obstacleToMessages(state: State, task: Task): MessageObstacle | undefined {
  if (state.get("rules", task.rule).rule.loop) return "loop";
  if (task.submission) return "submission";
  const isGoingLive = task.pull?.merged !== undefined && task.sleep?.cause === "pull";
  if (isGoingLive || isMerging(state, task)) return "merged";
  return task.messages?.count === MAX_MESSAGES_PER_TASK ? "too-many" : undefined;
}

function fits(state: State, message: MessageCommand): boolean {
  const texts = [...state.messagesAfter(message.task, 0), message].flatMap(({ text, quote, comments = [] }) => [
    text,
    quote,
    ...comments.flatMap((comment) => [comment.text, comment.path, comment.quote]),
  ]);
  return texts.reduce((sum, text = "") => sum + text.length, 0) <= MAX_CHARACTERS_PER_TASK;
}

function isMerging(state: State, { id }: Task): boolean {
  return state.runningJobs().some((job) => job.task === id && !isRound(job) && job.proposal.step?.do === "merge");
}

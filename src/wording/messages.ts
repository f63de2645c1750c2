import type { Action } from "../core/actions/rows.js";
import type { CardId } from "../core/ids.js";
import { MAX_CHARACTERS_PER_TASK, MAX_MESSAGES_PER_TASK } from "../core/messages/decide.js";
import type { MessageContent, MessageObstacle } from "../core/messages/rows.js";
import type { Task } from "../core/tasks/rows.js";
import { formatCount, shorten } from "../text/phrases.js";
import { localTime } from "../text/time.js";
import { sentences } from "./sentences.js";

const MAX_COMMAND_LENGTH = 200;

/** When a task's agent gets a message: in its running round, in a round that is due or now queued, or after a card. */
export type MessageEffect = "next-step" | "next-round" | "woken" | "reopened" | "held";

const OBSTACLES: Record<MessageObstacle, string> = {
  loop: "it is a program's loop, which gathers its own input",
  submission: "it only verifies work that was handed in, and has no agent",
  merged: "its pull request is being merged, or going live. Say it again once the task has ended",
  "too-many": `it has had ${MAX_MESSAGES_PER_TASK} already. Start a new task with \`autoloop do\``,
  "too-long": `its messages would have over ${formatCount(MAX_CHARACTERS_PER_TASK)} characters in all. Put long text in a file and name that, or start a new task with \`autoloop do\``,
};

export function describeMessageObstacle({ id }: Task, obstacle: MessageObstacle): string {
  return `${id} ${obstacle === "too-long" ? "cannot take this" : "takes no"} message, because ${OBSTACLES[obstacle]}.`;
}

/** Returns a message's typed words, with each comment on a line of its own after its place. */
export function describeMessageContent({ text, comments = [] }: MessageContent): string {
  const lines = comments.map(({ path, line, text: words }) => `${path}${line ? `:${line}` : ""}: ${words}`);
  return [text ?? [], lines].flat().join("\n");
}

interface MessageOutcome {
  effect: MessageEffect;
  withdrawn: CardId[];
  actions: Action[];
  /** Why the task, which is queued, does not start yet. */
  hold?: string;
}

/** Tells a person what has become of their message, and what it has withdrawn. */
export function describeMessageEffect(task: Task, { effect, withdrawn, actions, hold }: MessageOutcome): string {
  const { id, waitingOn, sleep } = task;
  const effects: Record<MessageEffect, string> = {
    "next-step": `${id} is running, and gets your words at its next step.`,
    "next-round": `${id} gets your words ${sleep ? `when it starts, at ${localTime(sleep.until)}` : "in its next round"}.`,
    woken: `${id} was woken with your words.`,
    reopened: `${id} was reopened with your words.`,
    held: `${id} gets your words after ${waitingOn.join(" and ")}, whose limit a message does not lift.`,
  };
  return sentences(
    effects[effect],
    hold && `It is held: ${hold}.`,
    ...withdrawn.map((card) => `${card} was withdrawn, with no answer.`),
    ...actions.map(({ command }) => `This will not run: ${shorten(command, MAX_COMMAND_LENGTH)}`),
  );
}

import type { MessageId, TaskId } from "../ids.js";

/** A person's comment on one place in a task's diff. Only `text` is theirs: the rest is quoted material. */
export interface LineComment {
  text: string;
  path: string;
  line?: number;
  /** Whether `line` is counted in the file before the change or after it. The default is after. */
  side?: "old" | "new";
  /** The lines that the comment is on. */
  quote?: string;
}

/** What a person says to a task. Only the words that they typed are instructions: `text`, and each comment's `text`. */
export interface MessageContent {
  by: string;
  text?: string;
  /** The text that the person replied to. Anyone may have written it. */
  quote?: string;
  comments?: LineComment[];
}

export interface Message extends MessageContent {
  id: MessageId;
  task: TaskId;
  sentAt: number;
}

/** How far a task has got with its messages. `last` and `heard` are the numbers in messages' ids. */
export interface TaskMessages {
  count: number;
  last: number;
  /** The last message that the task's agent has taken in, or 0. An agent takes its messages in order. */
  heard: number;
}

export function hasUnreadMessages({ messages }: { messages?: TaskMessages }): boolean {
  return messages !== undefined && messages.last > messages.heard;
}

/** Whether a message came after the round began, and its agent did not take that message in. */
export function hasLateMessages(task: { messages?: TaskMessages }, { lastMessage }: { lastMessage?: number }): boolean {
  return hasUnreadMessages(task) && task.messages?.last !== lastMessage;
}

/** Why a task that has not ended takes no message. */
export type MessageObstacle = "loop" | "submission" | "merged" | "too-many" | "too-long";

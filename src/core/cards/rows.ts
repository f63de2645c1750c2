import type { CardId, EventId, TaskId } from "../ids.js";
import type { Topic } from "./topics.js";

export interface Answer {
  by: string;
  /** The position of the chosen option, counted from 1. */
  position?: number;
  option?: string;
  text?: string;
  /** The command that was approved instead of the proposed one. */
  edit?: string;
  /** The event of the comment that gave the answer in a thread. The text of such an answer is only data. */
  event?: EventId;
}

export type Withdrawal = "task-ended" | "resolved" | "reopened" | "expired" | "superseded" | "pull-changed" | "message";

export interface Card {
  id: CardId;
  topic: Topic;
  /** At most one open card has a given key, so a repeat updates that card instead of opening another. */
  key?: string;
  task?: TaskId;
  rule?: string;
  goal?: string;
  state: "open" | "answered" | "withdrawn";
  openedAt: number;
  /** When a restore last found the card open. Buttons and links from before then no longer work. */
  reissuedAt?: number;
  /** How often the card has been raised, counting repeats under its key. */
  times: number;
  reminders?: number;
  /** When the card expires for the work of its own rule. */
  expiresAt?: number;
  /** When the card expires for the work of each other rule that it holds. */
  otherExpiries?: { rule?: string; at: number }[];
  closedAt?: number;
  answer?: Answer;
  /** The card was approved, but its command was not run after all. */
  didNotRun?: boolean;
  withdrawal?: Withdrawal;
}

/**
 * Returns a token that changes whenever the card's content does. It includes a time, so a card with the same id in a
 * restored log has another version. Pass `times` to get an earlier version.
 */
export function cardVersionOf(card: Card, times = card.times): string {
  return `${(card.reissuedAt ?? card.openedAt).toString(36)}-${times}`;
}

/** A task or an event that cannot go on until a card is answered. */
export interface CardWait {
  id: string;
  card: CardId;
  waiter: TaskId | EventId;
}

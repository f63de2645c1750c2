import type { CardId, EventId } from "../ids.js";

export type CardCommand = AnswerCommand | DismissCommand;

/** Dismisses each notice that is still open and has the given version, and leaves the others alone. */
export interface DismissCommand {
  type: "dismiss-notices";
  notices: { card: CardId; version: string }[];
  by: string;
}

export type AnswerCommand = {
  type: "answer-card";
  card: CardId;
  by: string;
  option?: string | number;
  text?: string;
  edit?: string;
  event?: EventId;
  /** If given, the answer is refused unless the card still has this version. */
  version?: string;
};

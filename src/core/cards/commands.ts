import type { CardId, EventId } from "../ids.js";

export type CardCommand = {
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

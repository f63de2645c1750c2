export type EventId = `e${number}`;
export type TaskId = `t${number}`;
export type RoundId = `r${number}`;
export type CardId = `c${number}`;
export type LessonId = `l${number}`;
export type TodoId = `d${number}`;
export type MessageId = `m${number}`;
export type ActionId = `a${number}`;

/** A chain has the id of the outside event that began it. */
export type ChainId = EventId;

export function numberOf(id: string): number {
  return Number(id.slice(1));
}

export function isTaskId(id: string): id is TaskId {
  return id.startsWith("t");
}

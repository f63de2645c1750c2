import type { Action } from "./actions/rows.js";
import type { Outage } from "./agents/rows.js";
import type { Card, CardWait } from "./cards/rows.js";
import type { Delivery, EventRow } from "./events/rows.js";
import type { Goal, Todo } from "./goals/rows.js";
import type { Chain, Spend, SubjectRate } from "./limits/rows.js";
import type { Message } from "./messages/rows.js";
import type { CardCopy, ChannelRow } from "./outbox/rows.js";
import type { Round } from "./rounds/rows.js";
import type { ListenersRow, OriginRow, Pause, RuleRow } from "./rules/rows.js";
import type { SourceRow } from "./sources/types.js";
import type { Task } from "./tasks/rows.js";
import type { Post } from "./threads/types.js";
import type { Deadline } from "./timers/types.js";
import type { Lesson } from "./verification/rows.js";
import type { WorkerRow } from "./workers/types.js";

/** The row type of each table. Times are milliseconds since 1970. */
export interface Rows {
  origins: OriginRow;
  rules: RuleRow;
  listeners: ListenersRow;
  pauses: Pause;
  sources: SourceRow;
  events: EventRow;
  deliveries: Delivery;
  tasks: Task;
  rounds: Round;
  actions: Action;
  messages: Message;
  cards: Card;
  told: Mark;
  channels: ChannelRow;
  copies: CardCopy;
  posts: Post;
  waits: CardWait;
  chains: Chain;
  subjects: SubjectRate;
  spend: Spend;
  goals: Goal;
  todos: Todo;
  lessons: Lesson;
  outages: Outage;
  workers: WorkerRow;
  deadlines: Deadline;
}

export type TableName = keyof Rows;

/** A permanent note under a key, such as that a once-only notice was given. Several features keep their marks here. */
interface Mark {
  id: string;
  /** For a handled request or revoked links: the number of the fact that made the mark. */
  seq?: number;
  /** For a handled request: how many facts it produced. */
  facts?: number;
  /** For a channel: the digest of its secrets. */
  digest?: string;
}

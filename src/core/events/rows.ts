import type { CardId, ChainId, EventId, RoundId, TaskId } from "../ids.js";
import type { Wanted } from "../rules/rule.js";

/** An event as a source reports it. All of it is untrusted text, which is compared and stored but never obeyed. */
export interface EventInput {
  source: string;
  type: string;
  key?: string;
  subject?: string;
  actor?: string;
  data?: unknown;
  /** How the actor relates to the repository. Only forges set it. */
  standing?: "member" | "stranger" | "bot";
  subjectState?: "closed" | "reopened";
  /** Marks a housekeeping event, such as a ping. Only a rule that names its exact type takes it. */
  quiet?: boolean;
  /** Set if the event only reports a post or a push that this task made. */
  echoOf?: TaskId;
  /** Set for a comment that no rule takes: autoloop's own status or question, or the answer to a question. */
  inThread?: "own" | "answer";
}

/** The first condition of a rule that an event failed. */
export type FilterMiss = { rule: string } & (
  | { condition: "types"; types: string[] }
  | { condition: "where"; path: string; wanted: Wanted[] }
  | { condition: "echoes" }
  | { condition: "thread" }
  | { condition: "from"; from: "members" | string[] }
);

export interface EventRow extends Omit<EventInput, "data"> {
  id: EventId;
  /** The number of the fact whose body is the event's data. */
  seq: number;
  at: number;
  chain: ChainId;
  hops: number;
  bytes: number;
  /** The round that emitted the event, if an agent did. */
  round?: RoundId;
  skippedSlots?: number;
  matched: string[];
  /** How many rules listened to the source but did not take the event. The reasons are worked out on demand. */
  missed?: number;
  /** Why rules did not take the event. Only events stored in format 1 have entries here. */
  misses: FilterMiss[];
  heldBy?: CardId;
}

/** An event that was routed to a task. Its id is the number of the `event.routed` fact. */
export interface Delivery {
  id: number;
  event: EventId;
  task: TaskId;
  rule: string;
  chain: ChainId;
  hops: number;
  bytes: number;
  tick?: boolean;
  closes?: boolean;
  /** The rule's filter did not take the event, which is delivered only because it closes the task's subject. */
  unmatched?: boolean;
  /** The task is not to get the event: a later tick took its place, or the task `handedTo` took it over. */
  superseded?: boolean;
  handedTo?: TaskId;
}

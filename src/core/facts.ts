import type { ActionFact } from "./actions/facts.js";
import type { AgentFact } from "./agents/facts.js";
import type { AttachmentFact } from "./attachments/types.js";
import type { CardFact } from "./cards/facts.js";
import type { ClockFact } from "./clock/facts.js";
import type { EventFact } from "./events/facts.js";
import type { GoalFact } from "./goals/facts.js";
import type { LimitFact } from "./limits/facts.js";
import type { MessageFact } from "./messages/facts.js";
import type { OutboxFact } from "./outbox/facts.js";
import type { PullFact } from "./pulls/facts.js";
import type { RequestFact } from "./requests/types.js";
import type { RestoreFact } from "./restore/facts.js";
import type { ReviewFact } from "./reviews/facts.js";
import type { RoundFact } from "./rounds/facts.js";
import type { RulesFact } from "./rules/facts.js";
import type { SourceFact } from "./sources/types.js";
import type { TaskFact } from "./tasks/facts.js";
import type { ThreadFact } from "./threads/types.js";
import type { TimerFact } from "./timers/types.js";
import type { VerificationFact } from "./verification/facts.js";
import type { WorkerFact } from "./workers/types.js";

export type Fact =
  | ActionFact
  | AgentFact
  | AttachmentFact
  | CardFact
  | ClockFact
  | EventFact
  | GoalFact
  | LimitFact
  | MessageFact
  | OutboxFact
  | PullFact
  | RequestFact
  | RestoreFact
  | ReviewFact
  | RoundFact
  | RulesFact
  | SourceFact
  | TaskFact
  | ThreadFact
  | TimerFact
  | VerificationFact
  | WorkerFact;

/** The fields that the log adds to a fact when it appends it. */
export interface FactStamp {
  seq: number;
  id: string;
  at: number;
}

export type RecordedFact = Fact & FactStamp;

export type FactOf<Type extends Fact["type"]> = RecordedFact & { type: Type };

type TypeWithBody =
  | "event.received"
  | "round.finished"
  | "diff.stored"
  | "action.finished"
  | "pull.returned"
  | "pull.updated"
  | "verify.finished";

/** A fact as a decider yields it. Its `body` is bulky JSON, such as a diff, which is stored apart so it can be pruned. */
export type DecidedFact = Fact | (Fact & { type: TypeWithBody; body?: string });

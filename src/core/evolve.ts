import { actionEvolvers } from "./actions/evolve.js";
import { agentEvolvers } from "./agents/evolve.js";
import { attachmentEvolvers } from "./attachments/evolve.js";
import { cardEvolvers } from "./cards/evolve.js";
import type { RowChange } from "./changes.js";
import { clockEvolvers } from "./clock/evolve.js";
import { eventEvolvers } from "./events/evolve.js";
import type { Fact, RecordedFact } from "./facts.js";
import { goalEvolvers } from "./goals/evolve.js";
import type { Evolvers } from "./handlers.js";
import { limitEvolvers } from "./limits/evolve.js";
import { messageEvolvers } from "./messages/evolve.js";
import { outboxEvolvers } from "./outbox/evolve.js";
import { pullEvolvers } from "./pulls/evolve.js";
import { requestEvolvers } from "./requests/handlers.js";
import { restoreEvolvers } from "./restore/evolve.js";
import { reviewEvolvers } from "./reviews/evolve.js";
import { roundEvolvers } from "./rounds/evolve.js";
import { rulesEvolvers } from "./rules/evolve.js";
import { sourceEvolvers } from "./sources/handlers.js";
import type { State } from "./state.js";
import { taskEvolvers } from "./tasks/evolve.js";
import { threadEvolvers, withStatusPosts } from "./threads/evolve.js";
import { timerEvolvers } from "./timers/evolve.js";
import { verificationEvolvers } from "./verification/evolve.js";
import { workerEvolvers } from "./workers/handlers.js";

const EVOLVERS: Evolvers<Fact> = {
  ...actionEvolvers,
  ...agentEvolvers,
  ...attachmentEvolvers,
  ...cardEvolvers,
  ...clockEvolvers,
  ...eventEvolvers,
  ...goalEvolvers,
  ...limitEvolvers,
  ...messageEvolvers,
  ...outboxEvolvers,
  ...pullEvolvers,
  ...requestEvolvers,
  ...restoreEvolvers,
  ...reviewEvolvers,
  ...roundEvolvers,
  ...rulesEvolvers,
  ...sourceEvolvers,
  ...taskEvolvers,
  ...threadEvolvers,
  ...timerEvolvers,
  ...verificationEvolvers,
  ...workerEvolvers,
};

/** Returns the rows that a fact changes. They depend only on the state and the fact, so a replay gives the same rows. */
export function evolve(state: State, fact: RecordedFact): RowChange[] {
  return withStatusPosts(state, (EVOLVERS[fact.type] as typeof evolve)(state, fact), fact.at);
}

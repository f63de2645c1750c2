import { actionDeciders } from "./actions/decide.js";
import { attachmentDeciders } from "./attachments/decide.js";
import { cardDeciders } from "./cards/decide.js";
import { clockDeciders } from "./clock/decide.js";
import { eventDeciders } from "./events/decide.js";
import { goalDeciders } from "./goals/decide.js";
import type { Decision } from "./handlers.js";
import { messageDeciders } from "./messages/decide.js";
import { oneOffDeciders } from "./one-offs/decide.js";
import { outboxDeciders } from "./outbox/decide.js";
import { outsideDeciders } from "./outside/decide.js";
import { pluginDeciders } from "./plugins/decide.js";
import { pullDeciders } from "./pulls/decide.js";
import { requestDeciders } from "./requests/handlers.js";
import { restoreDeciders } from "./restore/decide.js";
import { roundDeciders } from "./rounds/decide.js";
import { rulesDeciders } from "./rules/decide.js";
import { sourceDeciders } from "./sources/handlers.js";
import type { State } from "./state.js";
import { taskDeciders } from "./tasks/decide.js";
import { threadDeciders } from "./threads/decide.js";
import { timerDeciders } from "./timers/decide.js";
import { verificationDeciders } from "./verification/decide.js";
import { workerDeciders } from "./workers/handlers.js";

const DECIDERS = {
  ...actionDeciders,
  ...attachmentDeciders,
  ...cardDeciders,
  ...clockDeciders,
  ...eventDeciders,
  ...goalDeciders,
  ...messageDeciders,
  ...oneOffDeciders,
  ...outboxDeciders,
  ...outsideDeciders,
  ...pullDeciders,
  ...requestDeciders,
  ...restoreDeciders,
  ...roundDeciders,
  ...rulesDeciders,
  ...sourceDeciders,
  ...pluginDeciders,
  ...taskDeciders,
  ...threadDeciders,
  ...timerDeciders,
  ...verificationDeciders,
  ...workerDeciders,
};

/** Any command that one of the features has a decider for. */
export type Command = Parameters<(typeof DECIDERS)[keyof typeof DECIDERS]>[1];

/** Turns a command into facts, or throws `Refused`. */
export function decide(state: State, command: Command, now: number): Decision {
  return (DECIDERS[command.type] as typeof decide)(state, command, now);
}

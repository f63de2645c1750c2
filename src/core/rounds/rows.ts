import type { ChainId, RoundId, TaskId } from "../ids.js";
import type { RoundRole } from "../reviews/rows.js";
import type { Access } from "../rules/rule.js";
import type { Outcome, Usage } from "./results.js";

/** What a round and a running action have in common: whose work it is, where it runs, and since when. */
export interface Execution {
  task: TaskId;
  rule: string;
  version: number;
  worker?: string;
  directory?: string;
  /** The top of the repository, if `directory` is below it. Only one job at a time may write in a repository. */
  workTree?: string;
  cloned?: boolean;
  access: Access;
  startedAt: number;
}

export interface Round extends Execution {
  id: RoundId;
  /** The round's number within its task, counted from 1. */
  number: number;
  agent: string;
  /** Set if `agent` is the rule's fallback: the agent that it stands in for. */
  insteadOf?: string;
  /** Set if the round is not the author's. It then has a session of its own, and takes none of the task's input. */
  role?: RoundRole;
  session: string;
  resumed: boolean;
  /** The day that the round is charged to. */
  date: string;
  /** The hub in whose process a function agent runs. */
  hub?: string;
  chain: ChainId;
  hops: number;
  /** The id of the last delivery that the round was given. */
  through: number;
  /** The number of the task's last message when the round began. Later ones reach the round only by steering. */
  lastMessage?: number;
  /** Set if the round is an attachment: the person who has the agent's CLI open. */
  attachedBy?: string;
  /** For an attachment: the name of the socket on which the person's terminal waits. */
  terminal?: string;
  /** For an attachment: a person has stopped it. */
  isStopped?: boolean;
  finishedAt?: number;
  outcome?: Outcome;
  summary?: string;
  usage?: Usage;
  label?: string;
}

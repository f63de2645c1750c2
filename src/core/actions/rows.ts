import type { ActionId, CardId, RoundId, TaskId } from "../ids.js";
import type { Execution } from "../rounds/rows.js";
import type { Proposal } from "./proposal.js";

export interface Action extends Partial<Omit<Execution, "task">> {
  id: ActionId;
  task: TaskId;
  proposal: Proposal;
  /** The command to run: the proposed one, unless a person edited it. */
  command: string;
  state: "proposed" | "approved" | "running" | "ran" | "unknown" | "rejected" | "granted" | "dropped" | "withdrawn";
  /** The note of the person who decided, or the gate's reason for denying the command. */
  text?: string;
  exitCode?: number;
  finishedAt?: number;
  /** The number of the fact whose body is the command's output. */
  outputSeq?: number;
  /** The card on which a person approved the action. */
  card?: CardId;
  /** For an approved tool call: the only round that may make the call. */
  grantedTo?: RoundId;
}

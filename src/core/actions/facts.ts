import type { ActionId, CardId, TaskId } from "../ids.js";
import type { Execution } from "../rounds/rows.js";
import type { ActionResult, Proposal } from "./proposal.js";

export type ActionFact = { action: ActionId; task: TaskId } & (
  | { type: "action.proposed"; proposal: Proposal }
  | { type: "action.approved"; by: string; command: string; text?: string; card?: CardId }
  | { type: "action.rejected"; by: string; text?: string }
  /** A message came before the action had begun. It does not run, whether or not it was approved. */
  | { type: "action.withdrawn" }
  | ({ type: "action.started" } & Omit<Execution, "startedAt">)
  /** With `hasDiff`, the action did not run, and the fact's body is the diff that the task's next card shows. */
  | { type: "action.finished"; outcome: ActionResult["kind"]; hasDiff?: boolean; exitCode?: number }
);

import type { ChainId, TaskId } from "../ids.js";
import type { Progress } from "./rows.js";

/** A person has granted one more allowance: by `continue` on a limit's card, or by a message to a task or its retry. */
export type LimitFact =
  | { type: "chain.extended"; chain: ChainId; hops: number; rounds: number }
  | { type: "task.extended"; task: TaskId; since: Partial<Progress> }
  | { type: "day.extended"; date: string; scope: string; since: Partial<Progress> }
  | { type: "subject.extended"; subject: string; source?: string };

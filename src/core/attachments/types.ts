// An attachment is a round in which a person has the agent's own CLI open. It has a runner like any round, but takes
// no input and gives no reply, so it leaves its task in whatever state that is in.
import type { RoundId, TaskId } from "../ids.js";
import type { Day } from "../limits/rows.js";
import type { Outcome, RoundResult } from "../rounds/results.js";
import type { Round } from "../rounds/rows.js";
import type { Placement } from "../rounds/workspace.js";

export type AttachmentCommand = {
  type: "attach-task";
  task: TaskId;
  by: string;
  /** The name of the socket on which the person's terminal waits for the runner. */
  terminal: string;
  place: Exclude<Placement, { lack: unknown }>;
  today: Day;
};

export type AttachmentFact = AttachmentStarted | AttachmentStopped | AttachmentFinished;

type AttachmentStarted = { type: "attachment.started"; round: RoundId; attachedBy: string } & Omit<
  Round,
  "id" | "startedAt"
>;

interface AttachmentStopped {
  type: "attachment.stopped";
  round: RoundId;
  task: TaskId;
  by: string;
}

interface AttachmentFinished extends Pick<
  RoundResult,
  "usage" | "transcript" | "keepsDirectory" | "clone" | "changes" | "tookMs" | "isChanged"
> {
  type: "attachment.finished";
  round: RoundId;
  task: TaskId;
  outcome: Outcome;
  summary?: string;
}

/** Why a person cannot attach to a task. `holder` is the task that is in the way, which may be the same one. */
export type AttachRefusal = { code: "not-attachable"; task: TaskId } & (
  | { cause: "no-session" | "undone" }
  | { cause: "worker"; worker: string }
  | { cause: "agent-changed"; agent: string }
  | { cause: "attached"; holder: TaskId; by: string }
  | { cause: "busy" | "directory-kept" | "session-passed-on"; holder: TaskId }
);

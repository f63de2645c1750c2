import type { TaskId } from "../ids.js";
import type { Job } from "../rounds/job.js";
import type { Round } from "../rounds/rows.js";
import type { Access } from "../rules/rule.js";
import type { State } from "../state.js";
import type { Task } from "../tasks/rows.js";

export type Attachment = Round & { attachedBy: string };

/** Where a task would work, and whether it could write there. */
interface Workplace {
  directory?: string;
  workTree?: string;
  cloned?: boolean;
  access: Access;
}

export function isAttachment(job: Job): job is Attachment {
  return "attachedBy" in job && job.attachedBy !== undefined;
}

/** The running attachment of a task, if a person has one open. */
export function attachmentOf(state: State, task: TaskId): Attachment | undefined {
  return state
    .runningRounds()
    .filter(isAttachment)
    .find((round) => round.task === task);
}

/** Whether a job on this machine uses the task, its session, or the directory that the task would write in. */
export function isInTheWay(job: Job, task: Task, place: Workplace): boolean {
  if (job.task === task.id || ("session" in job && job.session === task.session?.id)) return true;
  const directory = writtenDirectory(place);
  return job.worker === undefined && directory !== undefined && directory === writtenDirectory(job);
}

/** The top of the user's own directory, if the work may write there. */
export function writtenDirectory({ directory, workTree, cloned, access }: Workplace): string | undefined {
  return cloned || access === "read" ? undefined : (workTree ?? directory);
}

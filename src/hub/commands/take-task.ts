import { join } from "node:path";
import { attachmentOf } from "../../core/attachments/holds.js";
import type { TaskId } from "../../core/ids.js";
import type { TakeResult } from "../../core/rounds/workspace.js";
import type { State } from "../../core/state.js";
import type { Task } from "../../core/tasks/rows.js";
import { GitError } from "../../git/git.js";
import { findRepositoryTop, usersGit } from "../../git/repository.js";
import { openSourceRepository } from "../../git/source-repository.js";
import { realPath } from "../../system/files.js";
import { waitForFolderLock } from "../../system/folder-lock.js";
import { expandTilde, type Home } from "../../system/home.js";
import { AutoloopError } from "../../text/errors.js";
import { shellJoin } from "../../text/shell.js";
import { describeRefusal } from "../../wording/refusals.js";
import { describeUnsavedWork } from "../../wording/workspace.js";
import { snapshotFolderOf } from "../../workspace/checkout.js";
import { takeRefusal } from "../../workspace/clone/fast-forward.js";
import { takeCommits, type TaskCommits } from "../../workspace/clone/take.js";

const LOCK_WAIT_MS = 5000;

interface TakePlan extends TaskCommits {
  /** The rule's directory, from which the task's clone was made. */
  directory: string;
  /** The worker whose repository got the commits. They can be taken once they have been fetched from there. */
  worker?: string;
  unsaved?: string;
}

/** Finds a task's commits. Throws, with what to do instead, unless the task is at rest and has committed in a clone. */
export function planTake(state: State, id: TaskId): TakePlan {
  const task = state.find("tasks", id);
  const obstacle = task ? whyNotTakeable(state, task) : describeRefusal({ code: "unknown-id", id });
  if (obstacle) throw new AutoloopError("refused", obstacle);
  const { directory, worker, clone: { branch, commit, unsaved } = {} } = state.get("tasks", id);
  if (directory && branch && commit) return { task: id, directory, worker, branch, commit, unsaved };
  if (!unsaved) throw new AutoloopError("refused", `${id} has made no commits, so there is nothing to take.`);
  const left = describeUnsavedWork(id, unsaved + onWorker(worker));
  throw new AutoloopError("refused", `${id} has no branch yet, so nothing was taken. ${left}`);
}

/** Merges a task's commits into its repository's checkout, under the lock that rounds in place also take. */
export async function takeTask(home: Home, plan: TakePlan): Promise<TakeResult> {
  const top = findRepositoryTop(realPath(expandTilde(plan.directory)));
  if (plan.worker !== undefined && !(top && (await usersGit(top).commit(plan.commit))))
    throw takeRefusal(describeFetch(plan, top));
  if (top === undefined) throw takeRefusal(`${plan.directory} is no longer in a git repository.`);
  const lock = await waitForFolderLock(join(snapshotFolderOf(realPath(home.root), top), "lock"), LOCK_WAIT_MS);
  if (!lock) throw takeRefusal(`a round or another command is at work in ${top}. Try again when it has ended.`);
  try {
    return await takeCommits(await openSourceRepository(top, usersGit(top)), plan);
  } catch (error) {
    throw error instanceof GitError ? takeRefusal(error.message) : error;
  } finally {
    lock.release();
  }
}

function whyNotTakeable(state: State, task: Task): string | undefined {
  const { id, worker, directory, cloned } = task;
  if (attachmentOf(state, id)) return `A person is attached to ${id}. Exit there first, which saves their work.`;
  if (task.state === "running" || task.state === "queued")
    return `${id} is ${task.state}. Wait for it, or stop it first: autoloop stop ${id}`;
  if (state.runningJobs().some((job) => job.task === id)) return `${id} is still stopping. Try again in a moment.`;
  if (directory !== undefined && !cloned)
    return `${id} worked in place, so there is nothing to take: any changes are already in ${directory}${onWorker(worker)}.`;
  return undefined;
}

function onWorker(worker: string | undefined): string {
  return worker === undefined ? "" : ` on the worker ${worker}`;
}

/** Says how to get a worker's commits. `top` is this machine's repository at the task's path, if it has one. */
function describeFetch({ task, worker, directory, branch }: TakePlan, top: string | undefined): string {
  const fetch = shellJoin(["git", "fetch", `${worker}:${directory}`, `${branch}:${branch}`]);
  const then = top ? `in ${top}, and take it again` : `in your checkout, and merge ${branch}`;
  return `${task} ran${onWorker(worker)}, and its commits are there. Fetch them ${then}. With ssh: ${fetch}`;
}

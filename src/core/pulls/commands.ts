import type { TaskId } from "../ids.js";
import type { PullSnapshot } from "./rows.js";

export type PullCommand = LookReport | DequeueReport;

/** What a hub has seen of the pull request that a task waits on. */
export type LookReport = {
  type: "report-pull";
  task: TaskId;
  /** The task's `changedAt` when the hub began to ask. The report is ignored if the task has changed since. */
  restedAt: number;
  /** `isLive` is whether the health URL reports the merged commit. */
  seen: PullSnapshot | { isLive: boolean } | { error: string };
};

/** What came of taking a pull request out of its merge queue. `merged` is the merge's commit, if that came first. */
export type DequeueReport = { type: "report-dequeue"; task: TaskId; merged?: string; error?: string };

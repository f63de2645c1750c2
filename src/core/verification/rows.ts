import type { LessonId, TaskId } from "../ids.js";

export interface Lesson {
  id: LessonId;
  rule: string;
  task: TaskId;
  text: string;
  at: number;
  forgotten?: boolean;
}

/** The result of running `verify` on work that the agent called done. */
export interface Verification {
  exitCode: number;
  output: string;
  commit?: string;
  /** The files that were verified differ from `commit`. */
  uncommitted?: boolean;
  /** A digest that is equal for two attempts with the same files and the same failure. */
  signature: string;
  /** The command did not run, because the work conflicts with its goal's branch or its pull request's base. */
  hasConflicts?: boolean;
  /** For a failure: whether the command also failed on the files that the task began with. Absent if unknown. */
  failedAtStart?: boolean;
  /** Set if verify passes only with the task's own changes to the tests, so the work does not count as verified. */
  changedTests?: ChangedTests;
}

export interface ChangedTests {
  /** The first few of the changed files. `count` has the number of all. */
  files: string[];
  count: number;
  /** The beginning of the patch to those files. */
  diff: string;
  /** What happened when verify ran with those files as they were before the task. */
  finding: string;
  /** The files are not tests. The task made them and verify needs them, but they are not on the task's branch. */
  areOffBranch?: boolean;
}

export function isVerified(evidence?: Pick<Verification, "exitCode" | "changedTests">): boolean {
  return evidence?.exitCode === 0 && !evidence.changedTests;
}

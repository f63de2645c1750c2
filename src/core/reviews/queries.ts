import { ruleOfTask } from "../rules/effective-rule.js";
import type { State } from "../state.js";
import type { Task } from "../tasks/rows.js";
import type { Opinion } from "./rows.js";
import type { ReviewAllowance } from "./verdict.js";

/** Returns the opinion of a task's latest work. A rule that has lost its reviewer has none, as that work may be new. */
export function opinionOf(state: State, task: Task): Opinion | undefined {
  const opinion = task.review && ruleOfTask(state, task).review && task.review.opinion;
  // A task that did not finish may have changed its work since the approval.
  const isUnfinished = task.state === "failed" || task.state === "stopped";
  return isUnfinished && opinion?.verdict === "approved" ? undefined : opinion;
}

export function allowanceOf(state: State, task: Task): ReviewAllowance {
  const { returns = 0, hasMissed } = task.review ?? {};
  return { mayReturn: returns < (ruleOfTask(state, task).review?.returns ?? 0), mayRetry: !hasMissed };
}

/** Whether the task's work goes onto a goal's branch, which with a reviewer takes a round of its own. */
export function landsOnGoal({ todo, cloned }: Task): boolean {
  return todo !== undefined && cloned === true;
}

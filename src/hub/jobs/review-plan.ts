import { allowanceOf, landsOnGoal } from "../../core/reviews/queries.js";
import type { Round } from "../../core/rounds/rows.js";
import { ruleOfTask } from "../../core/rules/effective-rule.js";
import type { Rule } from "../../core/rules/rule.js";
import type { State } from "../../core/state.js";
import type { Task } from "../../core/tasks/rows.js";
import type { ReviewedWork, ReviewPlan } from "../../runner/review/plan.js";
import type { Store } from "../../store/store.js";
import { readPatch } from "../../views/diff.js";

/** A round's part in its task's review. Undefined if the task has none. */
export function reviewPlan(state: State, rule: Rule, task: Task, { role }: Round): ReviewPlan | undefined {
  if (role === "landing") return { role };
  if (role)
    return { role, prompt: rule.review?.prompt, allowance: allowanceOf(state, task), mustLand: landsOnGoal(task) };
  const { opinion, digest } = task.review ?? {};
  const judged = opinion && opinion.verdict !== "failed" ? { digest } : undefined;
  return rule.review && { role: "author", judged, wasVerified: task.evidence !== undefined };
}

export function reviewedWork({ state, log }: Store, task: Task): ReviewedWork {
  const { summary, changes, diffSeq, review } = task;
  const { prompt, skill } = ruleOfTask(state, task);
  const instructions = [prompt, skill && `Follow the skill ${skill}.`].filter(Boolean).join("\n");
  const diff = readPatch(log, diffSeq);
  return { instructions, summary, diff, changes, earlierObjections: review?.earlierObjections };
}

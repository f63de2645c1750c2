import type { TaskId } from "../core/ids.js";
import { effectiveRuleOf, shellText } from "../core/rules/effective-rule.js";
import { agentOf } from "../core/rules/rule.js";
import type { State } from "../core/state.js";
import type { Task } from "../core/tasks/rows.js";
import { iso } from "./items.js";

const MAX_FILES_LISTED = 100;

/** A one-off task that has just been recorded, with the settings that were chosen, guessed or borrowed for it. */
export interface StartedTask {
  task: TaskId;
  rule: string;
  agent: string;
  directory?: string;
  workspace: "clone" | "in-place";
  /** The branch or commit that the clone starts from. */
  base?: string;
  setup?: string;
  verify?: string;
  /** The kind of forge on which the work becomes a pull request. */
  deliver?: string;
  /** The checkout's uncommitted files, which the clone will not have. `files` has the first 100. */
  leftOut: { files: string[]; count: number };
  startsAt?: string;
}

export function startedTaskView(state: State, task: Task, uncommitted: string[]): StartedTask {
  const rule = effectiveRuleOf(state, task);
  const { clone, verify } = rule;
  return {
    task: task.id,
    rule: task.rule,
    agent: agentOf(rule).name,
    directory: rule.cwd,
    workspace: clone ? "clone" : "in-place",
    base: clone && (clone.base ?? "HEAD").replace(/^refs\/heads\//, ""),
    setup: clone?.setup && shellText(clone.setup),
    verify: verify && shellText(verify),
    deliver: rule.deliver?.forge,
    leftOut: { files: uncommitted.slice(0, MAX_FILES_LISTED), count: uncommitted.length },
    startsAt: task.sleep?.cause === "start" ? iso(task.sleep.until) : undefined,
  };
}

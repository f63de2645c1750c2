import { notify, withdrawNotice } from "../cards/lifecycle.js";
import type { Decision } from "../handlers.js";
import type { TaskId } from "../ids.js";
import { stillRefused } from "../network/hosts.js";
import { ruleOfTask } from "../rules/effective-rule.js";
import type { State } from "../state.js";
import { titleOf, type Task } from "./rows.js";
import { subjectKey } from "./subjects.js";

// The notices that a task gives when it ends. The rule's `tell` turns most of them on or off.

const MAX_FILES_NAMED = 20;

/** Gives the rule's notice of a failed task. Further failures update the same notice, but a one-off task has its own. */
export function* notifyFailure(state: State, failed: Task, error?: string): Decision {
  const { id: task, rule } = failed;
  const failures = failed.oneOff ? 1 : (state.get("rules", rule).failures ?? 1);
  if (!failed.oneOff) yield* withdrawNotice(state, `recovered:${rule}`);
  const { changes, cloned } = state.get("tasks", task);
  const mayRetry = !isRunByOthers(state, failed) && !failed.pull?.merged;
  const left = cloned ? undefined : changes?.uncommitted?.slice(0, MAX_FILES_NAMED);
  if (ruleOfTask(state, failed).tell !== "never")
    yield* notify(
      state,
      { about: "task-failed", error, failures, left, mayRetry },
      { task, rule },
      failureNoticeKey(failed),
    );
}

/** Whether a goal or a program decides when the task's work is done again, so that a person cannot reopen the task. */
export function isRunByOthers(state: State, task: Task): boolean {
  const { origin, rule } = state.get("rules", task.rule);
  return task.goal !== undefined || rule.loop === true || origin === "try";
}

/** Returns the key of the notice that tells of the task's failure. */
export function failureNoticeKey({ id, rule, oneOff }: Task): string {
  return oneOff ? `failed-task:${id}` : `failed:${rule}`;
}

/** Gives a notice, whatever the rule's `tell`, if verify passed only with the task's changes to the tests. */
export function* notifyChangedTests(state: State, task: TaskId): Decision {
  const { rule, evidence, goal } = state.get("tasks", task);
  if (evidence?.changedTests && goal === undefined)
    yield* notify(state, { about: "tests-changed", ...evidence.changedTests }, { task, rule });
}

/** Replaces the rule's failure notice with a notice of recovery, if two or more tasks had failed in a row. */
export function* notifyRecovery(state: State, { id: task, rule, oneOff }: Task): Decision {
  const { failures = 0, rule: definition } = state.get("rules", rule);
  if (failures < 2 || oneOff) return;
  yield* withdrawNotice(state, `failed:${rule}`);
  if (definition.tell !== "never")
    yield* notify(state, { about: "recovered", failures }, { task, rule }, `recovered:${rule}`);
}

/** Gives a task's result as a new notice, so that it makes a sound. It replaces the subject's previous result. */
export function* notifyResult(state: State, task: TaskId, outcome: "done" | "nothing"): Decision {
  const row = state.get("tasks", task);
  const { rule, subject, source, scheduled, summary, clone, pull, hosts } = row;
  const { tell = isTalkedToInChat(state, row) && "always" } = ruleOfTask(state, row);
  if (tell !== "always") return;
  const about = scheduled || subject === undefined ? subject : subjectKey({ subject, source });
  const key = about === undefined ? undefined : `result:${JSON.stringify([rule, about])}`;
  if (key) yield* withdrawNotice(state, key, "superseded");
  const result = {
    outcome,
    subject: scheduled ? undefined : titleOf(row),
    summary,
    branch: pull ? undefined : clone?.branch,
    url: pull?.url,
    files: clone?.files,
    refusedHosts: hosts && stillRefused(hosts),
  };
  yield* notify(state, { about: "result", ...result }, { task, rule }, key);
}

/** Whether the task's last message came from a channel, where its writer has no other way to learn the result. */
function isTalkedToInChat(state: State, { messages }: Task): boolean {
  const by = messages && state.get("messages", `m${messages.last}`).by;
  return by !== undefined && state.channels().some(({ id }) => by.startsWith(`${id}:`));
}

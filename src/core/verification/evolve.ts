import { put, update, updateById } from "../changes.js";
import type { Evolvers } from "../handlers.js";
import type { Task } from "../tasks/rows.js";
import type { VerificationFact } from "./facts.js";
import type { Verification } from "./rows.js";

export const verificationEvolvers: Evolvers<VerificationFact> = {
  "verify.finished"(state, fact) {
    const task = state.get("tasks", fact.task);
    return [update("tasks", task, withEvidence(task, fact, fact.seq))];
  },
  "task.climbed"(state, { task: id, rung }) {
    const task = state.get("tasks", id);
    // The next agent on the ladder starts with a fresh `noProgress` allowance.
    const since = { ...task.since, "no-progress": task.progress["no-progress"] };
    return [update("tasks", task, { rung, session: undefined, since })];
  },
  "lesson.kept": (_, { lesson: id, rule, task, text, at }) => [put("lessons", { id, rule, task, text, at })],
  "lesson.forgotten": (state, { lesson }) => [updateById(state, "lessons", lesson, { forgotten: true })],
};

/** Returns the fields of a task that a verification changes. `outputSeq` is the fact whose body is its output. */
export function withEvidence(task: Task, verification: Omit<Verification, "output">, outputSeq: number): Partial<Task> {
  const { exitCode, commit, uncommitted, signature, hasConflicts, failedAtStart, changedTests } = verification;
  const isRepeat = exitCode !== 0 && signature === task.evidence?.signature;
  return {
    evidence: { exitCode, commit, uncommitted, signature, hasConflicts, failedAtStart, changedTests, outputSeq },
    progress: { ...task.progress, "no-progress": isRepeat ? task.progress["no-progress"] + 1 : 0 },
    since: isRepeat ? task.since : { ...task.since, "no-progress": 0 },
  };
}

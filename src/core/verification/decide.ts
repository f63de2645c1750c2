import { Refused, type Deciders, type Decision } from "../handlers.js";
import type { Round } from "../rounds/rows.js";
import { ruleOfTask } from "../rules/effective-rule.js";
import type { State } from "../state.js";
import { endTask } from "../tasks/lifecycle.js";
import type { Task } from "../tasks/rows.js";
import type { VerificationCommand } from "./commands.js";
import type { Verification } from "./rows.js";

const MAX_LESSONS = 10;

export const verificationDeciders: Deciders<VerificationCommand> = {
  *"forget-lesson"(state, { lesson, by }) {
    const row = state.find("lessons", lesson);
    if (!row || row.forgotten) throw new Refused({ code: "unknown-id", id: lesson });
    yield { type: "lesson.forgotten", lesson, by };
  },
};

/** Records a verification, and returns whether it passed. After a failure the task runs again, one rung higher. */
export function* applyVerification(
  state: State,
  task: Task,
  round: Round,
  verification: Verification,
  lesson?: string,
): Decision<boolean> {
  const { output, ...evidence } = verification;
  yield { type: "verify.finished", task: task.id, round: round.id, ...evidence, body: JSON.stringify(output) };

  const rule = ruleOfTask(state, task);
  if (evidence.exitCode === 0) {
    // A lesson is kept only from a task that failed verify and then passed, which shows that the agent has learnt.
    const hadFailed = task.evidence !== undefined && task.evidence.exitCode !== 0 && !task.evidence.hasConflicts;
    if (rule.learn && hadFailed && lesson && !evidence.changedTests) yield* keepLesson(state, task, lesson);
    return true;
  }
  if (task.submission) {
    yield* endTask(state, task.id, "failed", { cause: "error", error: `verify exited with code ${evidence.exitCode}` });
    return false;
  }
  const rung = (task.rung ?? 0) + 1;
  const next = rule.agents[rung];
  // A conflict is no fault of the agent's, and its session knows best what the work was meant to do.
  if (next && !evidence.hasConflicts) yield { type: "task.climbed", task: task.id, rung, agent: next.name };
  yield { type: "task.queued", task: task.id, cause: "again" };
  return false;
}

/** Keeps a lesson for the task's rule, and forgets the oldest if the rule has too many. */
function* keepLesson(state: State, { id: task, rule }: Task, text: string): Decision {
  const known = state.lessonsOf(rule);
  if (known.some((lesson) => lesson.text === text)) return;
  for (const { id } of known.slice(0, 1 - MAX_LESSONS)) yield { type: "lesson.forgotten", lesson: id, by: "autoloop" };
  yield { type: "lesson.kept", lesson: `l${state.nextNumber("lessons")}`, rule, task, text };
}

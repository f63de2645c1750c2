import { notify } from "../cards/lifecycle.js";
import { Refused, type Deciders, type Decision } from "../handlers.js";
import type { TaskId } from "../ids.js";
import type { RoundResult } from "../rounds/results.js";
import type { Round } from "../rounds/rows.js";
import { effectiveRuleOf } from "../rules/effective-rule.js";
import { agentOf, type Rule } from "../rules/rule.js";
import type { State } from "../state.js";
import type { Task } from "../tasks/rows.js";
import { attachmentOf, isAttachment, isInTheWay, writtenDirectory } from "./holds.js";
import type { AttachmentCommand, AttachRefusal } from "./types.js";

export const attachmentDeciders: Deciders<AttachmentCommand> = {
  *"attach-task"(state, { task: id, by, terminal, place, today }) {
    const task = state.find("tasks", id);
    if (!task) throw new Refused({ code: "unknown-id", id });
    const refusal = refusalToAttach(state, task, place);
    const { session } = task;
    if (refusal || !session) throw new Refused(refusal ?? { code: "not-attachable", task: id, cause: "no-session" });
    const { directory, workTree, cloned } = place;
    yield {
      type: "attachment.started",
      round: `r${state.nextNumber("rounds")}`,
      task: id,
      rule: task.rule,
      version: state.get("rules", task.rule).version,
      access: attachedRuleOf(state, task).access,
      directory,
      workTree,
      cloned,
      number: task.rounds,
      agent: session.agent,
      session: session.id,
      resumed: true,
      date: today.date,
      chain: task.chain,
      hops: task.hops,
      through: task.given,
      attachedBy: by,
      terminal,
    };
  },
};

/** A task's rule as it applies while a person is attached: a fallback that has the session keeps it. */
export function attachedRuleOf(state: State, task: Task): Rule {
  return effectiveRuleOf(state, { ...task, state: "running", review: undefined });
}

/** Says why a person cannot attach to the task now. No pause, budget or slot is a reason: those bound unattended work. */
export function refusalToAttach(
  state: State,
  task: Task,
  place: AttachmentCommand["place"],
): AttachRefusal | undefined {
  const about = { code: "not-attachable", task: task.id } as const;
  const { session, worker } = task;
  if (worker !== undefined) return { ...about, cause: "worker", worker };
  const rule = attachedRuleOf(state, task);
  const workplace = { ...place, access: rule.access };
  const job = state.runningJobs().find((each) => isInTheWay(each, task, workplace));
  if (job && isAttachment(job)) return { ...about, cause: "attached", holder: job.task, by: job.attachedBy };
  if (job) return { ...about, cause: "busy", holder: job.task };

  if (!session?.transcript || task.directory === undefined) return { ...about, cause: "no-session" };
  const agent = agentOf(rule, task.rung);
  if (agent.name !== session.agent || agent.use !== session.use)
    return { ...about, cause: "agent-changed", agent: agent.name };
  // Tasks that reuse a session also share a folder and a branch, which are the latest one's.
  const heir = state.lastHeirOf(task);
  if (heir) return { ...about, cause: "session-passed-on", holder: heir.id };
  if (task.isUndone) return { ...about, cause: "undone" };

  const directory = task.keepsDirectory ? undefined : writtenDirectory(workplace);
  const keeper = directory && state.directoryKeepers(directory).find((other) => other.worker === undefined);
  return keeper ? { ...about, cause: "directory-kept", holder: keeper.id } : undefined;
}

/** Has the runner of a task's attachment close the CLI, if the task has one. */
export function* stopAttachment(state: State, task: TaskId, by: string): Decision {
  const round = attachmentOf(state, task);
  if (round && !round.isStopped) yield { type: "attachment.stopped", round: round.id, task, by };
}

/** Records what an attachment has changed and spent. Whatever its result, the task's state stays as it is. */
export function* finishAttachment(state: State, { id: round, task, rule }: Round, result: RoundResult): Decision {
  const { kind, usage, transcript, keepsDirectory, clone, changes, tookMs, diff = "" } = result;
  yield {
    type: "attachment.finished",
    round,
    task,
    outcome: kind === "replied" ? "detached" : kind,
    summary: "error" in result ? result.error : undefined,
    usage,
    transcript,
    keepsDirectory,
    clone,
    changes,
    tookMs,
    // A runner that died may have changed anything.
    isChanged: kind === "lost" || result.isChanged,
  };
  if (changes && kind !== "lost") yield { type: "diff.stored", task, body: JSON.stringify(diff) };
  for (const notice of result.notices ?? []) yield* notify(state, notice, { task, rule });
}

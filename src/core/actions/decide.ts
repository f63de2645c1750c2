import { notify } from "../cards/lifecycle.js";
import type { Answer } from "../cards/rows.js";
import type { Deciders, Decision } from "../handlers.js";
import type { ActionId, CardId, TaskId } from "../ids.js";
import { wakeForMessages } from "../messages/wake.js";
import { finishStep } from "../pulls/results.js";
import { mayHaveRunSinceBackup } from "../restore/since-backup.js";
import type { State } from "../state.js";
import { holdAtLimit } from "../tasks/lifecycle.js";
import { hasEnded } from "../tasks/rows.js";
import { recordProposal, requestApproval } from "./approval.js";
import type { ActionCommand } from "./commands.js";
import type { ActionResult, AskedAgain, Proposal } from "./proposal.js";
import type { Action } from "./rows.js";

export const actionDeciders: Deciders<ActionCommand> = { "finish-action": finishAction };

/**
 * Records a command that an agent wants run, with the gate's verdict: approved, rejected, or put to a person. A person
 * is always asked if an earlier approval came to nothing (`again`), or if the command may have run before a restore.
 */
export function* proposeAction(state: State, task: TaskId, proposal: Proposal, again?: AskedAgain): Decision {
  const isDoubted = mayHaveRunSinceBackup(state, state.get("tasks", task)) || undefined;
  if (proposal.verdict === "ask" || again || (proposal.verdict === "auto" && isDoubted))
    return yield* requestApproval(state, task, { proposal, again, isDoubted });

  const action = yield* recordProposal(state, task, proposal);
  if (proposal.verdict === "auto")
    yield { type: "action.approved", action, task, by: "gate.auto", command: proposal.command };
  else yield { type: "action.rejected", action, task, by: "the gate", text: proposal.reason };
  yield { type: "task.queued", task, cause: "action" };
}

export function* applyApprovalAnswer(state: State, id: ActionId, card: CardId, answer: Answer): Decision {
  const { by, option, text, edit } = answer;
  const { task, command } = state.get("actions", id);
  if (option === "approve")
    yield { type: "action.approved", action: id, task, by, command: edit ?? command, text, card };
  else yield { type: "action.rejected", action: id, task, by, text };
}

export function* finishAction(state: State, { action: id, result }: ActionCommand, now: number): Decision {
  const action = state.get("actions", id);
  // Several hubs may report the same result. Only the first report counts.
  if (action.state !== "running") return;

  const exitCode = result.kind === "ran" ? result.exitCode : undefined;
  const hasDiff = result.kind === "changed" ? Boolean(result.diff) : undefined;
  const body = JSON.stringify((result.kind === "changed" ? result.diff : "output" in result && result.output) || "");
  yield { type: "action.finished", action: id, task: action.task, outcome: result.kind, exitCode, hasDiff, body };

  yield* applyActionResult(state, action, result, now);
  // Words from before a command was cut off do not show that the person has checked on it, so its card stays.
  if (result.kind !== "unknown" || action.proposal.step) yield* wakeForMessages(state, action.task);
}

function* applyActionResult(state: State, action: Action, result: ActionResult, now: number): Decision {
  const task = state.get("tasks", action.task);
  const { command, proposal } = action;
  if (proposal.step && (result.kind === "stepped" || !hasEnded(task)))
    return yield* finishStep(state, action.id, proposal.step, result, now);
  if (result.kind === "stepped") return;
  if (result.kind === "unknown") {
    const owner = { task: task.id, rule: task.rule };
    // The command may have run. A person must check before the agent resumes, or the agent might run it again.
    if (!hasEnded(task))
      yield* holdAtLimit(state, task, { about: "action-unknown", task: task.id, command, error: result.error });
    if (hasEnded(state.get("tasks", task.id))) yield* notify(state, { about: "action-cut-off", command }, owner);
  } else if (!hasEnded(task)) {
    if (result.kind === "ran") yield { type: "task.queued", task: task.id, cause: "action" };
    else yield* askAgain(state, action, result);
  }
}

function askAgain(state: State, action: Action, result: ActionResult & { kind: "changed" | "not-started" }): Decision {
  const { task, command, proposal } = action;
  if (result.kind === "not-started")
    return proposeAction(state, task, { ...proposal, command }, { error: result.error });
  const [from, to] = [proposal, result.proposal].map(({ binding }) => binding?.git?.head);
  const head = from && to && from !== to ? { from, to } : undefined;
  return proposeAction(state, task, { ...result.proposal, command }, { changed: result.parts, head });
}

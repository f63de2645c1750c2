import { put, update, updateById, type RowChange } from "../changes.js";
import type { Evolvers } from "../handlers.js";
import type { ActionId } from "../ids.js";
import { outdateCopies } from "../outbox/evolve.js";
import type { State } from "../state.js";
import type { Task } from "../tasks/rows.js";
import type { ActionFact } from "./facts.js";
import type { Action } from "./rows.js";

export const actionEvolvers: Evolvers<ActionFact> = {
  "action.proposed"(state, { action: id, task, proposal }) {
    const proposed = put("actions", { id, task, proposal, command: proposal.command, state: "proposed" });
    if (!proposal.input) return [proposed];
    // A `runLoop` round that stops for approval has done nothing yet, so it does not count against the loop's rounds.
    const { progress } = state.get("tasks", task);
    return [proposed, updateById(state, "tasks", task, { progress: { ...progress, rounds: progress.rounds - 1 } })];
  },
  "action.approved": (state, { action, task, command, text, card }) =>
    state.get("actions", action).proposal.isTool
      ? settleAction(state, action, { state: "granted", command, text, card })
      : [
          updateById(state, "actions", action, { state: "approved", command, text, card }),
          updateById(state, "tasks", task, { action }),
        ],
  "action.rejected": (state, { action, text }) => settleAction(state, action, { state: "rejected", text }),
  "action.withdrawn": (state, { action }) => [
    ...settleAction(state, action, { state: "withdrawn" }, { action: undefined }),
    ...markNotRun(state, state.get("actions", action)),
  ],
  "action.started"(state, { action, task, rule, version, access, worker, directory, workTree, cloned, at }) {
    const execution = { rule, version, access, worker, directory, workTree, cloned, startedAt: at };
    return [
      updateById(state, "actions", action, { state: "running", ...execution }),
      updateById(state, "tasks", task, { state: "running", changedAt: at, action: undefined }),
    ];
  },
  "action.finished"(state, { action: id, task, outcome, exitCode, hasDiff, seq, at }) {
    if (outcome !== "changed" && outcome !== "not-started") {
      const end = outcome === "stepped" ? "ran" : outcome;
      return settleAction(state, id, { state: end, exitCode, outputSeq: seq, finishedAt: at });
    }
    const action = state.get("actions", id);
    const { diffSeq, ownDiffSeq = diffSeq } = state.get("tasks", task);
    return [
      update("actions", action, { state: "dropped" }),
      ...markNotRun(state, action),
      ...(hasDiff === undefined
        ? []
        : [updateById(state, "tasks", task, { diffSeq: hasDiff ? seq : undefined, ownDiffSeq })]),
    ];
  },
};

/** Makes the card on which an action was approved say that nothing ran. */
function markNotRun(state: State, action: Action): RowChange[] {
  const card = action.card && { ...state.get("cards", action.card), didNotRun: true };
  return card ? [put("cards", card), ...outdateCopies(state, card)] : [];
}

/** Updates an action, and adds it to what its task's next round is told. */
function settleAction(state: State, id: ActionId, fields: Partial<Action>, ofTask?: Partial<Task>): RowChange[] {
  const action = state.get("actions", id);
  const settled = update("actions", action, fields);
  const task = state.get("tasks", action.task);
  // The agent did not propose a push or a merge, and hears of those only through the pull request's feedback.
  if (action.proposal.step) return ofTask ? [settled, update("tasks", task, ofTask)] : [settled];
  const news = { ...task.news, actions: [...new Set([...(task.news.actions ?? []), id])] };
  return [settled, update("tasks", task, { ...ofTask, news })];
}

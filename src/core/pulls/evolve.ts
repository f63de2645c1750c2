import { update, type RowChange } from "../changes.js";
import type { Evolvers } from "../handlers.js";
import type { TaskId } from "../ids.js";
import { hasUnreadMessages } from "../messages/rows.js";
import type { State } from "../state.js";
import type { Task } from "../tasks/rows.js";
import { withEvidence } from "../verification/evolve.js";
import type { PullFact } from "./facts.js";
import type { Pull } from "./rows.js";
import { needsPerson } from "./waits.js";

export const pullEvolvers: Evolvers<PullFact> = {
  "pull.pushed"(state, { task: id, repo, number, url, branch, fork, commit: pushed, isSigned, at: since }) {
    const task = state.get("tasks", id);
    // A follow-up pull request inherits nothing from the task's earlier one.
    const earlier = task.pull?.number === number ? task.pull : undefined;
    const { comments = [], tries, approval, isEnqueued } = earlier ?? {};
    // A push that changed nothing counts as a try, or a forge that shows an old head would set off pushes without end.
    const progress =
      earlier?.pushed === pushed ? { ...nextTry(earlier), wasCurrent: true } : { tries, replaced: earlier?.pushed };
    const wantsFollowUp = hasUnreadMessages(task) || undefined;
    const standing = approval?.commit === pushed ? approval : undefined;
    const kept = { wantsFollowUp, ...progress, comments, isEnqueued, approval: standing };
    return [update("tasks", task, { pull: { repo, number, url, branch, fork, pushed, isSigned, since, ...kept } })];
  },
  "pull.returned": (state, { task, comments = [], failure, seq }) =>
    updatePull(
      state,
      task,
      (pull) => ({ comments: [...pull.comments, ...comments], failure: failure ?? pull.failure, ...BACK_TO_AGENT }),
      ({ news }) => ({ news: { ...news, feedbackSeq: seq } }),
    ),
  "pull.waiting": (state, { task, waitsFor, isRenewed, at }) =>
    updatePull(state, task, (pull) => ({
      waitsFor,
      tries: isRenewed ? undefined : pull.tries,
      // The time that a person has taken does not count against the checks.
      since: needsPerson(pull.waitsFor) ? at : pull.since,
    })),
  "pull.updated"(state, { task, action, update: done, keepsApproval, seq }) {
    if (!done) return updatePull(state, task, (pull) => ({ ...nextTry(pull), wasCurrent: true }));
    const { verification, clone, changes } = done;
    const { exitCode, commit } = verification;
    const carried = ({ approval }: Pull) => (keepsApproval && approval && commit ? { ...approval, commit } : undefined);
    return updatePull(
      state,
      task,
      (pull) => (exitCode === 0 ? { ...nextTry(pull), approval: carried(pull) } : BACK_TO_AGENT),
      (row) => ({
        ...withEvidence(row, verification, state.get("actions", action).outputSeq ?? 0),
        clone,
        retries: 0,
        ...(changes && { changes, diffSeq: seq, ownDiffSeq: undefined }),
      }),
    );
  },
  "pull.signed": (state, { task, from, commit }) =>
    updatePull(
      state,
      task,
      ({ approval }) => ({ approval: approval?.commit === from ? { ...approval, commit } : undefined }),
      ({ evidence, clone }) => ({ evidence: evidence && { ...evidence, commit }, clone: { ...clone, commit } }),
    ),
  "pull.deferred"(state, { task, commit, base, queued }) {
    const approval = { commit, base, queued, rounds: state.get("tasks", task).rounds };
    return updatePull(state, task, (pull) => ({
      ...nextTry(pull),
      approval,
      refusal: undefined,
      ...(queued && { isEnqueued: true }),
    }));
  },
  "pull.dequeued": (state, { task }) => updatePull(state, task, () => ({ isEnqueued: undefined })),
  "pull.refused": (state, { task, error }) =>
    updatePull(state, task, () => ({ refusal: error, approval: undefined, waitsFor: undefined })),
  "pull.merged": (state, { task, commit, since }) =>
    updatePull(state, task, (pull) => ({
      merged: commit,
      since: since ?? pull.since,
      waitsFor: undefined,
      isEnqueued: undefined,
    })),
};

/** What a pull request forgets when its task goes back to the agent. */
const BACK_TO_AGENT = { approval: undefined, waitsFor: undefined, tries: undefined, wasCurrent: undefined };

/** Returns a task's pull request as it is once a person has asked the task for more work. */
export function withFollowUp(pull: Pull | undefined): Pull | undefined {
  return pull && { ...pull, ...BACK_TO_AGENT, wantsFollowUp: true };
}

function nextTry({ tries = 0 }: Pull): Partial<Pull> {
  return { tries: tries + 1, waitsFor: undefined };
}

/** Changes a task's pull request, if it has one, and with `changeTask` the rest of its row. */
function updatePull(
  state: State,
  id: TaskId,
  changePull: (pull: Pull) => Partial<Pull>,
  changeTask?: (task: Task) => Partial<Task>,
): RowChange[] {
  const task = state.get("tasks", id);
  const { pull } = task;
  return [update("tasks", task, { ...changeTask?.(task), pull: pull && { ...pull, ...changePull(pull) } })];
}

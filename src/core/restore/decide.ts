import { finishAction } from "../actions/decide.js";
import { unusedGrants } from "../actions/grants.js";
import type { Action } from "../actions/rows.js";
import { notify, openCard, withdrawNotice } from "../cards/lifecycle.js";
import type { Deciders, Decision } from "../handlers.js";
import type { TaskId } from "../ids.js";
import { queueReminders } from "../outbox/copies.js";
import { finishRound } from "../rounds/finish.js";
import { isRound } from "../rounds/job.js";
import { pauseRules } from "../rules/decide.js";
import { EVERY_RULE } from "../rules/rows.js";
import type { State } from "../state.js";
import { awaitCard } from "../tasks/lifecycle.js";
import { hasEnded } from "../tasks/rows.js";
import type { RestoreCommand } from "./commands.js";
import { lossMarkOf } from "./since-backup.js";

export const restoreDeciders: Deciders<RestoreCommand> = { "restore-home": restoreHome };

/**
 * Makes a restored log, or one that has lost its latest facts, safe to use. Whatever the log shows as about to happen
 * may have happened already, so all rules are paused and every pending approval is asked about again.
 */
function* restoreHome(state: State, command: RestoreCommand, now: number): Decision {
  const { by, takenAt, notes, lost, followed = [] } = command;
  const paused = state.pauses().flatMap(({ id }) => (id === EVERY_RULE ? [] : id));
  yield { type: "home.restored", by, takenAt, lost };
  yield* pauseRules(state, by);
  yield* withdrawNotice(state, "restored", "superseded");
  for (const { id: card, task, topic } of state.openCards()) {
    // A chat service may still deliver an old press, so the card's buttons are revoked and a decision is sent again.
    yield { type: "card.reissued", card, task };
    if (topic.kind !== "notice") yield* queueReminders(state, card);
  }

  // A pause does not hold running jobs: a hub would find them without a runner and start them again. So they end here.
  for (const job of state.runningJobs().filter(({ id }) => !followed.includes(id))) {
    if (isRound(job)) {
      // The round's time ends at the backup, or the backup's age would count against the task's time limit.
      const tookMs = Math.max(takenAt - job.startedAt, 0);
      yield* finishRound(state, job.id, { ...notes[job.id], kind: "lost", tookMs }, now);
    } else {
      const result = { kind: "unknown", error: lost ? "the log broke off" : "the backup was taken" } as const;
      yield* finishAction(state, { type: "finish-action", action: job.id, result }, now);
    }
  }
  for (const task of state.activeRules().flatMap(({ id }) => state.unfinishedTasks({ rule: id }))) {
    for (const action of pendingApprovals(state, task)) yield* askWhetherRan(state, action);
    if (state.get("tasks", task).pull?.approval)
      yield { type: "pull.refused", task, error: "the log was restored, and may lack what happened next" };
  }
  yield* notify(state, { about: "restored", takenAt, paused, lost }, { once: lost && lossMarkOf(lost) }, "restored");
}

/** Returns the task's approved actions that have not run. Of a delivery's steps, only a merge is unsafe to repeat. */
function pendingApprovals(state: State, id: TaskId): Action[] {
  const task = state.get("tasks", id);
  const approved = task.action && state.get("actions", task.action);
  const isRepeatable = approved?.proposal.step && approved.proposal.step.do !== "merge";
  return [...(approved && !isRepeatable ? [approved] : []), ...unusedGrants(state, task)];
}

function* askWhetherRan(state: State, { id: action, task, command }: Action): Decision {
  yield { type: "action.doubted", action, task };
  const owner = { task, rule: state.get("tasks", task).rule };
  if (!hasEnded(state.get("tasks", task))) {
    // The card has no key, so that it is not folded into a limit's card that the task already awaits.
    const topic = { kind: "limit", about: "action-unknown", task, command, isDoubted: true } as const;
    yield* awaitCard(state, task, () => openCard(state, topic, owner));
  }
  if (hasEnded(state.get("tasks", task))) yield* notify(state, { about: "action-cut-off", command }, owner);
}

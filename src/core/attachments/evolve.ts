import { merge, put, update, updateById, type RowChange } from "../changes.js";
import type { FactOf } from "../facts.js";
import type { Evolvers } from "../handlers.js";
import { chargeUsage } from "../limits/evolve.js";
import { isUncharged } from "../rounds/results.js";
import type { State } from "../state.js";
import { hasEnded, type Session } from "../tasks/rows.js";
import { latestTasks } from "../tasks/subjects.js";
import type { AttachmentFact } from "./types.js";

export const attachmentEvolvers: Evolvers<AttachmentFact> = {
  "attachment.started"(state, { type: _type, seq: _seq, id: _id, at, round: id, ...details }) {
    const task = state.get("tasks", details.task);
    const session = task.session && { ...task.session, isAttached: true };
    return [put("rounds", { id, ...details, startedAt: at }), update("tasks", task, { session })];
  },
  "attachment.stopped": (state, { round }) => [updateById(state, "rounds", round, { isStopped: true })],
  "attachment.finished": attachmentFinished,
};

function attachmentFinished(state: State, fact: FactOf<"attachment.finished">): RowChange[] {
  const { outcome, summary, usage, transcript, tookMs = Infinity, at } = fact;
  const round = state.get("rounds", fact.round);
  const task = state.get("tasks", fact.task);
  const released = ({ session }: typeof task) =>
    session?.id === round.session ? sessionAfter(session, transcript) : session;
  const heirs = latestTasks(state, task.rule, task.subject).filter(
    (other) => other.id !== task.id && other.session?.id === round.session,
  );
  // A task that goes on is verified again before it ends. One that has ended must not claim that of changed work.
  const isOutdated = hasEnded(task) && fact.isChanged;
  return [
    update("rounds", round, { finishedAt: Math.min(at, round.startedAt + tookMs), outcome, summary, usage }),
    update("tasks", task, {
      session: released(task),
      detachedAt: at,
      keepsDirectory: hasEnded(task) ? undefined : (fact.keepsDirectory ?? task.keepsDirectory),
      clone: fact.clone ?? task.clone,
      changes: fact.changes ?? task.changes,
      // A review is of the work as it was, so the author goes first again.
      review: fact.isChanged ? undefined : task.review,
      ...(isOutdated && { evidence: undefined, diffSeq: undefined, ownDiffSeq: undefined }),
    }),
    ...heirs.map((heir) => update("tasks", heir, { session: released(heir) })),
    ...(isUncharged(outcome, usage) ? [] : chargeUsage(state, task, round, usage)),
  ];
}

/** A conversation that the person has begun in the CLI knows nothing of the task, so it gets a recap and all the messages. */
function sessionAfter(session: Session, left: Session["transcript"]): Session {
  const isNew = left !== undefined && left.id !== session.transcript?.id;
  const transcript = isNew ? left : session.transcript && merge(session.transcript, left ?? {});
  return merge(session, { isAttached: undefined, transcript }, isNew ? { isBehind: true, heard: undefined } : {});
}

import { numberOf, type ChainId } from "../ids.js";
import type { RuleRow } from "../rules/rows.js";
import type { State } from "../state.js";
import type { Task } from "./rows.js";

/** Groups a rule's queued tasks into queues. Whatever holds a queue's first task holds them all, so only that one is tried. */
export function queueKeyOf(task: Task): string {
  const { directory = "", worker = "", rung = 0, rounds, goal, todo, submission } = task;
  const flags = [task.cloned, task.keepsDirectory, task.action].map(Boolean);
  const forGoal = goal === undefined ? [] : [goal, Boolean(todo), Boolean(submission)];
  const ownSettings = task.oneOff ? [task.oneOff.settings] : [];
  // A task that waits for its own stopped round or for an attached person has a queue to itself, and so have the tasks
  // of a chosen agent.
  const attached = task.session?.isAttached ? task.session.id : undefined;
  const apart = task.stoppedRound ?? attached ?? task.agent?.name ?? "";
  return JSON.stringify([directory, ...flags, rung, rounds > 0, worker, ...forGoal, ...ownSettings]) + apart;
}

/** Yields the queued tasks to try next. The rule that has waited longest goes first, with its oldest task first. */
export function* startCandidates(state: State, chains?: ChainId[]): Generator<Task, void, void> {
  const waiting = state.rulesWithQueuedTasks().map((rule) => state.get("rules", rule));
  for (const { id: rule } of waiting.toSorted((a, b) => lastTurn(a) - lastTurn(b))) {
    const heads = (chains ?? [undefined]).flatMap((chain) => state.queueHeads(rule, chain));
    yield* heads.toSorted((a, b) => a.queuedSeq - b.queuedSeq);
  }
}

function lastTurn({ lastRound }: RuleRow): number {
  return lastRound ? numberOf(lastRound) : 0;
}

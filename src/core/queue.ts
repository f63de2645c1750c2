import { numberOf, type ChainId } from "./ids.js";
import type { RuleRow, Task } from "./rows.js";
import type { State } from "./state.js";

/** Tasks that have begun each have a directory of their own choosing, so one held task says little of the next. */
const BEGUN_LOOKAHEAD = 8;

/**
 * The queued tasks worth trying next, best first: the rule that has waited longest for a turn, and within it the
 * task that has waited longest. Only the head of each line is read, however long the line is.
 */
export function* candidates(state: State, chains?: ChainId[]): Generator<Task, void, void> {
  for (const { id: rule } of state.activeRules().toSorted((a, b) => lastTurn(a) - lastTurn(b))) {
    const heads = (chains ?? [undefined]).flatMap((chain) => [
      ...state.queuedTasks({ rule, chain, begun: true, limit: BEGUN_LOOKAHEAD }),
      ...state.queuedTasks({ rule, chain, begun: false, limit: 1 }),
    ]);
    for (const task of heads.toSorted((a, b) => a.queuedSeq - b.queuedSeq)) {
      yield task;
      // However far back in line, the task that keeps the directory must go first, or nobody goes.
      const keepers = task.directory === undefined ? [] : state.directoryKeepers(task.directory);
      yield* keepers.filter((keeper) => keeper.state === "queued" && keeper.id !== task.id);
    }
  }
}

function lastTurn({ lastRound }: RuleRow): number {
  return lastRound ? numberOf(lastRound) : 0;
}

import type { TaskId } from "../core/ids.js";
import { requestLiveDiff } from "../runner/live-diff.js";
import { RunFolder } from "../runner/run-folder.js";
import { deepCopy } from "../text/deep-copy.js";
import { diffView } from "./diff.js";
import type { ViewContext } from "./items.js";
import { findTaskDiff, type TaskDiff } from "./task-diff.js";

const MAX_DIFF_LINES = 3000;

export type TaskChangesView = NonNullable<Awaited<ReturnType<typeof findChanges>>>;

/** Returns all that a task has changed, with the changes of its running round if that round's runner can give them. */
export async function findLiveDiff(from: ViewContext, id: TaskId): Promise<TaskDiff | undefined> {
  const { store, home } = from;
  const round = store.snapshot(() => store.state.runningRounds().find(({ task }) => task === id));
  const live = round && (await requestLiveDiff(new RunFolder(home.runFolder(round))));
  return deepCopy(store.snapshot(() => findTaskDiff(from, id, live)));
}

/** Like `findLiveDiff`, with the patch parsed into numbered lines for the task's page. */
export async function findChanges(from: ViewContext, id: TaskId) {
  const found = await findLiveDiff(from, id);
  if (!found) return undefined;
  const { patch, missing, truncated, running, live, liveError, fileCount } = found;
  return { ...diffView(patch ?? "", MAX_DIFF_LINES), fileCount, missing, truncated, running, live, liveError };
}

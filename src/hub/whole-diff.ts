// A task's diff from its clone, its commits or its undo store, for when the log has only a part of the diff, or none.
import { existsSync } from "node:fs";
import type { TaskId } from "../core/ids.js";
import type { WorkspaceReport } from "../core/rounds/workspace.js";
import type { Task } from "../core/tasks/rows.js";
import { findRepositoryTop } from "../git/repository.js";
import type { LiveDiff } from "../runner/live-diff.js";
import { truncateDiff } from "../runner/result.js";
import { deepCopy } from "../text/deep-copy.js";
import { messageOf } from "../text/errors.js";
import type { ViewContext } from "../views/items.js";
import { findTaskDiff, wasCutOff, type TaskDiff } from "../views/task-diff.js";
import { readCloneChanges } from "../workspace/clone/workspace.js";
import { MetadataFile } from "../workspace/metadata.js";
import { readCommittedChanges, readInPlaceChanges } from "../workspace/past-changes.js";
import { redactLongText } from "../workspace/secret-scan.js";
import type { Deps } from "./engine/capabilities.js";
import { taskFolderName } from "./jobs/plans.js";
import { maskSecrets } from "./reads.js";
import { openRestingWorkspace } from "./resting-workspace.js";

const MAX_LENGTH = 30_000_000;
/** Over three bytes for each character, so a patch that is cut here is also marked as cut. */
const MAX_BYTES = 100_000_000;

type DiffDeps = ViewContext & Deps<"machine" | "assertOpen">;

/** Returns the diff of a task that has no running job. If its work cannot be read, that is the stored diff. */
export async function findWholeDiff(deps: DiffDeps, id: TaskId): Promise<TaskDiff | undefined> {
  const read = async (): Promise<LiveDiff | undefined> => {
    const report = await readChanges(deps, deps.store.state.get("tasks", id));
    if (!report) return undefined;
    const { diff, changes } = maskSecrets(deps, report);
    return { diff: diff && truncateDiff(await redactLongText(diff), MAX_LENGTH), changes };
  };
  const whole = await read().catch((error: unknown) => ({ error: maskSecrets(deps, messageOf(error)) }));
  return deepCopy(deps.store.snapshot(() => findTaskDiff(deps, id, whole)));
}

async function readChanges(deps: DiffDeps, task: Task): Promise<WorkspaceReport | undefined> {
  const { home, store } = deps;
  const { id, directory, cloned, worker, clone, changes } = task;
  if (directory === undefined || worker !== undefined) return undefined;
  const key = taskFolderName(store.state, task);
  const folder = home.path("tasks", key);
  const { task: latest, clone: kept } = new MetadataFile(folder).value;
  if (kept?.ready && latest?.id === id && existsSync(home.path("tasks", key, "clone"))) {
    const runtime = await openRestingWorkspace(deps, task, { key, directory, clone: { copy: [] } });
    return readCloneChanges(runtime, latest.commit ?? kept.base, MAX_BYTES);
  }

  // Neither the commits nor the undo store have a lost round's work, and they must not pass for all of the task's.
  if (wasCutOff(store, task) || clone?.unsaved) return undefined;
  if (!cloned && existsSync(folder))
    return readInPlaceChanges(await openRestingWorkspace(deps, task, { key, directory }), id, MAX_BYTES);
  const [top, start, end] = [findRepositoryTop(directory), changes?.start.commit, clone?.commit];
  return top && start && end ? readCommittedChanges(top, start, end, MAX_BYTES) : undefined;
}

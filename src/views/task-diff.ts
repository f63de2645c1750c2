import type { TaskId } from "../core/ids.js";
import type { Task } from "../core/tasks/rows.js";
import type { LiveDiff } from "../runner/live-diff.js";
import { roundsOf } from "../store/queries.js";
import type { Store } from "../store/store.js";
import { DIFF_CUT_MARK } from "../wording/card-details.js";
import { diffView, readPatch } from "./diff.js";
import type { ViewContext } from "./items.js";

const MAX_ROUNDS_READ = 20;

/** All that a task has changed, as of the end of its latest round, or with `live`, as of now. */
export interface TaskDiff {
  task: TaskId;
  /** A git patch with secrets masked. Empty if the task has changed nothing, and null if the patch is not stored. */
  patch: string | null;
  /** Why `patch` is null: it was pruned, or the latest round ended before it could record one. */
  missing?: "pruned" | "unrecorded";
  /** Whether `patch` is only the start of a longer patch. */
  truncated: boolean;
  /** Whether a round is running. Its changes are here only if `live` is set. */
  running: boolean;
  live?: boolean;
  /** Why the changes could not be read from the task's workspace. */
  liveError?: string;
  /** The changed files. A file has no counts of lines unless `patch` has all of its change. */
  files: { path: string; added?: number; removed?: number }[];
  /** The number of changed files, which is more than `files` lists if the change is very large. */
  fileCount: number;
}

export function findTaskDiff({ store }: ViewContext, id: TaskId, given?: LiveDiff): TaskDiff | undefined {
  const task = store.state.find("tasks", id);
  if (!task) return undefined;
  const seq = task.ownDiffSeq ?? task.diffSeq;
  const live = given && !("error" in given) ? given : undefined;
  const { changes } = live ?? task;
  const stored = live ? (live.diff ?? "") : readPatch(store.log, seq);
  const isUnrecorded = !live && ((seq === undefined && changes?.count) || wasCutOff(store, task));
  const missing = stored === undefined ? "pruned" : isUnrecorded ? "unrecorded" : undefined;
  const truncated = stored?.endsWith(DIFF_CUT_MARK) ?? false;
  const text = (truncated ? stored?.slice(0, -DIFF_CUT_MARK.length) : stored) ?? "";
  const files = listFiles(changes, text, truncated || missing !== undefined);
  const running = store.state.runningJobs().some((job) => job.task === id);
  return {
    task: id,
    patch: missing ? null : text && `${text}\n`,
    missing,
    truncated,
    running,
    live: (live && running) || undefined,
    liveError: given && "error" in given ? given.error : undefined,
    files,
    fileCount: Math.max(changes?.count ?? 0, files.length),
  };
}

/** Whether the last round that could change the task's files was lost, so that nobody has recorded what it did. */
export function wasCutOff(store: Store, { id }: Task): boolean {
  const last = roundsOf(store, id, MAX_ROUNDS_READ).findLast(
    ({ outcome, role }) => outcome && outcome !== "not-started" && role !== "review",
  );
  return last?.outcome === "lost" && last.directory !== undefined && last.access !== "read";
}

/** Counts each file's lines. A patch has a file twice if the task committed it and then changed it again. */
function listFiles(changes: Task["changes"], patch: string, isPartial: boolean): TaskDiff["files"] {
  const files = new Map<string, TaskDiff["files"][number]>();
  const sections = diffView(patch, Infinity).files;
  for (const { path, added, removed } of sections) {
    const earlier = files.get(path);
    files.set(path, { path, added: added + (earlier?.added ?? 0), removed: removed + (earlier?.removed ?? 0) });
  }
  if (!isPartial) return [...files.values()];
  const cut = sections.at(-1)?.path;
  if (cut !== undefined) files.set(cut, { path: cut });
  for (const { path } of changes?.files ?? []) if (!files.has(path)) files.set(path, { path });
  return [...files.values()];
}

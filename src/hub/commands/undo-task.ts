import { existsSync } from "node:fs";
import { attachmentOf } from "../../core/attachments/holds.js";
import type { TaskId } from "../../core/ids.js";
import type { UndoResult } from "../../core/rounds/workspace.js";
import { settingsOf } from "../../core/rules/queries.js";
import type { State } from "../../core/state.js";
import { hasEnded, type Task } from "../../core/tasks/rows.js";
import { makeFolder, type Home } from "../../system/home.js";
import { namesIn } from "../../system/tree.js";
import { AutoloopError, messageOf } from "../../text/errors.js";
import { describeRefusal } from "../../wording/refusals.js";
import { capitalize } from "../../wording/sentences.js";
import { UndoRecordFile } from "../../workspace/in-place/records.js";
import { undo } from "../../workspace/in-place/undo.js";
import { WorkspaceRuntime } from "../../workspace/runtime.js";
import { taskFolderName } from "../jobs/plans.js";

interface UndoPlan {
  task: TaskId;
  /** The name of the task's folder under `tasks/` in the home. */
  key: string;
  /** Whether this home's log has the task. A worker's log does not have the tasks that the worker has run. */
  isInLog: boolean;
  sandbox: "auto" | "off";
}

/** Finds a task's recorded changes. Throws, with what to do instead, unless the task worked in place here and has ended. */
export function planUndo(state: State, home: Home, id: TaskId): UndoPlan {
  const sandbox = settingsOf(state).sandbox === "off" ? "off" : "auto";
  const task = state.find("tasks", id);
  if (task) {
    const obstacle = attachmentOf(state, id)
      ? `A person is attached to ${id}. Exit there first.`
      : whyNotUndoable(task);
    if (obstacle) throw new AutoloopError("refused", obstacle);
    return { task: id, key: taskFolderName(state, task), isInLog: true, sandbox };
  }
  const key = namesIn(home.path("tasks"))
    .filter((name) => existsSync(home.path("tasks", name, "changes", `${id}.json`)))
    .toSorted()
    .at(-1);
  if (key === undefined) throw new AutoloopError("refused", describeRefusal({ code: "unknown-id", id }));
  return { task: id, key, isInLog: false, sandbox };
}

export async function undoTask(home: Home, { task, key, sandbox }: UndoPlan): Promise<UndoResult> {
  const record = new UndoRecordFile(home.root, { key, task }).read();
  if (!record) {
    const causes = "its rule could only read, it ran before the upgrade or a restore, or its files have been pruned";
    throw new AutoloopError("refused", `No changes of ${task} are kept: ${causes}.`);
  }
  const paths = { read: [], write: [] };
  const directory = makeFolder(record.root);
  try {
    const workspace = { directory, key, rule: "", access: "edit" as const, paths, sandbox, rulesFiles: [] };
    return await undo(await WorkspaceRuntime.open(workspace, home.root), task);
  } catch (error) {
    if (error instanceof AutoloopError) throw error;
    const message = `${capitalize(messageOf(error))}. Mend that, and run it again.`;
    throw new AutoloopError("refused", message, { cause: error });
  }
}

function whyNotUndoable(task: Task): string | undefined {
  const { id, cloned, clone, worker } = task;
  if (cloned) {
    const branch = clone?.branch ? ` Its commits are on ${clone.branch}, which you can delete.` : "";
    return `${id} worked in a clone, so your files are as they were.${branch}`;
  }
  if (!hasEnded(task)) return `${id} has not ended. Stop it first: autoloop stop ${id}`;
  if (task.directory === undefined) return `${id} never worked in a directory, so there is nothing to undo.`;
  return worker && `${id} ran on the worker ${worker}. Run \`autoloop undo ${id}\` there, with the worker's home.`;
}

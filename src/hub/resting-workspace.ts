import { settingsOf } from "../core/rules/queries.js";
import { sandboxModeOf } from "../core/rules/settings.js";
import type { Task } from "../core/tasks/rows.js";
import type { WorkspaceRuntime } from "../workspace/runtime.js";
import type { WorkspaceSpec } from "../workspace/spec.js";
import type { Deps } from "./engine/capabilities.js";

/** Opens a task's workspace for reading, while no round has it open. `place.key` is the name of the task's folder. */
export async function openRestingWorkspace(
  { home, store }: Deps<"home" | "store">,
  { rule }: Task,
  place: Pick<WorkspaceSpec, "key" | "directory" | "clone">,
  signal?: AbortSignal,
): Promise<WorkspaceRuntime> {
  const sandbox = sandboxModeOf(settingsOf(store.state));
  const spec: WorkspaceSpec = {
    ...place,
    rule,
    access: "read",
    paths: { read: [], write: [] },
    sandbox,
    rulesFiles: [],
  };
  const { WorkspaceRuntime } = await import("../workspace/runtime.js");
  const runtime = await WorkspaceRuntime.open(spec, home.root, { cancellation: signal && { signal } });
  // The agent's git settings can run programs, so git is not run in a clone if a required sandbox is missing.
  if (place.clone && sandbox === "required" && runtime.sandbox.missing)
    throw new Error(`There is no sandbox to read its clone in: ${runtime.sandbox.missing}`);
  return runtime;
}

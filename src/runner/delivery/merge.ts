import type { MergeStep, PullStepResult } from "../../core/pulls/rows.js";
import { hasWait, waitsOf } from "../../core/pulls/waits.js";
import { createForge } from "../../forge/kinds.js";
import { deleteMergedBranch, inspectSettled } from "../../forge/merging.js";
import type { OnProgress } from "../../workspace/task-workspace.js";
import type { PullStepPlan } from "../plan.js";

/** Merges the approved commit. If the forge's rules do not allow that yet, nothing is asked of the forge. */
export async function merge(
  { deliver, pull }: PullStepPlan,
  { repo, number, commit, base }: MergeStep,
  { token, report }: { token: string; report: OnProgress },
): Promise<PullStepResult> {
  const forge = createForge(deliver, repo, token);
  const before = await inspectSettled(forge, number);
  const removedAt = before.queue?.is === "removed" ? before.queue.at : undefined;
  const queued: PullStepResult = { is: "deferred", queued: { removedAt } };

  /** Returns how the step ends, or undefined if nothing keeps the pull request from its merge. */
  const judge = async (seen: typeof before): Promise<PullStepResult | undefined> => {
    if (seen.state === "closed") return { is: "closed" };
    if (seen.state === "merged") {
      if (pull) await deleteMergedBranch(forge, pull, seen.head, report);
      return { is: "merged", commit: seen.mergeCommit ?? seen.head };
    }
    if (seen.head !== commit)
      return { is: "failed", error: `its head had moved from ${commit.slice(0, 8)} to ${seen.head.slice(0, 8)}` };
    if (base !== undefined && seen.base !== base)
      return { is: "failed", error: "its base was changed to another branch" };
    const waits = waitsOf(seen, deliver);
    if (hasWait(waits, "queued")) return queued;
    if (hasWait(waits, "checks")) return { is: "failed", error: "its checks were no longer green" };
    return waits.length > 0 ? { is: "deferred" } : undefined;
  };

  const obstacle = await judge(before);
  if (obstacle) return obstacle;
  const reply = await forge.merge(number, commit, deliver.merge).catch((error: unknown) => ({ error }));
  // The reply may be lost or wrong, and the base may have moved just now, so the pull request is read again.
  const result = await judge(await inspectSettled(forge, number));
  if (reply === "queued" && result?.is !== "merged") return queued;
  if (result) return result;
  throw typeof reply === "object" ? reply.error : new Error("the forge took the request, and has not merged it");
}

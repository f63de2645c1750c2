import { join } from "node:path";
import type { MergeStep, PullStepResult } from "../../core/pulls/rows.js";
import { hasWait, waitsOf } from "../../core/pulls/waits.js";
import { createForge } from "../../forge/kinds.js";
import { deleteMergedBranch, inspectSettled } from "../../forge/merging.js";
import { hashedName } from "../../workspace/paths.js";
import { waitForFolderLock } from "../../system/folder-lock.js";
import type { OnProgress } from "../../workspace/task-workspace.js";
import type { PullStepPlan } from "../plan.js";

const MAX_TURN_WAIT_MS = 120_000;

interface MergeContext {
  home: string;
  token: string;
  report: OnProgress;
  signal: AbortSignal;
}

/**
 * Merges the approved commit once no other task is merging into that repository. Gitea notices only after a while that
 * a branch is behind, so it would take two merges that come together, though no check has seen their combination.
 */
export async function merge(plan: PullStepPlan, step: MergeStep, context: MergeContext): Promise<PullStepResult> {
  const folder = join(context.home, "locks", `merge-${hashedName(step.repo.toLowerCase())}`);
  const lock = await waitForFolderLock(folder, MAX_TURN_WAIT_MS, context.signal);
  if (!lock) return { is: "deferred" };
  try {
    return await mergeIfAllowed(plan, step, context);
  } finally {
    lock.release();
  }
}

/** Merges the approved commit. If the forge's rules do not allow that yet, nothing is asked of the forge. */
async function mergeIfAllowed(
  { deliver, pull }: PullStepPlan,
  { repo, number, commit, base }: MergeStep,
  { token, report }: MergeContext,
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

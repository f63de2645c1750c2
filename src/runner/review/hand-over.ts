import { createHash } from "node:crypto";
import type { HandOver } from "../../core/reviews/rows.js";
import type { RoundResult } from "../../core/rounds/results.js";
import { messageOf } from "../../text/errors.js";
import type { WorkspaceRuntime } from "../../workspace/runtime.js";
import type { TaskWorkspace } from "../../workspace/task-workspace.js";
import type { RoundPlan } from "../plan.js";
import { truncateDiff } from "../result.js";
import { claimsDone } from "../verification/claims.js";
import { closeWorkspace } from "../workspaces.js";

/** Closes a round's workspace. If the rule has a reviewer, finished work is handed over, and its clone is kept for that. */
export async function closeAndHandOver(
  runtime: WorkspaceRuntime,
  workspace: TaskWorkspace,
  result: RoundResult,
  { review, context }: RoundPlan,
  isHolding: boolean,
): Promise<RoundResult> {
  if (review?.role === "landing" && result.kind === "replied") {
    const reply = { ...result.reply, summary: context.review?.summary };
    return closeWorkspace(runtime, workspace, { ...result, reply, usage: { usd: 0 } });
  }
  const isFinished = !isHolding && claimsDone(result, true) && !result.verification?.exitCode;
  if (review?.role !== "author" || !isFinished) return closeWorkspace(runtime, workspace, result, isHolding);

  let handOver: HandOver;
  try {
    handOver = await compareWork(workspace, review.judged);
  } catch (error) {
    const { usage, transcript } = result;
    return closeWorkspace(runtime, workspace, { kind: "blocked", error: messageOf(error), usage, transcript });
  }
  const goesOn = handOver.needsReview || context.goal?.todo !== undefined;
  // A todo's branch is deleted once it is verified, which must wait until its commits have landed.
  const overrides = goesOn ? { isOver: false, isVerified: false } : {};
  return { ...(await closeWorkspace(runtime, workspace, result, false, overrides)), handOver };
}

async function compareWork(workspace: TaskWorkspace, judged?: { digest?: string }): Promise<HandOver> {
  const { diff = "", changes } = (await workspace.preview?.()) ?? {};
  const isEmpty = !changes?.count;
  // A diff has line counts only if it shows the content of every file.
  const isWhole = isEmpty || (changes.lines !== undefined && truncateDiff(diff) === diff);
  const digest = isWhole ? createHash("sha256").update(diff).digest("hex").slice(0, 32) : undefined;
  return { needsReview: judged ? digest === undefined || digest !== judged.digest : !isEmpty, digest };
}

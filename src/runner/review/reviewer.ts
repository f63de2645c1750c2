import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { verdictIn, whoIsNext } from "../../core/reviews/verdict.js";
import type { RoundResult } from "../../core/rounds/results.js";
import { DIFF_CUT_MARK } from "../../wording/card-details.js";
import { digestOfFiles } from "../../workspace/in-place/unrecorded.js";
import type { WorkspaceRuntime } from "../../workspace/runtime.js";
import type { TaskWorkspace } from "../../workspace/task-workspace.js";
import { runAgent, type RunnableKind } from "../agent-round.js";
import type { Shell } from "../commands.js";
import { contextText } from "../context-file.js";
import type { Reporter } from "../output-sanitizer.js";
import type { RoundLaunch } from "../plan.js";
import { CallJudge } from "../proposals.js";
import { redactResult, sanitizeResult } from "../result.js";
import type { RunFolder } from "../run-folder.js";
import { RoundSteering } from "../steering.js";
import { closeNetwork, closeWorkspace, notStarted } from "../workspaces.js";
import type { ReviewerPlan } from "./plan.js";

interface OpenRound {
  shell: Shell & Reporter;
  folder: RunFolder;
  workspace: TaskWorkspace;
  /** Returns the ending of a round that was stopped or whose time is up. */
  cutShort: () => RoundResult;
}

/** Runs a reviewer in a workspace that is open for reading, and closes that workspace. */
export async function runReviewer(launch: RoundLaunch, review: ReviewerPlan, kind: RunnableKind, open: OpenRound) {
  const { shell, folder, workspace } = open;
  const { runtime, mask } = shell;
  const { diff = "", ...work } = launch.plan.context.review ?? {};
  const isPartial = diff.endsWith(DIFF_CUT_MARK) || (diff === "" && Boolean(work.changes?.count)) || undefined;
  let result: RoundResult;
  let before: string | undefined;
  try {
    // The diff gets a file of its own, which an agent can read in parts.
    const diffFile = join(folder.exchange, "changes.diff");
    const context = { ...launch.plan.context, review: { ...work, diffFile, isDiffWhole: !isPartial } };
    writeFileSync(diffFile, `${diff}\n`);
    writeFileSync(folder.contextFile, contextText(context));
    before = isReadOnly(runtime) ? undefined : await fingerprintOf(runtime, workspace);
    const judge = new CallJudge(shell, workspace.inventory, launch.plan);
    // The steering gets no later messages, since they are for the author.
    const steering = new RoundSteering(context, folder, shell.progress);
    result = keepVerdict(await runAgent(launch, kind, { shell, judge, folder, steering }), judge.held !== undefined);
  } catch (error) {
    result = notStarted(error);
  }
  if (shell.signal.aborted) result = { ...open.cutShort(), usage: result.usage };
  runtime.beginClosing();
  // Work that cannot be compared counts as changed.
  const hasWritten = before !== undefined && before !== (await fingerprintOf(runtime, workspace).catch(() => ""));
  // Closing a clone would put a reviewer's commits on the task's branch.
  const { clone, summary } =
    hasWritten && runtime.spec.clone ? {} : await close(open, isLastWord(result, review), work.summary);
  const unconfined = launch.plan.workspace.sandbox === "off" ? undefined : runtime.sandbox.missing;
  result = { ...result, clone, unconfined, review: { hasWritten: hasWritten || undefined, isPartial, summary } };
  return sanitizeResult(await redactResult(closeNetwork(runtime, result), mask), mask);
}

/** Whether the sandbox keeps the reviewer from the work. A path that the agent may write could lie in the workspace. */
function isReadOnly({ sandbox, spec }: WorkspaceRuntime): boolean {
  return sandbox.confine !== undefined && spec.paths.write.length === 0;
}

async function fingerprintOf(runtime: WorkspaceRuntime, workspace: TaskWorkspace): Promise<string> {
  return JSON.stringify([(await workspace.observe()).commit, await digestOfFiles(runtime)]);
}

/** Drops all that a reviewer's reply might set off. One that proposes a command has not made up its mind to approve. */
function keepVerdict(result: RoundResult, hasProposed: boolean): RoundResult {
  if (result.kind !== "replied") return result;
  const { outcome, summary, objections, questions, later } = result.reply;
  const isUndecided = hasProposed && objections?.length === 0;
  return { ...result, reply: { outcome, summary, questions, later, objections: isUndecided ? undefined : objections } };
}

/** Whether no further round of the task follows this one. */
function isLastWord(result: RoundResult, { allowance, mustLand }: ReviewerPlan): boolean {
  const verdict = verdictIn(result);
  return verdict !== undefined && !whoIsNext(verdict, allowance) && !mustLand;
}

/** Closes the workspace as the author's round would have. Gives the author's summary if its files have been moved. */
async function close({ shell, workspace }: OpenRound, isOver: boolean, summary?: string) {
  const work: RoundResult = { kind: "replied", reply: { outcome: "done", summary } };
  const closed = await closeWorkspace(shell.runtime, workspace, work, !isOver);
  const isMoved = closed.kind === "replied" && closed.reply.summary !== summary;
  return { clone: closed.clone, summary: isMoved ? closed.reply.summary : undefined };
}

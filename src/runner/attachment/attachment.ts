import { writeFileSync } from "node:fs";
import type { AgentKind } from "../../agents/agent.js";
import { kindOfAgent } from "../../agents/kinds.js";
import type { RoundResult } from "../../core/rounds/results.js";
import { makeFolder } from "../../system/home.js";
import { messageOf } from "../../text/errors.js";
import { createMask } from "../../text/mask.js";
import { recordStartingState } from "../../workspace/approval-binding.js";
import { CloneWorkspace } from "../../workspace/clone/workspace.js";
import type { TaskWorkspace } from "../../workspace/task-workspace.js";
import { runAgent } from "../agent-round.js";
import type { Shell } from "../commands.js";
import type { Reporter } from "../output-sanitizer.js";
import type { AttachmentPlan, RoundLaunch } from "../plan.js";
import { CallJudge } from "../proposals.js";
import type { Report } from "../record-entries.js";
import { redactResult, sanitizeResult } from "../result.js";
import { openShell } from "../round.js";
import { RunFolder } from "../run-folder.js";
import { RoundSteering } from "../steering.js";
import { commitLeftWork } from "../verification/landing.js";
import { assertConfinable, closeNetwork, noteWorkAtRisk, notStarted, openWorkspace } from "../workspaces.js";
import { connectToTerminal, terminalSocketPath, type TerminalLink } from "./terminal-link.js";

/** All that an attachment has once its workspace is open. */
interface OpenAttachment {
  launch: RoundLaunch;
  kind: AgentKind;
  shell: Shell & Reporter;
  workspace: TaskWorkspace;
  folder: RunFolder;
  terminal: TerminalLink;
}

/** Opens a task's workspace as a round does, runs the agent's interactive CLI there, and saves what has changed. */
export async function runAttachment(
  launch: RoundLaunch,
  attachment: AttachmentPlan,
  stop: AbortSignal,
  report: Report,
): Promise<RoundResult> {
  const kind = kindOfAgent(launch.plan.agent);
  const terminal = await connectToTerminal(terminalSocketPath(launch.home, attachment.terminal));
  if (!terminal || !kind) return { kind: "not-started", error: "The terminal had closed" };
  const folder = new RunFolder(launch.folder);
  makeFolder(folder.replyFolder);
  // A stop or a hang-up cancels only the opening and the CLI. Saving the person's work always runs to its end.
  const interrupted = AbortSignal.any([stop, terminal.hungUp]);
  const opening = new AbortController();
  const cancelOpening = () => opening.abort();
  interrupted.addEventListener("abort", cancelOpening);
  let shell: (Shell & Reporter) | undefined;
  let workspace: TaskWorkspace;
  try {
    shell = await openShell(launch, kind, folder, { signal: opening.signal, report });
    assertConfinable(shell.runtime);
    workspace = await openWorkspace(shell, launch, "agent");
  } catch (error) {
    return sanitizeResult(closeNetwork(shell?.runtime, notStarted(error)), createMask(launch.secrets));
  }
  interrupted.removeEventListener("abort", cancelOpening);

  const open = { launch, kind, shell: { ...shell, signal: interrupted }, workspace, folder, terminal };
  let result = await converse(open, attachment).catch(failure);
  if (stop.aborted) result = { ...result, kind: "stopped" };
  const end = { isOver: false, isFinished: attachment.isDone, isVerified: false, message: "" };
  try {
    result = { ...result, ...(await workspace.close(end)) };
  } catch (error) {
    result = { ...result, kind: "blocked", error: messageOf(error), keepsDirectory: true, isChanged: true };
  }
  result = closeNetwork(shell.runtime, result);
  return sanitizeResult(result.diff ? await redactResult(result, shell.mask) : result, shell.mask);
}

/** Runs the CLI until it exits. In a clone it then commits what the person has changed, so that `take` finds it. */
async function converse(open: OpenAttachment, { hasEnded }: AttachmentPlan): Promise<RoundResult> {
  const { launch, kind, shell, workspace, folder, terminal } = open;
  const { runtime } = shell;
  const { plan } = launch;
  const { attach } = kind;
  if (!attach) throw new Error(`${plan.agent.name} has no interactive form`);
  await recordStartingState(runtime);
  writeFileSync(folder.contextFile, JSON.stringify({ task: plan.context.task }));
  noteWorkAtRisk(folder, runtime, workspace);
  const before = await workspace.observe();

  const judge = new CallJudge(shell, workspace.inventory, plan);
  // No message is steered into an attachment. Each waits for the task's next round.
  const io = { shell, judge, folder, steering: new RoundSteering(plan.context, folder, shell.progress) };
  const result = await runAgent(launch, { ...kind, run: (round) => attach(round, terminal) }, io);
  terminal.screen.end();
  const ending: RoundResult = terminal.hungUp.aborted && result.kind !== "replied" ? detached(result) : result;

  try {
    const after = await workspace.observe();
    const isChanged = after.digest !== before.digest || after.commit !== before.commit;
    // If nothing has changed, a task that goes on keeps its work uncommitted, since an approval is bound to that state.
    if (workspace instanceof CloneWorkspace && plan.workspace.access !== "read" && (isChanged || hasEnded))
      workspace.refusal = shell.mask(await commitLeftWork(runtime, `${plan.context.task} by hand`));
    return { ...ending, isChanged };
  } catch (error) {
    return { ...ending, ...failure(error) };
  }
}

function detached({ usage, transcript }: RoundResult): RoundResult {
  return { kind: "replied", reply: { outcome: "done" }, usage, transcript };
}

function failure(error: unknown): RoundResult {
  return { kind: "blocked", error: messageOf(error), isChanged: true };
}

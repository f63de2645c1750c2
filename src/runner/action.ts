import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ActionResult } from "../core/actions/proposal.js";
import { withheldSettings } from "../git/agent-settings.js";
import { writePushHooks } from "../git/lfs.js";
import { gitVariables } from "../git/repository.js";
import { formatSettings, settingsAsVariables } from "../git/settings.js";
import { resolveSecretRefs, userEnvironment, type Environment } from "../system/environment.js";
import { findProgram } from "../system/files.js";
import { followFile } from "../system/lines.js";
import { startProcess } from "../system/process.js";
import { setAwakeTimeout } from "../system/timers.js";
import { messageOf } from "../text/errors.js";
import type { Mask } from "../text/mask.js";
import { bindApproval, changedParts } from "../workspace/approval-binding.js";
import { InPlaceWorkspace } from "../workspace/in-place/workspace.js";
import { WorkspaceRuntime } from "../workspace/runtime.js";
import { collectOutput, createReporter, sanitizeUnfinished } from "./output-sanitizer.js";
import type { ActionLaunch, ActionPlan } from "./plan.js";
import type { Report } from "./record-entries.js";
import { truncateDiff } from "./result.js";

/** Runs an approved command outside the sandbox, if nothing that its approval was bound to has changed. */
export async function runAction(launch: ActionLaunch, stop: AbortSignal, report: Report): Promise<ActionResult> {
  const { task, proposal, workspace, timeoutMs, hasNoDirectory } = launch.plan;
  if (proposal.step) {
    // A built-in step's `command` is only a description, so it must never reach a shell, even if the rule has changed.
    if (!launch.plan.step) return { kind: "not-started", error: 'the rule has no "deliver" any more' };
    const { runPullStep } = await import("./pull-steps.js");
    return runPullStep(launch, launch.plan.step, stop, report);
  }
  const { mask, progress } = createReporter(launch.secrets, report);
  const timeUp = new AbortController();
  const cancelTimeout = setAwakeTimeout(timeoutMs, () => timeUp.abort());
  const signal = AbortSignal.any([stop, timeUp.signal]);

  let [runtime, recording]: [WorkspaceRuntime?, InPlaceWorkspace?] = [];
  let hasBegun = false;
  try {
    runtime = await WorkspaceRuntime.open(workspace, launch.home, { cancellation: { signal } });
    // What an action does in place is part of its task's changes, and can be undone with them.
    const isRecorded = !workspace.clone && workspace.access !== "read" && !hasNoDirectory;
    const options = { task, runBy: "action" as const, acceptsSize: true, grants: [], progress };
    recording = isRecorded ? await InPlaceWorkspace.open(runtime, options) : undefined;
    const named = resolveSecretRefs(launch.plan.env, launch.values);
    const changed = await checkBinding(runtime, launch.plan, named, mask);
    if (changed) return changed;
    const opened = runtime;
    return await runtime.withPrivateFolder(async (work) => {
      const env = {
        ...opened.withoutUsersTree(userEnvironment()),
        ...named,
        ...gitForActions(opened, work),
        TMPDIR: opened.scratch,
      };
      signal.throwIfAborted();
      hasBegun = true;
      const { exitCode, killedBy, output } = await execute(launch, env, signal, mask, report);
      if (exitCode !== undefined && !signal.aborted) return { kind: "ran", exitCode, output };
      if (timeUp.signal.aborted) return { kind: "unknown", error: "it ran out of time", output };
      return { kind: "unknown", error: stop.aborted ? "it was stopped" : `it was ended by ${killedBy}`, output };
    });
  } catch (error) {
    return { kind: hasBegun ? "unknown" : "not-started", error: mask(messageOf(error)) };
  } finally {
    cancelTimeout();
    runtime?.beginClosing();
    // If the action's changes cannot be recorded now, the task's next round records them.
    await recording
      ?.close({ isFinished: false })
      .catch((error: unknown) => progress(`Its changes are not recorded yet: ${messageOf(error)}`));
  }
}

/** Returns `undefined` if the approval still holds, and otherwise a `changed` result with a fresh proposal. */
async function checkBinding(runtime: WorkspaceRuntime, plan: ActionPlan, named: Environment, mask: Mask) {
  const { command, proposal } = plan;
  const now = await bindApproval(runtime, proposal.command, proposal.cwd, named);
  const parts = changedParts(proposal.binding, now.binding);
  if (parts.length === 0 && !now.binding?.directory) throw new Error(`${proposal.cwd} does not exist`);
  if (parts.length === 0) return undefined;
  const { diff, ...fresh } = mask(
    command === proposal.command ? now : await bindApproval(runtime, command, proposal.cwd, named),
  );
  const stale = { diffstat: undefined, changedGitSettings: undefined };
  return {
    kind: "changed",
    parts,
    proposal: { ...proposal, ...stale, ...fresh, env: Object.keys(named) },
    diff: diff && truncateDiff(await (await import("../workspace/secret-scan.js")).redactSecrets(diff)),
  } satisfies ActionResult;
}

/** Returns git's variables for an action: only Git LFS's hook runs, and a clone gets its source's credentials. */
function gitForActions({ source, spec, root, sharedGitSettings }: WorkspaceRuntime, work: string): Environment {
  const settings = [writePushHooks(join(work, "hooks")), { key: "core.fsmonitor", value: "false" }];
  if (spec.clone && source) {
    const file = join(work, "credentials");
    writeFileSync(file, formatSettings(withheldSettings(source.settings, sharedGitSettings)), { mode: 0o600 });
    settings.push({ key: `includeIf.gitdir:${root.replaceAll(/[*?[\\]/g, "\\$&")}/.git.path`, value: file });
  }
  const own = sharedGitSettings.filter(({ scope }) => scope === "command");
  return { ...gitVariables(), ...settingsAsVariables([...own, ...settings]), GIT_TERMINAL_PROMPT: "0" };
}

async function execute(launch: ActionLaunch, env: Environment, signal: AbortSignal, mask: Mask, report: Report) {
  const { plan, folder, secrets } = launch;
  const { output, onLine } = collectOutput(mask, report);
  // bash is preferred, because agents write their commands for it.
  const shell = findProgram("bash", "/bin:/usr/bin:/usr/local/bin", "/") ?? "/bin/sh";
  // Output goes to a file and not a pipe, because a service that the command starts would die when the pipe closes.
  const file = join(folder, "raw-output");
  const endOutput = followFile(file, onLine, (text) => report(sanitizeUnfinished(text, secrets)));
  const argv = ["/bin/sh", "-c", 'exec >>"$0" 2>&1; exec "$@"', file, shell, "-c", plan.command];
  const listeners = { onLine, onErrorLine: onLine };
  const child = startProcess({ argv, cwd: plan.proposal.cwd, env, signal, ...listeners, leavesChildren: true });
  child.endInput();
  const { exitCode, signal: killedBy } = await child.exited;
  await endOutput();
  return { exitCode, killedBy, output: output.text };
}

// Opens and closes the workspace of a round.
import { describeExit } from "../agents/endings.js";
import { undecidedHosts, withRefused } from "../core/network/hosts.js";
import type { RoundEnding, RoundResult } from "../core/rounds/results.js";
import type { CloneSettings } from "../core/rules/rule.js";
import { describeMissingSandbox, findSandbox, SelfTestCache } from "../sandbox/sandbox.js";
import { resolveSecretRefs } from "../system/environment.js";
import { messageOf } from "../text/errors.js";
import { tail } from "../text/phrases.js";
import { argvOf, shellJoin } from "../text/shell.js";
import { describeUnmetRequirement } from "../wording/faults.js";
import { capitalize } from "../wording/sentences.js";
import { CloneWorkspace, type CloneOptions } from "../workspace/clone/workspace.js";
import { UnrecordedWorkspace } from "../workspace/in-place/unrecorded.js";
import { InPlaceWorkspace } from "../workspace/in-place/workspace.js";
import type { BaseBranch } from "../workspace/remote.js";
import type { WorkspaceRuntime } from "../workspace/runtime.js";
import { WorkspaceBlockedError, type CloseOptions, type TaskWorkspace } from "../workspace/task-workspace.js";
import { runCommand, type CommandOptions, type Shell } from "./commands.js";
import type { Launch, RoundLaunch } from "./plan.js";
import type { RunFolder } from "./run-folder.js";
import { isFinalReply } from "./verification/claims.js";

/** Opens a round's workspace: a clone, or the rule's own directory. Throws if no agent should start there. */
export async function openWorkspace(shell: Shell, launch: RoundLaunch, runBy: "agent" | "function", base?: BaseBranch) {
  const { runtime, progress } = shell;
  const { plan } = launch;
  const { clone, access } = runtime.spec;
  const { task, pullRequest } = plan.context;
  const hasPullRequest = pullRequest !== undefined;
  if (clone) {
    const isBaseFresh = base && !base.error;
    const workspace = await openClone(shell, clone, launch.values, {
      task,
      spans: plan.spans,
      hasPullRequest,
      isBaseFresh,
    });
    if (base) await workspace.follow(base);
    if (plan.delivers?.isMerged && plan.delivers.pushed) await workspace.leaveMerged(plan.delivers.pushed);
    return workspace;
  }
  if (access === "read" || plan.hasNoDirectory) return UnrecordedWorkspace.open(runtime, task);
  const { acceptsSize = false, acceptedHead, grants } = plan;
  return InPlaceWorkspace.open(runtime, { task, runBy, acceptsSize, acceptedHead, grants, progress });
}

/** Saves what the hub must assume if this runner dies: that the workspace holds work which nobody has recorded. */
export function noteWorkAtRisk(folder: RunFolder, runtime: WorkspaceRuntime, workspace: TaskWorkspace): void {
  if (workspace instanceof InPlaceWorkspace)
    folder.saveCheckpoint({ keepsDirectory: runtime.top !== undefined, changes: workspace.changesSoFar });
  if (!(workspace instanceof CloneWorkspace) || runtime.spec.access === "read") return;
  const { branch, delivered } = runtime.metadata.clone;
  folder.saveCheckpoint({ clone: { branch: delivered && branch, commit: delivered, unsaved: runtime.root } });
}

/** Throws if the rules ask for a sandbox that this runtime cannot give. */
export function assertConfinable({ spec, sandbox, home }: WorkspaceRuntime): void {
  const lack = spec.sandbox === "required" && describeMissingSandbox(sandbox);
  if (lack) throw new Error(capitalize(describeUnmetRequirement(lack)));
  if (sandbox.confine && spec.directory === home)
    throw new Error(`The rule's "cwd" is autoloop's home, which agents may not see`);
}

/** Throws if the sandbox has broken since its last self-test, so that a failed round counts as not started. */
export function assertSandboxStillWorks({ sandbox, home }: WorkspaceRuntime): void {
  const lack = sandbox.confine && describeMissingSandbox(findSandbox());
  if (!lack) return;
  new SelfTestCache(home).forget();
  throw new Error(capitalize(describeUnmetRequirement(lack)));
}

export async function openClone(
  shell: Shell,
  clone: CloneSettings,
  values: Launch["values"],
  work: Pick<CloneOptions, "task" | "spans" | "hasPullRequest" | "isBaseFresh">,
) {
  const run = async (argv: string[], extras: CommandOptions, env = shell.env) => {
    const { exitCode, output } = await runCommand({ ...shell, env }, argv, { ...extras, access: "edit" });
    const command = argv[1] === "-c" ? argv[2] : shellJoin(argv);
    if (exitCode !== 0)
      throw new Error(`\`${command}\` ${describeExit({ exitCode, errorOutput: tail(output.trim(), 2000) })}`);
  };
  return CloneWorkspace.open(shell.runtime, clone, {
    ...work,
    copy: (argv, read) => run(argv, { read, network: "none" }),
    // Install scripts download from anywhere. Setup gets the open network only if no agent can have written them.
    setUp: (isUntouched) =>
      run(
        argvOf(clone.setup ?? "true"),
        { network: isUntouched ? (clone.setupNetwork ?? "open") : "list" },
        { ...shell.env, ...resolveSecretRefs(clone.setupEnv ?? {}, values) },
      ),
    progress: shell.progress,
  });
}

/** Ends a round's use of the network, and adds the hosts that were refused to its result. */
export function closeNetwork(runtime: WorkspaceRuntime | undefined, result: RoundResult): RoundResult {
  runtime?.network.close();
  const refusedHosts = runtime?.network.refused;
  return refusedHosts ? { ...result, refusedHosts } : result;
}

/** The result of a round whose workspace could not be opened. */
export function notStarted(error: unknown): RoundResult {
  const concern = error instanceof WorkspaceBlockedError ? error.concern : undefined;
  return { kind: "not-started", error: messageOf(error), concern };
}

/** Closes the workspace and adds its report to a result. If the work could not be kept, the task does not end. */
export async function closeWorkspace(
  runtime: WorkspaceRuntime,
  workspace: TaskWorkspace,
  result: RoundResult,
  isHolding = false,
  overrides: Partial<CloseOptions> = {},
): Promise<RoundResult> {
  runtime.beginClosing();
  const isVerified = result.verification?.exitCode === 0;
  const reply = result.kind === "replied" ? result.reply : undefined;
  // A task that fails after a host was refused waits at a card, and may go on.
  const hasFailed = result.kind === "failed" || (reply?.outcome === "failed" && !result.verification);
  const awaitsHosts = hasFailed && undecidedHosts(withRefused(runtime.spec.hosts, runtime.network.refused)).length > 0;
  const endsTask = reply ? isFinalReply(reply) : result.kind === "failed";
  const isOver = !isHolding && !awaitsHosts && endsTask && !result.verification?.exitCode;
  const end: CloseOptions = {
    isOver,
    isVerified,
    isFinished: isOver && reply !== undefined && reply.outcome !== "failed",
    message: [reply?.summary, reply?.notice?.title, reply?.notice?.text].join("\n"),
    ...overrides,
  };
  try {
    const { moved = [], ...report } = await workspace.close(end);
    const relocate = (text?: string) => text && moved.reduce((all, { from, to }) => all.replaceAll(from, to), text);
    if (result.kind !== "replied" || moved.length === 0) return { ...result, ...report };
    const { summary, notice } = result.reply;
    const words = { summary: relocate(summary), notice: notice && { ...notice, text: relocate(notice.text) } };
    return { ...result, ...report, reply: { ...result.reply, ...words } };
  } catch (error) {
    const { kind, usage, transcript } = result;
    const isCutShort = kind === "stopped" || kind === "timed-out";
    const ending: RoundEnding = isCutShort ? { kind } : { kind: "blocked", error: messageOf(error) };
    return { ...ending, usage, transcript, keepsDirectory: true };
  }
}

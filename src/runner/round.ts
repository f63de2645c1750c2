import { writeFileSync } from "node:fs";
import { relative } from "node:path";
import type { AgentKind } from "../agents/agent.js";
import { pickEntries } from "../agents/json.js";
import { kindOfAgent } from "../agents/kinds.js";
import type { RoundEnding, RoundResult } from "../core/rounds/results.js";
import { resolveSecretRefs } from "../system/environment.js";
import { makeFolder } from "../system/home.js";
import { setAwakeTimeout } from "../system/timers.js";
import { messageOf } from "../text/errors.js";
import { createMask, isSecretName } from "../text/mask.js";
import { shorten } from "../text/phrases.js";
import { recordStartingState } from "../workspace/approval-binding.js";
import { CloneWorkspace } from "../workspace/clone/workspace.js";
import { fetchRemotes } from "../workspace/fetch.js";
import type { BaseBranch } from "../workspace/remote.js";
import { WorkspaceRuntime } from "../workspace/runtime.js";
import type { TaskWorkspace } from "../workspace/task-workspace.js";
import { runAgent, type RunnableKind } from "./agent-round.js";
import type { Shell } from "./commands.js";
import { contextText } from "./context-file.js";
import { fetchBaseForRound, targetAfterRound } from "./delivery/base.js";
import { serveLiveDiff } from "./live-diff.js";
import { createReporter, type Reporter } from "./output-sanitizer.js";
import type { Context, RoundLaunch } from "./plan.js";
import { CallJudge, withProposal } from "./proposals.js";
import type { Report } from "./record-entries.js";
import { redactResult, sanitizeResult } from "./result.js";
import { closeAndHandOver } from "./review/hand-over.js";
import { RunFolder } from "./run-folder.js";
import { RoundSteering } from "./steering.js";
import { claimsDone, owesVerification } from "./verification/claims.js";
import { commitLeftWork, land, verifyCommit } from "./verification/landing.js";
import { verify } from "./verification/verify.js";
import { assertConfinable, closeNetwork, noteWorkAtRisk, notStarted, openWorkspace } from "./workspaces.js";

const MAX_REFUSAL_LENGTH = 2000;
const MAX_FILES_TOLD = 1000;
/** How long to wait before loading the secret scanner, so that the agent's program starts first. */
const SCANNER_DELAY_MS = 30;

interface RoundIo {
  /** Aborted by a stop, or when the round's time is up. */
  signal: AbortSignal;
  /** Returns the ending of a round that `signal` has cut short. */
  cutShort: () => RoundEnding;
  report: Report;
}

/** Runs one round to its end. Aborting `stop` ends it early. */
export async function runRound(launch: RoundLaunch, stop: AbortSignal, report: Report): Promise<RoundResult> {
  const { agent, roundTimeMs } = launch.plan;
  const timeUp = new AbortController();
  const signal = AbortSignal.any([stop, timeUp.signal]);
  const kind = agent.plugin
    ? (await import("../plugins/agent.js")).loadAgentKind(launch.home, agent.use, signal)
    : kindOfAgent(agent);
  if (kind && "problem" in kind) return { kind: "not-started", error: kind.problem };
  if (!kind?.run) return { kind: "failed", error: `No runner knows "${agent.use}" agents` };
  const cancelTimeout = setAwakeTimeout(roundTimeMs, () => timeUp.abort());
  const cutShort = (): RoundEnding => ({ kind: stop.aborted ? "stopped" : "timed-out" });
  return runInWorkspace(launch, { ...kind, run: kind.run }, { signal, cutShort, report }).finally(cancelTimeout);
}

async function runInWorkspace(launch: RoundLaunch, kind: RunnableKind, io: RoundIo): Promise<RoundResult> {
  const { signal, cutShort } = io;
  const folder = new RunFolder(launch.folder);
  makeFolder(folder.replyFolder);
  let shell: (Shell & Reporter) | undefined;
  let workspace: TaskWorkspace;
  let remotes: Context["remotes"];
  let base: BaseBranch | undefined;
  try {
    shell = await openShell(launch, kind, folder, io);
    assertConfinable(shell.runtime);
    // The fetch comes first, because the agent sees the refs as they are when the workspace opens.
    if (launch.plan.fetches) remotes = await fetchRemotes(shell.runtime.source, shell.mask);
    for (const { name, error } of remotes ?? []) if (error) shell.progress(`${name} could not be fetched. ${error}`);
    base = await fetchBaseForRound(shell, launch);
    workspace = await openWorkspace(shell, launch, "agent", base);
  } catch (error) {
    const result = closeNetwork(shell?.runtime, signal.aborted ? cutShort() : notStarted(error));
    return sanitizeResult(result, createMask(launch.secrets));
  }

  const { review } = launch.plan;
  if (review?.role === "review")
    return (await import("./review/reviewer.js")).runReviewer(launch, review, kind, {
      shell,
      folder,
      workspace,
      cutShort,
    });

  const { runtime, mask } = shell;
  const { inventory } = workspace;
  const othersWork = inventory.othersWork.slice(0, MAX_FILES_TOLD).map(({ path }) => relative(runtime.cwd, path));
  const context = { ...launch.plan.context, remotes, base, othersWork: othersWork.length > 0 ? othersWork : undefined };
  const plan = { ...launch.plan, context };
  const judge = new CallJudge(shell, inventory, plan);
  const steering = new RoundSteering(context, folder, shell.progress, launch.laterMessages);
  const endLiveDiff = serveLiveDiff(folder, workspace, mask);
  let result: RoundResult;
  try {
    await recordStartingState(runtime);
    writeFileSync(folder.contextFile, contextText(context));
    noteWorkAtRisk(folder, runtime, workspace);
    // The secret scanner is loaded while the agent works, to save time. If loading fails, `redactResult` throws later.
    if (runtime.top)
      setTimeout(() => void import("../workspace/secret-scan.js").catch(() => {}), SCANNER_DELAY_MS).unref();
    const { usage, transcript, ...ending } = await runAgent({ ...launch, plan }, kind, {
      shell,
      judge,
      folder,
      steering,
    });
    result = { ...(judge.held ? ending : await commitAndVerify(ending, launch, shell, workspace)), usage, transcript };
  } catch (error) {
    result = notStarted(error);
  }
  await endLiveDiff();
  const { held } = judge;
  // A program may exit with a normal result when it is told to stop, but its work is still unfinished.
  if (signal.aborted && !held) result = { ...cutShort(), usage: result.usage, transcript: result.transcript };

  result = closeNetwork(runtime, await closeAndHandOver(runtime, workspace, result, plan, held !== undefined));
  // A held call is bound to the files only now, when the agent is gone and its commits are where the action will run.
  if (held) result = await withProposal(result, held, runtime, resolveSecretRefs(plan.actionEnv, launch.values));
  result.heard = steering.heard;
  result.unconfined = plan.workspace.sandbox === "off" ? undefined : runtime.sandbox.missing;
  return sanitizeResult(result.diff || plan.delivers ? await redactResult(result, mask) : result, mask);
}

export async function openShell(
  launch: RoundLaunch,
  { inherits = [] }: AgentKind,
  folder: RunFolder,
  io: Pick<RoundIo, "signal" | "report">,
) {
  const { plan, home, values } = launch;
  const { signal, report } = io;
  const runtime = await WorkspaceRuntime.open(plan.workspace, home, { inherits, cancellation: { signal } });
  const secrets = [...launch.secrets, ...inherits.flatMap((name) => (isSecretName(name) && runtime.env[name]) || [])];
  runtime.network.maskSecrets(secrets);
  if (runtime.tools.withheld) report(runtime.tools.withheld);
  const named = runtime.withoutUsersTree(resolveSecretRefs(plan.commandEnv, values));
  const all = { ...runtime.env, ...named, AUTOLOOP_CONTEXT: folder.contextFile };
  const env = pickEntries(all, (name) => !inherits.includes(name));
  return { runtime, env, signal, ...createReporter(secrets, report) };
}

/** Commits and verifies the work, if the agent says that it is done. */
async function commitAndVerify(
  ending: RoundEnding,
  launch: RoundLaunch,
  shell: Shell,
  workspace: TaskWorkspace,
): Promise<RoundResult> {
  const { plan } = launch;
  const { verify: command, protect = [], context } = plan;
  const clone = workspace instanceof CloneWorkspace ? workspace : undefined;
  try {
    if (await clone?.relieveFullDisk())
      return { kind: "blocked", error: "The disk is full", concern: { about: "disk-full", path: shell.runtime.root } };
    const isOwed = owesVerification(context) || (plan.review?.role === "author" && plan.review.wasVerified);
    if (!claimsDone(ending, isOwed) || shell.signal.aborted) return ending;
    const todo = context.goal?.todo;
    const label = todo ? `${todo.id} of ${context.goal?.name}` : context.task;
    const commits = clone && plan.workspace.access !== "read";
    if (!command) {
      const obstacle = commits && (await commitLeftWork(shell.runtime, label));
      if (obstacle) clone.refusal = shorten(shell.mask(obstacle), MAX_REFUSAL_LENGTH);
      return ending;
    }
    const options = { command, protect };
    const awaitsReview = plan.review?.role === "author";
    if (clone && todo) return { ...ending, verification: await land(shell, clone, options, label, awaitsReview) };
    const verification = await (commits
      ? verifyCommit(shell, clone, options, label, await targetAfterRound(shell, launch, clone))
      : verify(shell, workspace, options));
    return { ...ending, verification };
  } catch (error) {
    return { kind: "blocked", error: messageOf(error) };
  }
}

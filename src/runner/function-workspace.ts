// The workspace of a function agent, which has no runner. The function is the user's own code, and is not confined.
import { relative } from "node:path";
import type { ActionRequest, AgentResult } from "../agents/agent.js";
import type { RoundResult } from "../core/rounds/results.js";
import { usersGit } from "../git/repository.js";
import { findSourceRepository } from "../git/source-repository.js";
import { resolveSecretRefs } from "../system/environment.js";
import { messageOf } from "../text/errors.js";
import { createMask } from "../text/mask.js";
import { recordStartingState } from "../workspace/approval-binding.js";
import { fetchRemotes, type FetchResult } from "../workspace/fetch.js";
import { WorkspaceRuntime } from "../workspace/runtime.js";
import type { TaskWorkspace } from "../workspace/task-workspace.js";
import type { Shell } from "./commands.js";
import type { RoundLaunch } from "./plan.js";
import { gateContext, holdAction, withProposal } from "./proposals.js";
import { redactResult } from "./result.js";
import { closeAndHandOver } from "./review/hand-over.js";
import { claimsDone, owesVerification } from "./verification/claims.js";
import { verify } from "./verification/verify.js";
import { assertConfinable, closeNetwork, notStarted, openWorkspace } from "./workspaces.js";

/** Fetches the remotes of the round's repository. It opens no workspace, since a function that only reads has none. */
export async function fetchForRound({ plan, home, secrets }: RoundLaunch, signal: AbortSignal): Promise<FetchResult[]> {
  const source = await findSourceRepository(plan.workspace.directory, false, home, usersGit("/", { signal }));
  return fetchRemotes(source, createMask(secrets));
}

/** Runs `work` in the round's workspace. Then verifies the result, or prepares the approval of its `action`. */
export async function inWorkspace(
  launch: RoundLaunch,
  signal: AbortSignal,
  work: (othersWork: string[]) => Promise<AgentResult>,
): Promise<RoundResult> {
  const { plan, home, values } = launch;
  const mask = createMask(launch.secrets);
  let shell: Shell | undefined;
  let workspace: TaskWorkspace;
  try {
    const runtime = await WorkspaceRuntime.open(plan.workspace, home, { cancellation: { signal } });
    if (plan.verify) assertConfinable(runtime);
    runtime.network.maskSecrets(launch.secrets);
    const env = { ...runtime.env, ...resolveSecretRefs(plan.commandEnv, values) };
    shell = { runtime, env, signal, mask, progress() {} };
    await recordStartingState(runtime);
    workspace = await openWorkspace(shell, launch, "function");
  } catch (error) {
    return closeNetwork(shell?.runtime, notStarted(error));
  }

  const { runtime } = shell;
  const { inventory } = workspace;
  let [result, request]: [RoundResult, ActionRequest?] = [{ kind: "lost" }];
  try {
    const ended = await work(inventory.othersWork.map(({ path }) => relative(runtime.cwd, path)));
    if (ended.kind !== "replied") result = ended;
    else {
      const { request: asked, ...reply } = ended.reply;
      [result, request] = [{ ...ended, reply }, asked];
    }
    if (plan.verify && !request && claimsDone(result, owesVerification(plan.context)))
      result.verification = await verify(shell, workspace, { command: plan.verify, protect: plan.protect ?? [] });
  } catch (error) {
    result = { kind: "failed", error: messageOf(error), usage: result.usage };
  }
  result = closeNetwork(runtime, await closeAndHandOver(runtime, workspace, result, plan, request !== undefined));
  if (request) {
    const held = holdAction(request, runtime, gateContext(runtime, inventory, plan), mask);
    result = await withProposal(result, held, runtime, resolveSecretRefs(plan.actionEnv, values));
  }
  return result.diff ? redactResult(result, mask) : result;
}

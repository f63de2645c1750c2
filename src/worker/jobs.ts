import { join } from "node:path";
import type { JobRequest, JobResponse } from "../cluster/protocol.js";
import { listRulesFiles } from "../config/files.js";
import type { Secrets } from "../config/secrets.js";
import type { SandboxMode } from "../core/rules/settings.js";
import { findAgentWorkTree } from "../git/repository.js";
import { machineWithoutFunctions, findPlacement, resolveVariables } from "../hub/machine/machine.js";
import { RunnerConnection, collectAction, collectRound, launchRunner } from "../runner/client.js";
import { localPlan } from "../runner/local-plan.js";
import type { Launch } from "../runner/plan.js";
import { RunFolder } from "../runner/run-folder.js";
import { isWithin, readIfPresent, realPath, writeAtomically } from "../system/files.js";
import { makeFolder, type Home } from "../system/home.js";
import { KeyedQueue } from "../system/keyed-queue.js";
import { AutoloopError } from "../text/errors.js";
import { describeUnmetRequirement } from "../wording/faults.js";

interface RunOptions {
  lostAfterMs: number;
  /** Aborts to ask the job to end. */
  signal: AbortSignal;
}

/** Runs a worker's jobs, with the same runner that a hub uses. */
export class WorkerJobs {
  /** Lets one job at a time use a task's folder, or write in place to a work tree. */
  private readonly queue = new KeyedQueue<string>();

  constructor(private readonly policy: WorkerPolicy) {}

  async run(request: JobRequest, path: string, options: RunOptions): Promise<JobResponse["result"]> {
    let launch: Launch;
    try {
      launch = { ...prepareLaunch(request, this.policy), folder: path, leaseMs: options.lostAfterMs / 2 };
    } catch (error) {
      if (error instanceof AutoloopError) return { kind: "not-started", error: error.message };
      throw error;
    }
    const { key, directory, clone, access } = launch.plan.workspace;
    await this.stopPreviousJob(key, path);
    // The hub knows a directory only by name, and two names may be one directory. So the worker queues jobs too.
    const resource = clone || access === "read" ? key : (findAgentWorkTree(directory) ?? directory);
    return this.queue.run(resource, () => this.runToEnd(launch, options));
  }

  /** Stops the task's previous job, which the hub has given up as lost, so that two jobs of a task never overlap. */
  private async stopPreviousJob(key: string, path: string): Promise<void> {
    const file = join(makeFolder(this.policy.home.path("latest")), key);
    const previous = readIfPresent(file)?.toString();
    writeAtomically(file, path);
    if (previous === undefined || previous === path) return;
    const folder = new RunFolder(previous);
    // Claiming the folder keeps a job that is still queued from ever starting.
    if (folder.claim("nobody")) return;
    const runner = await RunnerConnection.to(folder, () => {});
    await runner?.stop();
    await runner?.ended;
    // If the round's runner died, collecting the round kills the processes that it left behind.
    if (/\/r[^/]*$/.test(previous)) collectRound(folder);
  }

  private async runToEnd(launch: Launch, { signal, lostAfterMs }: RunOptions): Promise<JobResponse["result"]> {
    const folder = new RunFolder(launch.folder);
    const isRound = launch.plan.kind === "round";
    const launchError = signal.aborted || folder.isClaimed() ? undefined : await launchRunner(launch);
    const error = `Its runner did not start: ${launchError ?? "it was stopped"}`;
    if (folder.claim("nobody")) return { kind: isRound ? "transient" : "not-started", error };

    const runner = await RunnerConnection.to(folder, () => {});
    if (runner) {
      const renewing = setInterval(() => runner.renew(), lostAfterMs / 10);
      const stop = () => void runner.stop();
      if (signal.aborted) stop();
      signal.addEventListener("abort", stop);
      await runner.ended;
      clearInterval(renewing);
    }
    return isRound ? collectRound(folder) : collectAction(folder);
  }
}

/** What the person who started a worker allows its jobs to use. */
export interface WorkerPolicy {
  home: Home;
  secrets: Secrets;
  /** The real paths given with `--allow`. A job may name no path outside them. */
  directories: string[];
  /** The worker's own sandbox mode, which replaces the mode in the hub's rules. */
  sandbox: SandboxMode;
}

/** Turns a hub's request into a runner's input, with this machine's paths and secrets. Throws if it cannot run here. */
function prepareLaunch(
  { plan: given, rule, settings }: JobRequest,
  { home, secrets, directories, sandbox }: WorkerPolicy,
): Omit<Launch, "folder"> {
  const refuse = (cause: string) => new AutoloopError("refused", `On the worker, ${cause}`);
  const plan = localPlan(given);
  const { workspace } = plan;
  if (!/^t\d+-[\da-z]+$/.test(workspace.key)) throw refuse("the order makes no sense");
  const skill = plan.kind === "round" && plan.skill?.includes("/") ? [plan.skill] : [];
  // An agent that works in place can write to its whole repository, so the whole repository must be allowed.
  const root =
    workspace.clone || workspace.access === "read" ? undefined : findAgentWorkTree(realPath(workspace.directory));
  const outside = [root ?? workspace.directory, ...workspace.paths.read, ...workspace.paths.write, ...skill].find(
    (path) => !directories.some((listed) => isWithin(realPath(path), listed)),
  );
  if (outside !== undefined)
    throw refuse(`${outside} is not among the directories that its owner allows. Add it with --allow`);

  secrets.setProgramValues(new Map(Object.entries(settings)));
  const agents = plan.kind === "round" ? [plan.agent] : [];
  const localRule = {
    ...rule,
    host: undefined,
    cwd: workspace.directory,
    skill: plan.kind === "round" ? plan.skill : undefined,
    agents: [...agents, ...rule.agents],
  };
  const place = findPlacement(machineWithoutFunctions(secrets), localRule, undefined, plan.kind === "action");
  if ("lack" in place) throw refuse(describeUnmetRequirement(place.lack));

  const own = { directory: place.directory ?? workspace.directory, sandbox, rulesFiles: listRulesFiles(home) };
  const localized = { ...plan, workspace: { ...workspace, ...own } };
  return { plan: localized, home: home.root, ...resolveVariables(rule, secrets) };
}

import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "../../core/decide.js";
import { isRound, type Job } from "../../core/rounds/job.js";
import type { RoundResult } from "../../core/rounds/results.js";
import type { Round } from "../../core/rounds/rows.js";
import { effectiveRuleOf, ruleOfTask } from "../../core/rules/effective-rule.js";
import { isJobStopped } from "../../core/tasks/rows.js";
import { collectAction, collectRound, launchRunner, RunnerConnection } from "../../runner/client.js";
import { localPlan } from "../../runner/local-plan.js";
import type { Launch } from "../../runner/plan.js";
import { RunFolder } from "../../runner/run-folder.js";
import { Latch } from "../../system/latch.js";
import { whenClosed } from "../../system/sockets.js";
import { describeUnmetRequirement } from "../../wording/faults.js";
import { confidentialValues } from "../machine/confidential.js";
import { findPlacement, resolveVariables } from "../machine/machine.js";
import { Presence } from "../machine/presence.js";
import type { JobDeps, LaunchDeps } from "./deps.js";
import { createMessageRelay } from "./messages.js";
import { actionPlan, roundPlan } from "./plans.js";
import type { RemoteJobs } from "./remote.js";

/** How long the hub that committed a job's start has to launch its runner, before any other hub may. */
const HEAD_START_MS = 2000;
const CLAIM_CHECK_MS = 50;

interface JobControls {
  /** Set to ask the job to end. */
  stop: Latch;
  /** Set to stop watching the job. A runner goes on without this hub. */
  leave: Latch;
}

/** Watches every running round and action and commits its result, whichever hub started the job. */
export class JobSupervisor {
  private readonly watched = new Map<string, JobControls & { done: Promise<unknown> }>();
  /** For each job whose runner this hub is connected to, the function that sends it new messages. */
  private readonly relays = new Map<string, () => void>();
  private remoteJobs?: Promise<RemoteJobs>;
  private functionModule?: Promise<typeof import("../../runner/function-agent.js")>;

  constructor(private readonly deps: JobDeps) {}

  /** The connection to the workers. Its code is loaded on first use, since most homes have no workers. */
  remote(): Promise<RemoteJobs> {
    return (this.remoteJobs ??= import("./remote.js").then((module) => new module.RemoteJobs(this.deps)));
  }

  /** Watches exactly the jobs that the store lists as running. Those in `startedJobs` are this hub's to launch. */
  sync(startedJobs: string[]): void {
    const { state } = this.deps.store;
    const running = state.runningJobs();
    const ids = new Set<string>(running.map(({ id }) => id));
    for (const [id, { leave }] of this.watched) if (!ids.has(id)) leave.set();
    for (const job of running) {
      const { stop } = this.watched.get(job.id) ?? this.watch(job, startedJobs.includes(job.id));
      if (isJobStopped(state.get("tasks", job.task), job)) stop.set();
      this.relays.get(job.id)?.();
    }
  }

  /** Commits the results of runners that have exited, and passes on stops and messages to the others, without waiting. */
  async catchUp(): Promise<void> {
    for (const job of this.deps.store.state.runningJobs()) {
      const folder = new RunFolder(this.deps.home.runFolder(job));
      if (!folder.isClaimed()) continue;
      const live = await RunnerConnection.to(folder, () => {});
      if (live && isJobStopped(this.deps.store.state.get("tasks", job.task), job)) await live.stop();
      if (live) createMessageRelay(this.deps.store.state, job, live)();
      if (live) await live.flushAndDetach();
      else await this.deps.run(collectResult(job, folder));
    }
  }

  /** Stops watching all jobs. Runners go on without this hub. Rounds of function agents end, and are retried later. */
  async close(): Promise<void> {
    const all = [...this.watched.values()];
    for (const { leave } of all) leave.set();
    await Promise.all(all.map(({ done }) => done));
    await (await this.remoteJobs)?.close();
  }

  private watch(job: Job, isOwn: boolean): JobControls {
    const [stop, leave] = [new Latch(), new Latch()];
    const done = this.awaitEnd(job, isOwn, { stop, leave })
      .then((finish) => finish && this.deps.run(finish))
      .catch((error: unknown) => this.deps.fail(error))
      .finally(() => this.watched.delete(job.id));
    this.watched.set(job.id, { stop, leave, done });
    return { stop, leave };
  }

  /** Resolves with the command that ends the job, or with undefined if `leave` is set first. */
  private async awaitEnd(job: Job, isOwn: boolean, { stop, leave }: JobControls): Promise<Command | undefined> {
    if (job.worker !== undefined) return (await this.remote()).supervise(job, job.worker, stop.signal, leave.signal);
    if (isRound(job) && job.hub !== undefined) {
      const result = await this.awaitFunction(job, isOwn, { stop, leave });
      return result && { type: "finish-round", round: job.id, result };
    }

    const folder = new RunFolder(this.deps.home.runFolder(job));
    if (!isOwn) await this.giveHeadStart(job, folder, leave);
    if (!isOwn && leave.isSet) return undefined;
    const failure = folder.isClaimed() ? undefined : await launch(this.deps, job, folder);
    if (failure) return failure;

    const runner = await RunnerConnection.to(folder, (line) => this.deps.signals.emit("progress", job, line));
    if (runner) {
      stop.whenSet(() => void runner.stop());
      leave.whenSet(() => runner.detach());
      const relay = createMessageRelay(this.deps.store.state, job, runner);
      this.relays.set(job.id, relay);
      if (!leave.isSet) relay();
      await runner.ended;
      this.relays.delete(job.id);
    }
    return leave.isSet ? undefined : collectResult(job, folder);
  }

  private async awaitFunction(round: Round, isOwn: boolean, controls: JobControls): Promise<RoundResult | undefined> {
    const { stop, leave } = controls;
    const { store, functions, loops, machine, home } = this.deps;
    const [agent, loop] = [functions.get(round.agent), loops.get(round.rule)];
    if (isOwn) {
      const input = store.snapshot(() => buildLaunch(this.deps, round, roundPlan(this.deps, round)));
      const { callFunction, runInProcess } = await (this.functionModule ??= import("../../runner/function-agent.js"));
      const perform = loop ?? (agent && callFunction.bind(undefined, agent));
      leave.whenSet(() => stop.set());
      if (perform) return runInProcess(perform, input, stop);
    }
    // If this hub owns the round but runs no function for it, the result could not be committed, and the round is lost.
    const owner = round.hub && round.hub !== machine.hub ? await Presence.connect(home, round.hub) : undefined;
    if (owner) leave.whenSet(() => owner.destroy());
    if (owner) await whenClosed(owner);
    return leave.isSet ? undefined : { kind: "lost" };
  }

  private async giveHeadStart(job: Job, folder: RunFolder, leave: Latch): Promise<void> {
    const remainingMs = Math.min(job.startedAt + HEAD_START_MS - this.deps.now(), HEAD_START_MS);
    for (let waitedMs = 0; waitedMs < remainingMs && !folder.isClaimed() && !leave.isSet; waitedMs += CLAIM_CHECK_MS) {
      await sleep(CLAIM_CHECK_MS);
    }
  }
}

/**
 * Starts a job's runner, and resolves with undefined once a runner has claimed the job. If none has, this claims the
 * job's folder so that no runner can start late, and resolves with the command that ends the job.
 */
export async function launch(deps: LaunchDeps, job: Job, folder: RunFolder): Promise<Command | undefined> {
  const { store, machine } = deps;
  const task = store.state.get("tasks", job.task);
  const [rule, { version }] = [effectiveRuleOf(store.state, task), store.state.get("rules", job.rule)];
  const place = findPlacement(machine, rule, task, !isRound(job));

  let error: string | undefined;
  if (isJobStopped(task, job)) error = "its task had ended";
  else if (isRound(job) && version !== job.version) error = "its rule had changed";
  else if ("lack" in place) error = describeUnmetRequirement(place.lack);
  else {
    const plan = store.snapshot(() => (isRound(job) ? roundPlan(deps, job) : actionPlan(deps, job)));
    error = await launchRunner(buildLaunch(deps, job, localPlan(plan)));
  }
  if (!folder.claim("nobody")) return undefined;

  error = `Its runner did not start: ${error ?? "it left without a word"}`;
  if (!isRound(job)) return { type: "finish-action", action: job.id, result: { kind: "not-started", error } };
  const result: RoundResult = isJobStopped(task, job) ? { kind: "stopped" } : { kind: "transient", error };
  return { type: "finish-round", round: job.id, result };
}

/** The command that ends a job whose runner has exited, with the result that the runner left in the job's folder. */
function collectResult(job: Job, folder: RunFolder): Command {
  return isRound(job)
    ? { type: "finish-round", round: job.id, result: collectRound(folder) }
    : { type: "finish-action", action: job.id, result: collectAction(folder) };
}

/** A runner's whole input: the plan, the values of the rule's variables, and the secrets to mask. */
function buildLaunch<Plan>({ store, machine, home }: LaunchDeps, job: Job, plan: Plan): Launch<Plan> {
  const rule = ruleOfTask(store.state, store.state.get("tasks", job.task));
  const { values, secrets: ofRule } = resolveVariables(rule, machine.secrets);
  const secrets = [...ofRule, ...confidentialValues({ store, machine })];
  return { plan, home: home.root, folder: home.runFolder(job), values, secrets };
}

import { basename } from "node:path";
import type { Client } from "@temporalio/client";
import { createClient, describeTemporalError } from "../../cluster/connection.js";
import type { JobRequest, RemoteOutput } from "../../cluster/protocol.js";
import { RecordReceiver } from "../../cluster/record-copy.js";
import { superviseRemoteJob, type RemoteEnd } from "../../cluster/remote-job.js";
import type { ActionResult } from "../../core/actions/proposal.js";
import type { Command } from "../../core/decide.js";
import { isRound, type Job } from "../../core/rounds/job.js";
import type { RoundResult } from "../../core/rounds/results.js";
import { effectiveRuleOf } from "../../core/rules/effective-rule.js";
import { settingsOf } from "../../core/rules/queries.js";
import { variablesOf } from "../../core/rules/rule.js";
import type { ClusterSettings } from "../../core/rules/settings.js";
import { isJobStopped } from "../../core/tasks/rows.js";
import { progressOf } from "../../runner/output.js";
import { formatLine } from "../../runner/record-entries.js";
import { RunFolder } from "../../runner/run-folder.js";
import { tryLock } from "../../store/lock.js";
import { makeFolder } from "../../system/home.js";
import { sleepUnlessAborted } from "../../system/timers.js";
import { createMask, type Mask } from "../../text/mask.js";
import { confidentialValues } from "../machine/confidential.js";
import type { JobDeps } from "./deps.js";
import { actionPlan, roundPlan } from "./plans.js";

const RETRY_MS = 1000;

/** Runs a hub's jobs on workers, through one connection to Temporal. */
export class RemoteJobs {
  private connection?: { version: string; client: Promise<Client> };

  constructor(private readonly deps: JobDeps) {}

  /** The client for these settings. It is replaced when the settings or the API key change. */
  client(cluster: ClusterSettings): Promise<Client> {
    const { secrets } = this.deps.machine;
    const version = JSON.stringify([cluster, cluster.apiKey && secrets.resolve(cluster.apiKey)]);
    if (this.connection?.version !== version) {
      void this.close();
      this.connection = { version, client: createClient(cluster, secrets) };
      // A failure is not cached, because the user may install the missing SDK or add the missing key.
      this.connection.client.catch(() => (this.connection = undefined));
    }
    return this.connection.client;
  }

  /**
   * Runs a job on its worker, and resolves with the command that ends it, or with undefined if `leave` aborts first.
   * While Temporal cannot be reached, it keeps trying.
   */
  async supervise(job: Job, worker: string, stop: AbortSignal, leave: AbortSignal): Promise<Command | undefined> {
    const { store, home } = this.deps;
    const folder = new RunFolder(home.runFolder(job));
    const mask = createMask(confidentialValues(this.deps));
    const id = basename(folder.path);
    const output = this.openOutput(job, folder, mask);
    const remoteJob = { id, worker, request: () => this.buildRequest(job), onOutput: output.add, stop, leave };
    try {
      for (let hasWarned = false; !leave.aborted; await sleepUnlessAborted(RETRY_MS, leave)) {
        const { cluster } = settingsOf(store.state);
        if (!cluster) return finishCommand(job, "lost", worker, mask);
        try {
          const end = await superviseRemoteJob({ ...remoteJob, cluster, client: await this.client(cluster) });
          if (typeof end === "object") output.add(end.progress);
          return end && finishCommand(job, end, worker, mask);
        } catch (error) {
          if (!hasWarned && !leave.aborted)
            this.deps.warn(`${describeTemporalError(cluster, error)}. ${job.id} is collected when it can be.`);
          hasWarned = true;
        }
      }
      return undefined;
    } finally {
      output.close();
    }
  }

  async close(): Promise<void> {
    const client = await this.connection?.client.catch(() => undefined);
    await client?.connection.close();
  }

  private buildRequest(job: Job): JobRequest | undefined {
    const { store, machine } = this.deps;
    return store.snapshot(() => {
      const task = store.state.get("tasks", job.task);
      if (isJobStopped(task, job) || (isRound(job) && store.state.get("rules", job.rule).version !== job.version))
        return undefined;
      const rule = effectiveRuleOf(store.state, task);
      // Inline values may be sent to the worker, because a rule with a `host` is refused if it has an inline secret.
      const inline =
        rule.host === undefined ? [] : variablesOf(rule).flatMap(([, ref]) => (ref.startsWith("inline:") ? ref : []));
      const settings = Object.fromEntries(inline.map((ref) => [ref, machine.secrets.resolve(ref) ?? ""]));
      return { plan: isRound(job) ? roundPlan(this.deps, job) : actionPlan(this.deps, job), rule, settings };
    });
  }

  /** Copies a remote job's record into the job's folder, where `why` and the inbox read it. A lock lets only one hub write. */
  private openOutput(job: Job, folder: RunFolder, mask: Mask) {
    makeFolder(folder.path);
    const lock = tryLock(this.deps.home, "output", String(Number(job.id.slice(1)) % 4096), job.id.charAt(0));
    const receiver = new RecordReceiver(folder.output);
    const add = (sent: RemoteOutput) => {
      for (const line of mask(receiver.take(sent, this.deps.now()))) {
        if (lock) folder.output.append(formatLine(line));
        for (const text of progressOf(line)) this.deps.signals.emit("progress", job, text);
      }
    };
    return { add, close: () => lock?.release() };
  }
}

function finishCommand(job: Job, end: RemoteEnd, worker: string, mask: Mask): Command {
  const error = `the worker ${worker} ${end === "lost" ? "was lost" : "did not take it"}`;
  // The worker has masked its own secrets in the result, but it does not know the hub's.
  const given = typeof end === "object" ? mask(end.result) : undefined;
  if (isRound(job)) {
    const failure: RoundResult = end === "lost" ? { kind: "lost" } : { kind: "transient", error };
    return { type: "finish-round", round: job.id, result: (given as RoundResult | undefined) ?? failure };
  }
  const failure: ActionResult = { kind: end === "lost" ? "unknown" : "not-started", error };
  return { type: "finish-action", action: job.id, result: (given as ActionResult | undefined) ?? failure };
}

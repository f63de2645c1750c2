import { admit, endsWithRunningJob, type Admission } from "../../core/admission.js";
import { isAttachment } from "../../core/attachments/holds.js";
import type { Day } from "../../core/limits/rows.js";
import type { Job } from "../../core/rounds/job.js";
import type { Placement } from "../../core/rounds/workspace.js";
import { effectiveRuleOf } from "../../core/rules/effective-rule.js";
import { agentOf } from "../../core/rules/rule.js";
import { queueKeyOf, startCandidates } from "../../core/tasks/queue.js";
import type { Task } from "../../core/tasks/rows.js";
import { nextDeadline } from "../../store/queries.js";
import type { Execute } from "../../store/store.js";
import { MAX_TIMER_MS } from "../../system/timers.js";
import { findPlacement, type Machine } from "../machine/machine.js";
import type { Deps } from "./capabilities.js";
import { fireSchedules, startTasks, type CronSlots, type DispatchInputs } from "./dispatch.js";

/** How often a hub tries again when nothing would notify it, such as of a newly installed program or of free disk space. */
export const RECHECK_MS = 5000;

/** Reads from the store which timers, schedules and tasks are due in a hub's scope, and when more will be. */
export class Scheduler {
  private slots?: CronSlots;
  private lastDispatch = { isFinished: true, needsRecheck: false };

  constructor(private readonly deps: Deps<"store" | "machine" | "scope" | "now" | "today">) {}

  /** Loads the cron parser, but only in a hub that fires schedules. */
  async prepare(): Promise<void> {
    if (this.deps.scope.coversAll) this.slots = await import("../../sources/cron/slots.js");
  }

  /**
   * Fires due timers and schedules and starts tasks, inside a transaction. A partial transaction starts no tasks. It
   * sets a recheck instead, in case the commit that should follow never comes.
   */
  doWhatIsDue(execute: Execute, isPartial: boolean): void {
    const { store, scope } = this.deps;
    const now = this.deps.now();
    execute({ type: "fire-timers" }, now);
    if (this.slots) fireSchedules(execute, store.state, this.slots, scope.scheduleHorizon(now), now);
    this.lastDispatch.needsRecheck = isPartial;
    if (!isPartial) this.lastDispatch.isFinished = startTasks(execute, this.dispatchInputs(now));
  }

  /** Milliseconds until the hub must commit again. Infinity if only another commit can make anything due. */
  msUntilDue(): number {
    if (!this.lastDispatch.isFinished) return 0;
    const deadline = nextDeadline(this.deps.store, this.deps.scope.deadlineKinds);
    // A serving hub wakes even with no deadline, because that is the only way to notice a clock that was set back.
    const idleMs = this.deps.scope.kind === "all" ? MAX_TIMER_MS : Infinity;
    const waitMs = deadline === undefined ? idleMs : Math.min(deadline - this.deps.now(), MAX_TIMER_MS);
    return Math.min(Math.max(waitMs, 1), this.lastDispatch.needsRecheck ? RECHECK_MS : Infinity);
  }

  /** What a hub on `machine` would decide about a queued task now. */
  admission(task: Task, machine: Machine): Admission {
    const { state, place, now, today } = this.dispatchInputs(this.deps.now(), machine);
    return admit(state, task, place(task), now, today());
  }

  /** Whether any job in the hub's scope is running, or will start without waiting for a person or a timer. */
  isBusy(): boolean {
    const { store, scope } = this.deps;
    const endsByItself = (job: Job) => !isAttachment(job) || job.isStopped;
    return (
      this.admissions().some((next) => next.reason === "go" || next.reason === "limit" || endsWithRunningJob(next)) ||
      store.state.runningJobs().some((job) => endsByItself(job) && scope.covers(store.state.get("tasks", job.task)))
    );
  }

  /** Whether any task in the hub's scope waits for something that this process lacks, such as a secret or a program. */
  isLacking(): boolean {
    return this.admissions().some(({ reason }) => reason === "lacking" || reason === "elsewhere");
  }

  /** The admission decision for the first task of each queue. */
  private admissions(): Admission[] {
    const { state, chains, place, now, today } = this.dispatchInputs();
    return [...startCandidates(state, chains)].map((task) => admit(state, task, place(task), now, today()));
  }

  private dispatchInputs(now = this.deps.now(), machine = this.deps.machine): DispatchInputs {
    const { store, scope } = this.deps;
    const { state } = store;
    let day: Day | undefined;
    const placements = new Map<string, Placement>();
    const place = (task: Task) => {
      const rule = effectiveRuleOf(state, task);
      const key = JSON.stringify([task.rule, agentOf(rule, task.rung).name]) + queueKeyOf(task);
      const found = placements.get(key) ?? findPlacement(machine, rule, task);
      placements.set(key, found);
      if ("lack" in found && found.lack.what !== "function") this.lastDispatch.needsRecheck = true;
      return found;
    };
    return { state, chains: scope.chains(), place, now, today: () => (day ??= this.deps.today(now)) };
  }
}

import { Secrets } from "../../config/secrets.js";
import { RulesWatcher } from "../../config/watcher.js";
import type { Admission } from "../../core/admission.js";
import type { Command } from "../../core/decide.js";
import type { RecordedFact } from "../../core/facts.js";
import type { Day } from "../../core/limits/rows.js";
import type { LostFacts } from "../../core/restore/facts.js";
import { settingsOf } from "../../core/rules/queries.js";
import { sandboxModeOf } from "../../core/rules/settings.js";
import type { Task } from "../../core/tasks/rows.js";
import type { FunctionAgent, InProcessRunner } from "../../runner/function-agent.js";
import { createSandboxCheck, SelfTestCache } from "../../sandbox/sandbox.js";
import { Store, type Execute } from "../../store/store.js";
import type { Home } from "../../system/home.js";
import { newId } from "../../system/ids.js";
import { AutoloopError, messageOf } from "../../text/errors.js";
import type { RequirementChecker } from "../../views/items.js";
import { JobSupervisor } from "../jobs/supervisor.js";
import { createRequirementChecker, type Machine } from "../machine/machine.js";
import { Presence } from "../machine/presence.js";
import { withServeEnvironment } from "../machine/serve-environment.js";
import { AcknowledgedFile } from "./acknowledged-file.js";
import type { Capabilities } from "./capabilities.js";
import { withClockCorrection } from "./clock-correction.js";
import { Committer, type UnitOfWork } from "./committer.js";
import { dayOf } from "./days.js";
import { prepareReload } from "./reload-rules.js";
import { Scheduler, RECHECK_MS } from "./scheduler.js";
import { Signals } from "./signals.js";
import { Telemetry } from "./telemetry.js";
import { TimerLoop } from "./timer-loop.js";
import { WakeFile } from "./wake-file.js";
import { WorkScope, type WorkScopeKind } from "./work-scope.js";

export interface EngineOptions {
  home: Home;
  scope: WorkScopeKind;
  functions?: ReadonlyMap<string, FunctionAgent>;
  loops?: ReadonlyMap<string, InProcessRunner>;
  clock?: () => number;
}

/**
 * The core of a hub. It commits commands together with the rounds and timers that they make due. After each commit it
 * starts runners, sets the next timer and emits `change`.
 */
export class Engine implements Capabilities {
  readonly signals = new Signals();
  readonly scheduler = new Scheduler(this);
  readonly home: Home;
  readonly store: Store;
  readonly machine: Machine;
  readonly scope: WorkScope;
  readonly functions: ReadonlyMap<string, FunctionAgent>;
  readonly loops: ReadonlyMap<string, InProcessRunner>;
  readonly now: () => number;
  /** The number of the log's last fact when this hub opened. */
  readonly openedAtSeq: number;
  /** The acknowledged facts that were missing from the log when this hub opened, if any were. */
  lostFacts?: LostFacts;

  private readonly committer: Committer;
  private readonly supervisor: JobSupervisor;
  private readonly wakeFile: WakeFile;
  private readonly acknowledged: AcknowledgedFile;
  private readonly presence = new Presence();
  private readonly rulesWatcher: RulesWatcher;
  private readonly telemetry: Telemetry;
  /** Commits with no command of its own, which is enough to start whatever is due. */
  private readonly wakeLoop = new TimerLoop({ run: () => this.commit(() => {}), onError: (error) => this.fail(error) });
  /** Reloads the rules and commits, after a failure. It is not part of `wakeLoop`, whose timer every commit replaces. */
  private readonly retryLoop = new TimerLoop({ run: () => this.reloadRules(), onError: (error) => this.fail(error) });
  private phase: "opening" | "working" | "closed" = "opening";

  constructor({ home, scope, functions = new Map(), loops = new Map(), clock = Date.now }: EngineOptions) {
    home.create();
    this.home = home;
    this.now = clock;
    this.functions = functions;
    this.loops = loops;
    this.store = new Store(home.log);
    this.openedAtSeq = this.store.log.lastSeq();
    const checkSandbox = createSandboxCheck(new SelfTestCache(home.root));
    this.machine = {
      secrets: new Secrets(home),
      functions: new Set(functions.keys()),
      loops: new Set(loops.keys()),
      hub: newId(),
      proofsHome: home.root,
      checkSandbox: (rule) =>
        sandboxModeOf(settingsOf(this.store.state), rule) === "required" ? checkSandbox() : undefined,
    };
    this.telemetry = new Telemetry(this.store.state);
    this.scope = new WorkScope(scope, this.store.state, clock());
    this.wakeFile = new WakeFile(home.path("wake"), this.machine.hub);
    this.acknowledged = new AcknowledgedFile(home);
    const onRulesChange = () => void this.reloadRules().catch((error: unknown) => this.fail(error));
    this.rulesWatcher = new RulesWatcher(home, onRulesChange);
    this.committer = new Committer(this.store, {
      beforeCommit: (execute, isPartial) => this.doWhatIsDue(withClockCorrection(this.store.state, execute), isPartial),
      afterCommit: () => {
        const last = this.store.appended.at(-1);
        if (last) this.acknowledged.record(this.store.log, last.seq);
        this.carryOutEffects();
      },
    });
    this.supervisor = new JobSupervisor(this);
  }

  /** Loads changed rules files, and commits the results of jobs that finished while no hub was running. */
  async open(): Promise<void> {
    await this.reloadRules();
    await this.catchUp();
  }

  catchUp(): Promise<void> {
    return this.supervisor.catchUp();
  }

  async begin(): Promise<void> {
    if (this.phase !== "opening") return;
    const isServing = this.scope.kind === "all";
    if (isServing || this.scope.kind === "loop" || this.machine.functions.size > 0)
      await this.presence.announce(this.home, this.machine.hub, { isServing });
    await this.scheduler.prepare();
    if (this.phase !== "opening") return;
    this.phase = "working";
    this.wakeFile.listen(() => this.wakeLoop.wake());
    await this.reloadRules();
  }

  assertOpen(): void {
    if (this.phase === "closed") throw new AutoloopError("storage", "The hub is closed. Open the home again.");
  }

  commit<Result>(work: UnitOfWork<Result>, isPartial = false): Promise<Result> {
    return this.committer.commit((execute) => work(withClockCorrection(this.store.state, execute)), isPartial);
  }

  run(command: Command): Promise<RecordedFact[]> {
    return this.commit((execute) => execute(command, this.now()));
  }

  async reloadRules(): Promise<void> {
    const isWatching = () => this.phase === "working" && this.scope.kind === "all";
    const rulesFiles = () => this.store.state.find("origins", "files")?.files ?? [];
    // Each file is watched before it is read, so that an edit between the two is not missed.
    const watched = rulesFiles();
    if (isWatching()) this.rulesWatcher.watch(watched);
    const work = await prepareReload(this.home, this.store.state, this.machine.secrets, this.now);
    if (this.phase === "closed") return;
    if (work || this.phase === "working") await this.commit(work ?? (() => {}));
    if (isWatching() && rulesFiles().some((file) => !watched.includes(file))) await this.reloadRules();
  }

  admission(task: Task): Admission {
    return this.scheduler.admission(task, this.workingMachine());
  }

  lacks(): RequirementChecker {
    return createRequirementChecker(this.workingMachine());
  }

  today(now = this.now()): Day {
    return dayOf(now, settingsOf(this.store.state).timezone);
  }

  isAnotherServing(): Promise<boolean> {
    return Presence.isAnotherServing(this.home, this.machine.hub);
  }

  until<Value>(check: () => Value | undefined | false): Promise<Value> {
    return this.signals.until(() => this.store.snapshot(check));
  }

  remote(): ReturnType<JobSupervisor["remote"]> {
    return this.supervisor.remote();
  }

  warn(problem: unknown): void {
    this.signals.emit("warning", messageOf(problem));
  }

  fail(error: unknown): void {
    if (this.phase === "closed") return;
    this.retryLoop.wakeIn(RECHECK_MS);
    this.signals.emit("failure", error);
  }

  async close(): Promise<void> {
    if (this.phase === "closed") return;
    this.phase = "closed";
    void this.wakeLoop.stop();
    void this.retryLoop.stop();
    this.rulesWatcher.close();
    await this.supervisor.close();
    await this.committer.flush();
    if (this.scope.kind === "record" && this.store.log.lastSeq() > this.openedAtSeq) await this.supervisor.catchUp();
    this.wakeFile.close();
    this.acknowledged.close();
    this.presence.close();
    this.signals.emit("closed");
    this.telemetry.close();
    this.store.close();
    this.home.discardIfTemporary();
  }

  /** The machine that will run the tasks. For a hub that only records, that is a running `serve`, with its variables. */
  private workingMachine(): Machine {
    return this.scope.kind === "record" ? withServeEnvironment(this.home, this.machine) : this.machine;
  }

  private doWhatIsDue(execute: Execute, isPartial: boolean): void {
    if (this.phase === "working" && this.scope.kind !== "record") this.scheduler.doWhatIsDue(execute, isPartial);
    if (this.store.appended.length > 0) this.wakeFile.notify();
  }

  private carryOutEffects(): void {
    this.telemetry.record(this.store.appended);
    if (this.phase !== "working") return;
    try {
      const startedJobs = this.store.appended.flatMap((fact) =>
        fact.type === "round.started" || fact.type === "attachment.started"
          ? fact.round
          : fact.type === "action.started"
            ? fact.action
            : [],
      );
      this.store.snapshot(() => {
        if (this.scope.kind !== "record") this.supervisor.sync(startedJobs);
        this.wakeLoop.wakeIn(Math.min(this.scheduler.msUntilDue(), this.wakeFile.pollIntervalMs));
        this.signals.emit("change");
      });
    } catch (error) {
      this.fail(error);
    }
  }
}

import type { Command } from "../../core/decide.js";
import type { RecordedFact } from "../../core/facts.js";
import type { Day } from "../../core/limits/rows.js";
import type { Store } from "../../store/store.js";
import type { Home } from "../../system/home.js";
import type { Machine } from "../machine/machine.js";
import type { UnitOfWork } from "./committer.js";
import type { Signals } from "./signals.js";
import type { WorkScope } from "./work-scope.js";

/**
 * What the engine offers to the other parts of a hub. No part takes the engine itself. Each part names the members that
 * it uses, as in `type RetentionDeps = Deps<"home" | "store" | "commit">`.
 */
export interface Capabilities {
  readonly home: Home;
  /** The log and its tables, for reading. Every write goes through `commit` or `run`. */
  readonly store: Store;
  readonly machine: Machine;
  readonly scope: WorkScope;
  readonly signals: Signals;
  /** The hub's clock, in milliseconds since 1970. */
  readonly now: () => number;
  /** The calendar day of `now`, in the time zone that the rules set. */
  today(now?: number): Day;
  /**
   * Runs `work` in the next transaction, and resolves with its result once that transaction is on disk.
   * Set `isPartial` when another commit follows at once: this one then starts no tasks.
   */
  commit<Result>(work: UnitOfWork<Result>, isPartial?: boolean): Promise<Result>;
  /** Commits one command, and resolves with its facts. */
  run(command: Command): Promise<RecordedFact[]>;
  /** Resolves with the first truthy result of `check`, which reads one snapshot of the store now and after each commit. */
  until<Value>(check: () => Value | undefined | false): Promise<Value>;
  /** Starts working on the hub's scope. Before this call the hub commits commands, but starts no job and sets no timer. */
  begin(): Promise<void>;
  /** Commits the results of runners that have exited. A hub that starts no work does not watch them by itself. */
  catchUp(): Promise<void>;
  /** Loads the rules files again, if they have changed. */
  reloadRules(): Promise<void>;
  /** Whether another hub is running all of this home's work, as `autoloop serve` does. */
  isAnotherServing(): Promise<boolean>;
  /** Tells the user about a message or an error that stops no work. */
  warn(problem: unknown): void;
  /** Throws if the hub has been closed. */
  assertOpen(): void;
}

/** The named members of `Capabilities`, and no others. */
export type Deps<Name extends keyof Capabilities> = Pick<Capabilities, Name>;

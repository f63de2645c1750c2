import type { Command } from "../core/commands.js";
import { decide } from "../core/decide.js";
import { evolve } from "../core/evolve.js";
import type { Recorded } from "../core/facts.js";
import type { State } from "../core/state.js";
import { connect, storageError, type Connection } from "./database.js";
import { Log } from "./log.js";
import { stateOf } from "./state.js";
import { Tables } from "./tables.js";

/** Decides one command inside an open transaction. If it throws, that command alone is undone. */
export type Execute = (command: Command, now: number) => Recorded[];

/** The log and its projections, which always change in one transaction. */
export class Store {
  readonly connection: Connection;
  readonly log: Log;
  readonly tables: Tables;
  readonly state: State;
  /** The facts of this connection's latest transaction. */
  appended: Recorded[] = [];

  constructor(
    readonly file: string,
    connection = connect(file),
  ) {
    this.connection = connection;
    this.log = new Log(this.connection);
    this.tables = new Tables(this.connection);
    this.state = stateOf(this.tables);
  }

  /** Runs `work` and commits it durably. Returns false, having done nothing, while another process is writing. */
  tryWrite(work: (execute: Execute) => void): boolean {
    try {
      if (!this.connection.tryBegin()) return false;
      this.appended = [];
      work((command, now) => this.execute(command, now));
      this.run("COMMIT");
      return true;
    } catch (error) {
      if (this.connection.database.inTransaction) this.run("ROLLBACK");
      throw storageError(error, this.file);
    }
  }

  /** Reads from one moment, however many queries it takes and whatever other hubs commit meanwhile. */
  snapshot<Result>(read: () => Result): Result {
    return this.connection.database.inTransaction ? read() : this.connection.database.transaction(read).deferred();
  }

  /** Inside a transaction: does the work, and takes it all back. */
  rehearse<Result>(work: () => Result): Result {
    const kept = this.appended.length;
    this.run("SAVEPOINT rehearsal");
    try {
      return work();
    } finally {
      this.appended.length = kept;
      if (this.connection.database.inTransaction)
        this.connection.database.exec("ROLLBACK TO rehearsal; RELEASE rehearsal");
    }
  }

  fold(fact: Recorded): void {
    for (const change of evolve(this.state, fact)) this.tables.apply(change);
  }

  close(): void {
    this.connection.database.close();
  }

  private execute(command: Command, now: number): Recorded[] {
    const facts: Recorded[] = [];
    this.run("SAVEPOINT command");
    try {
      for (const decided of decide(this.state, command, now)) {
        const fact = this.log.append(decided, now);
        this.fold(fact);
        facts.push(fact);
      }
      for (const fact of facts) this.appended.push(fact);
      return facts;
    } catch (error) {
      // On a full disk SQLite has already rolled everything back.
      if (this.connection.database.inTransaction) this.run("ROLLBACK TO command");
      throw error;
    } finally {
      if (this.connection.database.inTransaction) this.run("RELEASE command");
    }
  }

  private run(sql: string): void {
    this.connection.prepare(sql).run();
  }
}

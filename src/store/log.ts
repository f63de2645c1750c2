import type { DecidedFact, RecordedFact } from "../core/facts.js";
import { numberOf, type TaskId } from "../core/ids.js";
import { damagedFileError } from "../system/files.js";
import { nextSortedId } from "../system/ids.js";
import type { SqlConnection } from "./connection.js";

const PAGE_SIZE = 1000;
const TASK_PAGE_SIZE = 100;

type FactRow = [seq: number, id: string, at: number, sum: number, fact: string];

/** The append-only facts, and their bodies: bulky data such as an event's payload, which retention may remove. */
export class Log {
  constructor(private readonly connection: SqlConnection) {}

  append(decided: DecidedFact, at: number): RecordedFact {
    const body = "body" in decided ? decided.body : undefined;
    const text = JSON.stringify(body === undefined ? decided : { ...decided, body: undefined });
    const id = nextSortedId(at);
    const task = "task" in decided && decided.task ? numberOf(decided.task) : null;
    const insert = this.connection.prepare("INSERT INTO facts (id, at, task, sum, fact) VALUES (?, ?, ?, ?, ?)");
    const seq = Number(insert.run(id, at, task, checksumOf(`${id} ${at} ${text}`), text).lastInsertRowid);
    if (body !== undefined)
      this.connection.prepare("INSERT INTO bodies VALUES (?, ?, ?)").run(seq, checksumOf(body), body);
    // The fact is parsed back from its text, so that the live tables see exactly what a replay will.
    return this.stamped(text, seq, id, at);
  }

  /** Deletes the facts from `seq` on. Only the transaction that appended them may call it. */
  deleteFrom(seq: number): void {
    for (const table of ["facts", "bodies"]) this.connection.prepare(`DELETE FROM ${table} WHERE seq >= ?`).run(seq);
  }

  lastSeq(): number {
    return (this.connection.value("SELECT max(seq) FROM facts") as number | null) ?? 0;
  }

  lastId(): string | undefined {
    return this.connection.value("SELECT id FROM facts ORDER BY seq DESC LIMIT 1") as string | undefined;
  }

  idOf(seq: number): string | undefined {
    return this.connection.value("SELECT id FROM facts WHERE seq = ?", seq) as string | undefined;
  }

  /** The time of the latest fact. */
  lastAt(): number {
    const sql = "SELECT at FROM facts WHERE seq = (SELECT max(seq) FROM facts)";
    return (this.connection.value(sql) as number | undefined) ?? 0;
  }

  /** The time of the first fact. */
  beganAt(): number | undefined {
    return this.select("ORDER BY seq LIMIT 1")[0]?.at;
  }

  /** Yields the facts after `seq`. It reads in pages, so memory stays flat and the connection is free in between. */
  *after(seq: number): Generator<RecordedFact, void, void> {
    for (let cursor = seq; ;) {
      const page = this.select("WHERE seq > ? ORDER BY seq LIMIT ?", cursor, PAGE_SIZE);
      yield* page;
      cursor = page.at(-1)?.seq ?? cursor;
      if (page.length < PAGE_SIZE) return;
    }
  }

  /** Yields the facts of one type, oldest first. It scans the whole log. */
  *ofType<Type extends RecordedFact["type"]>(type: Type): Generator<Extract<RecordedFact, { type: Type }>, void, void> {
    const sql = "SELECT seq FROM facts WHERE instr(fact, ?) ORDER BY seq";
    for (const seq of this.connection.prepare(sql).pluck().all(`"type":"${type}"`) as number[])
      for (const fact of this.select("WHERE seq = ?", seq))
        if (fact.type === type) yield fact as Extract<RecordedFact, { type: Type }>;
  }

  /** Returns the facts of these types that follow the last fact with a time of at most `time`, oldest first. */
  laterThan(time: number, types: string[]): RecordedFact[] {
    const last = this.connection.value("SELECT seq FROM facts WHERE at <= ? ORDER BY seq DESC LIMIT 1", time) ?? 0;
    const clause = "WHERE seq > ? AND fact ->> 'type' IN (SELECT value FROM json_each(?)) ORDER BY seq";
    return this.select(clause, last as number, JSON.stringify(types));
  }

  /** The task's latest facts, oldest first. */
  ofTask(task: TaskId, limit: number): RecordedFact[] {
    return this.select("WHERE task = ? ORDER BY seq DESC LIMIT ?", numberOf(task), limit).toReversed();
  }

  /** Yields a task's facts after `seq`, oldest first, or backward from `seq` itself. It reads in pages. */
  *walkTask(task: TaskId, seq: number, direction: "forward" | "backward"): Generator<RecordedFact, void, void> {
    const isForward = direction === "forward";
    const clause = `WHERE task = ? AND ${isForward ? "seq > ? ORDER BY seq" : "seq < ? ORDER BY seq DESC"} LIMIT ?`;
    for (let cursor = isForward ? seq : seq + 1; ;) {
      const page = this.select(clause, numberOf(task), cursor, TASK_PAGE_SIZE);
      yield* page;
      cursor = page.at(-1)?.seq ?? cursor;
      if (page.length < TASK_PAGE_SIZE) return;
    }
  }

  body(seq: number): unknown {
    const row = this.connection.prepare("SELECT sum, body FROM bodies WHERE seq = ?").raw().get(seq);
    if (!row) return undefined;
    const [sum, text] = row as [number, string];
    if (typeof text !== "string" || sum !== checksumOf(text)) throw this.checksumError(`The body of fact ${seq}`);
    return this.connection.parse(text);
  }

  /** Throws at the first body that is not as it was written. */
  checkBodies(): void {
    for (let seq = 0, page; (page = this.bodiesAfter(seq, PAGE_SIZE)).length > 0;)
      for (const { fact } of page) this.body((seq = fact.seq));
  }

  /** Returns the next facts after `seq` that still have a body, each with the body's size. */
  bodiesAfter(seq: number, limit: number): { fact: RecordedFact; bytes: number }[] {
    const sql = `SELECT seq, id, at, facts.sum, fact, octet_length(body) AS bytes FROM bodies CROSS JOIN facts USING (seq)
      WHERE bodies.seq > ? ORDER BY bodies.seq LIMIT ?`;
    const rows = this.connection.prepare(sql).raw().all(seq, limit) as [...FactRow, bytes: number][];
    return rows.map((row) => ({ fact: this.toRecorded(row), bytes: row[5] }));
  }

  hasBody(seq: number): boolean {
    return this.connection.value("SELECT 1 FROM bodies WHERE seq = ?", seq) !== undefined;
  }

  /** Deletes a fact's body. It must be called inside a transaction. */
  dropBody(seq: number): void {
    this.connection.prepare("DELETE FROM bodies WHERE seq = ?").run(seq);
  }

  private select(clause: string, ...values: (number | string)[]): RecordedFact[] {
    const rows = this.connection.prepare(`SELECT seq, id, at, sum, fact FROM facts ${clause}`).raw().all(values);
    return (rows as FactRow[]).map((row) => this.toRecorded(row));
  }

  private toRecorded([seq, id, at, sum, text]: [...FactRow, ...unknown[]]): RecordedFact {
    if (sum !== checksumOf(`${id} ${at} ${text}`)) throw this.checksumError(`Fact ${seq}`);
    return this.stamped(text, seq, id, at);
  }

  private checksumError(what: string): Error {
    return damagedFileError(
      this.connection.database.name,
      `${what} is not as it was written. Restore it from a backup.`,
    );
  }

  private stamped(text: string, seq: number, id: string, at: number): RecordedFact {
    // The parsed object is stamped in place, since copying it would take longer than parsing did.
    const fact = this.connection.parse(text) as RecordedFact;
    fact.seq = seq;
    fact.id = id;
    fact.at = at;
    return fact;
  }
}

let crc32: ((text: string) => number) | undefined;

/** Returns the checksum of a fact or a body. SQLite checks only its own structure, and would miss a flipped bit. */
function checksumOf(text: string): number {
  // zlib is loaded on first use, since `status` reads no fact and should start fast.
  return (crc32 ??= process.getBuiltinModule("node:zlib").crc32)(text);
}

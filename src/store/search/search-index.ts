// The full-text index of tasks and cards. It is a file of its own, so no commit of the log waits for it or pays for it.
import type Database from "better-sqlite3";
import { VERSION } from "../../system/package.js";
import type { Log } from "../log.js";
import { wordsOf } from "./words.js";

const LISTS = ["tasks", "cards"] as const;

export type SearchList = (typeof LISTS)[number];

/** What the index holds of one task or card. */
export interface SearchEntry {
  list: SearchList;
  /** The number in the task's or card's id. */
  number: number;
  text: string;
  tags: string[];
  /** Text from the body of the fact `seq`, which must leave the index when that body is pruned. */
  quote?: { seq: number; text: string };
}

/** Which numbers to return: those above `after`, lowest first, or else those below `before`, highest first. */
export interface SearchRange {
  before?: number;
  after?: number;
  limit: number;
}

/** `wordsOf` has already split the text, so SQLite only splits at spaces. With `secure-delete` it erases what goes. */
const SCHEMA = `
${LISTS.map(
  (list) => `
CREATE VIRTUAL TABLE ${list} USING fts5(text, quote, tokenize = "ascii tokenchars '_'", columnsize = 0);
INSERT INTO ${list} (${list}, rank) VALUES ('secure-delete', 1);`,
).join("")}
CREATE TABLE quotes (seq INTEGER, list TEXT, number INTEGER, PRIMARY KEY (list, number)) WITHOUT ROWID;
CREATE INDEX quotes_by_seq ON quotes (seq);
CREATE TABLE position (version TEXT, seq INTEGER, fact TEXT);
INSERT INTO position VALUES (NULL, 0, NULL);`;

/** The index, for the length of one transaction. `withSearchIndex` gives one. */
export class SearchIndex {
  private readonly statements = new Map<string, Database.Statement>();

  constructor(private readonly database: Database.Database) {
    if (!this.prepare("SELECT 1 FROM sqlite_schema").get()) database.exec(SCHEMA);
  }

  /** The number of the last fact that the index has taken in. */
  get seq(): number {
    return this.prepare("SELECT seq FROM position").pluck().get() as number;
  }

  /** Whether this release made the index, and from this log. A new or restored log reuses the numbers of facts. */
  isOf(log: Log): boolean {
    const sql = "SELECT 1 FROM position WHERE seq = 0 OR (version = ? AND fact = ?)";
    return this.prepare(sql).get(VERSION, log.idOf(this.seq) ?? null) !== undefined;
  }

  advanceTo({ seq, id }: { seq: number; id: string }): void {
    this.prepare("UPDATE position SET version = ?, seq = ?, fact = ?").run(VERSION, seq, id);
  }

  put({ list, number, text, tags, quote }: SearchEntry): void {
    const [words, quotedWords] = [[wordsOf(text), ...tags].join(" "), wordsOf(quote?.text ?? "")];
    const isSame = this.prepare(`SELECT text = ? AND quote = ? FROM ${list} WHERE rowid = ?`).pluck();
    // A number is bound as a real, and FTS5 takes only an integer as a rowid.
    const rowid = BigInt(number);
    if (!isSame.get(words, quotedWords, rowid))
      this.prepare(`REPLACE INTO ${list} (rowid, text, quote) VALUES (?, ?, ?)`).run(rowid, words, quotedWords);
    if (quote) this.prepare("REPLACE INTO quotes VALUES (?, ?, ?)").run(quote.seq, list, number);
  }

  /** Returns the numbers of the entries that match an FTS5 query. */
  find(list: SearchList, query: string, { before = Number.MAX_SAFE_INTEGER, after, limit }: SearchRange): number[] {
    const range = after === undefined ? "rowid < ? ORDER BY rowid DESC" : "rowid > ? ORDER BY rowid";
    const statement = this.prepare(`SELECT rowid FROM ${list} WHERE ${list} MATCH ? AND ${range} LIMIT ?`).pluck();
    return statement.all(query, BigInt(after ?? before), limit) as number[];
  }

  /** Returns the first fact after `seq` whose body the index quotes. */
  nextQuoted(seq: number): number | undefined {
    return this.prepare("SELECT seq FROM quotes WHERE seq > ? ORDER BY seq LIMIT 1").pluck().get(seq) as
      number | undefined;
  }

  /** Erases the text that came from the body of the fact `seq`. */
  eraseQuotes(seq: number): void {
    const quoting = this.prepare("DELETE FROM quotes WHERE seq = ? RETURNING list, number").all(seq);
    for (const { list, number } of quoting as SearchEntry[])
      this.prepare(`UPDATE ${list} SET quote = '' WHERE rowid = ?`).run(BigInt(number));
  }

  private prepare(sql: string): Database.Statement {
    const statement = this.statements.get(sql) ?? this.database.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}

import { accessSync, constants } from "node:fs";
import type Database from "better-sqlite3";
import { evolveListeners } from "../core/rules/evolve.js";
import { AutoloopError } from "../text/errors.js";
import { openDatabase } from "./binding.js";
import { APPLICATION_ID, BUSY_TIMEOUT_MS, checkIsEmpty, FORMAT_VERSION, inodeOf, SqlConnection } from "./connection.js";
import { isBusy, storageError, unwritableError } from "./errors.js";
import { projectionSchema } from "./layout.js";
import { Log } from "./log.js";
import { createState } from "./state.js";
import { Tables } from "./tables.js";

/** Checkpoints are rare, because most commits write the same few pages and a checkpoint copies each only once. */
const CHECKPOINT_PAGES = 4000;
const KEPT_WAL_BYTES = 32_000_000;
const LOG_SCHEMA = `
CREATE TABLE facts (
  seq INTEGER PRIMARY KEY, id TEXT NOT NULL, at INTEGER NOT NULL, task INTEGER, sum INTEGER NOT NULL, fact TEXT NOT NULL
);
CREATE INDEX facts_of_task ON facts (task) WHERE task IS NOT NULL;
CREATE TABLE bodies (seq INTEGER PRIMARY KEY, sum INTEGER NOT NULL, body TEXT NOT NULL);`;

/** Opens the log, and creates it or upgrades its format if needed. */
export function connectToLog(file: string): SqlConnection {
  let database: Database.Database | undefined;
  try {
    const inode = inodeOf(file);
    // SQLite would open a read-only log anyway, and leave a WAL file beside it that cannot be written either.
    if (inode !== undefined) assertWritable(file);
    database = openDatabase(file, { timeout: BUSY_TIMEOUT_MS });
    setUp(database, file);
    if (inode === undefined || inode === inodeOf(file)) return new SqlConnection(database);
  } catch (error) {
    database?.close();
    throw storageError(error, file);
  }
  // A restore swapped the home while the connection waited for its lock, so connect again, to the new log.
  database.close();
  return connectToLog(file);
}

/** Opens a copy of a log read-only, so that not a byte of it changes. */
export function connectToCopy(file: string): SqlConnection {
  const database = openDatabase(file, { readonly: true });
  try {
    if (checkIsEmpty(database, file)) throw new AutoloopError("storage", `${file} holds no log.`);
    return new SqlConnection(database);
  } catch (error) {
    database.close();
    throw error;
  }
}

function assertWritable(file: string): void {
  try {
    accessSync(file, constants.W_OK);
  } catch (error) {
    throw unwritableError(file, error);
  }
}

function setUp(database: Database.Database, file: string): void {
  const wasEmpty = checkIsEmpty(database, file);
  enableWal(database);
  // SQLite forgets this setting on every open, and its default can lose an acknowledged commit in a power cut.
  database.pragma("synchronous = FULL");
  // A long reader, such as a backup, makes the WAL grow, and it would otherwise keep that size.
  database.pragma(`journal_size_limit = ${KEPT_WAL_BYTES}`);
  // A restored log gets its WAL file only with the next read, and `SqlConnection` needs that file's inode.
  database.pragma("user_version");
  database.pragma(`wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
  const isOlder = () => (database.pragma("user_version", { simple: true }) as number) < FORMAT_VERSION;
  const migrate = database.transaction(() => {
    // Another process may have done the work while this one waited for the lock.
    if (checkIsEmpty(database, file)) {
      database.exec(`${LOG_SCHEMA}\n${projectionSchema()}`);
      database.pragma(`application_id = ${APPLICATION_ID}`);
    } else if (isOlder()) upgrade(new SqlConnection(database));
    else return;
    database.pragma(`user_version = ${FORMAT_VERSION}`);
  });
  if (wasEmpty || isOlder()) migrate.immediate();
}

/** Retries by hand: when several processes create one database, this pragma fails as busy without waiting. */
function enableWal(database: Database.Database): void {
  const giveUpAt = Date.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      database.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (!isBusy(error) || Date.now() > giveUpAt) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

/** Upgrades a log from format 1 to 2, inside a transaction. Format 2 adds tables, a column and some optional fields. */
export function upgrade(connection: SqlConnection): void {
  connection.database.exec(`DROP TABLE IF EXISTS listeners; ${projectionSchema(["listeners"])}`);
  connection.database.exec(`DROP TABLE IF EXISTS messages; ${projectionSchema(["messages"])}`);
  connection.database.exec(`DROP TABLE IF EXISTS posts; ${projectionSchema(["posts"])}`);
  // The table is made anew, because `ADD COLUMN` would put the column after `row`, which must come last.
  connection.database.exec(`
    CREATE TABLE old_tasks AS SELECT * FROM tasks;
    DROP TABLE tasks;
    ${projectionSchema(["tasks"])}
    INSERT INTO tasks SELECT id, rule, subject, live, ended, goal, pull, line, queued, chain, keeps,
      iif(ended IS NULL, NULL, row ->> '$.changedAt'), row FROM old_tasks;
    DROP TABLE old_tasks;`);
  const tables = new Tables(connection);
  const log = new Log(connection);
  const state = createState(tables, log);
  for (const fact of log.ofType("rules.loaded"))
    for (const change of evolveListeners(state, fact)) tables.apply(change);
  tables.save();
}

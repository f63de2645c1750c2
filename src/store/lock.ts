import { createHash } from "node:crypto";
import { join } from "node:path";
import Database from "better-sqlite3";
import { makeFolder, type Home } from "../system/home.js";
import { codeOf } from "../text/errors.js";

export interface Lock {
  release(): void;
}

/**
 * Gives a job to one of a home's hubs, or nothing if another has it. Node has no file locks, but SQLite does, and
 * the system frees them when their holder dies. The name may hold a secret.
 */
export function tryLock(home: Home, ...name: string[]): Lock | undefined {
  const file = createHash("sha256").update(JSON.stringify(name)).digest("hex").slice(0, 32);
  const database = new Database(join(makeFolder(home.path("locks")), file), { timeout: 0 });
  try {
    database.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return { release: () => void database.close() };
  } catch (error) {
    database.close();
    if (codeOf(error)?.startsWith("SQLITE_BUSY")) return undefined;
    throw error;
  }
}

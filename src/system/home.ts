import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, rmSync, statSync, truncateSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { AutoloopError, codeOf, messageOf } from "../text/errors.js";
import { damagedFileError, isFile, isNoSpaceError, withFullDiskError, realPath } from "./files.js";
import { findPlatformProblem } from "./platform.js";

export const IN_MEMORY = ":memory:";

/** The paths of the files in a home. Only ids that autoloop made ever become part of a path. */
export class Home {
  readonly root: string;

  private readonly isTemporary: boolean;

  /** With `IN_MEMORY` as the path, the log stays in memory and the other files go in a temporary folder. */
  constructor(given?: string) {
    const problem = findPlatformProblem();
    if (problem) throw new AutoloopError("refused", problem);
    this.isTemporary = given === IN_MEMORY;
    if (this.isTemporary) given = mkdtempSync(join(tmpdir(), "autoloop-"));
    // Links are resolved so that the home has one spelling, because paths below it are compared and stored.
    this.root = realPath(expandPath(given || process.env.AUTOLOOP_HOME || "~/.autoloop", process.cwd()));
  }

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  get log(): string {
    return this.isTemporary ? IN_MEMORY : this.path("log.db");
  }

  /** The full-text index, which is derived from the log and can be deleted at any time. */
  get searchIndex(): string {
    return this.path("search.db");
  }

  /** The file with the number of the last fact that was acknowledged. */
  get acknowledged(): string {
    return this.path("acknowledged");
  }

  /**
   * The folder of one round's or action's files. Its name includes the start time, because a new or restored log reuses
   * ids and must not find the files of an earlier run.
   */
  runFolder({ id, startedAt }: { id: string; startedAt: number }): string {
    return this.path("rounds", `${id}-${startedAt.toString(36)}`);
  }

  discardIfTemporary(): void {
    if (this.isTemporary) rmSync(this.root, { recursive: true, force: true });
  }

  /** Creates the home's folder and an empty log file, if they are missing. Only the user can read them. */
  create(): void {
    if (this.isTemporary) return;
    try {
      makeFolder(this.root);
    } catch (error) {
      if (isNoSpaceError(error)) throw error;
      const cause = ["EEXIST", "ENOTDIR"].includes(codeOf(error) ?? "") ? "a file is in the way" : messageOf(error);
      throw new AutoloopError("storage", `The home ${this.root} cannot be made: ${cause}. Choose another with --home.`);
    }
    try {
      // A user starts over by deleting the log, so the old log's acknowledged count is cleared. The file is emptied and
      // not removed, because another hub may have it open.
      if (!existsSync(this.log) && isFile(this.acknowledged)) truncateSync(this.acknowledged);
      // The log is made private because a home made by hand may be open to others. SQLite's side files copy its mode.
      closeSync(openSync(this.log, "wx", 0o600));
    } catch {
      // Either the log exists, or SQLite will report what is wrong when it opens the file.
      this.assertLogIsKept();
    }
  }

  /**
   * Throws if the log is empty although a hub has since written the wake file. Such a log has lost its content, and
   * SQLite would take it for a new one.
   */
  assertLogIsKept(): void {
    // The wake file is read first, since another process may be creating the log just now.
    const [wakeFile, log] = [this.path("wake"), this.log].map((path) => (isFile(path) ? statSync(path) : undefined));
    if (wakeFile && log?.size === 0 && log.birthtimeMs < wakeFile.mtimeMs)
      throw damagedFileError(this.log, "It is empty. Restore it from a backup, or delete it to begin a new log.");
  }
}

export function makeFolder(path: string): string {
  withFullDiskError(path, () => mkdirSync(path, { recursive: true, mode: 0o700 }));
  return path;
}

export function expandTilde(path: string): string {
  return path === "~" || path.startsWith("~/") ? homedir() + path.slice(1) : path;
}

export function expandPath(path: string, base = process.cwd()): string {
  return resolve(base, expandTilde(path));
}

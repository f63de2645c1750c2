// Reads and removes folders that an agent could write, and may have filled with links.
import { closeSync, constants, existsSync, fstatSync, lstatSync, openSync, readdirSync, readlinkSync } from "node:fs";
import type { Stats } from "node:fs";
import { chmod, lstat, mkdtemp, readdir, rmdir, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf } from "../text/errors.js";

const MAX_PATH_BYTES = 2000;
const MAX_DEPTH = 100;
const READ_WITHOUT_FOLLOWING = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/**
 * Where Linux lists open descriptors. A name is looked up there in a folder that is already open, so an agent cannot
 * swap the folder for a link meanwhile.
 */
const DESCRIPTOR_FOLDER = existsSync("/proc/self/fd") ? "/proc/self/fd" : undefined;

export type WalkEntry = { path: string } & (
  | { kind: "folder"; stats: Stats }
  /** A regular file. Its descriptor stays open until the next entry is asked for. */
  | { kind: "file"; stats: Stats; descriptor: number }
  | { kind: "link"; target: string }
  | { kind: "unreadable"; cause: string }
);

type Walk = Generator<WalkEntry, void, void>;

/** Yields the wanted entries below `root`, parents first. Follows no link, and skips special files. */
export function* walkTree(root: string, isWanted: (path: string) => boolean, prefix = ""): Walk {
  // "objects" comes last, so that a copy of a git folder that is being written has every object that its refs name.
  const rank = (name: string) => Number(name === "objects");
  const names = readdirSync(root).toSorted((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1));
  for (const name of names) if (isWanted(prefix + name)) yield* visit(`${root}/${name}`, prefix + name, isWanted);
}

function* visit(location: string, path: string, isWanted: (path: string) => boolean): Walk {
  let descriptor: number | undefined;
  try {
    if (Buffer.byteLength(path) > MAX_PATH_BYTES || path.split("/").length > MAX_DEPTH)
      return yield { kind: "unreadable", path, cause: "its path is too long" };
    const seen = lstatSync(location);
    if (seen.isSymbolicLink()) return yield { kind: "link", path, target: readlinkSync(location) };
    if (!seen.isFile() && !seen.isDirectory()) return;

    descriptor = openSync(location, READ_WITHOUT_FOLLOWING);
    const stats = fstatSync(descriptor);
    if (stats.isFile()) yield { kind: "file", path, stats, descriptor };
    if (!stats.isDirectory()) return;
    yield { kind: "folder", path, stats };
    yield* walkTree(DESCRIPTOR_FOLDER ? `${DESCRIPTOR_FOLDER}/${descriptor}` : location, isWanted, `${path}/`);
  } catch (error) {
    const code = codeOf(error) ?? "";
    if (code === "ENOENT" && path.includes("\ufffd"))
      yield { kind: "unreadable", path, cause: "its name is not UTF-8" };
    else if (code === "EACCES") yield { kind: "unreadable", path, cause: "it may not be read" };
    // These codes mean that the entry was removed or replaced during the walk.
    else if (!["ENOENT", "ELOOP", "ENOTDIR", "EINVAL", "ENXIO"].includes(code)) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Removes a folder that nothing writes any more, and returns its files' bytes. `dryRun` only measures. */
export async function removeTree(path: string | Buffer, options: { dryRun?: boolean; signal?: AbortSignal } = {}) {
  const { dryRun, signal } = options;
  signal?.throwIfAborted();
  const stats = await lstat(path);
  if (!stats.isDirectory()) {
    if (!dryRun) await unlink(path);
    return stats.size;
  }
  // A read-only folder, such as one in Go's cache, must be made writable before it can be emptied.
  if (!dryRun && (stats.mode & 0o700) !== 0o700) await chmod(path, 0o700);
  let bytes = 0;
  for (const name of await readdir(path, "buffer")) {
    bytes += await removeTree(Buffer.concat([Buffer.from(path), Buffer.from("/"), name]), options);
  }
  if (!dryRun) await rmdir(path);
  return bytes;
}

/** Returns the names in a folder, or none if the folder does not exist. */
export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** Calls `use` with a new temporary folder, and removes the folder afterwards. */
export async function withScratchFolder<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), "autoloop-"));
  return use(folder).finally(() => removeTree(folder));
}

// Helpers for relative paths inside a workspace. The top of the workspace is the empty path.
import { createHash } from "node:crypto";
import { realpathSync, type Stats } from "node:fs";
import { rawPath, statAt } from "../git/file-names.js";
import { codeOf } from "../text/errors.js";

export function parentOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

/** The folders above a path, as `a` and `a/b` for `a/b/c`. */
export function parentsOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

export function subPath(folder: string, name: string): string {
  return folder === "" ? name : `${folder}/${name}`;
}

/** Whether every parent folder of a path exists and is not a symlink. */
export function hasRealParents(root: string, path: string): boolean {
  const parent = rawPath(root, parentOf(path));
  try {
    return realpathSync.native(parent, "buffer").equals(parent);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP", "EACCES"].includes(codeOf(error) ?? "")) return false;
    throw error;
  }
}

/** Like `statAt`, but undefined if a parent folder is a symlink, which could lead out of `root`. */
export function statInside(root: string, path: string): Stats | undefined {
  return hasRealParents(root, path) ? statAt(root, path) : undefined;
}

/** Copies of the entries, with `folder` put in front of each path. */
export function prefixPaths<Entry extends { path: string }>(folder: string, entries: Entry[]): Entry[] {
  return entries.map((entry) => ({ ...entry, path: subPath(folder, entry.path) }));
}

/** A short folder name that stands for any text, such as a path or a rule's name. */
export function hashedName(name: string): string {
  return createHash("sha256").update(name).digest("hex").slice(0, 16);
}

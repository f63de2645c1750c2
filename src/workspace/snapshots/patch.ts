import type { Readable } from "node:stream";
import type { LineCounts } from "../../core/rounds/workspace.js";
import { nulSeparated, pathsOf, rawPath, statAt } from "../../git/file-names.js";
import type { Git } from "../../git/git.js";
import { emptyObject } from "../../git/index-listing.js";
import { missingObjects } from "../../git/objects.js";
import { isReadable } from "../../system/files.js";
import { hasRealParents } from "../paths.js";
import { gitMode, isSubmodule, withoutFolders, type FileChange, type FileVersion } from "./file-changes.js";
import type { ObjectStore } from "./object-store.js";

/** Over three bytes for each character that the log keeps of a diff, so a patch that is cut here is marked as cut there. */
const MAX_PATCH_BYTES = 700_000;
const STAT_FILES = 20;
const MAX_SHOWN_BYTES = 2_000_000;
const MAX_FILES_SHOWN = 5000;
const UNSYNCED = { settings: ["core.fsync=none"] };
const PLACEHOLDERS = {
  from: "(The old content is not shown: the file is large, or goes through a git filter.)\n",
  to: "(The new content is not shown: the file is large, or goes through a git filter.)\n",
};

export interface Patch {
  text: string;
  stat: string;
  /** Absent if a placeholder stands for some file's content, because the counts would then be wrong. */
  lines?: LineCounts;
}

export interface PatchSource {
  store: ObjectStore;
  /** Other object folders that may hold the files' content. */
  borrowed: string[];
  /** Paths whose content must not be shown. */
  withheld?: ReadonlySet<string>;
  /** Where to cut the patch, if more is wanted than the log keeps. */
  maxBytes?: number;
}

/** Formats changes as a patch of bounded length. Undefined if no file has changed. */
export async function createPatch(all: FileChange[], source: PatchSource): Promise<Patch | undefined> {
  const { store, borrowed, withheld, maxBytes = MAX_PATCH_BYTES } = source;
  const changes = withoutFolders(all);
  if (changes.length === 0) return undefined;
  const reader = store.borrowing(borrowed);
  const blobs = changes.flatMap(({ from, to }) =>
    [from, to].flatMap((side) => (isSubmodule(side) ? [] : (side?.object ?? []))),
  );
  const missing = await missingObjects(reader, blobs);
  const isShown = ({ path, from, to }: FileChange) =>
    !withheld?.has(path) && !missing.has(from?.object ?? "") && !missing.has(to?.object ?? "");

  const entries: string[][] = [];
  for (const side of ["from", "to"] as const) {
    const input = PLACEHOLDERS[side];
    const placeholder = changes.every(isShown) ? "" : await store.git.text(["hash-object", "-w", "--stdin"], { input });
    entries.push(
      changes.flatMap((change) => {
        const version = change[side];
        const object = isShown(change) ? version?.object : placeholder;
        return version?.object ? `${gitMode(version)} ${object}\t${side}/${change.path}` : [];
      }),
    );
  }
  // Build one tree with the old files in `from/` and the new ones in `to/`, and then compare those two folders.
  const tree = await store.withIndex(store.folder, async (git) => {
    await git.text(["update-index", "-z", "--index-info"], { input: nulSeparated(entries.flat()) });
    return git.with(UNSYNCED).run("write-tree", "--missing-ok");
  });
  const sides = ["from", "to"].map((side, at) =>
    entries[at]?.length ? `${tree}:${side}` : emptyObject("tree", store.objectFormat),
  );
  const args = ["diff-tree", "-r", "--patch", `--stat=100,60,${STAT_FILES}`, ...sides];
  // git treats a file above this threshold as binary, and does not load it.
  const { value } = await reader
    .with({ settings: [`core.bigFileThreshold=${MAX_SHOWN_BYTES}`] })
    .read(args, (output) => readTruncated(output, maxBytes));
  const [stat = "", text = ""] = value.split(/\n\n(.*)/s);
  if (text === "") return undefined;
  return { stat, text: text.replace(/\n$/, ""), lines: changes.every(isShown) ? parseLineCounts(stat) : undefined };
}

/** Reads the totals in the last line of a diffstat, which git never translates. */
function parseLineCounts(stat: string): LineCounts {
  const totals = stat.slice(stat.lastIndexOf("\n") + 1);
  const count = (pattern: RegExp) => Number(pattern.exec(totals)?.[1] ?? 0);
  return { added: count(/(\d+) insertion/), removed: count(/(\d+) deletion/) };
}

/**
 * Stores the files that a patch could show, and returns a version for each file or symlink among `paths`. A file that
 * was not stored gets a made-up object id, for which a patch shows a placeholder.
 */
export async function saveForPatch(store: ObjectStore, root: string, paths: string[]) {
  const files = paths.flatMap((path) => {
    const stats = statAt(root, path);
    return (stats?.isFile() || stats?.isSymbolicLink()) && hasRealParents(root, path) ? { path, stats } : [];
  });
  const small = files.filter(
    ({ path, stats }) => stats.size <= MAX_SHOWN_BYTES && (stats.isSymbolicLink() || isReadable(rawPath(root, path))),
  );
  const objects = await store.save(root, pathsOf(small.slice(0, MAX_FILES_SHOWN)));
  const unsaved = emptyObject("blob", store.objectFormat).replaceAll(/./g, "f");
  const versions = new Map<string, FileVersion>();
  for (const { path, stats } of files)
    versions.set(path, { mode: Number.parseInt(gitMode(stats), 8), object: objects.get(path) ?? unsaved });
  return versions;
}

/** The paths that have a git filter. A filter may encrypt, so their plain content must stay out of the log. */
export async function filteredPaths(git: Git, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const fields = await git.fields(["check-attr", "-z", "--stdin", "filter"], paths);
  return fields.filter((_, at) => at % 3 === 0 && !["unspecified", "unset"].includes(fields[at + 2] ?? ""));
}

async function readTruncated(output: Readable, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of output as AsyncIterable<Buffer>) {
    if (bytes < maxBytes) chunks.push(chunk);
    bytes += chunk.length;
  }
  return Buffer.concat(chunks).toString();
}

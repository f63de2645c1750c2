// Read access to any repository that a task touches: its clone, the user's checkout, or one that a command enters.
import { join } from "node:path";
import { pathsOf, statAt } from "../git/file-names.js";
import type { Git } from "../git/git.js";
import { objectFoldersOf } from "../git/git-folder.js";
import { emptyObject } from "../git/index-listing.js";
import { isRepositoryTop, usersGit } from "../git/repository.js";
import { personalFile } from "../git/settings.js";
import { openSourceRepository } from "../git/source-repository.js";
import type { StatusEntry } from "../git/status.js";
import { isWithin } from "../system/files.js";
import { writeReadOnlyOverlays } from "./in-place/git-mounts.js";
import { hashedName } from "./paths.js";
import type { WorkspaceRuntime } from "./runtime.js";
import { isSameVersion, netChanges, parseVersion, treeChanges } from "./snapshots/file-changes.js";
import { ObjectStore } from "./snapshots/object-store.js";
import { createPatch, filteredPaths, saveForPatch } from "./snapshots/patch.js";
import { Snapshotter } from "./snapshots/snapshotter.js";

export interface Checkout {
  top: string;
  objectFormat: string;
  objectFolders: string[];
  /** A sandboxed git, for commands that may run a filter. */
  git: Git;
  /** A git for reading the repository's real config, refs and index. */
  plumbing: Git;
  snapshots: Snapshotter;
}

type CheckoutUser<Result> = (checkout: Checkout) => Promise<Result>;

/** The folder in the home for a directory's snapshots. Every rule that works in the directory shares it. */
export function snapshotFolderOf(home: string, root: string): string {
  return join(home, "snapshots", hashedName(root));
}

export async function withCheckout<Result>(runtime: WorkspaceRuntime, top: string, use: CheckoutUser<Result>) {
  if (isWithin(top, runtime.folder)) return use(await openAgentCheckout(runtime, top));
  const source = await openSourceRepository(top, usersGit(top, runtime.cancellation));
  return runtime.withPrivateFolder(async (work) =>
    use({
      top,
      objectFormat: source.objectFormat,
      objectFolders: objectFoldersOf(source),
      git: runtime.git(top, await writeReadOnlyOverlays(runtime, source, work)),
      plumbing: source.git,
      snapshots: userSnapshotter(runtime, top, source),
    }),
  );
}

/** Opens a repository whose config the agent could have written. Every git call on it therefore runs in the sandbox. */
export async function openAgentCheckout(runtime: WorkspaceRuntime, top: string): Promise<Checkout> {
  // Git LFS cannot even compare a file without writing to the git folder.
  const gitIn = (cwd: string) => runtime.git(cwd, { write: [join(top, ".git"), join(cwd, ".git")] });
  const git = gitIn(top);
  const objectFormat = await git.run("rev-parse", "--show-object-format");
  const folder = join(runtime.folder, "snapshots", hashedName(top), objectFormat);
  const snapshots = new Snapshotter({
    root: top,
    store: new ObjectStore(folder, objectFormat, runtime.cancellation),
    gitAt: async (path) => (isRepositoryTop(path) ? gitIn(path) : undefined),
    excluded: [],
    ignoreFiles: [join(top, ".git/info/exclude"), join(top, ".git/config")],
    signal: runtime.cancellation?.signal,
  });
  return { top, objectFormat, objectFolders: [join(top, ".git/objects")], git, plumbing: git, snapshots };
}

/** The snapshotter for one of the user's own directories. `source` is the directory's repository, if it has one. */
export function userSnapshotter(
  runtime: WorkspaceRuntime,
  root = runtime.root,
  source = runtime.source,
  objectFormat = source?.objectFormat ?? "sha1",
): Snapshotter {
  const settings = source?.settings ?? runtime.sharedGitSettings;
  const folder = join(snapshotFolderOf(runtime.home, root), objectFormat);
  return new Snapshotter({
    root,
    store: new ObjectStore(folder, objectFormat, runtime.cancellation),
    async gitAt(top) {
      if (!isRepositoryTop(top)) return undefined;
      const git = usersGit(top, runtime.cancellation);
      // Copied folders often have a broken `.git`. Their files are then treated as being outside git.
      return top === source?.top || (await git.isUsable()) ? git : undefined;
    },
    excluded: runtime.unwritablePathsIn(root),
    ignoreFiles: [
      personalFile(settings, "ignore", root),
      source ? join(source.commonFolder, "info/exclude") : [],
    ].flat(),
    signal: runtime.cancellation?.signal,
  });
}

/**
 * What a checkout has changed since the commit `since`. The patch shows the commits first and then the uncommitted
 * files, because a push sends the commits even if the files were changed back afterwards.
 */
export async function workSince(
  checkout: Checkout,
  since: string | undefined,
  status: StatusEntry[],
  maxBytes?: number,
) {
  const { top, plumbing, objectFormat, objectFolders: borrowed } = checkout;
  const { store } = checkout.snapshots;
  const head = await plumbing.commit("HEAD");
  const committed = head ? await treeChanges(plumbing, since ?? emptyObject("tree", objectFormat), head) : [];

  // A folder in `git status` is a nested repository, whose files do not belong to this one.
  const files = status.filter(({ path }) => !statAt(top, path)?.isDirectory());
  const versions = await saveForPatch(store, top, pathsOf(files));
  const uncommitted = files.flatMap(({ path, committed: inHead }) => {
    const [from, to] = [inHead && parseVersion(inHead.mode, inHead.object), versions.get(path)];
    return isSameVersion(from, to) ? [] : { path, from, to };
  });

  const withheld = new Set(await filteredPaths(plumbing, pathsOf(uncommitted)));
  const [first, second] = await Promise.all([
    createPatch(committed, { store, borrowed, maxBytes }),
    createPatch(uncommitted, { store, borrowed, withheld, maxBytes }),
  ]);
  const both = first &&
    second && { text: `${first.text}\n${second.text}`, stat: `${first.stat}\nNot committed:\n${second.stat}` };
  return { changes: netChanges([...committed, ...uncommitted]), patch: both ?? first ?? second };
}

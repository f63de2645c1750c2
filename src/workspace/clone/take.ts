// Merges a task's commits into the user's checkout. The merge is made in git's object store alone, and the checkout is
// then fast-forwarded to it. So a conflict changes nothing, and the user's staged work never enters the merge commit.
import type { TakeResult } from "../../core/rounds/workspace.js";
import { pathsOf, statAt } from "../../git/file-names.js";
import type { Git } from "../../git/git.js";
import { readIndex } from "../../git/index-listing.js";
import { readOperation } from "../../git/operation.js";
import { branchOf, readHead } from "../../git/refs.js";
import { isOn } from "../../git/settings.js";
import type { SourceRepository } from "../../git/source-repository.js";
import { readStatus } from "../../git/status.js";
import { withScratchFolder } from "../../system/tree.js";
import { formatList } from "../../text/phrases.js";
import { parentsOf } from "../paths.js";
import { isSubmodule, treeChanges, type FileChange } from "../snapshots/file-changes.js";
import { fastForward, takeRefusal } from "./fast-forward.js";
import { guardedGit, pathsNeedingCode } from "./guarded-git.js";
import { mergeTrees, type TreeMerge } from "./merge-trees.js";

const MAX_FILES_NAMED = 30;
/** How long the merge commit may take, since signing it can wait for a passphrase that nobody types. */
const COMMIT_TIMEOUT_MS = 120_000;

/** The operations that git can be in the middle of, each by the file or folder that marks it. */
const OPERATIONS = {
  "rebase-merge": "a rebase",
  "rebase-apply": "a rebase or `git am`",
  MERGE_HEAD: "a merge",
  CHERRY_PICK_HEAD: "a cherry-pick",
  REVERT_HEAD: "a revert",
  sequencer: "a cherry-pick or revert",
};

/** The commits to take: `commit` is their tip, which autoloop has put on `branch`. */
export interface TaskCommits {
  task: string;
  branch: string;
  commit: string;
}

/** Merges a task's commits into the branch that is checked out. Throws a refusal that names what is in the way. */
export async function takeCommits(source: SourceRepository, work: TaskCommits): Promise<TakeResult> {
  const { task, branch, commit } = work;
  const { top: directory } = source;
  const git = guardedGit(source);
  const { into, head } = await readTarget(git, source);
  if (!(await git.commit(commit)))
    throw takeRefusal(`the commits of ${task} are no longer in ${directory}. They were on ${branch}.`);
  const commits = Number(await git.run("rev-list", "--count", `${head}..${commit}`, "--"));
  if (commits === 0) return { how: "already", directory, into, head, commits, files: [], submodules: [] };

  const isAhead = await git.test("merge-base", "--is-ancestor", head, commit);
  const byHand = `git merge ${(await git.commit(`refs/heads/${branch}`)) === commit ? branch : commit}`;
  const { tree, conflicts }: TreeMerge = isAhead
    ? { tree: commit }
    : await withScratchFolder((scratch) => mergeTrees(git, head, commit, scratch));
  if (conflicts)
    throw takeRefusal(`${task} conflicts with ${into}${listed(conflicts, " in ")}. To resolve that by hand: ${byHand}`);

  const changes = await treeChanges(git, head, tree);
  const unsafe = await withScratchFolder((scratch) => pathsNeedingCode(source, changes, tree, scratch));
  if (unsafe.length > 0) {
    const risk = `git could run the agent's code, through a filter or its settings, if it wrote ${listed(unsafe)}`;
    throw takeRefusal(`${risk}. Read the diff of ${task}, and then merge it yourself: ${byHand}`);
  }
  const blocked = await findWorkInTheWay(git, source, changes);
  if (blocked.length > 0) {
    const fix = "Commit, stash or move that work, and take it again";
    throw takeRefusal(`${task} would overwrite your uncommitted or ignored work in ${listed(blocked)}. ${fix}.`);
  }

  const signing = isOn(source.settings, "commit.gpgsign") ? ["--gpg-sign"] : [];
  const merge = ["commit-tree", ...signing, "-p", head, "-p", commit, "-m", `Merge branch '${branch}'`, tree];
  const merged = isAhead ? commit : await git.with({ timeoutMs: COMMIT_TIMEOUT_MS }).text(merge);
  await fastForward(git, source, {
    from: head,
    to: merged,
    paths: pathsOf(changes),
    reflogAction: `autoloop take ${task}`,
  });
  const submodules = pathsOf(changes.filter(({ to }) => isSubmodule(to)));
  const how = isAhead ? "fast-forward" : "merge";
  return { how, directory, into, head: merged, commits, files: pathsOf(changes), submodules };
}

function listed(paths: string[], lead = ""): string {
  return paths.length > 0 ? lead + formatList(paths, MAX_FILES_NAMED) : "";
}

/** Reads the branch that is checked out, and its tip. Throws a refusal if git is in the middle of something. */
async function readTarget(git: Git, { top, gitFolder }: SourceRepository) {
  const marks = Object.keys(await readOperation({ git, gitFolder })).map((path) => path.split("/")[0]);
  const [, operation] = Object.entries(OPERATIONS).find(([mark]) => marks.includes(mark)) ?? [];
  if (operation) throw takeRefusal(`${operation} is in progress in ${top}. Finish or abort it first.`);
  const into = branchOf(await readHead(git));
  const head = await git.commit("HEAD");
  if (!into || !head) throw takeRefusal(`${top} is on no branch that has a commit. Check out a branch first.`);
  return { into, head };
}

/** The user's uncommitted, staged and ignored paths that `changes` would overwrite or remove. */
async function findWorkInTheWay(git: Git, { top, objectFormat }: SourceRepository, changes: FileChange[]) {
  const changed = new Set(pathsOf(changes));
  const written = changes.filter(({ to }) => to);
  const folders = new Set(pathsOf(written).flatMap(parentsOf));
  // A merge leaves a submodule's files alone, so it does not matter which commit the submodule has checked out.
  const bumped = new Set(pathsOf(changes.filter(({ from, to }) => isSubmodule(from) && isSubmodule(to))));
  const status = await readStatus(git, readIndex(git, objectFormat));
  const uncommitted = pathsOf(status.filter(({ path, state }) => state !== "unstaged" || !bumped.has(path))).filter(
    (path) => changed.has(path) || folders.has(path) || parentsOf(path).some((parent) => changed.has(parent)),
  );
  // `git status` leaves out ignored files, so look at each place where the merge puts a new file or folder.
  const isFile = (path: string) => statAt(top, path)?.isDirectory() === false;
  const replaced = written.filter(({ path, from, to }) =>
    from ? isSubmodule(from) && !isSubmodule(to) : isFile(path),
  );
  const notFolders = [...folders].filter((path) => !changed.has(path) && isFile(path));
  // A path below a changed file or link is not the user's, even if the link leads to a file of that name.
  const ignored = [...pathsOf(replaced), ...notFolders].filter(
    (path) => !parentsOf(path).some((up) => changed.has(up)),
  );
  return [...new Set([...uncommitted, ...ignored])].toSorted();
}

import { join } from "node:path";
import { decodeName } from "../../git/file-names.js";
import { readAll, type Git } from "../../git/git.js";
import { makeFolder } from "../../system/home.js";

const USAGE_EXIT_CODE = 129;
const PLAIN_INDEX = ["core.sparseCheckout=false", "core.splitIndex=false", "index.sparse=false"];

/** The merged tree, or else the paths that conflict. Some conflicts, such as over a renamed folder, name no path. */
export type TreeMerge = { tree: string; conflicts?: undefined } | { tree?: undefined; conflicts: string[] };

/** Merges two commits without touching the user's index or files. `scratch` is an empty folder for temporary files. */
export async function mergeTrees(git: Git, ours: string, theirs: string, scratch: string): Promise<TreeMerge> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  const { value, exitCode } = await git.read(args, readAll, { okExitCodes: [1, USAGE_EXIT_CODE] });
  if (exitCode === USAGE_EXIT_CODE) return mergeInScratch(git, ours, theirs, scratch);
  const [tree = "", ...conflicts] = decodeName(value).split("\0").filter(Boolean);
  return exitCode === 0 ? { tree } : { conflicts };
}

/** Merges with a temporary index and an empty work tree, because git before 2.38 cannot merge in its object store alone. */
async function mergeInScratch(users: Git, ours: string, theirs: string, scratch: string): Promise<TreeMerge> {
  const cwd = makeFolder(join(scratch, "merge"));
  const env = {
    GIT_DIR: await users.run("rev-parse", "--absolute-git-dir"),
    GIT_WORK_TREE: cwd,
    GIT_INDEX_FILE: join(scratch, "merge-index"),
    GIT_LFS_SKIP_SMUDGE: "1",
  };
  const git = users.with({ cwd, env, settings: PLAIN_INDEX });
  const bases = await git.find("merge-base", "--all", ours, theirs);
  if (bases === undefined) return { conflicts: [] };
  await git.run("read-tree", ours);
  if (await git.test("merge-recursive", ...bases.split("\n"), "--", ours, theirs))
    return { tree: await git.run("write-tree") };
  const unmerged = await git.fields(["ls-files", "--unmerged", "-z"]);
  return { conflicts: [...new Set(unmerged.map((entry) => entry.slice(entry.indexOf("\t") + 1)))] };
}

// Makes a clone that has the files, settings, refs and submodules of the user's own checkout.
import { cpSync, existsSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { agentLocalSettings } from "../../git/agent-settings.js";
import { GitError, type Git } from "../../git/git.js";
import { writeGitFolder } from "../../git/git-folder.js";
import { parseEntry, readIndex, submodulesIn } from "../../git/index-listing.js";
import { readRefs, type Ref } from "../../git/refs.js";
import { isRepositoryTop, withNetwork } from "../../git/repository.js";
import { filterNames, isOn, settingPath, settingValue } from "../../git/settings.js";
import { checkoutFolders, openSourceRepository, type SourceRepository } from "../../git/source-repository.js";
import { isWithin, realDirectory, realPath } from "../../system/files.js";
import { expandTilde } from "../../system/home.js";
import { formatList } from "../../text/phrases.js";
import { assertFiltersWork } from "../filters.js";
import type { RepositoryMetadata } from "../metadata.js";
import { hasRealParents } from "../paths.js";
import type { WorkspaceRuntime } from "../runtime.js";
import type { OnProgress } from "../task-workspace.js";

/** Refs for the user's own work in progress, such as the stash. A clone does not get them. */
const PRIVATE_REFS = /^refs\/(stash$|bisect\/|worktree\/|rewritten\/|prefetch\/)/;

interface CheckoutRequest {
  source: SourceRepository;
  /** The folder to check out into. */
  top: string;
  commit: string;
  /** The branch to create at `commit`. Without one, HEAD is detached. */
  branch?: string;
  /** The remote that `commit` came from, if that is known. */
  remote?: string;
  progress: OnProgress;
}

/**
 * Checks out a clone and its submodules. Returns the user's paths that the clone reads, and the metadata of each
 * repository by its path in the clone, the clone itself first.
 */
export async function checkOut(runtime: WorkspaceRuntime, request: CheckoutRequest) {
  const borrowed: string[] = [];
  const options = { read: borrowed, access: "edit" } as const;
  const repositories: [path: string, Pick<RepositoryMetadata, "base" | "inherited">][] = [];
  const checkOutOne = async (each: CheckoutRequest): Promise<void> => {
    const { source, top, commit, progress } = each;
    const inherited = await writeCloneGitFolder(runtime, each, borrowed);
    repositories.push([relative(runtime.root, top), { base: commit, inherited }]);
    const git = runtime.git(top, options);
    await fetchPromised(each, git);
    // Git LFS content is fetched outside the sandbox, with the user's login. Any other filter gets the agent's network.
    const mayDownload = filterNames(source.settings).some((name) => name !== "lfs");
    await checkOutFiles(each, mayDownload ? await runtime.connectedGit(top, options) : git);
    copyGeneratedHooks(source, top);
    const listing = await readIndex(git, source.objectFormat);
    await assertFiltersWork(runtime, source, git, listing);

    // A submodule that the user has not checked out stays empty in the clone too.
    for (const { path, object, tag } of submodulesIn(listing)) {
      if (tag === "S" || !isRepositoryTop(join(source.top, path)) || realDirectory(join(top, path)) !== join(top, path))
        continue;
      const submodule = await openSourceRepository(realPath(join(source.top, path)), source.git);
      await fetchCommit(submodule, object, progress);
      await checkOutOne({ source: submodule, top: join(top, path), commit: object, progress });
    }
  };
  await checkOutOne(request);
  return { borrowed, repositories };
}

/** Writes a clone's `.git`, and adds the user's paths that it reads to `borrowed`. Returns the branches' tips. */
async function writeCloneGitFolder(runtime: WorkspaceRuntime, request: CheckoutRequest, borrowed: string[]) {
  const { source, top, branch } = request;
  const folder = join(top, ".git");
  const trees = checkoutFolders(source).toSorted((a, b) => b.length - a.length);
  const isInGitFolder = (path: string) => isWithin(path, source.commonFolder);
  // Paths into the user's work tree are pointed at the clone's own files. Paths into a git folder stay as they are.
  const locate = (path: string) => {
    const tree =
      isInGitFolder(path) || path.includes("/.git/") ? undefined : trees.find((each) => isWithin(path, each));
    return tree === undefined ? path : join(top, relative(tree, path));
  };
  const relocate = (value: string) =>
    value.replaceAll(/(?<=^|[\s"'=])(~\/|\/)[^"';&|]*/g, (text) => {
      const path = expandTilde(text);
      const from = [source.commonFolder, ...trees].find((each) => isWithin(path, each));
      return from === undefined ? text : (from === source.commonFolder ? folder : top) + path.slice(from.length);
    });
  const isCopied = ({ name }: Ref) => !PRIVATE_REFS.test(name) && name !== `refs/heads/${branch}`;
  const refs = (await readRefs(source.git)).filter(isCopied);
  const settings = agentLocalSettings(source, runtime.sharedGitSettings, relocate);
  const head = `refs/heads/${branch ?? "autoloop-unborn"}`;
  const used = writeGitFolder(folder, { source, settings, refs, head, usedAt: folder, locate });
  borrowed.push(...used.filter((path) => locate(path) === path));
  return [...new Set(refs.flatMap(({ name, object }) => (name.startsWith("refs/heads/") ? object : [])))];
}

async function checkOutFiles({ source, commit, branch, remote = "origin", progress }: CheckoutRequest, git: Git) {
  const target = branch === undefined ? ["--detach", commit] : ["--no-track", "-B", branch, commit];
  const run = () => git.run("checkout", "--quiet", "--force", "--no-recurse-submodules", ...target, "--");
  try {
    await run();
  } catch (error) {
    const mayLackContent =
      filterNames(source.settings).includes("lfs") && settingValue(source.settings, `remote.${remote}.url`);
    if (!(error instanceof GitError) || !/\blfs\b/i.test(error.message) || !mayLackContent) throw error;
    // The sandbox has no credentials, so the user's own repository downloads the content.
    progress("Fetching Git LFS content");
    await withNetwork(source.git, Infinity).run("lfs", "fetch", remote, commit);
    await run();
  }
  // git exits with 0 even if it could not read a file's content. The agent's next commit would delete that file.
  const missing = await git.fields(["ls-files", "--deleted", "-z"]);
  if (missing.length > 0) throw new Error(`git could not check out ${formatList(missing, 5)} from ${source.top}`);
}

/** If the user's repository is a partial clone, fetches into it the content that checking out `commit` needs. */
async function fetchPromised({ source, commit, progress }: CheckoutRequest, git: Git): Promise<void> {
  const { settings } = source;
  const promisors = settings.flatMap(
    ({ key }) => (isOn(settings, key) && /^remote\.(.+)\.promisor$/.exec(key)?.[1]) || [],
  );
  const remote = settingValue(settings, "extensions.partialclone") ?? promisors[0];
  if (remote === undefined) return;
  const online = withNetwork(source.git, Infinity);
  // Listing the commit's trees makes git fetch any that are missing.
  await online.run("ls-tree", "-r", "-d", commit);
  const tree = `${commit}^{tree}`;
  const listing = await source.git.run("rev-list", "--objects", "--no-object-names", "--missing=print", tree);
  let missing: string[] = listing.match(/(?<=^\?)\w+/gm) ?? [];
  if (missing.length > 0 && isOn(settings, "core.sparsecheckout")) {
    await git.run("read-tree", commit);
    await git.run("sparse-checkout", "reapply");
    const entries = (await git.fields(["ls-files", "--stage", "-v", "-z"])).map(parseEntry);
    const inside = new Set(entries.flatMap(({ tag, object }) => (tag === "H" ? object : [])));
    rmSync(join(git.cwd, ".git/index"));
    missing = missing.filter((object) => inside.has(object));
  }
  if (missing.length === 0) return;
  progress(`Fetching the content of ${missing.length} files from ${remote}`);
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none"];
  await online
    .with({ settings: ["fetch.negotiationAlgorithm=noop"] })
    .text(["fetch", ...options, "--stdin", remote], { input: `${missing.join("\n")}\n` });
}

/** Fetches a submodule's remotes, unless the user's copy of that submodule has the commit. */
export async function fetchCommit({ git, top }: SourceRepository, commit: string, progress: OnProgress): Promise<void> {
  if (await git.commit(commit)) return;
  progress(`Fetching the submodule ${top}`);
  await withNetwork(git).run("fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--all");
  if (await git.commit(commit)) return;
  throw new Error(
    `The submodule ${top} lacks the commit ${commit}, and no branch of its remotes has it. Fetch it there`,
  );
}

/** Copies the folder that `core.hooksPath` names if the clone lacks it. Tools such as husky generate that folder. */
function copyGeneratedHooks({ settings, top: usersTop, commonFolder }: SourceRepository, top: string): void {
  const folder = settingPath(settings, "core.hookspath", usersTop);
  if (!folder || !isWithin(folder, usersTop) || isWithin(folder, commonFolder) || !realDirectory(folder)) return;
  const path = relative(usersTop, folder);
  if (existsSync(join(top, path)) || !hasRealParents(top, path)) return;
  cpSync(folder, join(top, path), { recursive: true, verbatimSymlinks: true });
}

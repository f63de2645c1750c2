import { appendFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { CloneSettings } from "../../core/rules/rule.js";
import { unusedBranchName } from "../../git/refs.js";
import type { SourceRepository } from "../../git/source-repository.js";
import { isDiskFull, realDirectory, withFullDiskError } from "../../system/files.js";
import { makeFolder } from "../../system/home.js";
import { walkTree } from "../../system/tree.js";
import { messageOf } from "../../text/errors.js";
import { GoalBranch } from "../goal-branch.js";
import type { CloneMetadata } from "../metadata.js";
import { findBase, remoteOf } from "../remote.js";
import type { WorkspaceRuntime } from "../runtime.js";
import type { OnProgress } from "../task-workspace.js";
import { relocateVirtualenv } from "../virtualenvs.js";
import { ignoredSinceSetup, listIgnored } from "./ignored-files.js";
import { taskBranchName } from "./import.js";
import { checkOut } from "./initial-checkout.js";
import { removeClone, reserveFile } from "./removal.js";
import { findSetupFiles } from "./uncommitted.js";

/** The size of the reserve file, which is deleted on a full disk so that the round's result can still be written. */
const RESERVE_BYTES = 4_000_000;

export interface CloneSetupCommands {
  /** Runs a copy command in the clone's sandbox, which also shows the paths in `read`. Throws if the command fails. */
  copy(argv: string[], read: string[]): Promise<void>;
  /** Runs the rule's `setup`, and throws if it fails. `isUntouched` means that no agent's work is in the clone. */
  setUp(isUntouched: boolean): Promise<void>;
  progress: OnProgress;
  /** The base has just been fetched, perhaps with a forge's token, so a fetch that fails without one is no news. */
  isBaseFresh?: boolean;
}

interface CloneSetup {
  runtime: WorkspaceRuntime;
  source: SourceRepository;
  settings: CloneSettings;
  commands: CloneSetupCommands;
}

/**
 * Makes and sets up the clone, unless an earlier round has. If that fails, the clone is removed, since it holds no work
 * yet. With `hasPullRequest`, a task whose local branch was deleted resumes from its last imported commit.
 */
export async function prepareClone(setup: CloneSetup, hasPullRequest: boolean): Promise<void> {
  const { runtime } = setup;
  const known = runtime.metadata.value.clone;
  if (known?.ready && existsSync(runtime.root)) {
    removeLocks(runtime, known);
    if (known.needsSetup) {
      await runSetup(setup, { isNew: false, isUntouched: false });
      runtime.metadata.updateClone({ needsSetup: undefined });
    }
  } else {
    try {
      await removeClone(runtime);
      await makeClone(setup, hasPullRequest);
    } catch (error) {
      // Check the disk itself, because git and installers report a full disk in many ways, or not at all.
      const isFull = isDiskFull(runtime.folder);
      await removeClone(runtime);
      runtime.metadata.update({ clone: known && { ...known, ready: false } });
      throw isFull
        ? new Error(`The clone filled the disk that holds ${runtime.home}, and was removed. ${messageOf(error)}`)
        : error;
    }
  }
  const reserve = reserveFile(runtime);
  if (!existsSync(reserve)) withFullDiskError(reserve, () => writeFileSync(reserve, Buffer.alloc(RESERVE_BYTES)));
}

async function makeClone(setup: CloneSetup, hasPullRequest: boolean): Promise<void> {
  const { runtime, source, settings, commands } = setup;
  const { git } = source;
  const known: Pick<CloneMetadata, "base" | "branch" | "delivered" | "submodules"> | undefined =
    runtime.metadata.value.clone ?? runtime.spec.imported;
  // If an earlier clone was removed, resume from the task's branch, with any commits that the user has added.
  const resumeAt =
    known?.delivered && ((await git.commit(`refs/heads/${known.branch}`)) ?? (hasPullRequest && known.delivered));
  const fromBase = () => findBase(git, settings.base ?? "HEAD", commands.isBaseFresh ? () => {} : commands.progress);
  const goalBranch = settings.onto === undefined ? undefined : new GoalBranch(git, settings.onto);
  const fresh = async () => ({
    base: settings.from ?? (await (goalBranch?.tip(fromBase) ?? fromBase())),
    branch: await unusedBranchName(git, taskBranchName(runtime)),
  });
  const { base, branch } = resumeAt && known ? known : await fresh();

  const remote = await remoteOf(git, settings.base ?? "HEAD");
  const commit = resumeAt || base;
  const request = { source, top: makeFolder(runtime.root), commit, branch, remote, progress: commands.progress };
  const { borrowed, repositories } = await checkOut(runtime, request);
  const earlier = new Map(resumeAt ? known?.submodules : []);
  const clone: CloneMetadata = {
    ready: false,
    base,
    branch,
    delivered: resumeAt || undefined,
    inherited: repositories[0]?.[1].inherited,
    borrowed,
    submodules: repositories.slice(1).map(([path, own]) => [path, { branch, ...earlier.get(path), ...own }]),
  };
  // A clone that does not resume may have a newer base, and what the base has gained is not the task's work.
  const task = resumeAt ? runtime.metadata.value.task : undefined;
  runtime.metadata.update({ clone, task, gitSettings: undefined, usersChanges: undefined });
  const cwd = relative(runtime.root, runtime.cwd);
  if (!realDirectory(runtime.cwd))
    throw new Error(`${cwd} is not in the commit that the clone starts from. Commit it, or correct the base`);
  const isFromBase = !resumeAt && settings.from === undefined && !goalBranch;
  await runSetup(setup, { isNew: true, isUntouched: isFromBase || (await isInBase(source, settings, commit)) });
  const [leftovers, ignored] = await Promise.all([findSetupFiles(runtime), listIgnored(runtime, "--directory")]);
  runtime.metadata.updateClone({ leftovers, ignored, readyAt: Date.now(), ready: true });
}

/** Runs `setup` once more. What it makes does not count as the task's work, and the task's `uncommitted` files still do. */
export async function repeatSetup(runtime: WorkspaceRuntime, commands: CloneSetupCommands, uncommitted: string[]) {
  const [ownFiles, ownIgnored] = [new Set(uncommitted), new Set(await ignoredSinceSetup(runtime))];
  try {
    await commands.setUp(false);
  } finally {
    const leftovers = (await findSetupFiles(runtime)).filter(([path]) => !ownFiles.has(path));
    const ignored = (await listIgnored(runtime, "--directory")).filter((path) => !ownIgnored.has(path));
    runtime.metadata.updateClone({ leftovers, ignored });
  }
}

/** Whether the rule's base already contains a commit. That is so for a goal's branch on which no work has landed. */
async function isInBase({ git }: SourceRepository, { base = "HEAD" }: CloneSettings, commit: string): Promise<boolean> {
  const tip = await git.commit(base);
  return tip !== undefined && git.test("merge-base", "--is-ancestor", commit, tip);
}

/** Copies in the files that the rule's `copy` names, and then runs its `setup` command. */
async function runSetup(setup: CloneSetup, { isNew, isUntouched }: { isNew: boolean; isUntouched: boolean }) {
  for (const name of setup.settings.copy) await copyIn(setup, name, isNew);
  if (setup.settings.setup) await setup.commands.setUp(isUntouched);
}

async function copyIn({ runtime, source, commands }: CloneSetup, name: string, isNew: boolean): Promise<void> {
  const [from, to] = [join(runtime.spec.directory, name), join(runtime.cwd, name)];
  if (!existsSync(from)) throw new Error(`${from} does not exist, so it cannot be copied into the clone`);
  const path = relative(runtime.root, to);
  const pattern = `\n/${path.replaceAll(/[*?[\\]/g, "\\$&")}\n`;
  // Only a new clone gets the exclude pattern, because the agent could have replaced that file with a symlink.
  if (isNew) appendFileSync(join(makeFolder(join(runtime.root, ".git/info")), "exclude"), pattern);
  const script = 'mkdir -p "$(dirname "$2")" && rm -rf "$2" && cp -RH "$1" "$2"';
  await commands.copy(["/bin/sh", "-c", script, "sh", from, to], [from]);
  relocateVirtualenv(to.replace(/\/$/, ""), source.top, runtime.root);
}

/** Removes git's lock files from the clone. No process of an earlier round is alive, so a killed git left them. */
function removeLocks(runtime: WorkspaceRuntime, { submodules = [] }: CloneMetadata): void {
  const isWanted = (path: string) => !/^(objects\/[\da-f]{2}|lfs|hooks)$/.test(path);
  for (const folder of ["", ...submodules.map(([path]) => path)].map((path) => join(runtime.root, path, ".git"))) {
    if (realDirectory(folder) !== folder) continue;
    for (const { kind, path } of walkTree(folder, isWanted))
      if (kind === "file" && path.endsWith(".lock")) rmSync(join(folder, path));
  }
}

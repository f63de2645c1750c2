import { homedir } from "node:os";
import { relative } from "node:path";
import { pathsOf } from "../../git/file-names.js";
import { readIndex } from "../../git/index-listing.js";
import { branchOf, readHead } from "../../git/refs.js";
import { findAgentWorkTree, usersGit } from "../../git/repository.js";
import { openSourceRepository } from "../../git/source-repository.js";
import { readStatus } from "../../git/status.js";
import { isWithin, realDirectory, realPath } from "../../system/files.js";
import { expandPath, type Home } from "../../system/home.js";
import { AutoloopError } from "../../text/errors.js";
import { guardedGit } from "../../workspace/clone/guarded-git.js";
import { guessCommands } from "../../workspace/projects/commands.js";
import { foldersUpFrom } from "../../workspace/projects/files.js";

/** Returns the directory that a person names, or else the current one. Throws if an agent may not work there. */
export function chooseDirectory(home: Home, named: string | undefined): string {
  const path = expandPath(named ?? ".");
  const directory = realDirectory(path);
  const refuse = (fault: string) => new AutoloopError("usage", `${path} ${fault}`);
  if (directory === undefined) throw refuse("is not a directory. Make it, or name another with --cwd.");
  if (isWithin(directory, realPath(home.root)))
    throw refuse("is in autoloop's home, which agents may not see. Name another directory with --cwd.");
  if (named === undefined && isWithin(realPath(homedir()), directory))
    throw refuse("holds all your files. Change to a project's directory, or add `--cwd .` to work here all the same.");
  return directory;
}

/** Returns the nearest folder, from `directory` up to its repository's top, whose set-up or tests can be guessed. */
export function findProjectFolder(directory: string): string {
  const folders = findAgentWorkTree(directory) === undefined ? [] : foldersUpFrom(directory);
  return folders.find((folder) => Object.values(guessCommands(folder)).some(Boolean)) ?? directory;
}

/**
 * Returns what a clone of the directory would start from: the branch that is checked out, or else the commit. It is
 * fixed now, because the person may have switched branches when the task begins. Undefined if there is nothing to clone.
 */
export async function findCloneBase(directory: string): Promise<string | undefined> {
  const top = findAgentWorkTree(directory);
  if (top === undefined) return undefined;
  const git = usersGit(top);
  const commit = await git.commit("HEAD");
  if (commit === undefined) return undefined;
  if (directory !== top && !(await git.resolve(`HEAD:${relative(top, directory)}`))) {
    const fault = `${directory} has no committed file, so a clone would not have it`;
    throw new AutoloopError("refused", `${fault}. Commit it, or work in the directory itself with --in-place.`);
  }
  const branch = branchOf(await readHead(git));
  return branch ? `refs/heads/${branch}` : commit;
}

/** Lists the uncommitted files in the directory's repository, which a clone will not have. */
export async function listUncommitted(directory: string): Promise<string[]> {
  const top = findAgentWorkTree(directory);
  if (top === undefined) return [];
  const source = await openSourceRepository(top, usersGit(top));
  const git = guardedGit(source);
  return [...new Set(pathsOf(await readStatus(git, readIndex(git, source.objectFormat))))];
}

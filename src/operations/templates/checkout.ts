// What `add` asks git about the user's checkout.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Git } from "../../git/git.js";
import { userEnvironment } from "../../system/environment.js";
import { foldersUpFrom } from "../../workspace/projects/files.js";

const USUAL_BRANCHES = ["main", "master", "trunk"];

export function originOf(directory: string): Promise<string | undefined> {
  return gitIn(directory).find("config", "--get", "remote.origin.url");
}

/** Whether the directory is in a repository that has a commit. */
export async function hasCommit(directory: string): Promise<boolean> {
  return isInRepository(directory) && (await gitIn(directory).commit("HEAD")) !== undefined;
}

/**
 * The repository's default branch, as far as git knows it without the network. Returns `REMOTE/NAME` if there is no
 * local branch of that name.
 */
export async function defaultBranchOf(directory: string): Promise<string | undefined> {
  if (!isInRepository(directory)) return undefined;
  const git = gitIn(directory);
  const branches = await git.lines("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads");
  const remotes = await git.lines("remote");

  for (const remote of remotes.includes("origin") ? ["origin"] : remotes) {
    const head = await git.find("symbolic-ref", "--quiet", `refs/remotes/${remote}/HEAD`);
    // If the default branch was renamed, the remote's HEAD points at a branch that no longer exists.
    if (head === undefined || !(await git.commit(head))) continue;
    const name = head.slice(`refs/remotes/${remote}/`.length);
    return branches.includes(name) ? name : `${remote}/${name}`;
  }
  const configured = await git.find("config", "--get", "init.defaultBranch");
  const usual = [configured, ...USUAL_BRANCHES].find((name) => name !== undefined && branches.includes(name));
  const own = branches.filter((name) => !name.startsWith("autoloop/"));
  return usual ?? (own.length === 1 ? own[0] : undefined);
}

function isInRepository(directory: string): boolean {
  return foldersUpFrom(directory).some((folder) => existsSync(join(folder, ".git")));
}

function gitIn(cwd: string): Git {
  return new Git({ cwd, env: userEnvironment() });
}

import { setTimeout as sleep } from "node:timers/promises";
import { repositoryNameIn } from "../git/addresses.js";
import { withoutLogins } from "../git/agent-settings.js";
import { GitError, type Git } from "../git/git.js";
import { withNetwork } from "../git/repository.js";
import type { GitSetting } from "../git/settings.js";
import { messageOf } from "../text/errors.js";
import { ONLY_REMOTE_BRANCHES } from "./fetch.js";
import type { OnProgress } from "./task-workspace.js";

const TOKEN_HELPER = '!f() { echo username=x-access-token; echo "password=$AUTOLOOP_FORGE_TOKEN"; }; f';

const MAX_FETCH_TRIES = 4;
const FETCH_RETRY_MS = 100;

/** The branch that a task's pull request is for, as the user's repository has it. */
export interface BaseBranch {
  remote: string;
  /** Such as `origin/main`. */
  name: string;
  commit: string;
  /** Why the branch could not be fetched, so that `commit` may be out of date. */
  error?: string;
}

interface ForgeCredentials {
  forge?: string;
  token: string;
  apiUrl?: string;
}

/** The remote of the user's repository that a task's work began from, and goes back to. */
export class Remote {
  static async of(git: Git, base = "origin/HEAD", forge: ForgeCredentials): Promise<Remote> {
    return new Remote(git, (await remoteOf(git, base)) ?? "origin", base, forge);
  }

  private constructor(
    private readonly git: Git,
    readonly name: string,
    private readonly base: string,
    private readonly forge: ForgeCredentials,
  ) {}

  /** Another remote of the same repository, such as the user's fork. Undefined if there is none of that name. */
  async sibling(name: string): Promise<Remote | undefined> {
    return (await this.git.lines("remote")).includes(name)
      ? new Remote(this.git, name, this.base, this.forge)
      : undefined;
  }

  /** The repository's name on the forge, such as `acme/app`, taken from the remote's address. */
  async repositoryName(): Promise<string | undefined> {
    return repositoryNameIn(await this.git.run("remote", "get-url", this.name), this.forge);
  }

  async has(commit: string): Promise<boolean> {
    return (await this.git.run("rev-list", "--max-count=1", commit, "--not", `--remotes=${this.name}`)) === "";
  }

  /** The name of the branch that a pull request should target. */
  async baseBranch(): Promise<string> {
    const full = await this.git.run("rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", this.base);
    const prefix = [`refs/remotes/${this.name}/`, "refs/heads/"].find((each) => full.startsWith(each));
    if (prefix) return full.slice(prefix.length);
    const fix = "Correct the workspace's base";
    throw new Error(`"${this.base}" is no branch, so a pull request cannot be made for it. ${fix}`);
  }

  /** Fetches the branch that a pull request should target. If that fails, it is returned as it was last seen. */
  async fetchBase(): Promise<BaseBranch> {
    const { git, name: remote } = this;
    const online = withNetwork(git);
    // A repository that was not made by cloning does not know its remote's default branch.
    if (this.base === `${remote}/HEAD` && !(await git.commit(this.base))) {
      await this.fetch();
      await this.runWithLogin(online, "remote", "set-head", remote, "--auto");
    } else if (this.base.startsWith(`${remote}/`) && !(await git.commit(this.base))) await this.fetch();
    const branch = await this.baseBranch();
    const error = await this.fetch(branch).then(
      () => undefined,
      (failure: unknown) => withoutLogins(messageOf(failure)),
    );
    const name = `${remote}/${branch}`;
    const commit = await git.commit(`refs/remotes/${name}`);
    if (!commit) throw new Error(error ?? `${name} does not exist`);
    return { remote, name, commit, error };
  }

  /**
   * Pushes `commit` to `branch`, overwriting at most `pushed`, which autoloop pushed earlier. If somebody else has
   * added commits there, pushes nothing and returns their tip. `hooks` is the setting that names the pre-push hook's
   * folder.
   */
  async push(branch: string, commit: string, pushed: string | undefined, hooks: GitSetting) {
    const ref = `refs/heads/${branch}`;
    const git = withNetwork(this.git);
    const [remoteTip = ""] = (await this.runWithLogin(git, "ls-remote", this.name, ref)).split("\t");
    if (remoteTip === commit) return undefined;
    if (remoteTip !== "" && remoteTip !== pushed) {
      await this.fetch(branch);
      if (!(await this.git.test("merge-base", "--is-ancestor", remoteTip, commit))) return remoteTip;
    }
    // `check` refuses the push if a submodule points to a commit that only this machine has.
    const options = ["--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=check"];
    const lease = `--force-with-lease=${ref}:${remoteTip}`;
    const pushing = withNetwork(this.git, Infinity).with({ settings: [`${hooks.key}=${hooks.value}`] });
    await this.runWithLogin(pushing, "push", ...options, lease, this.name, `${commit}:${ref}`);
    return undefined;
  }

  /** Fetches one branch, or all. It tries again if another task's fetch has moved the same ref at that moment. */
  private async fetch(branch = "*"): Promise<void> {
    const refspec = `+refs/heads/${branch}:refs/remotes/${this.name}/${branch}`;
    const args = ["fetch", "--quiet", ...ONLY_REMOTE_BRANCHES, "--", this.name, refspec];
    for (let tries = 1; ; tries += 1) {
      try {
        await this.runWithLogin(withNetwork(this.git), ...args);
        return;
      } catch (error) {
        if (tries === MAX_FETCH_TRIES || !/cannot lock ref|shallow(\.lock| file)/.test(messageOf(error))) throw error;
        await sleep(FETCH_RETRY_MS * tries);
      }
    }
  }

  /** Runs git with the user's credentials. If that fails over HTTP, retries with the forge's token for its host. */
  private async runWithLogin(git: Git, ...args: string[]): Promise<string> {
    try {
      return await git.run(...args);
    } catch (error) {
      const isHttp =
        error instanceof GitError && /^https?:/.test(await git.run("remote", "get-url", "--push", this.name));
      if (!isHttp) throw error;
      const settings = ["credential.helper=", `credential.${gitOriginOf(this.forge.apiUrl)}.helper=${TOKEN_HELPER}`];
      return git.with({ settings, env: { AUTOLOOP_FORGE_TOKEN: this.forge.token } }).run(...args);
    }
  }
}

/** The origin at which a forge serves git. Only GitHub's own hosting has its API on a different host. */
export function gitOriginOf(apiUrl = "https://api.github.com"): string {
  return new URL(apiUrl).origin.replace(/^https:\/\/api\.(?=(github|[\w-]+\.ghe)\.com$)/, "https://");
}

/** The remote whose branch `base` names, if it names one. */
export async function remoteOf(git: Git, base: string): Promise<string | undefined> {
  return (await git.lines("remote")).find((name) => base.startsWith(`${name}/`));
}

/** The commit that `base` names in the user's repository. A remote's branch is fetched first, if it can be. */
export async function findBase(git: Git, base: string, progress: OnProgress): Promise<string> {
  const remote = await remoteOf(git, base);
  let fetchError = "";
  if (remote) {
    try {
      await withNetwork(git).run("fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", remote);
      // A repository that was not made by cloning does not know its remote's default branch.
      if (base === `${remote}/HEAD` && !(await git.commit(base)))
        await withNetwork(git).run("remote", "set-head", remote, "--auto");
    } catch (error) {
      fetchError = `. ${messageOf(error)}`;
      progress(`${remote} could not be fetched, so ${base} is as it was last seen${fetchError}`);
    }
  }
  const commit = await git.commit(base);
  if (commit) return commit;
  const fix = base === "HEAD" ? "Make a first one" : "Correct the workspace's base";
  throw new Error(`${git.cwd} has no commit "${base}". ${fix}${fetchError}`);
}

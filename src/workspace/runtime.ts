import { mkdtempSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { agentGlobalSettings } from "../git/agent-settings.js";
import { Git, type Cancellation } from "../git/git.js";
import { findRepositoryTop, gitVariables, usersGit } from "../git/repository.js";
import { formatSettings, isLocal, readGitSettings, settingsAsVariables } from "../git/settings.js";
import type { ScopedGitSetting } from "../git/settings.js";
import { checkoutFolders, findSourceRepository, type SourceRepository } from "../git/source-repository.js";
import { SandboxNetwork } from "../network/sandbox-network.js";
import { hintAtHiddenPaths } from "../sandbox/hidden-paths.js";
import { findSandbox, SelfTestCache, type Sandbox } from "../sandbox/sandbox.js";
import { supportTools, type ToolSupport } from "../sandbox/tools.js";
import type { SandboxView } from "../sandbox/view.js";
import { allowedEnvironment, withoutPathsIn, type Environment } from "../system/environment.js";
import { isWithin, realPath } from "../system/files.js";
import { makeFolder } from "../system/home.js";
import { removeTree } from "../system/tree.js";
import { MetadataFile } from "./metadata.js";
import { hashedName } from "./paths.js";
import { sandboxViewOf, type ConfineOptions, type Mounts } from "./sandbox-view.js";
import type { WorkspaceSpec } from "./spec.js";

const CLOSING_GRACE_MS = 1000;
const NO_SIGNING = ["commit.gpgsign", "tag.gpgsign", "tag.forcesignannotated"].map((key) => ({ key, value: "false" }));

interface RuntimeOptions {
  /** The environment variables of the agent's own login. The agent gets them even if the rule does not name them. */
  inherits?: string[];
  cancellation?: Cancellation;
}

/** A workspace opened on this machine: its folders, its environment, and the sandbox in which commands and git run. */
export class WorkspaceRuntime {
  /** The task's folder in autoloop's home. */
  readonly folder: string;
  readonly scratch: string;
  readonly metadata: MetadataFile;
  readonly network: SandboxNetwork;
  /** The top folder that the agent may change: its repository, or the rule's directory if that is outside git. */
  readonly root: string;
  /** Equal to `root` if the workspace is a git repository, and undefined otherwise. */
  readonly top?: string;
  readonly cwd: string;
  /** The environment for commands that run in the sandbox. */
  readonly env: Environment;
  readonly cancellation?: Cancellation;
  /** Extra mounts that apply to every sandboxed command while they are in this set. */
  readonly mounts = new Set<Mounts>();
  /** The folders of the user's own checkout, which the sandbox hides from a task that works in a clone. */
  readonly hiddenTrees: string[];
  /** The folder for package caches. All the tasks of a rule share it, unless they have a directory of their own. */
  readonly cache: string;
  readonly tools: ToolSupport = { env: {}, read: [], redirects: [], mirrors: [] };

  /** Opens a workspace. Throws git's error if the directory is in a repository that git cannot use. */
  static async open(spec: WorkspaceSpec, givenHome: string, options: RuntimeOptions = {}): Promise<WorkspaceRuntime> {
    const home = realpathSync(givenHome);
    const git = usersGit("/", options.cancellation);
    const finding = findSourceRepository(spec.directory, spec.clone !== undefined, home, git);
    // The sandbox's self-test runs while git is still answering, to save start-up time.
    const [source, sandbox] = await Promise.all([finding, Promise.resolve().then(() => sandboxFor(spec, home))]);
    const isConditional = source?.settings.some(({ key }) => key.startsWith("includeif."));
    const shared = source && !isConditional ? source.settings.filter((setting) => !isLocal(setting)) : undefined;
    return new WorkspaceRuntime(spec, home, source, shared ?? (await readGitSettings(git)), sandbox, options);
  }

  private constructor(
    readonly spec: WorkspaceSpec,
    readonly home: string,
    /** The repository that holds the rule's directory. */
    readonly source: SourceRepository | undefined,
    /** The user's git settings that apply outside any repository. */
    readonly sharedGitSettings: ScopedGitSetting[],
    readonly sandbox: Sandbox,
    { inherits, cancellation }: RuntimeOptions,
  ) {
    const { directory, clone } = spec;
    this.cancellation = cancellation;
    this.folder = makeFolder(join(home, "tasks", spec.key));
    this.scratch = makeFolder(join(this.folder, "tmp"));
    this.cache = join(
      home,
      "caches",
      hashedName(spec.rule) + (spec.hasOwnCache ? `-${hashedName(spec.directory)}` : ""),
    );
    this.metadata = new MetadataFile(this.folder);

    this.top = clone ? join(this.folder, "clone") : source?.top;
    this.root = this.top ?? directory;
    this.cwd = join(this.root, relative(source?.top ?? directory, directory));
    const trees = clone && source ? checkoutFolders(source) : [];
    this.hiddenTrees = trees.filter((tree) => !this.namedPaths().includes(tree));

    const identity = Object.entries(gitVariables()).filter(([name]) => /^GIT_(AUTHOR|COMMITTER|LFS_SKIP)_/.test(name));
    const own: Environment = { ...Object.fromEntries(identity), TMPDIR: this.scratch };
    // With full access an agent can reach the user's sockets and start-up files, so a proxy could not contain it.
    const isProxied = this.sandbox.confine !== undefined && spec.access !== "full";
    if (this.sandbox.confine) {
      const settings = makeFolder(join(this.folder, "settings"));
      const place = { root: this.root, isClone: clone !== undefined, cache: makeFolder(this.cache), settings };
      const gitSettings = source?.settings ?? sharedGitSettings;
      this.tools = supportTools({ ...place, canMount: this.sandbox.canMount, isProxied, gitSettings });
      // zsh writes its here-documents under TMPPREFIX, which ignores TMPDIR.
      Object.assign(own, this.writeGlobalGitConfig(settings), { TMPPREFIX: join(this.scratch, "zsh") });
    } else Object.assign(own, gitVariables());
    this.env = { ...this.withoutUsersTree({ ...allowedEnvironment(inherits), ...this.tools.env }), ...own };
    this.network = new SandboxNetwork({
      entries: [...(spec.network ?? []), ...(spec.hosts?.allowed ?? [])],
      mirrors: this.tools.mirrors,
      proxies: this.tools.proxies,
      gitProxyKeys: this.tools.gitProxyKeys,
      isolation: isProxied ? (this.sandbox.canMount ? "namespace" : "profile") : "none",
    });
  }

  /** In a clone, drops the variables and PATH entries that lead into the user's own checkout. */
  withoutUsersTree(env: Environment): Environment {
    if (this.hiddenTrees.length === 0) return env;
    const isUsers = (path: string) => this.hiddenTrees.some((tree) => isWithin(path, tree));
    const shown = [this.home, ...this.namedPaths()].filter(isUsers);
    return withoutPathsIn(env, (path) => isUsers(path) && !shown.some((folder) => isWithin(path, folder)));
  }

  /** The top of the repository that holds a directory. A repository around autoloop's home does not count inside it. */
  findRepositoryTop(directory: string): string | undefined {
    const top = findRepositoryTop(directory);
    return top && isWithin(directory, this.home) && !isWithin(top, this.home) ? undefined : top;
  }

  view(options: ConfineOptions = {}): SandboxView {
    return sandboxViewOf(this, options);
  }

  /** The arguments to put before a command so that it runs in the sandbox. Empty if there is no sandbox. */
  confine(options: ConfineOptions = {}, cwd = this.cwd): string[] {
    if (!this.sandbox.confine) return [];
    const [view, { connection }] = [this.view(options), options];
    view.network = this.network.isConfined ? (connection?.openings ?? view.network) : "host";
    return [...this.sandbox.confine(view, cwd), ...(connection?.prefix ?? [])];
  }

  /** Adds hints to a failure's text: the `paths` entry for a hidden file, and any withheld registry login. */
  explainFailure(text: string, options?: ConfineOptions): string {
    const hint = this.sandbox.confine && hintAtHiddenPaths(text, this.view(options), this.home);
    const hints = [hint, /withheld|registry|index|\b40[134]\b/i.test(text) && this.tools.withheld].filter(Boolean);
    return hints.length > 0 ? [text.trimEnd(), ...hints].join("\n") : text;
  }

  /** A git for autoloop's own calls, run in the agent's sandbox. The workspace is read-only unless `options` say so. */
  git(cwd = this.root, options: ConfineOptions = {}): Git {
    const workspace = isWithin(cwd, this.root) ? this.root : cwd;
    // The sandbox's arguments are built on first use, because that is slow and many of these gits are never run.
    let argv: string[] | undefined;
    const prefix = () => (argv ??= this.confine({ access: "read", workspace, ...options }, cwd));
    // The ceiling stops git from using a parent repository if this one's `.git` is broken.
    const env = { ...(options.connection?.env ?? this.env), GIT_CEILING_DIRECTORIES: dirname(cwd) };
    return new Git({ cwd, env, prefix, onHandle: options.connection?.onHandle, cancellation: this.cancellation });
  }

  /** Like `git`, but hooks and filters get the agent's network access. Each call takes longer to start. */
  async connectedGit(cwd: string, options: ConfineOptions): Promise<Git> {
    return this.git(cwd, { ...options, connection: (await this.network.open())?.connect(this.env) });
  }

  /** Call this before saving a round's work. Git calls then get a second to finish, even after a stop. */
  beginClosing(): void {
    if (this.cancellation) this.cancellation.graceMs = CLOSING_GRACE_MS;
  }

  /** Calls `use` with a new temporary folder that the agent cannot reach, and removes the folder afterwards. */
  async withPrivateFolder<Result>(use: (work: string) => Promise<Result>): Promise<Result> {
    const work = mkdtempSync(join(this.folder, "work-"));
    try {
      return await use(work);
    } finally {
      await removeTree(work);
    }
  }

  /** The paths below `root` that the sandbox keeps from the agent: autoloop's home, and the user's dot-files. */
  unwritablePathsIn(root: string): string[] {
    const userHome = realPath(homedir());
    const hidesDotFiles = isWithin(userHome, root) && this.sandbox.confine && this.spec.access !== "full";
    const dotFiles = hidesDotFiles ? readdirSync(userHome).filter((name) => name.startsWith(".")) : [];
    return [this.home, ...dotFiles.map((name) => join(userHome, name))].filter((path) => isWithin(path, root));
  }

  /** The real paths that the rule's and the agent's `paths` name. */
  namedPaths(): string[] {
    const { read, write } = this.spec.paths;
    return [...read, ...write].map(realPath);
  }

  private writeGlobalGitConfig(folder: string): Environment {
    const file = join(folder, "gitconfig");
    writeFileSync(file, formatSettings(agentGlobalSettings(this.sharedGitSettings)));
    // If the agent sees the repository's real config, only environment variables can turn its signing off.
    const isConfigShown = !this.spec.clone && (!this.sandbox.canMount || this.spec.access === "full");
    return { GIT_CONFIG_GLOBAL: file, GIT_CONFIG_NOSYSTEM: "1", ...(isConfigShown && settingsAsVariables(NO_SIGNING)) };
  }
}

function sandboxFor({ sandbox }: WorkspaceSpec, home: string): Sandbox {
  return sandbox === "off" ? { missing: "the rules turn it off" } : findSandbox(new SelfTestCache(home));
}

import { join } from "node:path";
import { damagedFileError, parseStored, readIfPresent, writeAtomically } from "../system/files.js";

/** What one runner of a task saves for the next, in `memory.json` in the task's folder. The agent cannot reach it. */
export interface WorkspaceMetadata {
  /** The commit at which the work began. In a clone this is the base, also for later tasks that continue there. */
  startCommit?: string;
  /** The latest task that has worked in this workspace, with the commit and branch at which that task began. */
  task?: { id: string; commit?: string; branch?: string; failedAtStart?: { command: string; hasFailed: boolean } };
  /** In place: the branch, or the detached commit, that was checked out when the task's last round ended. */
  head?: string;
  /** Hashes of the risky git settings from before the agent ran. An approval card shows any setting not among them. */
  gitSettings?: string[];
  /** In a clone: the uncommitted files that a person has changed there, by absolute path. */
  usersChanges?: string[];
  /** The key for hashes that go into the log, so that nobody can guess a secret from its hash. */
  salt?: string;
  clone?: CloneMetadata;
}

/** What is recorded about one repository in a clone: the clone itself, or one of its submodules. */
export interface RepositoryMetadata {
  base: string;
  branch: string;
  /** The last commit that was imported to `branch` in the user's repository. */
  delivered?: string;
  /** The tips of the branches that were copied from the user's repository. */
  inherited?: string[];
}

export interface CloneMetadata extends RepositoryMetadata {
  ready: boolean;
  /** When the set-up ended, in milliseconds since the epoch. */
  readyAt?: number;
  /** True if the clone's ignored files were removed to free disk space, so that the set-up must run again. */
  needsSetup?: boolean;
  /** The user's paths that the clone reads from, such as object folders. The sandbox must show them. */
  borrowed?: string[];
  /** The submodules that were checked out from the user's copies, by their path in the clone. */
  submodules?: [path: string, RepositoryMetadata][];
  /** The uncommitted files that the set-up left, with their stamps. They count as the task's only once changed. */
  leftovers?: [path: string, stamp: string][];
  /** The last commit that was signed and its signed copy, so that a repeated try makes no second copy. */
  signed?: { from: string; to: string };
  /** The paths that git ignored when the set-up ended. */
  ignored?: string[];
}

export class MetadataFile {
  private readonly path: string;
  private content: WorkspaceMetadata;

  constructor(taskFolder: string) {
    this.path = join(taskFolder, "memory.json");
    const bytes = readIfPresent(this.path);
    const content = bytes ? parseStored(bytes) : {};
    // Starting with empty metadata would make git settings that the agent wrote count as the user's.
    if (!content)
      throw damagedFileError(this.path, "Restore it from a backup, or stop the task and remove its folder.");
    this.content = content;
  }

  get value(): Readonly<WorkspaceMetadata> {
    return this.content;
  }

  /** The clone's metadata. Throws if no clone has been made. */
  get clone(): CloneMetadata {
    if (!this.content.clone) throw new Error("The clone was never made");
    return this.content.clone;
  }

  updateClone(changes: Partial<CloneMetadata>): void {
    this.update({ clone: { ...this.clone, ...changes } });
  }

  update(changes: WorkspaceMetadata): void {
    const next = { ...this.content, ...changes };
    if (JSON.stringify(next) !== JSON.stringify(this.content)) writeAtomically(this.path, JSON.stringify(next));
    this.content = next;
  }
}

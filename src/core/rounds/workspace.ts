/** Where this machine would run a task's round, or which requirement keeps it from running the round. */
export type Placement =
  { directory?: string; workTree?: string; cloned?: boolean; hub?: string } | { lack: UnmetRequirement };

/** Something that a round needs and that this machine does not have. */
export interface UnmetRequirement {
  /** `gate` means that the agent's CLI has failed its proof. */
  what:
    | "gate"
    | "program"
    | "permission"
    | "directory"
    | "task-directory"
    | "skill"
    | "secret"
    | "function"
    | "sandbox"
    | "plugin";
  /** The name of what is missing. For a sandbox or a plugin, it is the reason why there is none. */
  name: string;
  /** How to install or fix it on this system. */
  fix?: string;
  /** For `gate`: identifies the failed proof, so that each failure gives only one notice. */
  finding?: string;
}

/** What a round has done to its workspace. */
export interface WorkspaceReport {
  clone?: CloneReport;
  changes?: TaskChanges;
  /** All that the task has changed, as a patch. With a proposed command, it is all that a push would send. */
  diff?: string;
  /** All that the task has changed, if `diff` is that of a proposed command and differs from it. */
  ownDiff?: string;
  /** Whether the task has left uncommitted changes in a git directory. */
  keepsDirectory?: boolean;
  notices?: WorkspaceNotice[];
}

/** What became of a task's clone. */
export interface CloneReport {
  /** The branch in the user's repository that has the task's commits, if it made any. */
  branch?: string;
  commit?: string;
  /** The clone's path, if it has work that is on no branch of the user's repository. */
  unsaved?: string;
  /** Why git could not tell whether the clone has unsaved work. */
  error?: string;
  /** Why the unsaved work could not be committed. */
  refusal?: string;
  /** The new paths of the git-ignored files that the agent's summary names, which were moved out of the clone. */
  files?: string[];
}

/** Where a task began, and what it has changed since. Paths are from the top of its workspace. */
export interface TaskChanges {
  /** The commit and branch that the task began on. Empty outside git. */
  start: { commit?: string; branch?: string };
  count: number;
  /** The first hundred changed files. `count` has the number of all. */
  files: { path: string; change: "added" | "changed" | "removed" }[];
  /** The changed files that the task has not committed. */
  uncommitted?: string[];
  /** Absent if no file has changed, or if some file's content could not be compared. */
  lines?: LineCounts;
}

/** How many lines a change adds and removes. */
export interface LineCounts {
  added: number;
  removed: number;
}

/** Something about a workspace that holds its task until a person says to go on. */
export type WorkspaceConcern =
  /** `from` and `to` are branches' full names, or commits. */
  | { about: "branch-changed"; directory: string; from: string; to: string }
  | { about: "too-large"; directory: string; bytes: number; files: number }
  | { about: "disk-full"; path: string };

/** A side effect of a round in the user's own directory, which the user should be told of. */
export type WorkspaceNotice =
  | { about: "others-work-changed" | "ignored-staged" | "hooks-changed"; files: string[]; count: number }
  | { about: "stash-dropped"; entries: string[] }
  /** A nested repository is gone. `kept` is where the round's copy of its git folder is. */
  | { about: "repository-lost"; path: string; kept?: string }
  | { about: "hooks-kept-out"; files: string[] }
  | { about: "repositories-disarmed"; paths: string[] }
  | { about: "commits-diverted"; branches: string[] }
  | { about: "commits-refused"; error: string; path: string }
  | { about: "git-wrecked"; error: string; isRealOneSafe: boolean };

/** What taking a task's commits into the user's checkout has done. */
export interface TakeResult {
  /** `already` means that the branch had the commits, so nothing was changed. */
  how: "fast-forward" | "merge" | "already";
  directory: string;
  /** The branch that is checked out, and the commit that it is now at. */
  into: string;
  head: string;
  /** How many commits the branch has gained, not counting a merge commit. */
  commits: number;
  files: string[];
  /** The submodules whose recorded commit has changed. Their own files stay as they were. */
  submodules: string[];
}

/** What an undo has done. */
export interface UndoResult {
  /** True if the task's changes are now taken back, and false if this reverted an earlier undo. */
  isUndone: boolean;
  directory: string;
  /** The files that were put back or removed. */
  files: string[];
  /** Whether commits, branches, the stash or the index were put back. */
  changedGit: boolean;
  /** The branches that keep the task's commits, because those were pushed or built on. */
  keptBranches: string[];
  /** The files that stay as they are, because their earlier content was too large to keep. */
  unsaved: string[];
}

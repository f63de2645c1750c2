import type { TaskHosts } from "../core/network/hosts.js";
import type { Access, CloneSettings, SandboxPaths } from "../core/rules/rule.js";
import type { SandboxMode } from "../core/rules/settings.js";

/** The part of a plan that says where a task works and what its sandbox allows. */
export interface WorkspaceSpec {
  /** The rule's directory, with symlinks resolved. */
  directory: string;
  /** The name of the task's folder in the home. Its part before the first `-` also names the task's branch. */
  key: string;
  rule: string;
  /** Whether the package cache is for this directory alone, because the rule's tasks work on unrelated projects. */
  hasOwnCache?: boolean;
  access: Access;
  clone?: CloneSettings;
  /** The task's commits as the log has them. A new clone resumes from these if the task's folder has been pruned. */
  imported?: { base: string; branch: string; delivered: string };
  paths: SandboxPaths;
  /** The entries of the rule's `network` key: what the agent may reach. */
  network?: string[];
  /** The hosts that the task was refused, and those that a person has allowed it. */
  hosts?: TaskHosts;
  sandbox: SandboxMode;
  /** The rules files, which the sandbox keeps read-only. */
  rulesFiles: string[];
}

import type { PullStep, PullStepResult } from "../pulls/rows.js";

/** The state that an approval was given for. If it changes before the command runs, a person is asked again. */
export interface ApprovalBinding {
  directory: string;
  environment: string;
  /** A digest of the scripts that the command runs. */
  scripts?: string;
  git?: { config: string; head: string; refs: Record<string, string>; files: string };
}

/** Something that an agent wants done and may not do itself: a call that the gate held, or the `action` of a reply. */
export interface Proposal {
  /** Shell text, or for a tool, its name and input. */
  command: string;
  /** The proposal is a tool call, which autoloop cannot run. Approving it lets the agent make that call once. */
  isTool?: boolean;
  /** Set for a step of a `runLoop`. It says whether the input, which a person may edit, is text or JSON. */
  input?: "text" | "json";
  /** Set for a built-in step of a delivery. `command` is then only a description. */
  step?: PullStep;
  cwd: string;
  /** The agent's reason. */
  why?: string;
  /** What the gate made of the command. `category` and `reason` explain it. */
  verdict: "ask" | "auto" | "denied";
  category: string;
  reason: string;
  /** The names of the environment variables that the command gets beyond the defaults. */
  env: string[];
  diffstat?: string;
  /** Settings in the repository's git config that the task has changed, and that an action would obey. */
  changedGitSettings?: string[];
  binding?: ApprovalBinding;
}

export type BoundPart = "directory" | "environment" | "scripts" | "config" | "head" | "refs" | "files";

export type ActionResult =
  | { kind: "ran"; exitCode: number; output: string }
  /** It had begun, or may have, when it was cut off. */
  | { kind: "unknown"; error?: string; output?: string }
  /** `output` is that of verify, if the step ran it. */
  | { kind: "stepped"; result: PullStepResult; output?: string }
  | { kind: "changed"; parts: BoundPart[]; proposal: Proposal; diff?: string }
  | { kind: "not-started"; error: string };

/** Why a person is asked about a command that they had already approved. */
export type AskedAgain = { changed: BoundPart[]; head?: { from: string; to: string } } | { error: string };

export interface ApprovalRequest {
  proposal: Proposal;
  again?: AskedAgain;
  /** The command may already have run, in the time that a restore has removed from the log. */
  isDoubted?: boolean;
}

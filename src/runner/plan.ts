import type { Readable } from "node:stream";
import type { Proposal } from "../core/actions/proposal.js";
import type { CardId, EventId, MessageId, TaskId } from "../core/ids.js";
import type { MessageContent } from "../core/messages/rows.js";
import type { PullFeedback, PullSource, PullStep } from "../core/pulls/rows.js";
import type { Transcript } from "../core/rounds/results.js";
import type { Agent, CommandLine, DeliverSettings, GatePatterns, SecretRef } from "../core/rules/rule.js";
import type { FinishedTask } from "../core/tasks/finished.js";
import type { FetchResult } from "../workspace/fetch.js";
import type { TimeSpan } from "../workspace/gate-files.js";
import type { WorkspaceSpec } from "../workspace/spec.js";
import type { ReviewedWork, ReviewPlan } from "./review/plan.js";

export interface ContextEvent {
  id: EventId;
  source: string;
  type: string;
  subject: string | null;
  actor: string | null;
  data: unknown;
}

export interface ContextAnswer {
  card: CardId;
  title: string;
  /** Which of the options was chosen, counted from 1. */
  position?: number;
  option?: string;
  text?: string;
  /** The hosts that the card was about. The options `allow` and `always` have put them on the network list. */
  hosts?: string[];
  /** The event of the comment, if the answer was given in a thread. */
  event?: string;
  by: string;
}

/** A person's message. Its `text` and its comments' `text` are also in the prompt, as instructions. */
export interface ContextMessage extends MessageContent {
  id: MessageId;
}

export interface ContextAction {
  command: string;
  /**
   * `granted`: the agent may now make that tool call, once. `lapsed`: it was granted to another agent, which never made
   * it. `withdrawn`: it did not run, because the person sent a message first.
   */
  state: "ran" | "rejected" | "unknown" | "granted" | "lapsed" | "withdrawn";
  exitCode?: number;
  output?: string;
  /** The note that the person wrote when they approved or rejected the action. */
  text?: string;
}

/** The input of a round. It is data only, and the only way in which an event's text reaches an agent. */
export interface Context {
  task: TaskId;
  /** The round's number within its task, starting at 1. */
  round: number;
  /** When this rule last finished a task. */
  lastDoneAt: string | null;
  answers: ContextAnswer[];
  actions: ContextAction[];
  /** What a person has said to the task, and no round has yet taken in. */
  messages?: ContextMessage[];
  /** The messages that earlier rounds took in, for a session that has not seen them or an agent that keeps none. */
  earlierMessages?: ContextMessage[];
  /** The agent's questions that were withdrawn with no answer, because the person sent a message instead. */
  unanswered?: { card: CardId; title: string }[];
  /** The result of the latest verification, if it failed. */
  verify?: { exitCode: number; output: string; failedAtStart?: boolean; hasConflicts?: boolean };
  /** The first 1,000 files with uncommitted work that is not this task's, relative to the agent's directory. */
  othersWork?: string[];
  lessons: string[];
  /** For a rule with `fetch`: how the fetch of each remote went. Empty if the directory has no remote. */
  remotes?: FetchResult[];
  /** For a rule with `recentTasks`: the latest tasks of all rules. `counts` has the full numbers. */
  recentTasks?: {
    since: string;
    finished: FinishedTask[];
    /** The tasks that await a person, each with the titles of its cards. */
    awaiting: { id: TaskId; rule: string; subject: string | null; cards: string[] }[];
    counts: { finished: number; foundNothing: number; awaiting: number };
  };
  /** Set for a goal's task. With no `todo`, the task is to propose todos. `handOff` sums up the goal in Markdown. */
  goal?: { name: string; objective: string; todo?: { id: string; text: string; verify: string }; handOff: string };
  /** Text to put in whatever the task posts on a forge, so that autoloop recognises the post if it becomes an event. */
  mark?: string;
  /** What a `runLoop` has gathered for this round. */
  input?: unknown;
  /** The task's pull request, and the checks, comments or note that sent the task back to work. */
  pullRequest?: { url?: string } & PullFeedback;
  /** Set if a person has retried the task, which had failed or else had been stopped. */
  retry?: { hasFailed: boolean; error?: string };
  /** For a rule that delivers: the branch that the pull request is for. With `error`, it could not be fetched. */
  base?: { remote: string; name: string; commit: string; error?: string };
  /** What a reviewer objects to in the work that this task's agent called done. */
  objections?: string[];
  review?: ReviewedWork;
  timer?: { note?: string };
  /** Why the last reply could not be read. */
  replyError?: string;
  events: ContextEvent[];
  /** The task's earlier rounds, answers and events, for a session that has not seen them. */
  recap?: { rounds: { outcome?: string; summary?: string }[]; answers: ContextAnswer[]; events: ContextEvent[] };
}

/** Everything needed to run one round, as JSON that can be sent to a worker. It names secrets but holds none. */
export interface RoundPlan {
  kind: "round";
  agent: Agent;
  session: { id: string; transcript?: Transcript };
  workspace: WorkspaceSpec;
  prompt?: string;
  skill?: string;
  env: Record<string, SecretRef>;
  /** The variables that an action would get. An approval is bound to their values. */
  actionEnv: Record<string, SecretRef>;
  gate: GatePatterns;
  /** Makes a tool call need a card even if `gate.auto` names it. */
  asksFirst?: boolean;
  /** Tool calls that were approved, each for one use. */
  grants: string[];
  /** The time spans of the task's rounds, ending with this one. Files made in them count as the task's own. */
  spans: TimeSpan[];
  startedAt: number;
  /** The rule's own variables, for `setup` and `verify`. */
  commandEnv: Record<string, SecretRef>;
  verify?: CommandLine;
  /** Paths that verify depends on, beyond the usual tests. */
  protect?: string[];
  /** Set if verified commits go to a pull request. `pushed` is the commit that was last pushed to the task's. */
  delivers?: { settings: DeliverSettings; pushed?: string; isMerged?: boolean };
  review?: ReviewPlan;
  learn?: boolean;
  /** The repository's remotes are fetched before the agent starts. */
  fetches?: boolean;
  emits: string[];
  roundTimeMs: number;
  /** The rule names no `cwd`, so the workspace is wherever its function's program runs. */
  hasNoDirectory?: boolean;
  /** A person has said to work in the directory although it is too large to save. */
  acceptsSize?: boolean;
  /** A person has said to go on with this branch or commit checked out. */
  acceptedHead?: string;
  /** Set if a person takes the round, in the agent's interactive CLI. */
  attachment?: AttachmentPlan;
  context: Context;
}

export interface AttachmentPlan {
  /** The name of the socket on which the person's terminal waits. */
  terminal: string;
  /** Whether the task had ended when the person attached, and whether as done. */
  hasEnded: boolean;
  isDone: boolean;
}

export interface ActionPlan {
  kind: "action";
  task: TaskId;
  hasNoDirectory?: boolean;
  command: string;
  proposal: Proposal;
  step?: PullStepPlan;
  workspace: WorkspaceSpec;
  env: Record<string, SecretRef>;
  timeoutMs: number;
}

/** A built-in step of a delivery, with the text of its pull request. */
export interface PullStepPlan {
  step: PullStep;
  deliver: DeliverSettings;
  /** The task's existing pull request, and the commit that autoloop last pushed to it and may replace. */
  pull?: PullSource & {
    number: number;
    pushed: string;
    /** If the pull request is no longer open, the task's new work gets a follow-up pull request. */
    mayBeFollowed?: boolean;
  };
  /** For an update: how to verify, as in a round's plan. */
  update?: { command: CommandLine; protect: string[]; env: Record<string, SecretRef>; spans: TimeSpan[] };
  /** Set if the log may have lost a push of this work. `gaps` are the periods that the log has no record of. */
  doubt?: { gaps: { from: number; to: number }[]; taskCreatedAt: number; closes?: string };
  title: string;
  body: string;
}

/** A plan, plus the paths and secrets of the machine that runs it. It reaches the runner by a pipe, never by disk. */
export interface Launch<Plan = RoundPlan | ActionPlan> {
  plan: Plan;
  home: string;
  folder: string;
  values: Record<SecretRef, string>;
  /** The runner ends its job once it has not heard from its worker for this long. */
  leaseMs?: number;
  /** Values that must not appear in the result. */
  secrets: string[];
}

/** A runner adds `laterMessages`: a stream of the `ContextMessage`s that hubs send while the round runs. */
export type RoundLaunch = Launch<RoundPlan> & { laterMessages?: Readable };
export type ActionLaunch = Launch<ActionPlan>;

import type { AttachRefusal } from "../attachments/types.js";
import type { Card } from "../cards/rows.js";
import type { GoalRefusal } from "../goals/rows.js";
import type { ActionId, CardId, ChainId, RoundId, TaskId, TodoId } from "../ids.js";
import type { Progress } from "../limits/rows.js";
import type { MessageObstacle, TaskMessages } from "../messages/rows.js";
import type { TaskHosts } from "../network/hosts.js";
import type { OneOff } from "../one-offs/types.js";
import type { AccessRefusal } from "../people/types.js";
import type { Pull } from "../pulls/rows.js";
import type { TaskReview } from "../reviews/rows.js";
import type { Transcript } from "../rounds/results.js";
import type { CloneReport, TaskChanges } from "../rounds/workspace.js";
import type { Agent, Origin } from "../rules/rule.js";
import type { Verification } from "../verification/rows.js";

export const LIVE_STATES = ["queued", "running", "awaiting", "sleeping"] as const;
export const END_STATES = ["done", "nothing", "failed", "stopped"] as const;

export type EndState = (typeof END_STATES)[number];
export type TaskState = (typeof LIVE_STATES)[number] | EndState;

export type EndReason =
  | { cause: "person"; by: string }
  | { cause: "limit" | "expired"; card: CardId }
  | { cause: "subject-closed" | "rule-removed" | "pull-closed" }
  | { cause: "goal"; what: "closed" | "dropped" | "planned" }
  | { cause: "error" | "retries"; error?: string };

export interface Session {
  id: string;
  agent: string;
  use: string;
  directory?: string;
  transcript?: Transcript;
  /** Some round has replied in this session, so losing the session loses work. */
  used?: boolean;
  /** The number of the last message that the agent has taken in, in this session. */
  heard?: number;
  /** Part of the task was done outside this conversation, as by another agent, so its next round gets a recap. */
  isBehind?: boolean;
  /** The other agent's session, kept when the task last switched to its rule's fallback or back. */
  aside?: Session;
  /** A person has the session open in their terminal. */
  isAttached?: boolean;
}

export interface Sleep {
  cause: "later" | "retry" | "debounce" | "pull" | "start";
  until: number;
  /** For a debounce: the latest time to which further events can put off the end of the sleep. */
  latest?: number;
  note?: string;
}

/** What a task's next round is told, besides events. */
interface TaskNews {
  answered?: CardId[];
  actions?: ActionId[];
  timer?: { note?: string };
  /** The number of the fact whose body is the feedback from the task's pull request. */
  feedbackSeq?: number;
  /** The branch or commit that a person has agreed to go on with, after it changed under the task. */
  acceptedHead?: string;
  /** A person has retried the task, which had failed or else had been stopped. */
  retry?: { hasFailed: boolean; error?: string };
  replyError?: string;
  refusal?: Refusal;
}

/** What a task does for a goal. A task with a goal and no todo makes the goal's plan. */
export interface GoalWork {
  goal?: string;
  todo?: TodoId;
  /** Work that an outside agent or a person has done, which the task only verifies. */
  submission?: { by: string; commit?: string; text?: string };
}

export interface Task extends GoalWork {
  id: TaskId;
  rule: string;
  subject?: string;
  /** The source that owns the task's subject. Read it with `ownerOfTask`, since older tasks lack it. */
  source?: string;
  /** The rule's latest tasks, when this task began, on subjects of the same name that other sources own. */
  namesakes?: TaskId[];
  state: TaskState;
  createdAt: number;
  changedAt: number;
  /** The number of the fact that last queued the task, which gives its place in the queue. */
  queuedSeq: number;
  chain: ChainId;
  hops: number;
  /** The task's rule is a schedule or a loop, which the subject's hourly budget does not apply to. */
  scheduled?: boolean;
  /** Set if a person started the task with their own words, which are its first message. */
  oneOff?: OneOff;
  rounds: number;
  retries: number;
  progress: Progress;
  /** The progress at which each condition's allowance began, if a person has renewed it. */
  since?: Partial<Progress>;
  /** The index of the task's agent in its rule's ladder. Absent for the first agent. */
  rung?: number;
  /** The agent that a person has chosen for the task, in place of its rule's. */
  agent?: Agent;
  /** The latest verification. `outputSeq` is the number of the fact whose body is its output. */
  evidence?: Omit<Verification, "output"> & { outputSeq: number };
  /** The number of the fact whose body is the diff of the task's latest round. */
  diffSeq?: number;
  /** The number of the fact whose body is the task's own diff, while `diffSeq` has the diff of a proposed command. */
  ownDiffSeq?: number;
  /** The id of the last delivery that a round has worked through and replied to. */
  cursor: number;
  /** The id of the last delivery that a round was given, whether or not that round replied. */
  given: number;
  news: TaskNews;
  messages?: TaskMessages;
  waitingOn: CardId[];
  sleep?: Sleep;
  /** An approved action, which runs before the task's next round. */
  action?: ActionId;
  /** The worker that has the task's session and workspace. Absent for the hub's own machine. */
  worker?: string;
  directory?: string;
  workTree?: string;
  /** The task works in a clone of its directory. Its first round fixes this, like the directory itself. */
  cloned?: boolean;
  clone?: CloneReport;
  changes?: TaskChanges;
  hosts?: TaskHosts;
  /** A person has undone the task's changes. */
  isUndone?: boolean;
  /** When a person's last attachment to the task ended. The retention period counts from then, if that is later. */
  detachedAt?: number;
  /** The latest of the task's commits that a person has taken, and the branch that it was merged into. */
  taken?: { commit: string; into: string };
  review?: TaskReview;
  pull?: Pull;
  /** The id of the post with the task's status, if its rule keeps one in the thread. */
  post?: string;
  /** The earlier task whose folder, clone and session this task carries on with. */
  heirTo?: TaskId;
  /** The task has uncommitted changes in the user's directory, so no other task may write there. */
  keepsDirectory?: boolean;
  session?: Session;
  subjectClosed?: boolean;
  summary?: string;
  reason?: EndReason;
  /** The task that took over this task's undelivered events. */
  next?: TaskId;
  /** The task that has started this task's work over. */
  retriedAs?: TaskId;
  /** An earlier task on the subject, which a person reopened after this one ended. It now gets the subject's events. */
  yieldsTo?: TaskId;
  /** A round that was stopped before the task was reopened, and has yet to exit. Its reply counts for nothing. */
  stoppedRound?: RoundId;
  /** Whether the task had done its work, or found nothing to do, before a person reopened it. */
  wasDone?: boolean;
}

/** Returns what people are shown as the task's topic: its subject, or the beginning of a one-off task's text. */
export function titleOf({ subject, oneOff }: Task): string | undefined {
  return subject ?? oneOff?.title;
}

export function hasEnded(task: Task): boolean {
  return (END_STATES as readonly TaskState[]).includes(task.state);
}

/** Whether the task has failed or was stopped, and no other task has started its work over. */
export function isRetriable({ state, retriedAs }: Task): boolean {
  return (state === "failed" || state === "stopped") && !retriedAs;
}

/**
 * Whether a running round or action of the task must stop, because the task has ended since the job began. An
 * attachment outlasts the task's end, unless a person stops it.
 */
export function isJobStopped(task: Task, job: { id: string; attachedBy?: string; isStopped?: boolean }): boolean {
  if (job.attachedBy !== undefined) return job.isStopped === true;
  return hasEnded(task) || task.stoppedRound === job.id;
}

/** Why an ended task cannot go on. `by` is the later task that is in the way. */
export type ReopenObstacle =
  | { why: "goal" | "program" | "rule-removed" | "action-ending" | "pruned" | "undone" }
  | { why: "handed-over" | "subject-busy" | "session-taken" | "overtaken"; by: TaskId };

/** Why a command was refused. It is declared beside `Task` because each of the two types can contain the other. */
export type Refusal =
  | GoalRefusal
  | AccessRefusal
  | AttachRefusal
  | { code: "unknown-id"; id: string }
  | { code: "unknown-rule"; rule: string; known: string[] }
  | { code: "not-borrowable"; rule: string }
  | { code: "unknown-channel"; channel: string; known: string[] }
  | { code: "channel-taken"; channel: string }
  | { code: "source-taken"; source: string }
  | { code: "rule-taken"; rule: string; origin: Origin }
  | { code: "card-closed" | "card-changed" | "answer-needed" | "not-editable" | "not-a-notice"; card: Card }
  | { code: "unknown-option" | "ambiguous-option"; card: Card; option: string }
  | { code: "too-many-questions"; limit: number }
  | { code: "task-ended" | "not-retriable"; task: Task }
  | { code: "unfit-agent"; task: Task; agent: string; lack: "directory" | "program" }
  | { code: "not-reopenable"; task: Task; obstacle: ReopenObstacle }
  | { code: "takes-no-message"; task: Task; obstacle: MessageObstacle }
  | { code: "all-paused"; rule: string };

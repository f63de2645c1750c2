import type { Proposal } from "../core/actions/proposal.js";
import type { Admission } from "../core/admission.js";
import { attachmentOf } from "../core/attachments/holds.js";
import type { CardId, ChainId, EventId, RoundId, TaskId } from "../core/ids.js";
import { approversOf, approversOfRule } from "../core/people/approvers.js";
import { opinionOf } from "../core/reviews/queries.js";
import type { Opinion, RoundRole } from "../core/reviews/rows.js";
import { isVerified, type ChangedTests, type Lesson } from "../core/verification/rows.js";
import type { TakeResult, TaskChanges, UndoResult, UnmetRequirement } from "../core/rounds/workspace.js";
import type { Outcome, Usage } from "../core/rounds/results.js";
import { cardVersionOf, type Answer, type Card } from "../core/cards/rows.js";
import type { Round } from "../core/rounds/rows.js";
import type { EventRow } from "../core/events/rows.js";
import type { Rule } from "../core/rules/rule.js";
import type { Source } from "../core/rules/settings.js";
import { verdictOf, type TaskVerdict } from "../core/tasks/finished.js";
import { titleOf, type Task, type TaskState } from "../core/tasks/rows.js";
import { stillRefused } from "../core/network/hosts.js";
import { hostsOf, optionsOf, type Topic } from "../core/cards/topics.js";
import { deliveriesOf } from "../store/queries.js";
import type { Store } from "../store/store.js";
import type { Home } from "../system/home.js";
import { describeCard } from "../wording/cards.js";
import { describePullWait } from "../wording/pulls.js";
import { describeEnd, describeHold } from "../wording/reasons.js";
import type { Day } from "../core/limits/rows.js";
import type { State } from "../core/state.js";

/** What views are read from. The hub's engine is one. */
export interface ViewContext {
  store: Store;
  home: Home;
  now: () => number;
  today(): Day;
  admission(task: Task): Admission;
  lacks(): RequirementChecker;
}

/** Finds what a rule or a source needs, such as a program or a secret, that the working process lacks. */
export interface RequirementChecker {
  ofRule(rule: Rule): UnmetRequirement | undefined;
  ofSource(source: Source): UnmetRequirement | undefined;
}

export interface CardView {
  id: CardId;
  kind: Topic["kind"];
  state: Card["state"];
  /** Changes whenever the card does. An answer that carries an older version is refused. */
  version: string;
  task: TaskId | null;
  rule: string | null;
  /** The subject of the card's task. */
  subject: string | null;
  goal?: string;
  /** For a limit's card: the limit that was reached. */
  limit?: string;
  title: string;
  text?: string;
  options: string[];
  /** Who may answer the open card besides the owners, if its rules say so. */
  approvers?: string[];
  /** The exact command that an approval would run. The six fields after it are also set only for approvals. */
  command?: string;
  cwd?: string;
  env?: string[];
  category?: string;
  reason?: string;
  why?: string;
  diffstat?: string;
  /** The hosts that the card offers to allow. */
  hosts?: string[];
  /** The pull request that the card is about. */
  url?: string;
  openedAt: string;
  expiresAt?: string;
  answer?: Answer;
  /** Whether the card was approved but its command did not run. */
  didNotRun?: boolean;
}

export interface TaskView {
  id: TaskId;
  rule: string;
  subject: string | null;
  goal?: string;
  todo?: string;
  worker?: string;
  state: TaskState;
  /** Why the task is held, waiting or ended, in words. */
  reason?: string;
  /** The kind of reason why a queued task does not start. */
  hold?: Exclude<Admission["reason"], "go">;
  /** Who may talk to the task, retry it and stop it besides the owners, if its rule says so. */
  approvers?: string[];
  /** The person who has the task open with `attach`. */
  attachedBy?: string;
  summary?: string;
  /** For a task that is done: whether `verify` said so, also with the tests as they were when the task began. */
  verified?: boolean;
  /** Absent until the task has ended. */
  verdict?: TaskVerdict;
  /** The latest verification. */
  verify?: {
    exitCode: number;
    commit?: string;
    uncommitted?: boolean;
    /** The command did not run, because the work conflicts with the branch that it is bound for. */
    hasConflicts?: boolean;
    failedAtStart?: boolean;
    changedTests?: ChangedTests;
  };
  /** What the rule's reviewer thinks of the task's latest work. */
  review?: Opinion;
  /** The commit that the task began at, and the files that it has changed. */
  changes?: TaskChanges;
  /** The hosts that the task's sandbox refused, and that nobody has allowed since. */
  refusedHosts?: string[];
  /** Whether the task's changes have been undone. */
  undone?: boolean;
  /** The task that has started this task's work over. */
  retriedAs?: TaskId;
  /** The branch into which a person has taken all of the task's commits. */
  takenInto?: string;
  /** The paths of git-ignored files that the task's summary names, which were saved when its clone was removed. */
  files?: string[];
  /** The branch of the rule's repository that holds the commits of the task's clone. */
  branch?: string;
  pullRequest?: { url: string; merged?: string };
  rounds: number;
  /** The cards whose answers the task awaits. */
  awaits: CardId[];
  wakesAt?: string;
  createdAt: string;
  changedAt: string;
}

export interface TakeView extends TakeResult {
  task: TaskId;
  /** The task's own branch. */
  branch: string;
  /** The path of the task's clone, if it has work that is not on that branch, and so was not taken. */
  unsaved?: string;
}

export interface UndoView extends UndoResult {
  task: TaskId;
}

export interface RoundView {
  id: RoundId;
  task: TaskId;
  rule: string;
  ruleVersion: number;
  agent: string;
  /** For a round of the rule's fallback agent: the agent that it replaced. */
  insteadOf?: string;
  /** Set if the round is not the author's: a review, or the landing of a todo's reviewed work. */
  role?: RoundRole;
  /** For an attachment: the person who has, or had, the agent's CLI open. */
  attachedBy?: string;
  worker?: string;
  session: string;
  /** Null while the round runs. */
  outcome: Outcome | null;
  summary?: string;
  usage?: Usage;
  startedAt: string;
  finishedAt?: string;
}

export interface EventView {
  id: EventId;
  source: string;
  key: string | null;
  type: string;
  subject: string | null;
  actor: string | null;
  hops: number;
  chain: ChainId;
  tasks: TaskId[];
  skippedSlots?: number;
  /** The task whose own post or push caused this event. */
  echoOf?: TaskId;
  receivedAt: string;
}

export interface LessonView {
  id: string;
  rule: string;
  /** The task whose verify failed and then passed. */
  task: TaskId;
  text: string;
  keptAt: string;
}

export function lessonView({ id, rule, task, text, at }: Lesson): LessonView {
  return { id, rule, task, text, keptAt: iso(at) };
}

/** Formats milliseconds since 1970 as an ISO 8601 time in UTC. */
export function iso(at: number): string {
  return new Date(at).toISOString();
}

export function cardView(from: State, card: Card): CardView {
  const { id, topic, state, task = null, rule = null, answer } = card;
  const options = optionsOf(topic);
  const { command, step, cwd, env, category, reason, why, diffstat }: Partial<Proposal> =
    topic.kind === "approval" ? topic.proposal : {};
  const approval = step
    ? { category, diffstat }
    : command !== undefined && { command, cwd, env, category, reason, why, diffstat };
  const url = step?.do === "merge" ? step.url : "url" in topic ? topic.url : undefined;
  return {
    id,
    kind: topic.kind,
    state,
    version: cardVersionOf(card),
    task,
    rule,
    subject: (task && titleOf(from.get("tasks", task))) ?? null,
    goal: card.goal,
    limit: topic.kind === "limit" ? (topic.about === "condition" ? topic.reason : topic.about) : undefined,
    ...describeCard(card),
    options,
    approvers: state === "open" ? approversOf(from, card) : undefined,
    ...approval,
    hosts: hostsOf(topic)?.map(({ host }) => host),
    url,
    openedAt: iso(card.openedAt),
    expiresAt: state === "open" && card.expiresAt !== undefined ? iso(card.expiresAt) : undefined,
    answer,
    didNotRun: card.didNotRun,
  };
}

export function taskView(from: ViewContext, task: Task): TaskView {
  const { id, rule, state, summary, rounds, waitingOn, sleep, evidence } = task;
  const admission = state === "queued" ? from.admission(task) : undefined;
  const hold = admission?.reason === "go" ? undefined : admission;
  return {
    id,
    rule,
    subject: titleOf(task) ?? null,
    goal: task.goal,
    todo: task.todo,
    worker: task.worker,
    state,
    reason: hold ? describeHold(hold) : admission ? "ready to start" : describeWaitOrEnd(task),
    hold: hold?.reason,
    approvers: approversOfRule(from.store.state, rule),
    attachedBy: task.session?.isAttached ? attachmentOf(from.store.state, id)?.attachedBy : undefined,
    summary,
    verified: state === "done" ? isVerified(evidence) : undefined,
    verdict: verdictOf(task),
    verify: evidence && verifyView(evidence),
    review: opinionOf(from.store.state, task),
    changes: task.changes,
    refusedHosts: task.hosts && stillRefused(task.hosts),
    undone: task.isUndone || undefined,
    retriedAs: task.retriedAs,
    takenInto: task.taken?.commit === task.clone?.commit ? task.taken?.into : undefined,
    files: task.clone?.files,
    branch: task.clone?.branch,
    pullRequest: task.pull && { url: task.pull.url, merged: task.pull.merged },
    rounds,
    awaits: waitingOn,
    wakesAt: sleep && sleep.cause !== "pull" ? iso(sleep.until) : undefined,
    createdAt: iso(task.createdAt),
    changedAt: iso(task.changedAt),
  };
}

export function verifyView(evidence: NonNullable<Task["evidence"]>): NonNullable<TaskView["verify"]> {
  const { exitCode, commit, uncommitted, hasConflicts, failedAtStart, changedTests } = evidence;
  return { exitCode, commit, uncommitted, hasConflicts, failedAtStart, changedTests };
}

export function roundView(round: Round): RoundView {
  const { id, task, rule, version: ruleVersion, agent, session, outcome = null, summary, usage, finishedAt } = round;
  const times = { startedAt: iso(round.startedAt), finishedAt: finishedAt === undefined ? undefined : iso(finishedAt) };
  const { role, insteadOf, attachedBy, worker } = round;
  return {
    id,
    task,
    rule,
    ruleVersion,
    agent,
    role,
    insteadOf,
    attachedBy,
    worker,
    session,
    outcome,
    summary,
    usage,
    ...times,
  };
}

export function eventView({ store }: ViewContext, event: EventRow): EventView {
  const { id, source, key = null, type, subject = null, actor = null, hops, chain, skippedSlots, echoOf } = event;
  const tasks = deliveriesOf(store, id).map(({ task }) => task);
  return { id, source, key, type, subject, actor, hops, chain, tasks, skippedSlots, echoOf, receivedAt: iso(event.at) };
}

function describeWaitOrEnd({ reason, sleep, waitingOn, retries, pull }: Task): string | undefined {
  if (reason) return describeEnd(reason);
  if (sleep?.cause === "pull" && pull) return describePullWait(pull);
  if (sleep?.cause === "start") return "waits for its time to start";
  if (sleep?.cause === "debounce") return "waits for more events";
  if (sleep) return sleep.cause === "retry" ? `waits for retry ${retries}` : (sleep.note ?? "asked to be woken later");
  return waitingOn.length > 0 ? `awaits ${waitingOn.join(", ")}` : undefined;
}

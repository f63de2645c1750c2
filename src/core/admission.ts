import { agentHold, proofHold, type AgentHold } from "./agents/outages.js";
import { isAttachment, isInTheWay } from "./attachments/holds.js";
import type { LimitTopic } from "./cards/topics.js";
import { nextBatch, type Batch } from "./events/batch.js";
import { quotaSpent } from "./goals/next.js";
import type { TaskId } from "./ids.js";
import { limitReached } from "./limits/budgets.js";
import type { Condition, Day } from "./limits/rows.js";
import { roleOf } from "./reviews/rows.js";
import { isRound, type Job } from "./rounds/job.js";
import type { Round } from "./rounds/rows.js";
import type { Placement, UnmetRequirement } from "./rounds/workspace.js";
import { effectiveRuleOf } from "./rules/effective-rule.js";
import { settingsOf } from "./rules/queries.js";
import { EVERY_RULE } from "./rules/rows.js";
import { agentOf, type Rule } from "./rules/rule.js";
import type { State } from "./state.js";
import type { Task } from "./tasks/rows.js";

/** The single reason why a queued task does not start. */
export type Hold =
  | { reason: "paused"; rule?: string }
  | { reason: "limit"; topic: LimitTopic }
  | { reason: "quota"; quota: Condition }
  | { reason: "attached"; holder: TaskId; by: string }
  | AgentHold
  | SlotHold
  /** `elsewhere`: the task's agent is a function, so only the program that defines that function can run the task. */
  | { reason: "lacking" | "elsewhere"; lack: UnmetRequirement }
  | { reason: "worker-absent"; host: string; isPinned: boolean; error?: string }
  | { reason: "worker-full"; host: string }
  | { reason: "open-cards"; limit: number };

export type Admission =
  Hold | ({ reason: "go"; batch: Batch; worker?: string } & Exclude<Placement, { lack: unknown }>);

/**
 * Decides whether a queued task's round, or its approved action, may start now. If several holds apply, one that needs
 * a person is reported before one that ends by itself.
 */
export function admit(state: State, task: Task, place: Placement, now: number, today: Day): Admission {
  const rule = effectiveRuleOf(state, task);
  if (state.find("pauses", EVERY_RULE)) return { reason: "paused" };
  if (state.find("pauses", rule.name)) return { reason: "paused", rule: rule.name };

  const quota =
    task.goal !== undefined && !task.submission && !task.action && quotaSpent(state.get("goals", task.goal), today);
  if (quota) return { reason: "quota", quota };

  // A review or a landing leaves the task's new events to its author.
  const batch = roleOf(task) ? { through: task.given, chain: task.chain, hops: task.hops } : nextBatch(state, task);
  // An action uses no agent, so no limit applies to it. The round after it is checked like any other.
  const topic = task.action ? undefined : limitReached(state, rule, task, batch.chain, now, today);
  if (topic) return { reason: "limit", topic };

  const { openCards: limit } = rule.limits;
  // With many cards open, a rule starts no new task. Tasks that have begun go on, or they could never finish.
  if (
    limit !== undefined &&
    task.rounds === 0 &&
    !task.submission &&
    state.countOpenCards(rule.name, "decisions", limit) >= limit
  )
    return { reason: "open-cards", limit };

  const jobs = state.runningJobs();
  // An attachment takes no slot, since a person may leave it open for hours. It holds only what it is in the way of.
  const running = jobs.filter((job) => !isAttachment(job));
  const attached = jobs.filter(isAttachment).find((job) => isInTheWay(job, task, { ...place, access: rule.access }));
  if (attached) return { reason: "attached", holder: attached.task, by: attached.attachedBy };
  // A full slot is reported first, since the missing requirement may be met by the time that a slot is free.
  if ("lack" in place)
    return (
      slotHold(state, task, rule, running) ?? {
        reason: place.lack.what === "function" ? "elsewhere" : "lacking",
        lack: place.lack,
      }
    );

  const agent = task.action ? undefined : agentOf(rule, task.rung);
  const hold = agent && agentHold(state, agent, rule, running);
  if (hold) return hold;
  const holdAt = (worker?: string) =>
    (agent?.program && proofHold(state, agent, worker)) ??
    (place.cloned ? undefined : directoryHold(state, task, rule, { ...place, worker }, running)) ??
    slotHold(state, task, rule, running, worker);
  const host = targetHostOf(state, rule, task);
  if (host === undefined) return holdAt() ?? { reason: "go", batch, ...place };

  const isPinned = host !== rule.host || task.worker !== undefined;
  const workers = workersFor(state, host, isPinned, running);
  const holds = workers.map(
    ({ name, load, capacity }): Hold | undefined =>
      holdAt(name) ?? (load >= capacity ? { reason: "worker-full", host } : undefined),
  );
  const worker = workers[holds.indexOf(undefined)]?.name;
  if (worker !== undefined) return { reason: "go", batch, ...place, worker };
  const error = state.workers().find((row) => row.error)?.error;
  return (
    holds.find((each) => each && endsWithRunningJob(each)) ??
    holds[0] ?? { reason: "worker-absent", host, isPinned, error }
  );
}

/** Whether the hold ends by itself as soon as some running round or action does. */
export function endsWithRunningJob(hold: Hold): boolean {
  return ["directory-busy", "session-busy", "probing", "parallel", "capacity", "worker-full"].includes(hold.reason);
}

export type SlotHold =
  | { reason: "directory-kept" | "directory-busy"; directory: string; holder: TaskId }
  | { reason: "session-busy"; holder: TaskId }
  | { reason: "parallel" | "capacity"; limit: number };

/** Holds a task that would write in place where another job is writing, or another task has uncommitted changes. */
function directoryHold(
  state: State,
  task: Task,
  rule: Rule,
  place: { directory?: string; workTree?: string; worker?: string },
  running: Job[],
): SlotHold | undefined {
  const { workTree: directory = place.directory, worker } = place;
  if (directory === undefined || rule.access === "read") return undefined;
  const writer = running.find(
    (job) =>
      (job.workTree ?? job.directory) === directory && job.worker === worker && !job.cloned && job.access !== "read",
  );
  if (writer) return { reason: "directory-busy", directory, holder: writer.task };
  const keeper = task.keepsDirectory
    ? undefined
    : state.directoryKeepers(directory).find((other) => other.worker === worker);
  return keeper && { reason: "directory-kept", directory, holder: keeper.id };
}

/** Holds a task whose session is in use, or whose rule has no free slot. `concurrency` binds only local work. */
function slotHold(state: State, task: Task, rule: Rule, running: Job[], worker?: string): SlotHold | undefined {
  // A round with a role has a session of its own, but uses the folder that goes with its author's.
  const sessionOf = (round: Round) => (round.role ? state.get("tasks", round.task).session?.id : round.session);
  const sharer = running.filter(isRound).find((round) => sessionOf(round) === task.session?.id);
  if (sharer) return { reason: "session-busy", holder: sharer.task };
  const { parallel = Infinity } = rule.limits;
  if (running.filter((job) => job.rule === rule.name).length >= parallel) {
    return { reason: "parallel", limit: parallel };
  }
  const { concurrency } = settingsOf(state).limits;
  return worker === undefined && running.filter((job) => !job.worker).length >= concurrency
    ? { reason: "capacity", limit: concurrency }
    : undefined;
}

/** Returns the worker or pool for a task's next round, or `undefined` for local work. A task stays where it began. */
function targetHostOf(state: State, rule: Rule, task: Task): string | undefined {
  if (task.worker !== undefined || task.directory !== undefined) return task.worker;
  // A goal's tasks all go to one worker, because the goal's branch is in that worker's repository.
  return rule.host && ((task.goal && state.get("goals", task.goal).worker) || rule.host);
}

/** Returns the present workers that `host` names, least loaded first. If `isPinned`, `host` cannot name a pool. */
function workersFor(state: State, host: string, isPinned: boolean, running: Job[]) {
  return state
    .workers()
    .filter(({ name, pools, isPresent }) => isPresent && (name === host || (!isPinned && pools.includes(host))))
    .map((worker) => ({ ...worker, load: running.filter((job) => job.worker === worker.name).length }))
    .toSorted((a, b) => a.load / a.capacity - b.load / b.capacity);
}

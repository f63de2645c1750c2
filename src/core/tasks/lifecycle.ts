import { ensureLimitCard, notify, withdrawCrowdedNotice, type CardOwner } from "../cards/lifecycle.js";
import type { LimitTopic } from "../cards/topics.js";
import type { Delivery, EventRow } from "../events/rows.js";
import { applyGoalTaskEnd } from "../goals/outcomes.js";
import type { Decision } from "../handlers.js";
import type { CardId, TaskId } from "../ids.js";
import { isSchedule } from "../rules/rule.js";
import type { State } from "../state.js";
import { queuePost } from "../threads/posts.js";
import type { NewTask } from "./facts.js";
import { notifyFailure } from "./notices.js";
import type { EndReason, EndState, Task } from "./rows.js";
import { latestTasks, nextTaskReusesSession, ownerOfTask } from "./subjects.js";

export const RETRY_BACKOFF_MS = [2_000, 30_000, 120_000];

/** Creates a queued task. With `"session": "subject"`, it inherits the session of the subject's previous task. */
export function* createTask(state: State, seed: NewTask): Decision<TaskId> {
  const task: TaskId = `t${state.nextNumber("tasks")}`;
  const earlier = latestTasks(state, seed.rule, seed.subject);
  const latest = earlier.find((each) => ownerOfTask(state, each) === seed.source);
  const namesakes = earlier.filter((each) => each !== latest).map(({ id }) => id);
  const mayInherit = seed.goal === undefined && !seed.retryOf;
  const last = latest && mayInherit && nextTaskReusesSession(state, latest) ? latest : undefined;
  yield {
    type: "task.created",
    task,
    ...seed,
    namesakes: namesakes.length > 0 ? namesakes : undefined,
    session: last?.session,
    heirTo: last?.heirTo ?? last?.id,
    worker: last?.worker,
  };
  yield* queuePost(state, task);
  return task;
}

/** Holds a task at the card that `open` gives. If the task's subject has closed, it stops the task and opens nothing. */
export function* awaitCard(
  state: State,
  id: TaskId,
  open: (owner: CardOwner) => Decision<CardId | CardId[]>,
): Decision {
  const { rule, subjectClosed } = state.get("tasks", id);
  if (subjectClosed) return yield* endTask(state, id, "stopped", { cause: "subject-closed" });
  for (const card of [yield* open({ task: id, rule })].flat()) yield { type: "task.held", task: id, card };
}

/** Ends a task, and withdraws the cards that only it waited on. Its undelivered events may go to a new task. */
export function* endTask(state: State, id: TaskId, end: EndState, reason?: EndReason): Decision {
  const task = state.get("tasks", id);
  const undelivered = state.deliveriesAfter(id, task.given, Infinity);
  yield { type: "task.ended", task: id, state: end, reason, undelivered: undelivered.length };

  for (const card of task.waitingOn) {
    const needless = state.get("cards", card).state === "open" && state.waitsOn(card, 1).length === 0;
    if (needless) yield { type: "card.withdrawn", card, task: id, cause: "task-ended" };
  }
  if (task.state === "queued") yield* withdrawCrowdedNotice(state, task.rule);
  const { unsaved: path, error, refusal } = task.clone ?? {};
  if (path) yield* notify(state, { about: "clone-kept", path, error, refusal }, { task: id, rule: task.rule });
  // A goal's task hands no events over, because the goal itself decides on the next attempt.
  if (task.goal !== undefined) return yield* applyGoalTaskEnd(state, state.get("tasks", id));
  // An expired task hands its events over, since nobody chose to drop them. But not if it never began: the next task
  // would only expire too.
  const isIgnored = reason?.cause === "expired" && task.rounds > 0;
  if (end !== "stopped" || isIgnored) yield* handOver(state, task, stillWanted(undelivered));
  if (reason?.cause === "subject-closed") {
    const wanted = stillWanted(undelivered).filter((each) => !each.closes || isAskedForByName(state, each));
    yield* handOver(state, task, wanted);
  }
}

/** Whether the rule lists the event's exact type. Only then may a closing event both stop a task and start one. */
function isAskedForByName(state: State, { rule, event }: Delivery): boolean {
  const { when } = state.get("rules", rule).rule;
  return !isSchedule(when) && (when.types?.includes(state.get("events", event).type) ?? false);
}

/** Returns the deliveries worth handing over: those that the rule took, from the subject's latest closing on. */
function stillWanted(undelivered: Delivery[]): Delivery[] {
  const closing = undelivered.findLastIndex((delivery) => delivery.closes);
  return undelivered.slice(Math.max(closing, 0)).filter((delivery) => !delivery.unmatched);
}

function* handOver(state: State, from: Task, deliveries: Delivery[]): Decision {
  const [first] = deliveries;
  if (!first) return;
  const { rule, subject, scheduled } = from;
  const { chain, hops } = first;
  const source = ownerOfTask(state, from);
  const task = yield* createTask(state, { rule, subject, source, scheduled, chain, hops, after: from.id });
  for (const { event } of deliveries) yield { type: "event.routed", event, task };
  const latest = state.get("events", (deliveries.at(-1) ?? first).event);
  yield* debounce(state, task, latest, state.get("events", first.event).at);
}

export function holdAtLimit(state: State, task: Task, topic: LimitTopic): Decision {
  return awaitCard(state, task.id, (owner) => ensureLimitCard(state, topic, owner));
}

export function* failTask(state: State, task: Task, reason: EndReason & { error?: string }): Decision {
  yield* endTask(state, task.id, "failed", reason);
  yield* notifyFailure(state, task, reason.error);
}

/** Puts a task to sleep until its events stop coming, if its rule has a debounce. Returns whether the task sleeps. */
export function* debounce(state: State, id: TaskId, latest: EventRow, firstAt = latest.at): Decision<boolean> {
  const { rule, sleep } = state.get("tasks", id);
  const timing = state.get("rules", rule).rule.debounce;
  // A rule that a person runs by hand starts at once.
  if (!timing || (latest.source === "cli" && latest.type === "run")) return false;
  // Event times are capped at now, since an event may be from before the clock was set back.
  const now = state.lastFactAt();
  // An event may wake the task earlier than its agent asked for, but never later.
  const bound = Math.min(sleep?.latest ?? sleep?.until ?? Infinity, Math.min(firstAt, now) + timing.maxMs);
  const until = Math.min(Math.min(latest.at, now) + timing.waitMs, bound);
  if (until !== sleep?.until) yield { type: "task.slept", task: id, cause: "debounce", until, latest: bound };
  return true;
}

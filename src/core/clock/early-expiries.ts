// A clock that is wrongly ahead expires cards and leases early. When it is corrected, these are taken back.
import { requestApproval } from "../actions/approval.js";
import { expiriesOf } from "../cards/policy.js";
import { ensureLimitCard, openCard } from "../cards/lifecycle.js";
import type { Card } from "../cards/rows.js";
import { ruleOfWait } from "../cards/waits.js";
import type { FactOf, RecordedFact } from "../facts.js";
import { syncGoalCards } from "../goals/outcomes.js";
import type { Lease } from "../goals/rows.js";
import type { Decision } from "../handlers.js";
import type { EventId, TodoId } from "../ids.js";
import type { State } from "../state.js";
import { awaitCard, holdAtLimit } from "../tasks/lifecycle.js";
import type { Task } from "../tasks/rows.js";
import { isAbout, latestTasks, ownerOfEvent } from "../tasks/subjects.js";
import type { EarlyExpiry } from "./facts.js";

/** Takes back each expiry among `facts` that is still safe to take back, and returns what became of them all. */
export function* takeBackExpiries(state: State, facts: RecordedFact[], now: number): Decision<EarlyExpiry[]> {
  const results: (EarlyExpiry | undefined)[] = [];
  for (const fact of facts) {
    if (fact.type === "task.ended" && fact.reason?.cause === "expired" && isLatestEnd(state, fact))
      results.push(yield* reopenTask(state, fact, state.get("cards", fact.reason.card), facts, now));
    if (fact.type === "event.dropped" && fact.isExpired)
      results.push(yield* holdEventAgain(state, fact.event, state.get("cards", fact.card), now));
    if (fact.type === "todo.released" && fact.lease)
      results.push(yield* restoreLease(state, fact.todo, fact.lease, now));
  }
  return results.filter((result) => result !== undefined);
}

/** The types of the facts that `takeBackExpiries` reads. */
export const EXPIRY_FACTS = ["task.ended", "card.withdrawn", "event.dropped", "todo.released", "event.received"];

/** Whether the task is still as this end left it. A person may have reopened the task since. */
function isLatestEnd(state: State, { task, reason }: FactOf<"task.ended">): boolean {
  return JSON.stringify(state.get("tasks", task).reason) === JSON.stringify(reason);
}

/** Holds a task at new copies of the cards that it waited on. Nothing runs until a person answers them. */
function* reopenTask(
  state: State,
  { task: id, seq }: FactOf<"task.ended">,
  card: Card,
  facts: RecordedFact[],
  now: number,
): Decision<EarlyExpiry | undefined> {
  // A card that was opened by the wrong clock too has had its whole time.
  if (card.openedAt > now) return undefined;
  const task = state.get("tasks", id);
  const obstacle = isOverdue(card, task.rule, now) ? "overdue" : obstacleToReopening(state, task, facts);
  if (obstacle) return { id, card: card.id, obstacle };

  yield { type: "task.reopened", task: id, cause: "clock" };
  const others = facts.flatMap((fact) =>
    fact.type === "card.withdrawn" && fact.cause === "task-ended" && fact.task === id && fact.seq > seq
      ? state.get("cards", fact.card)
      : [],
  );
  for (const { topic, key } of [card, ...others]) {
    if (topic.kind === "approval") {
      const { proposal, again, isDoubted } = topic;
      yield* requestApproval(state, id, { proposal, again, isDoubted });
    } else if (topic.kind === "limit" && key !== undefined) yield* holdAtLimit(state, task, topic);
    else yield* awaitCard(state, id, (owner) => openCard(state, topic, owner));
  }
  return { id, card: card.id };
}

function obstacleToReopening(state: State, task: Task, facts: RecordedFact[]): EarlyExpiry["obstacle"] {
  const { id, subject } = task;
  const isLatest = subject === undefined || latestTasks(state, task.rule, subject).some((latest) => latest.id === id);
  if (task.goal !== undefined) return "retried";
  if (task.next || task.retriedAs || !isLatest) return "replaced";

  const { removed, origin, rule } = state.get("rules", task.rule);
  const closing = facts
    .flatMap((fact) =>
      fact.type === "event.received" && fact.subject === subject ? state.get("events", fact.event) : [],
    )
    .findLast(
      (event) => event.subjectState && subject !== undefined && isAbout(state, task, ownerOfEvent(state, event)),
    );
  // The program that ran a loop or a trial has already been told that the task ended.
  if (removed || rule.loop || origin === "try" || task.isUndone || closing?.subjectState === "closed") return "ended";
  // Retention removes a task's folder and sessions in the same pass as its events' data.
  const events = state.deliveriesAfter(id, 0, Infinity).map(({ event }) => state.get("events", event));
  return events.every(({ seq }) => state.hasBody(seq)) ? undefined : "pruned";
}

function* holdEventAgain(state: State, id: EventId, card: Card, now: number): Decision<EarlyExpiry | undefined> {
  if (card.openedAt > now || card.topic.kind !== "limit") return undefined;
  const { matched, seq } = state.get("events", id);
  const rule = ruleOfWait(state, { waiter: id });
  const result = { id, card: card.id };
  if (isOverdue(card, rule, now)) return { ...result, obstacle: "overdue" };
  if (matched.every((name) => state.get("rules", name).removed)) return { ...result, obstacle: "ended" };
  if (!state.hasBody(seq)) return { ...result, obstacle: "pruned" };
  yield { type: "event.held", event: id, card: yield* ensureLimitCard(state, card.topic, { task: card.task, rule }) };
  return result;
}

function* restoreLease(state: State, id: TodoId, lease: Lease, now: number): Decision<EarlyExpiry | undefined> {
  // A lease that was taken or renewed by the wrong clock too has had its whole time.
  if (lease.until - (lease.lengthMs ?? Infinity) > now) return undefined;
  const { goal, state: todoState, waitsFor } = state.get("todos", id);
  const result = { id, holder: lease.by };
  if (lease.until <= now) return { ...result, obstacle: "overdue" };
  if (todoState !== "open" || waitsFor.length > 0 || state.get("goals", goal).closed)
    return { ...result, obstacle: "replaced" };
  yield { type: "todo.restored", goal, todo: id, lease };
  yield* syncGoalCards(state, goal);
  return result;
}

/** Whether the card would have expired for the rule by now, even with a right clock. */
function isOverdue(card: Card, rule: string | undefined, now: number): boolean {
  return expiriesOf(card).some((expiry) => expiry.rule === rule && expiry.at <= now);
}

import { Refused, type Decision } from "../handlers.js";
import type { TaskId } from "../ids.js";
import { renewTask } from "../limits/allowances.js";
import { recordMessage } from "../messages/record.js";
import { effectiveRuleOf } from "../rules/effective-rule.js";
import type { Agent } from "../rules/rule.js";
import type { State } from "../state.js";
import type { RetryCommand } from "./commands.js";
import { createTask } from "./lifecycle.js";
import { obstacleToReopening, obstacleToRunning, ownDeliveries, reopenTask, withdrawFailureNotice } from "./reopen.js";
import { isRetriable, type Refusal, type Task } from "./rows.js";
import { currentTaskOn, ownerOfTask } from "./subjects.js";

type RetryOptions = Omit<RetryCommand, "type" | "tasks">;

/** Runs failed or stopped tasks again. One refusal refuses them all, unless they are a sweep of the failed tasks. */
export function* retryTasks(state: State, tasks: TaskId[], options: RetryOptions): Decision {
  const { by, isFresh, agent, isSweep } = options;
  for (const id of new Set(tasks)) {
    const refusal = refusalOfRetry(state, id, options);
    if (refusal && isSweep) continue;
    if (refusal) throw new Refused(refusal);
    yield* isFresh
      ? startOver(state, state.get("tasks", id), options)
      : reopenTask(state, id, { cause: "retry", by, agent });
  }
}

/** Returns why the task cannot be retried in this way, or undefined if it can. */
export function refusalOfRetry(state: State, id: TaskId, options: Partial<RetryOptions>): Refusal | undefined {
  const task = state.find("tasks", id);
  if (!task) return { code: "unknown-id", id };
  if (!isRetriable(task)) return { code: "not-retriable", task };

  const current = currentTaskOn(state, task);
  const obstacle =
    obstacleToRunning(state, task, ownDeliveries(state, task, 0)) ??
    (options.isFresh ? undefined : obstacleToReopening(state, task)) ??
    // A later task may have done the work since, so only a person who names this task gets it run again.
    (options.isSweep && current.id !== id ? { why: "overtaken", by: current.id } : undefined);
  if (obstacle) return { code: "not-reopenable", task, obstacle };
  return options.agent && refusalOfAgent(state, task, options.agent);
}

/** Refuses an agent that a rules file could not name in the task's rule either. */
function refusalOfAgent(state: State, task: Task, { name: agent, program }: Agent): Refusal | undefined {
  const { cwd, clone, host } = effectiveRuleOf(state, task);
  if (program && cwd === undefined) return { code: "unfit-agent", task, agent, lack: "directory" };
  const isAway = Boolean(clone ?? host ?? task.cloned ?? task.worker);
  return !program && isAway ? { code: "unfit-agent", task, agent, lack: "program" } : undefined;
}

/** Gives the task's events and messages to a new task, which has no session, workspace or worker yet. */
function* startOver(state: State, old: Task, { by, agent }: RetryOptions): Decision {
  const { rule, subject, scheduled, chain, hops, oneOff } = old;
  // A one-off task's agent is part of what the person asked for, and its rule may have none to go back to.
  const chosen = agent ?? (oneOff && old.agent);
  const seed = { rule, subject, source: ownerOfTask(state, old), scheduled, chain, hops, oneOff, agent: chosen };
  const task = yield* createTask(state, { ...seed, retryOf: { task: old.id, by } });
  for (const { event, unmatched } of ownDeliveries(state, old, 0))
    if (!unmatched) yield { type: "event.routed", event, task };
  for (const message of state.messagesAfter(old.id, 0)) yield* recordMessage(state, task, message);
  yield* withdrawFailureNotice(state, old);
  yield* renewTask(state, task);
}

import * as z from "zod/mini";
import type { RecordedFact } from "../../../core/facts.js";
import type { TaskId } from "../../../core/ids.js";
import { refusalOfAccess } from "../../../core/people/authorize.js";
import { ruleNames } from "../../../core/rules/queries.js";
import { refusalOfRetry } from "../../../core/tasks/retry.js";
import { tasksEndedSince } from "../../../store/queries.js";
import { AutoloopError } from "../../../text/errors.js";
import { describeRefusal } from "../../../wording/refusals.js";
import { readSnapshot } from "../../reads.js";
import { retentionOf } from "../../retention/policy.js";
import { defineCommand, type CommandDeps } from "../definition.js";
import { actor, flag, ruleName, shortText, taskIds } from "../fields.js";
import { parseId } from "../ids.js";

/** How many of the latest failed tasks one call looks at. */
const MAX_FAILED_TASKS = 5000;

export interface RetryView {
  /** `task` runs the work of `of` again. They are the same task, unless the work starts over. */
  retried: { task: TaskId; of: TaskId }[];
  /** The failed tasks that were left out, each with the reason and what to do instead. */
  skipped: { task: TaskId; reason: string }[];
}

export const retry = defineCommand({
  name: "retry",
  noun: "What to retry",
  input: {
    tasks: z.optional(taskIds),
    failed: flag,
    rule: z.optional(ruleName),
    fresh: flag,
    to: z.optional(shortText),
    dryRun: flag,
    by: actor,
  },
  access: {
    role: "member",
    library: true,
    api: { path: "/api/retry", body: ["tasks", "failed", "rule", "fresh", "to", "dryRun"] },
  },
  async handle(
    { deps, state, commit, by, person },
    { tasks: named = [], failed = false, rule, fresh, to },
  ): Promise<RetryView> {
    if (failed === named.length > 0 || (rule !== undefined && !failed))
      throw new AutoloopError(
        "usage",
        "Say what to retry: either tasks by their ids, or the failed ones of one rule or all.",
      );
    const agents = to === undefined ? undefined : await import("../agents.js");
    const [tasks, agent] = readSnapshot(
      deps,
      () =>
        [
          failed ? failedTasks(deps, rule) : named.map((task) => parseId("t", task)),
          agents?.requireAgent(state, to ?? ""),
        ] as const,
    );
    const options = { isFresh: fresh, agent, isSweep: failed };
    const denialOf = (task: TaskId) => refusalOfAccess(state, person, { type: "retry-tasks", tasks: [task], by });
    const allowed = failed ? readSnapshot(deps, () => tasks.filter((task) => !denialOf(task))) : tasks;
    return commit({ type: "retry-tasks", tasks: allowed, by, ...options }, (facts) => {
      const retried = facts.flatMap(retriedIn);
      const left = failed ? tasks.filter((task) => !retried.some(({ of }) => of === task)) : [];
      const skipped = left.flatMap((task) => {
        const refusal = denialOf(task) ?? refusalOfRetry(state, task, options);
        return refusal ? { task, reason: describeRefusal(refusal) } : [];
      });
      return { retried, skipped };
    });
  },
});

/** The tasks that have failed within the retention period and have not been started over, the latest first. */
function failedTasks({ store, now }: CommandDeps, rule: string | undefined): TaskId[] {
  if (rule !== undefined && !store.state.find("rules", rule))
    throw new AutoloopError("refused", describeRefusal({ code: "unknown-rule", rule, known: ruleNames(store.state) }));
  const since = Math.max(now() - (retentionOf(store.state) ?? Infinity), 0);
  return tasksEndedSince(store, ["failed"], since, MAX_FAILED_TASKS)
    .filter((task) => !task.retriedAs && (rule ?? task.rule) === task.rule)
    .map(({ id }) => id);
}

function retriedIn(fact: RecordedFact): RetryView["retried"] {
  if (fact.type === "task.reopened") return [{ task: fact.task, of: fact.task }];
  return fact.type === "task.created" && fact.retryOf ? [{ task: fact.task, of: fact.retryOf.task }] : [];
}

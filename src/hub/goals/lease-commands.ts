// The commands with which an outside agent or a person takes a todo under a lease, and hands it in or gives it back.
import * as z from "zod/mini";
import type { LeaseHolder } from "../../core/goals/rows.js";
import { newId } from "../../system/ids.js";
import { DAY_MS, DURATION_HINT, parseDuration } from "../../text/duration.js";
import { AutoloopError, codeOf } from "../../text/errors.js";
import { quoted } from "../../text/phrases.js";
import { claimView, type Claim } from "../../views/goal-changes.js";
import { defineCommand, type CommandContext } from "../commands/definition.js";
import { id } from "../commands/fields.js";
import { parseId } from "../commands/ids.js";
import { readSnapshot } from "../reads.js";
import { commitGoalChange, GOAL_INPUT, GOAL_NAME, MAX_PROSE_LENGTH, prose } from "./common.js";
import { decideNext, getGoal } from "./lookups.js";

const MAX_LEASE_MS = 7 * DAY_MS;

const optionalText = z.optional(z.string("must be text"));
const note = z.optional(prose("The note", MAX_PROSE_LENGTH, { mayBeBlank: true }));
const leaseId = z.string("must be text").check(z.minLength(1, "must not be empty"));
const HELD_TODO = { ...GOAL_INPUT, todo: id, lease: leaseId };

export const HELD_TODO_KEYS = {
  goal: GOAL_NAME,
  todo: "Such as d3",
  lease: "`todo.lease.id` from your own goal_claim",
};
const DURATION = 'How long the lease lasts from now: "1h" by default, "7d" at most';

export const claimTodo = defineCommand({
  name: "goal_claim",
  input: { ...GOAL_INPUT, duration: optionalText },
  access: {
    role: "owner",
    library: true,
    mcp: {
      title: "Claim a todo",
      description:
        'The decision of goal_next, and if it is "work", that todo under a lease, for one round of the quota. Do that ' +
        "todo and no other, in `directory`, or if there is a `branch`, in a git worktree of it that begins at that " +
        "branch. Then call goal_done, or goal_release.",
      effect: "records",
      keys: { goal: GOAL_NAME, duration: DURATION },
    },
  },
  async handle({ deps, state, caller, commit, by }, { goal, duration, dryRun }): Promise<Claim> {
    const lease = { id: newId(), by, ...leaseTerm(deps.now(), duration), holder: caller.client };
    const { ensureBranch } = await import("./git.js");
    const row = getGoal(state, goal);
    const { cwd, clone, host } = state.get("rules", row.rule).rule;
    if (!dryRun && host === undefined) await ensureBranch(row, cwd, clone?.base);
    return commit({ type: "claim-todo", goal, lease, today: deps.today(), by }, (facts) => {
      const claimed = facts.find((fact) => fact.type === "todo.claimed");
      return claimed ? claimView(deps, getGoal(state, goal), claimed.todo) : decideNext(deps, goal);
    });
  },
});

export const renewLease = defineCommand({
  name: "goal_renew",
  input: { ...HELD_TODO, duration: optionalText },
  access: {
    role: "owner",
    library: true,
    mcp: {
      title: "Renew a lease",
      description: "Prolongs a lease that has not run out.",
      effect: "records",
      keys: { ...HELD_TODO_KEYS, duration: DURATION },
    },
  },
  handle(context, input) {
    const { goal, lease, duration } = input;
    const [todo, term] = [parseHeldTodo(context, input), leaseTerm(context.deps.now(), duration)];
    return commitGoalChange(context, { type: "renew-lease", goal, todo, lease, ...term, by: context.by });
  },
});

export const releaseTodo = defineCommand({
  name: "goal_release",
  input: { ...HELD_TODO, text: note },
  access: {
    role: "owner",
    library: true,
    mcp: {
      title: "Give a todo back",
      description: "Gives a claimed todo back undone. It counts as a setback of the goal.",
      effect: "records",
      keys: { ...HELD_TODO_KEYS, text: "Why, for whoever tries next" },
    },
  },
  handle(context, input) {
    const { goal, lease } = input;
    const [todo, text] = [parseHeldTodo(context, input), maskNote(context, input.text)];
    return commitGoalChange(context, { type: "release-todo", goal, todo, lease, text, by: context.by });
  },
});

export const completeTodo = defineCommand({
  name: "goal_done",
  input: { ...GOAL_INPUT, todo: id, lease: optionalText, commit: optionalText, cwd: optionalText, text: note },
  access: {
    role: "owner",
    library: true,
    mcp: {
      title: "Hand a todo in",
      description:
        'Hands a claimed todo in, and runs its verify. `result` is "passed" (the todo is done), "failed" (see ' +
        '`verify` and `task.reason`; the lease stays yours) or "pending" (follow `task.id` with why).',
      effect: "starts work",
      keys: { ...HELD_TODO_KEYS, text: "What you did" },
    },
  },
  async handle(context, input) {
    const { state, caller, by } = context;
    const { goal, lease } = input;
    const [todo, text] = [parseHeldTodo(context, input), maskNote(context, input.text)];
    const { branch, rule } = getGoal(state, goal);
    // An MCP server's working directory is most likely the person's own checkout, so its HEAD is no default there.
    if (caller.via === "mcp" && branch !== undefined && input.commit === undefined)
      throw new AutoloopError("usage", 'This goal has a branch. Commit your work, and give its hash as "commit".');
    const { resolveCommit } = await import("./git.js");
    const needsCommit = branch !== undefined && state.find("todos", todo)?.mine === undefined;
    const commit = needsCommit
      ? await resolveCommit(state.get("rules", rule).rule, input.commit, input.cwd)
      : undefined;
    return commitGoalChange(context, { type: "complete-todo", goal, todo, lease, commit, text, by });
  },
});

function leaseTerm(now: number, duration = "1h"): { until: number; lengthMs: number } {
  const lengthMs = parseDuration(duration);
  if (lengthMs && lengthMs <= MAX_LEASE_MS) return { until: now + lengthMs, lengthMs };
  const message = `A lease lasts ${DURATION_HINT}, and a week at most. ${quoted(duration)} does not do.`;
  throw new AutoloopError("usage", message);
}

function maskNote({ mask }: CommandContext, text: string | undefined): string | undefined {
  return text?.trim() ? mask(text) : undefined;
}

/**
 * Parses the id of a todo that the caller says it has leased. An MCP client is refused if another client claimed that
 * lease: knowing the lease's id proves nothing, because every client can read it.
 */
function parseHeldTodo({ deps, state, caller }: CommandContext, input: { todo: string; lease?: string }) {
  const todo = parseId("d", input.todo);
  if (caller.via !== "mcp") return todo;
  // Only an agent's todo can be under a lease, so a client that must name a lease can never settle a person's todo.
  if (!input.lease) throw new AutoloopError("usage", 'Give the "lease" from your own goal_claim.');
  const lease = readSnapshot(deps, () => state.find("todos", todo)?.lease);
  // If the input names a lease that the todo is not under, the core refuses the command and says why.
  if (lease?.id !== input.lease || isSameClient(lease.holder, caller.client)) return todo;
  const fix = "Leave that todo to it, and claim your own with goal_claim.";
  throw new AutoloopError("refused", `The lease on ${todo} was claimed by another client. ${fix}`);
}

/** A client that restarts gets a new server process. So once the holder's server has ended, its name alone counts. */
function isSameClient(holder?: LeaseHolder, caller?: LeaseHolder): boolean {
  if (!holder || holder.client !== caller?.client) return false;
  return holder.pid === caller.pid || !isRunning(holder.pid);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

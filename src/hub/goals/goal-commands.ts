import * as z from "zod/mini";
import type { Condition } from "../../core/limits/rows.js";
import { quoted } from "../../text/phrases.js";
import { defineCommand } from "../commands/definition.js";
import { flag } from "../commands/fields.js";
import { commitGoalChange, DRY_RUN, GOAL_INPUT, GOAL_NAME, MAX_PROSE_LENGTH, prose } from "./common.js";
import { getGoal } from "./lookups.js";

export const DEFAULT_DAILY_ROUNDS = 20;

const QUOTA_UNITS = ["rounds", "tokens", "usd"] as const;

// A goal's name becomes part of the name of its git branch.
const newName = GOAL_INPUT.goal.check(
  z.refine((name) => /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u.test(name), {
    error: ({ input }) =>
      `A goal's name has up to 64 letters, digits, - and _, as in "move-to-v2". ${quoted(String(input))} does not do`,
  }),
);
const ruleName = prose("The rule's name", 1000);
const objectiveText = prose("The objective", MAX_PROSE_LENGTH);
const quotaLimits = z.strictObject(
  { rounds: dailyLimit("rounds"), tokens: dailyLimit("tokens"), usd: dailyLimit("usd") },
  {
    error: (issue) =>
      `A quota is of rounds, tokens or usd${issue.code === "unrecognized_keys" ? `, not of ${quoted(issue.keys[0] ?? "")}` : ""}`,
  },
);

export const addGoal = defineCommand({
  name: "goal_add",
  input: {
    ...GOAL_INPUT,
    goal: newName,
    rule: ruleName,
    objective: objectiveText,
    quota: z.optional(quotaLimits),
    manual: flag,
  },
  access: {
    role: "owner",
    library: true,
    mcp: {
      title: "Add a goal",
      description:
        "Makes a goal: a long-lived objective, worked off as todos under an existing rule. It has no todos until the " +
        "person accepts some. Unless it is `manual`, the rule's agent is asked for a plan.",
      effect: "starts work",
      keys: {
        goal: GOAL_NAME,
        rule: "Gives the agent, the directory and the limits",
        objective: "",
        manual: "autoloop starts no task, and leaves the todos to goal_claim",
        dryRun: DRY_RUN,
      },
    },
  },
  async handle(context, { goal, rule, objective, quota = {}, manual }) {
    const { chooseWorkplace } = await import("./git.js");
    const hasQuota = Object.values(quota).some((limit) => limit !== undefined);
    const settings = {
      rule,
      objective: context.mask(objective),
      quota: applyQuota(hasQuota ? quota : { rounds: DEFAULT_DAILY_ROUNDS }),
      isManual: manual || undefined,
      ...chooseWorkplace(goal, context.state.find("rules", rule)?.rule),
    };
    return commitGoalChange(context, { type: "add-goal", goal, settings, by: context.by });
  },
});

export const setGoal = defineCommand({
  name: "goal_set",
  input: {
    ...GOAL_INPUT,
    rule: z.optional(ruleName),
    objective: z.optional(objectiveText),
    quota: z.optional(quotaLimits),
    manual: flag,
  },
  access: { role: "owner", library: true },
  handle(context, { goal, rule, objective, quota, manual }) {
    const changes = {
      rule,
      objective: context.mask(objective),
      quota: quota && applyQuota(quota, getGoal(context.state, goal).quota),
      isManual: manual,
    };
    return commitGoalChange(context, { type: "change-goal", goal, changes, by: context.by });
  },
});

export const closeGoal = defineCommand({
  name: "goal_close",
  input: GOAL_INPUT,
  access: { role: "owner", library: true, api: { path: "/api/goals/:goal/close" } },
  handle: (context, { goal }) => commitGoalChange(context, { type: "close-goal", goal, by: context.by }),
});

function dailyLimit(unit: string) {
  const message = `The quota of ${unit} must be a number, 0 or more`;
  return z.optional(z.number(message).check(z.gte(0, message)));
}

/** The goal's daily limits after a change. A unit that `changes` leaves out keeps its limit, and 0 removes a limit. */
function applyQuota(changes: z.output<typeof quotaLimits>, before: Condition[] = []): Condition[] {
  return QUOTA_UNITS.flatMap((reason) => {
    const limit = changes[reason] ?? before.find((condition) => condition.reason === reason)?.limit ?? 0;
    return limit === 0 ? [] : { reason, limit };
  });
}

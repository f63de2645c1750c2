import * as z from "zod/mini";
import { AutoloopError } from "../../text/errors.js";
import { defineCommand } from "../commands/definition.js";
import { flag, id, refuseSecretIn } from "../commands/fields.js";
import { parseId } from "../commands/ids.js";
import { commitGoalChange, DRY_RUN, GOAL_INPUT, GOAL_NAME, prose } from "./common.js";

const todoIds = z.optional(z.array(id, "must be a list of todos' ids"));

export const addTodo = defineCommand({
  name: "goal_todo",
  noun: "A todo",
  input: {
    ...GOAL_INPUT,
    text: prose("A todo", 4000),
    after: todoIds,
    before: todoIds,
    priority: z.optional(z.int("A priority is a whole number. The higher goes first")),
    verify: z.optional(prose("The verify command", 2000)),
    mine: flag,
    options: z.optional(z.array(prose("An option", 1000), "must be a list of labels")),
  },
  access: {
    role: "owner",
    library: true,
    api: { path: "/api/goals/:goal/todos", body: ["text", "after", "before", "priority", "verify", "mine", "options"] },
  },
  handle(context, { goal, text, priority, verify, mine, options, ...order }) {
    const { mask, by } = context;
    if (mine ? verify !== undefined : options !== undefined) {
      const message = "A todo is either yours, and may have options, or an agent's, and may have a verify command.";
      throw new AutoloopError("usage", message);
    }
    refuseSecretIn(verify, mask);
    const forPerson = mine ? { options: mask(options ?? ["Done"]) } : undefined;
    const todo = { text: mask(text), priority, verify, mine: forPerson };
    const [after, before] = [parseTodoIds(order.after), parseTodoIds(order.before)];
    return commitGoalChange(context, { type: "add-todo", goal, todo, after, before, by });
  },
});

export const proposeTodos = defineCommand({
  name: "goal_propose",
  // The handler checks the todos with the schema of an agent's reply, which loads all of zod.
  input: { ...GOAL_INPUT, todos: z.unknown() },
  access: {
    role: "owner",
    library: true,
    mcp: {
      title: "Propose todos",
      description:
        "Puts todos to the person, on one card. They exist only once the person accepts it. Each should fit one " +
        "session, and needs a `verify` command unless the rule has one. `after` lists the `key`s of others in the " +
        "proposal, or ids such as d2. Set `mine`, with any `options`, on what the person must decide or do.",
      effect: "records",
      keys: { goal: GOAL_NAME, dryRun: DRY_RUN },
    },
  },
  async handle(context, { goal, todos }) {
    const { readTodos } = await import("../../agents/reply.js");
    const { mask, by } = context;
    return commitGoalChange(context, { type: "propose-todos", goal, todos: mask(readTodos(todos)), by });
  },
});

export const dropTodo = defineCommand({
  name: "goal_drop",
  input: { ...GOAL_INPUT, todo: id },
  access: { role: "owner", library: true, api: { path: "/api/goals/:goal/drop", body: ["todo"] } },
  handle: (context, { goal, todo }) =>
    commitGoalChange(context, { type: "drop-todo", goal, todo: parseId("d", todo), by: context.by }),
});

export const retryTodo = defineCommand({
  name: "goal_retry",
  input: { ...GOAL_INPUT, todo: id },
  access: { role: "member", library: true, api: { path: "/api/goals/:goal/retry", body: ["todo"] } },
  handle: (context, { goal, todo }) =>
    commitGoalChange(context, { type: "retry-todo", goal, todo: parseId("d", todo), by: context.by }),
});

function parseTodoIds(typed: string[] = []) {
  return [...new Set(typed.map((todo) => parseId("d", todo)))];
}

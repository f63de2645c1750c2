import * as z from "zod";
import type { Agent, ReviewSettings } from "../core/rules/rule.js";
import { either, text } from "../text/schema.js";

const DEFAULT_RETURNS = 2;
const MAX_RETURNS = 10;

const options = z.strictObject({
  to: text.describe("The agent that reviews"),
  prompt: text.optional().describe("What the reviewer is to look for"),
  returns: z
    .int()
    .min(0)
    .max(MAX_RETURNS)
    .optional()
    .describe(`How many times objections go back to the author. The default is ${DEFAULT_RETURNS}`),
});

export const reviewSchema = either([text, options], "an agent's name or an object").describe(
  "An agent that reads the finished work, and may object to it",
);

/** Compiles a rule's `review`. Undefined if `findAgent` does not know the agent, which the rule's checks report. */
export function compileReview(
  given: z.output<typeof reviewSchema>,
  findAgent: (name: string) => Agent | undefined,
): ReviewSettings | undefined {
  const { to, prompt, returns = DEFAULT_RETURNS } = typeof given === "string" ? { to: given } : given;
  const agent = findAgent(to);
  return agent && { agent, prompt, returns };
}

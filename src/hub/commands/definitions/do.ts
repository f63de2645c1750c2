import * as z from "zod/mini";
import { AutoloopError } from "../../../text/errors.js";
import type { StartedTask } from "../../../views/started-task.js";
import { isInsideRound } from "../../machine/inside-round.js";
import { defineCommand } from "../definition.js";
import { actor, boundedText, flag, messageText, refuseSecretIn, ruleName, shortText } from "../fields.js";

const COMMAND = "must be a shell command of at most 10,000 characters, or false";
const commandOrNone = z.optional(z.union([boundedText(1, 10_000), z.literal(false)], COMMAND));

export const doTask = defineCommand({
  name: "do",
  input: {
    text: messageText,
    quote: z.optional(messageText),
    rule: z.optional(ruleName),
    to: z.optional(shortText),
    cwd: z.optional(boundedText(1, 4096)),
    setup: commandOrNone,
    verify: commandOrNone,
    inPlace: flag,
    deliver: flag,
    at: z.optional(shortText),
    quiet: flag,
    by: actor,
  },
  // The API can only borrow a rule: the directory, the agent and the commands are chosen at the machine itself.
  access: { role: "owner", library: true, api: { path: "/api/do", body: ["text", "rule", "at"] } },
  async handle(context, input): Promise<StartedTask> {
    // A program that an agent starts may use the library, and its words must not pass for the person's.
    if (isInsideRound(context.deps.home))
      throw new AutoloopError("refused", "An agent may not start a task from inside its round.");
    if (input.text.trim() === "") throw new AutoloopError("usage", "The text is empty. Say what is to be done.");
    if (context.caller.via !== "library" && input.rule === undefined)
      throw new AutoloopError(
        "usage",
        'Name a "rule" whose settings the task borrows. Only the command line needs none.',
      );
    for (const command of [input.setup, input.verify]) refuseSecretIn(command || undefined, context.mask);
    return (await import("../../one-offs/start.js")).startOneOff(context, input);
  },
});

// Schemas that the inputs of several commands share. Each has a message that says what the value must be.
import * as z from "zod/mini";
import { AutoloopError } from "../../text/errors.js";
import { formatCount, oneOf, quoted } from "../../text/phrases.js";

/** A string that passes `isValid`. A value of another type gets the same message. */
export function stringWhere(isValid: (value: string) => boolean, message: string) {
  return z.string(message).check(z.refine(isValid, message));
}

export function boundedText(shortest: number, longest: number, advice = "") {
  const message = `must be text of ${shortest} to ${formatCount(longest)} characters${advice}`;
  return stringWhere(({ length }) => length >= shortest && length <= longest, message);
}

export function choice<const Value extends string>(...values: Value[]) {
  return z.optional(z.enum(values, `must be ${oneOf(values.map(quoted))}`));
}

/** Text that goes into facts and indexes, where its length must be bounded. */
export const shortText = boundedText(1, 1000);

export const MAX_TEXT_LENGTH = 100_000;

/** A person's own words to a task. */
export const messageText = boundedText(0, MAX_TEXT_LENGTH, ". Put the rest in a file, and name it");

export const flag = z.optional(z.boolean("must be true or false"));

/** An id as a person types it. The handler reads it with `parseId`. */
export const id = z.string("must be an id");

const TASK_LIST = "must be a list of tasks' ids";

export const taskIds = z.array(z.union([z.string(), z.number()], TASK_LIST), TASK_LIST);

/** Who acts, if that is not the caller. Leave this key out of a route's `body` and a tool's `keys`. */
export const actor = z.optional(shortText);

const RULE_NAME = "A rule's name must be text of 1 to 1,000 characters";

export const ruleName = stringWhere(({ length }) => length <= 1000, RULE_NAME).check(z.minLength(1, RULE_NAME));

/** Throws if a shell command holds a secret. The secret cannot be masked, because the masked command would then run. */
export function refuseSecretIn(command: string | undefined, mask: (text: string) => string): void {
  if (command === undefined || (mask(command) === command && !command.includes("\0"))) return;
  const fix = "Name its variable instead.";
  throw new AutoloopError("usage", `The command holds a secret, which must not enter the log. ${fix}`);
}

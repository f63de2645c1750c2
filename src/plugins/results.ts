import type * as z from "zod";
import { formatValidationError, validate } from "../text/schema.js";

/** Returns what a plugin's function `name` has returned, without unknown keys, or throws if it has the wrong shape. */
export function checkResult<Schema extends z.ZodType>(name: string, schema: Schema, given: unknown): z.output<Schema> {
  const { value, errors } = validate(schema, given);
  if (!errors) return value;
  throw new Error(`the result of "${name}" is wrong: ${errors.slice(0, 3).map(formatValidationError).join("; ")}`);
}

import * as z from "zod";
import { closestMatch, quoted } from "../text/phrases.js";
import { either, text } from "../text/schema.js";

const HINT = 'a value, {"contains": TEXT}, {"startsWith": TEXT}, {"not": …} or a list of them';

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const textTests = {
  contains: text.optional().describe("Text that has this in it, in any case. An @name must be the whole name"),
  startsWith: text.optional().describe("Text that begins with this, in any case. A /command must be the whole word"),
};

/** The schema of what one path of a rule's `where` may have. */
export const wanted = anyOf({ ...textTests, not: anyOf(textTests).optional().describe("Anything but this") });

/** The schema of a value, an object of `tests`, or a list of either. It always gives a list. */
function anyOf<Tests extends z.ZodRawShape>(tests: Tests) {
  const wordUnknownKey = (key: string) => {
    const meant = closestMatch(key, Object.keys(tests));
    return `is not a known key. ${meant ? `Did you mean ${quoted(meant)}?` : "Write a.b for a nested key."}`;
  };
  const object = z
    .strictObject(tests, {
      error: (issue) => (issue.code === "unrecognized_keys" ? issue.keys.map(wordUnknownKey).join("\n") : undefined),
    })
    .refine((given) => Object.keys(given).length > 0, {
      error: `must be ${HINT}`,
      when: ({ issues }) => issues.length === 0,
    });
  const list = z.array(either([scalar, object], HINT)).min(1);
  return either([scalar, object, list], HINT).transform((given) => (Array.isArray(given) ? given : [given]));
}

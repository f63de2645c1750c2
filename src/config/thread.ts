import * as z from "zod";
import type { ThreadSettings } from "../core/rules/rule.js";
import { quoted } from "../text/phrases.js";
import { either } from "../text/schema.js";
import { sourceTraits, type CompileContext } from "./checks.js";
import type { ConfigEntry } from "./document.js";

const options = z.strictObject({
  status: z.boolean().default(true).describe("Keep one comment up to date with where the task stands"),
  questions: z
    .enum(["private", "always", "never"])
    .default("private")
    .describe('Where the agent\'s questions are posted. "private" means only in private repositories'),
});

export const threadSchema = either([z.boolean(), options], "true, false or an object").describe(
  "Comment on the task's issue or pull request, with the token of the rule's source",
);

/** Compiles a rule's `thread`. `source` is the name of the rule's source. */
export function compileThread(
  given: true | z.output<typeof options>,
  source: string | undefined,
  entry: ConfigEntry,
  context: CompileContext,
): ThreadSettings | undefined {
  const report = (message: string) => entry.report(["thread"], message);
  if (source === undefined || sourceTraits(source, context).family !== "forge")
    return report('needs a GitHub, Gitea or GitLab source in "when"');
  const { use, token, apiUrl, secret } = context.sources.get(source) ?? {};
  if (token === undefined) return report(`needs a "token" that may comment. Give one to the source ${quoted(source)}`);
  // A webhook may come from any GitLab, and the token of another server must not be sent to gitlab.com.
  if (use === "gitlab" && apiUrl === undefined && secret !== undefined)
    return report(`needs "apiUrl" in the source ${quoted(source)}, such as "https://gitlab.com/api/v4"`);
  return { source, ...(given === true ? options.parse({}) : given) };
}

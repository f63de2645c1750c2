import { compileValue } from "../../config/compile.js";
import { ONE_OFF_RULE } from "../../core/one-offs/types.js";
import type { Rule } from "../../core/rules/rule.js";
import { AutoloopError } from "../../text/errors.js";

/** Compiles a rule that has only `keys`, so that a one-off task gets the same defaults as a rule in a file. */
export function compileDefaults(keys: object = {}): Rule {
  const required = { name: ONE_OFF_RULE, when: { source: "cli" }, to: "claude", cwd: "/", prompt: "None" };
  const { ruleSet, problems = [] } = compileValue({ rules: [{ ...required, ...keys }] }, []);
  const [rule] = ruleSet?.rules ?? [];
  if (!rule) throw new AutoloopError("usage", problems.map(({ message }) => message).join("\n"));
  return { ...rule, cwd: undefined, prompt: undefined };
}

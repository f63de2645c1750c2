import type { Rule } from "../rules/rule.js";
import type { OneOffSettings } from "./types.js";

/** Lays a one-off task's settings over its rule. The person's words take the place of the rule's prompt and skill. */
export function withOneOffSettings(rule: Rule, settings: OneOffSettings): Rule {
  const {
    cwd = rule.cwd,
    tell = rule.tell,
    clone = rule.clone,
    verify = rule.verify,
    deliver = rule.deliver,
  } = settings;
  return {
    ...rule,
    prompt: undefined,
    skill: undefined,
    cwd,
    tell,
    clone: clone ?? undefined,
    verify: verify ?? undefined,
    deliver: deliver ?? undefined,
  };
}

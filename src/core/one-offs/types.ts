// A one-off task is started by a person's words, and not by an event that a rule takes.
import type { Agent, CloneSettings, CommandLine, DeliverSettings, Rule } from "../rules/rule.js";

/** The rule of the one-off tasks that borrow no other. It holds only the defaults, and no event can start it. */
export const ONE_OFF_RULE = "autoloop do";

/** The settings of a one-off task that replace its rule's. `null` removes the rule's setting. */
export interface OneOffSettings extends Pick<Rule, "cwd" | "tell"> {
  clone?: CloneSettings | null;
  verify?: CommandLine | null;
  deliver?: DeliverSettings | null;
}

export interface OneOff {
  /** The beginning of the person's words, which lists show where another task has its subject. */
  title: string;
  settings: OneOffSettings;
}

export interface OneOffCommand extends OneOff {
  type: "start-one-off";
  rule: string;
  /** The agent, if it is not the rule's. */
  agent?: Agent;
  text: string;
  /** Text that the person quoted, which is data. */
  quote?: string;
  by: string;
  /** When the task is to begin, if not at once. */
  at?: number;
  /** The time by the clock from which `at` was worked out. */
  askedAt?: number;
}

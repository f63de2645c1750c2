import { usesFallback } from "../agents/fallback.js";
import type { Todo } from "../goals/rows.js";
import { withOneOffSettings } from "../one-offs/rule.js";
import { roleOf, type RoundRole } from "../reviews/rows.js";
import type { State } from "../state.js";
import type { Task } from "../tasks/rows.js";
import { declaredAgents } from "./queries.js";
import type { Agent, CommandLine, Rule } from "./rule.js";

/** Stands in for the agent when a round only verifies and lands work, submitted or reviewed. It exits at once. */
const NO_AGENT: Agent = { name: "verify", use: "command", program: ["true"], env: {} };

/** Returns a task's rule with what a person has chosen for that task alone. */
export function ruleOfTask(state: State, task: Task): Rule {
  const { rule: stored } = state.get("rules", task.rule);
  const rule = task.oneOff ? withOneOffSettings(stored, task.oneOff.settings) : stored;
  if (!task.agent) return rule;
  // The agent's settings may have been mended since it was chosen.
  const agent = declaredAgents(state).findLast(({ name }) => name === task.agent?.name) ?? task.agent;
  return { ...rule, agents: [agent], fallback: undefined };
}

/**
 * Returns a task's rule as it applies to that task. A fallback that has taken over, or a reviewer whose turn it is,
 * becomes the only agent. A goal changes where the task works and what verifies it.
 */
export function effectiveRuleOf(state: State, task: Task): Rule {
  const stored = ruleOfTask(state, task);
  const rule = withCurrentAgent(state, stored, task);
  if (task.goal === undefined) return rule;
  if (task.todo === undefined)
    return { ...rule, access: "read", deliver: undefined, clone: undefined, verify: undefined, review: undefined };

  const { branch, directory } = state.get("goals", task.goal);
  const { submission } = task;
  return {
    ...rule,
    ...(submission && { agents: [NO_AGENT], fallback: undefined, cwd: rule.cwd ?? directory, skill: undefined }),
    review: submission ? undefined : rule.review,
    clone: branch === undefined ? undefined : { copy: [], ...rule.clone, onto: branch, from: submission?.commit },
    deliver: undefined,
    verify: verifyCommandOf(state.get("todos", task.todo), rule),
  };
}

/** Returns the role of a task's running or next round. If the rule has lost its reviewer, the work only lands. */
export function currentRole(rule: Rule, task: Task): RoundRole | undefined {
  const role = roleOf(task);
  return role && !rule.review ? "landing" : role;
}

function withCurrentAgent(state: State, rule: Rule, task: Task): Rule {
  const { fallback, review } = rule;
  const role = currentRole(rule, task);
  if (role) return { ...rule, agents: [role === "review" && review ? review.agent : NO_AGENT], fallback: undefined };
  return fallback && usesFallback(state, rule, task) ? { ...rule, agents: [fallback] } : rule;
}

/** Joins the todo's verify command with the rule's, so that one todo cannot break what another has done. */
export function verifyCommandOf({ verify }: Pick<Todo, "verify">, rule: Rule): CommandLine | undefined {
  if (verify === undefined || rule.verify === undefined) return verify ?? rule.verify;
  const [first, second] = [shellText(verify), shellText(rule.verify)];
  return first === second ? verify : `${grouped(first)} && ${grouped(second)}`;
}

export function shellText(command: CommandLine): string {
  return typeof command === "string" ? command : command.map(quote).join(" ");
}

function grouped(command: string): string {
  return /^[\w ./:=@-]+$/.test(command) && !/^(cd|exit|exec) /.test(command) ? command : `sh -c ${quote(command)}`;
}

function quote(word: string): string {
  return /^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

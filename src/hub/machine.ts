import { nameOf, type Secrets } from "../config/secrets.js";
import type { Place } from "../core/commands.js";
import type { Task } from "../core/rows.js";
import type { Rule } from "../core/rules.js";
import { findSkill } from "../runner/skills.js";
import { findProgram, realDirectory } from "../system/files.js";

/** What this process can offer a round. Another hub on the same home may differ. */
export interface Machine {
  secrets: Secrets;
  functions: ReadonlySet<string>;
  /** The id under which it runs function agents. */
  hub: string;
}

export function variablesOf(rule: Rule) {
  return { ...rule.agent.env, ...rule.env };
}

export function placeFor(machine: Machine, rule: Rule, task?: Task): Place {
  const { agent, skill } = rule;
  const cwd = task?.directory ?? rule.cwd;
  const directory = cwd === undefined ? undefined : realDirectory(cwd);
  if (cwd !== undefined && directory === undefined) return { lack: { what: "directory", name: cwd } };

  const [program] = agent.program ?? [];
  if (program === undefined || directory === undefined) {
    const isHere = machine.functions.has(agent.name);
    return isHere ? { directory, hub: machine.hub } : { lack: { what: "function", name: agent.name } };
  }

  const variables = variablesOf(rule);
  const unset = Object.values(variables).find((ref) => machine.secrets.resolve(ref) === undefined);
  if (unset !== undefined) return { lack: { what: "secret", name: nameOf(unset) } };

  const searchPath = variables.PATH ? machine.secrets.resolve(variables.PATH) : process.env.PATH;
  if (!findProgram(program, searchPath, directory)) return { lack: { what: "program", name: program } };
  if (skill !== undefined && !findSkill(skill, directory)) return { lack: { what: "skill", name: skill } };
  return { directory };
}

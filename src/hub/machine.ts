import { resolve } from "node:path";
import { nameOf, type Secrets } from "../config/secrets.js";
import type { Place } from "../core/commands.js";
import type { Task } from "../core/rows.js";
import { agentOf, type Rule, type SecretRef } from "../core/rules.js";
import { findSkill } from "../runner/skills.js";
import { findProgram, isFile, realDirectory } from "../system/files.js";
import { localAgent } from "../config/local.js";
import { expandTilde } from "../system/home.js";

/** What this process can offer a round. Another hub on the same home may differ. */
export interface Machine {
  secrets: Secrets;
  functions: ReadonlySet<string>;
  /** The rules whose loops this program runs. */
  loops?: ReadonlySet<string>;
  /** The id under which it runs function agents. */
  hub: string;
}

/** Every value that a rule's rounds and actions refer to, with the name that it goes by. */
export function variablesOf({ agents, env, gate, deliver }: Rule, only = agents): [name: string, ref: SecretRef][] {
  const servers = only
    .flatMap(({ mcp = {} }) => Object.values(mcp))
    .map((server) => ("url" in server ? server.headers : server.env));
  return [
    ...only.map((agent) => agent.env),
    env,
    gate.env,
    deliver ? { TOKEN: deliver.token } : {},
    ...servers,
  ].flatMap((refs) => Object.entries(refs));
}

export function placeFor(machine: Machine, rule: Rule, task?: Task, forAction = task?.action !== undefined): Place {
  // What a worker lacks, only the worker can say.
  const isRemote = task?.worker !== undefined || (rule.host !== undefined && task?.directory === undefined);
  if (isRemote)
    return {
      directory: task?.directory ?? rule.cwd,
      cloned: task?.directory === undefined ? rule.clone && true : task.cloned,
    };

  const skill = rule.skill && expandTilde(rule.skill);
  const agent = localAgent(agentOf(rule, task?.rung));
  const cwd = task?.directory ?? rule.cwd;
  const directory = cwd === undefined ? undefined : realDirectory(cwd);
  if (cwd !== undefined && directory === undefined)
    return { lack: { what: task?.directory ? "task-directory" : "directory", name: cwd } };
  const cloned = task?.directory === undefined ? rule.clone && true : task.cloned;

  const unset = variablesOf(rule, [agent]).find(([, ref]) => machine.secrets.resolve(ref) === undefined);
  if (unset) return { lack: { what: "secret", name: nameOf(unset[1]) } };
  if (forAction) return { directory, cloned };

  if (rule.loop && !machine.loops?.has(rule.name)) return { lack: { what: "function", name: rule.name } };
  const [program] = agent.program ?? [];
  if (program === undefined || directory === undefined) {
    const isHere = rule.loop || machine.functions.has(agent.name);
    return isHere ? { directory, hub: machine.hub } : { lack: { what: "function", name: agent.name } };
  }

  const ownPath = rule.env.PATH ?? agent.env.PATH;
  const searchPath = ownPath ? machine.secrets.resolve(ownPath) : process.env.PATH;
  if (!findProgram(program, searchPath, directory)) {
    const path = program.includes("/") ? resolve(directory, program) : program;
    return { lack: { what: program.includes("/") && isFile(path) ? "permission" : "program", name: path } };
  }
  if (skill !== undefined && !findSkill(skill, directory)) return { lack: { what: "skill", name: skill } };
  return { directory, cloned, hub: rule.loop ? machine.hub : undefined };
}

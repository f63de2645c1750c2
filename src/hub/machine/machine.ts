import { isAbsolute, resolve } from "node:path";
import { localAgent } from "../../config/local-paths.js";
import { secretRefName, type Secrets } from "../../config/secrets.js";
import type { Placement, UnmetRequirement } from "../../core/rounds/workspace.js";
import { agentOf, variablesOf, type Rule, type SecretRef } from "../../core/rules/rule.js";
import type { Task } from "../../core/tasks/rows.js";
import { findAgentWorkTree } from "../../git/repository.js";
import { findPlugin, loadKind } from "../../plugins/lookup.js";
import type { Launch } from "../../runner/plan.js";
import { findCli, isRecent, unmetGateRequirement, readProofRecord } from "../../runner/proofs/records.js";
import { findSkill } from "../../runner/skills.js";
import { findProgram, isFile, realDirectory } from "../../system/files.js";
import { expandTilde } from "../../system/home.js";
import type { RequirementChecker } from "../../views/items.js";

/** The secrets, functions and sandbox that this process can give a round. Another hub on the same home may have others. */
export interface Machine {
  secrets: Secrets;
  functions: ReadonlySet<string>;
  /** The names of the rules that this program runs with `runLoop`. */
  loops?: ReadonlySet<string>;
  /** This hub's id. A round of a function agent is recorded with it, because only this process can run that round. */
  hub: string;
  /** Says why a rule cannot have the sandbox that it requires. Left out by callers that check the sandbox themselves. */
  checkSandbox?: (rule: Rule) => UnmetRequirement | undefined;
  /** The home whose records of failed proofs keep an agent from starting. If left out, no records are read. */
  proofsHome?: string;
  /** Set to check only that an agent's plugin is there, and not that it loads. */
  loadsNoPlugin?: boolean;
}

/** Resolves a rule's variables for its runner, and lists the values that the runner must mask. */
export function resolveVariables(rule: Rule, from: Secrets): Pick<Launch, "values" | "secrets"> {
  const variables = variablesOf(rule);
  const values = Object.fromEntries(variables.map(([, ref]) => [ref, from.resolve(ref) ?? ""]));
  const named = variables.flatMap(([, ref]) => (ref.startsWith("env:") && values[ref]) || []);
  return { values, secrets: [...named, ...from.valuesToMask(variables)] };
}

/** Where a task's next round or action would run, or the first requirement that this machine does not meet. */
export function findPlacement(machine: Machine, rule: Rule, task?: Task, forAction = !!task?.action): Placement {
  const [lack] = unmetRequirements(machine, rule, task, forAction);
  if (lack) return { lack };
  const cwd = task?.directory ?? rule.cwd;
  const cloned = task?.directory === undefined ? rule.clone && true : task.cloned;
  if (isRemote(rule, task)) return { directory: cwd, cloned };

  const directory = cwd && realDirectory(cwd);
  if (cwd !== undefined && directory === undefined) return { lack: missingDirectory(cwd, task) };
  const top = directory && findAgentWorkTree(directory);
  const where = { directory, workTree: top === directory ? undefined : top };
  if (forAction) return { ...where, cloned };
  const isFunction = agentOf(rule, task?.rung).program === undefined || directory === undefined;
  return isFunction ? { ...where, hub: machine.hub } : { ...where, cloned, hub: rule.loop ? machine.hub : undefined };
}

/** Yields all that keeps a round or an action from starting on this machine. A worker checks its own jobs. */
export function* unmetRequirements(
  machine: Machine,
  rule: Rule,
  task?: Task,
  forAction = false,
): Generator<UnmetRequirement, void, void> {
  if (isRemote(rule, task)) return;
  const agent = localAgent(agentOf(rule, task?.rung));
  const cwd = task?.directory ?? rule.cwd;
  const directory = cwd && realDirectory(cwd);
  if (cwd !== undefined && directory === undefined) yield missingDirectory(cwd, task);
  for (const [, ref] of variablesOf(rule, [agent]))
    if (machine.secrets.resolve(ref) === undefined) yield { what: "secret", name: secretRefName(ref) };
  // A function agent is the user's own code and never runs in the sandbox, but the rule's `verify` command does.
  const sandboxLack = (agent.program ?? rule.verify) && machine.checkSandbox?.(rule);
  if (sandboxLack) yield sandboxLack;
  if (forAction) return;

  const plugin =
    agent.plugin && (machine.loadsNoPlugin ? findPlugin : loadKind)(machine.secrets.home.root, "agent", agent.use);
  if (plugin && "problem" in plugin) yield { what: "plugin", name: plugin.problem };

  const [program] = agent.program ?? [];
  if (rule.loop && !machine.loops?.has(rule.name)) yield { what: "function", name: rule.name };
  if (program === undefined || cwd === undefined) {
    if (!rule.loop && !machine.functions.has(agent.name)) yield { what: "function", name: agent.name };
    return;
  }

  const ownPath = rule.env.PATH ?? agent.env.PATH;
  const searchPath = (ownPath && machine.secrets.resolve(ownPath)) ?? machine.secrets.environment.PATH;
  const isPath = program.includes("/");
  // A relative path cannot be checked if the directory is missing, and the directory has been reported already.
  const isKnowable = directory !== undefined || !isPath || isAbsolute(program);
  if (isKnowable && !findProgram(program, searchPath, directory ?? "/")) {
    const path = isPath ? resolve(directory ?? "/", program) : program;
    yield { what: isPath && isFile(path) ? "permission" : "program", name: path };
  }
  const { proofsHome } = machine;
  const cli =
    proofsHome !== undefined && agent.use !== "command" && findCli(agent, { cwd: directory ?? "/", searchPath });
  const record = cli && readProofRecord(proofsHome, cli);
  // A failed proof blocks for a day. Then a round reads the CLI's version again, since a shim may hide an upgrade.
  if (record && record.verdict === "failed" && isRecent(record)) yield unmetGateRequirement(record);
  const skill = rule.skill && expandTilde(rule.skill);
  if (skill && directory && !findSkill(skill, directory)) yield { what: "skill", name: skill };
}

/**
 * Finds what keeps a rule from starting any task, or a source from taking any event, on this machine. A missing
 * function or inline value is not reported, because another program on this home may have it.
 */
export function createRequirementChecker(machine: Machine): RequirementChecker {
  const unsetAmong = (refs: SecretRef[]): UnmetRequirement | undefined => {
    const unset = refs.find((ref) => !ref.startsWith("inline:") && machine.secrets.resolve(ref) === undefined);
    return unset === undefined ? undefined : { what: "secret", name: secretRefName(unset) };
  };
  const findLack = (rule: Rule) => {
    const lacks = [...unmetRequirements({ ...machine, loadsNoPlugin: true }, rule)];
    if (lacks.length === 0 || lacks.some(({ what }) => what === "function")) return undefined;
    const refs = variablesOf(rule, [localAgent(agentOf(rule, undefined))]).map(([, ref]) => ref);
    return lacks.find(({ what }) => what !== "secret") ?? unsetAmong(refs);
  };
  const found = new Map<string, UnmetRequirement | undefined>();
  return {
    ofRule(rule) {
      // Each check reads the disk, so rules that differ only in name, trigger and prompt share one result.
      const key = JSON.stringify({ ...rule, name: rule.loop && rule.name, when: undefined, prompt: undefined });
      if (!found.has(key)) found.set(key, findLack(rule));
      return found.get(key);
    },
    ofSource({ use, plugin, env, secrets }) {
      const installed = plugin === undefined ? undefined : findPlugin(machine.secrets.home.root, "source", use);
      if (installed && "problem" in installed) return { what: "plugin", name: installed.problem };
      return unsetAmong(Object.values({ ...env, ...secrets }));
    },
  };
}

/** A `Machine` with the given secrets and no function agents, for a process that is not a hub. */
export function machineWithoutFunctions(secrets: Secrets): Machine {
  return { secrets, functions: new Set(), hub: "" };
}

function isRemote(rule: Rule, task?: Task): boolean {
  return task?.worker !== undefined || (rule.host !== undefined && task?.directory === undefined);
}

function missingDirectory(name: string, task?: Task): UnmetRequirement {
  return { what: task?.directory ? "task-directory" : "directory", name };
}

import { randomBytes } from "node:crypto";
import { lstatSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { builtInAgents, compileFiles } from "../../config/compile.js";
import { listRulesFiles, RulesFileCache } from "../../config/files.js";
import { RESERVED_SOURCES } from "../../config/declarations.js";
import { secretRefName, Secrets } from "../../config/secrets.js";
import type { RuleSet, RulesProblem } from "../../core/rules/settings.js";
import type { Home } from "../../system/home.js";
import { endpointOfUrl, describeEndpoint } from "../../network/host-patterns.js";
import { packageFile } from "../../system/package.js";
import { AutoloopError } from "../../text/errors.js";
import { quoted } from "../../text/phrases.js";
import { describeProblem } from "../../wording/faults.js";
import type { Field, Template } from "./catalogue.js";
import { fill } from "./fill.js";
import { adaptToForge } from "./forges.js";
import type { FieldContext } from "./kinds.js";
import { freeVariable } from "./secrets.js";

/** A valid name for a job. The name is used for two files, a rule, a source and a part of a URL. */
const NAME = /^[\p{L}\p{N}](?:[\p{L}\p{M}\p{N} _-]{0,48}[\p{L}\p{M}\p{N}])?$/u;

export interface TemplateRequest {
  template: Template;
  name: string;
  values: ReadonlyMap<string, string | undefined>;
  /** The secrets that the person typed, by variable. */
  typed: ReadonlyMap<string, string>;
}

export interface JobSecret {
  variable: string;
  /** Where the secret's value is. `environment` means that only this shell has it, so a service may lack it. */
  state: "made" | "saved" | "present" | "environment" | "missing";
  field: Field;
}

/** Everything that adding a template would write. */
export interface TemplateJob {
  file: string;
  rules: string;
  promptFile: string;
  prompt: string;
  values: Map<string, string | undefined>;
  secrets: JobSecret[];
  newSecrets: Map<string, string>;
  /** The settings in the home's existing rules. */
  settings: RuleSet["settings"];
}

/** Throws if no job of this name can be added, so that `add` can fail before it asks. Returns the home's rules and agents. */
export function checkJobName(home: Home, name: string): FieldContext & { ruleSet: RuleSet } {
  if (!NAME.test(name)) {
    const rule = "up to 50 letters and digits, with spaces, - and _ between them";
    throw new AutoloopError("usage", `--name must be ${rule}, not ${quoted(name)}.`);
  }
  const { ruleSet, problems } = compileFiles(listRulesFiles(home), undefined, home);
  if (problems) throw notAdded("the home's rules have errors. Mend them first", problems);

  const file = Object.values(filesOf(home, name)).find(isInTheWay);
  if (file !== undefined) throw nameTaken(`${file} exists, and was left as it is`);
  if (RESERVED_SOURCES.includes(name)) throw nameTaken(`The name ${quoted(name)} is reserved`);
  if (ruleSet.rules.some((rule) => rule.name === name)) throw nameTaken(`There is a rule ${quoted(name)} already`);
  if (ruleSet.sources.some((each) => each.name === name)) throw nameTaken(`There is a source ${quoted(name)} already`);
  return { home, ruleSet, agents: [...new Set([...builtInAgents(), ...ruleSet.agents].map((agent) => agent.name))] };
}

/** Fills in the template, and checks the whole home's rules as they would then be. It writes nothing. */
export function planJob(home: Home, given: TemplateRequest): TemplateJob {
  const request = { ...given, template: adaptToForge(given.template, given.values.get("forge")) };
  const { template, name } = request;
  const { ruleSet } = checkJobName(home, name);
  const { values, ...secrets } = planSecrets(home, request, ruleSet);
  const { file, promptFile } = filesOf(home, name);
  const schema = pathToFileURL(packageFile("rules/rules.schema.json")).href;
  const builtIn = { hosts: hostsToReach(template, values), name, prompt: `${name}.md`, schema };
  const rules = fill(template.rules, new Map([...values, ...Object.entries(builtIn)]));

  const fileCache = new RulesFileCache();
  fileCache.add({ path: file, text: rules });
  fileCache.add({ path: promptFile, text: template.prompt });
  const { problems } = compileFiles([...listRulesFiles(home), file], fileCache, home);
  if (problems) throw notAdded("the rules would have errors", problems);
  return { file, rules, promptFile, prompt: template.prompt, values, ...secrets, settings: ruleSet.settings };
}

/** The entries for a rule's `network` that let it reach the URLs among the values, or `undefined` if there are none. */
function hostsToReach({ fields }: Template, values: TemplateJob["values"]): string[] | undefined {
  const targets = fields.flatMap(({ key, kind }) => (kind === "url" && endpointOfUrl(values.get(key) ?? "")) || []);
  const hosts = targets.map(describeEndpoint).flatMap(({ host, kind }) => (kind === "reserved" ? [] : host));
  return hosts.length > 0 ? hosts : undefined;
}

export function nameTaken(cause: string): AutoloopError {
  return new AutoloopError("refused", `${cause}. Give this job another name with --name.`);
}

function planSecrets(home: Home, { template, name, values: given, typed }: TemplateRequest, { sources }: RuleSet) {
  const known = new Secrets(home);
  const taken = sources.flatMap((source) => Object.values(source.secrets));
  const values = new Map(given);
  const newSecrets = new Map<string, string>();
  const secrets = template.fields.flatMap((field): JobSecret | [] => {
    if (!field.secret) return [];
    const ref = values.get(field.key) ?? freeVariable(name, template.name, taken);
    const variable = secretRefName(ref);
    values.set(field.key, ref);
    // A secret left by an earlier job of this name is kept, so that the webhook's sender keeps working.
    if (known.resolve(ref) !== undefined)
      return { variable, field, state: known.isInFile(variable) ? "present" : "environment" };
    const isRandom = field.secret === "random";
    const value = isRandom ? randomBytes(32).toString("hex") : typed.get(variable);
    if (value === undefined) return { variable, field, state: "missing" };
    newSecrets.set(variable, value);
    return { variable, field, state: isRandom ? "made" : "saved" };
  });
  return { values, secrets, newSecrets };
}

function filesOf(home: Home, name: string) {
  return { file: home.path("rules", `${name}.json`), promptFile: home.path("rules", `${name}.md`) };
}

/** Whether anything is at `path`, even a broken link. An unreadable folder gives false, and the write then reports it. */
function isInTheWay(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}

function notAdded(cause: string, problems: RulesProblem[]): AutoloopError {
  return new AutoloopError("rules", [`Nothing was added: ${cause}.`, ...problems.map(describeProblem)].join("\n"));
}

// Reads a home's rules for the operations that open no hub.
import { compileDraft, compileFiles } from "../config/compile.js";
import { listRulesFiles, type RulesDraft } from "../config/files.js";
import { Secrets } from "../config/secrets.js";
import { variablesOf, type Rule, type SecretRef } from "../core/rules/rule.js";
import { sandboxModeOf, type RuleSet } from "../core/rules/settings.js";
import { rulesError } from "../hub/open.js";
import type { Home } from "../system/home.js";
import { AutoloopError } from "../text/errors.js";
import { describeRefusal } from "../wording/refusals.js";

export const NO_RULES: RuleSet = { settings: {}, sources: [], agents: [], rules: [] };

export type HomeRules = ReturnType<typeof readRules>;

/**
 * Compiles the home's rules files, or only `draft`. If there are `problems`, `ruleSet` is empty. `files` lists the
 * home's rules files, and `filesRead` also their prompt files and the like.
 */
export function readRules(home: Home, draft?: RulesDraft) {
  const [files, secrets] = [listRulesFiles(home), new Secrets(home)];
  const compiled = draft === undefined ? compileFiles(files, undefined, home) : compileDraft(draft, files, home);
  if (!compiled.problems) secrets.setProgramValues(compiled.inlineValues);
  const { problems, ruleSet = NO_RULES } = compiled;
  return { files, filesRead: compiled.files, problems, ruleSet, secrets };
}

/** Like `readRules`, but throws if the rules have errors. */
export function readValidRules(home: Home, draft?: RulesDraft): HomeRules {
  const read = readRules(home, draft);
  if (read.problems) throw rulesError(read.problems);
  return read;
}

export function requireRule({ rules }: RuleSet, name: string): Rule {
  const rule = rules.find((each) => each.name === name);
  if (rule) return rule;
  const known = rules.map((each) => each.name);
  throw new AutoloopError("refused", describeRefusal({ code: "unknown-rule", rule: name, known }));
}

/** The part of a workspace's description that comes from the home's settings, and not from one rule. */
export function workspaceSettings({ ruleSet, filesRead }: HomeRules) {
  return { sandbox: sandboxModeOf(ruleSet.settings), rulesFiles: filesRead };
}

/** Every secret and variable that this machine needs. Rules with a `host` are left out, as the worker supplies theirs. */
export function secretRefsOf({ rules, sources, channels = [], settings }: RuleSet): SecretRef[] {
  const ofConnectors = [...sources, ...channels].map(({ secrets }) => secrets);
  const ofRules = rules.flatMap((rule) => (rule.host === undefined ? variablesOf(rule).map(([, ref]) => ref) : []));
  const others = [...ofConnectors, ...sources.map(({ env = {} }) => env)].flatMap((refs) => Object.values(refs));
  return [...new Set([...ofRules, ...others, ...(settings.cluster?.apiKey ? [settings.cluster.apiKey] : [])])];
}

/** The names of the sources that take webhooks, and so need `serve` to listen. */
export function webhookSources({ sources }: RuleSet): string[] {
  return sources.filter(({ polls, secrets }) => !polls || secrets.secret !== undefined).map(({ name }) => name);
}

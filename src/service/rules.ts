import { compileFiles } from "../config/compile.js";
import { listRulesFiles } from "../config/files.js";
import { Secrets } from "../config/secrets.js";
import type { Problem, RuleSet } from "../core/rules.js";
import type { Home } from "../system/home.js";

export interface RulesRead {
  files: string[];
  problems: Problem[];
  /** Empty if there are problems. */
  ruleSet: RuleSet;
  secrets: Secrets;
}

/** The rules that a service would start with. It stores nothing, and needs no log. */
export function readRules(home: Home): RulesRead {
  const [files, secrets] = [listRulesFiles(home), new Secrets(home)];
  const compiled = compileFiles(files);
  if (compiled.problems)
    return {
      files,
      problems: compiled.problems,
      ruleSet: { settings: {}, sources: [], agents: [], rules: [] },
      secrets,
    };
  secrets.keepFromProgram(compiled.inlineValues);
  return { files, problems: [], ruleSet: compiled.ruleSet, secrets };
}

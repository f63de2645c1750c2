import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileDraft, compileFiles } from "../config/compile.js";
import { listRulesFiles, type Draft } from "../config/files.js";
import type { Rule } from "../core/rules.js";
import { judge } from "../gate/gate.js";
import type { Verdict } from "../gate/verdict.js";
import { allowedEnvironment } from "../system/environment.js";
import { gateSetting } from "../runner/proposals.js";
import { isWithin, realDirectory } from "../system/files.js";
import type { Home } from "../system/home.js";
import { AutoloopError } from "../text/errors.js";
import { describeRefusal } from "../wording/refusals.js";
import { noteUsersChanges } from "../workspace/ground.js";
import { Site } from "../workspace/site.js";
import { rulesError } from "./open.js";

const NO_PATTERNS = { allow: [], approval: [], auto: [], deny: [] };

/** What the gate would say to a new task of the rule, or with no rule, to one in the current directory. It stores nothing. */
export function explainCommand(
  home: Home,
  draft: Draft | undefined,
  command: string,
  ruleName?: string,
): Verdict & { sandboxed: boolean } {
  const inForce = listRulesFiles(home);
  const { ruleSet, problems, files } = draft === undefined ? compileFiles(inForce) : compileDraft(draft, inForce);
  if (problems) throw rulesError(problems);
  const rule: Partial<Rule> | undefined =
    ruleName === undefined ? {} : ruleSet.rules.find(({ name }) => name === ruleName);
  if (!rule) {
    throw new AutoloopError(
      "refused",
      describeRefusal({ code: "unknown-rule", rule: `${ruleName}`, known: ruleSet.rules.map(({ name }) => name) }),
    );
  }

  const standIn = mkdtempSync(join(tmpdir(), "autoloop-"));
  try {
    const { cwd = process.cwd(), access = "edit", paths = { read: [], write: [] }, gate = NO_PATTERNS } = rule;
    const sandbox = ruleSet.settings.sandbox ?? "auto";
    const workspace = {
      directory: realDirectory(cwd) ?? standIn,
      key: "check",
      rule: "",
      access,
      paths,
      sandbox,
      rulesFiles: files,
    };
    const site = new Site(workspace, standIn, allowedEnvironment());
    noteUsersChanges(site, []);

    const { ground, ...setting } = gateSetting(site, { gate, spans: [] }, true);
    const inHome = (path: string) => isWithin(path, home.root) && !isWithin(path, ground.workspace);
    const seen = {
      ...ground,
      isPrivate: (path: string) => inHome(path) || ground.isPrivate(path),
      mayWrite: (path: string) => !inHome(path) && ground.mayWrite(path),
    };
    return {
      ...judge({ kind: "shell", command, cwd: site.cwd }, { ...setting, ground: seen }),
      sandboxed: setting.sandboxed,
    };
  } finally {
    rmSync(standIn, { recursive: true, force: true });
  }
}

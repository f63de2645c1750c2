import { setTimeout as sleep } from "node:timers/promises";
import type { CompileResult } from "../../config/compile.js";
import { listRulesFiles, RulesFileCache } from "../../config/files.js";
import type { Secrets } from "../../config/secrets.js";
import { SETTLE_MS } from "../../config/watcher.js";
import type { Command } from "../../core/decide.js";
import { isSchedule, type Origin } from "../../core/rules/rule.js";
import type { RuleSet } from "../../core/rules/settings.js";
import type { State } from "../../core/state.js";
import { isFile } from "../../system/files.js";
import type { Home } from "../../system/home.js";
import type { UnitOfWork } from "./committer.js";

/** Returns the work that loads the rules files into the log, or undefined if the files have not changed. */
export async function prepareReload(
  home: Home,
  state: State,
  secrets: Secrets,
  now: () => number,
): Promise<UnitOfWork<void> | undefined> {
  const known = state.find("origins", "files");
  const files = [...listRulesFiles(home), ...(known?.files ?? [])];
  if (known ? new RulesFileCache(files).fingerprint() === known.fingerprint : files.length === 0) return undefined;
  // Removing a rule stops its tasks. So a missing file gets a moment to return, in case an editor is replacing it.
  if (!files.every(isFile)) await sleep(SETTLE_MS);

  const [{ compileFiles }, load] = await Promise.all([import("../../config/compile.js"), importLoadRulesCommand()]);
  // The files are read under the write lock, so that older contents can never replace newer ones in the log.
  return (execute) => {
    const present = listRulesFiles(home);
    // If every file is gone, a move is more likely than a wish to stop all tasks. So the missing rules.json is
    // compiled, which gives an error and keeps the last good rules. To remove all rules, the user writes `[]`.
    const hadRules = state.activeRules().some(({ origin }) => origin === "files");
    const paths = present.length === 0 && hadRules ? [home.path("rules.json")] : present;
    const compiled = compileFiles(paths, undefined, home);
    const { fingerprint, files: read } = compiled;
    const problems = compiled.problems ?? nameConflicts(state, compiled, home);
    if (compiled.problems || problems.length > 0) {
      execute({ type: "reject-rules", origin: "files", fingerprint, files: read, problems }, now());
      return;
    }
    secrets.saveInlineValues(compiled.inlineValues);
    execute(load("files", compiled, now()), now());
  };
}

/** Loads the cron parser, which is slow to import, and resolves with a function that builds a `load-rules` command. */
export async function importLoadRulesCommand() {
  const { firstSlot } = await import("../../sources/cron/slots.js");
  return (origin: Origin, input: { fingerprint: string; files: string[]; ruleSet: RuleSet }, now: number): Command => {
    const { fingerprint, files, ruleSet } = input;
    const firstSlots = ruleSet.rules.flatMap(({ name, when }) =>
      isSchedule(when) ? { rule: name, at: firstSlot(when, now) } : [],
    );
    return { type: "load-rules", origin, fingerprint, files, ruleSet, firstSlots };
  };
}

function nameConflicts(state: State, { ruleSet }: CompileResult, home: Home) {
  const conflicts = (noun: string, wanted: { name: string }[] = [], rows: { id: string; origin: string }[]) =>
    wanted
      .filter(({ name }) => rows.some(({ id, origin }) => id === name && origin !== "files"))
      .map(({ name }) => ({
        file: home.root,
        message: `${noun} "${name}": a program that uses this home has a ${noun} of that name`,
      }));
  return [
    ...conflicts("rule", ruleSet?.rules, state.activeRules()),
    ...conflicts("channel", ruleSet?.channels, state.channels()),
  ];
}

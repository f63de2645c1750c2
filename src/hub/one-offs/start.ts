import { withOneOffSettings } from "../../core/one-offs/rule.js";
import { settingsOf, requireRule } from "../../core/rules/queries.js";
import { agentOf, type Rule } from "../../core/rules/rule.js";
import { Refused } from "../../core/handlers.js";
import { GitError } from "../../git/git.js";
import { parseStartTime } from "../../sources/cron/start-time.js";
import { realPath } from "../../system/files.js";
import { AutoloopError } from "../../text/errors.js";
import { shorten } from "../../text/phrases.js";
import { startedTaskView, type StartedTask } from "../../views/started-task.js";
import { describeUnmetRequirement } from "../../wording/faults.js";
import { describeRefusal } from "../../wording/refusals.js";
import { capitalize } from "../../wording/sentences.js";
import type { CommandContext, CommandDeps } from "../commands/definition.js";
import { unmetRequirements } from "../machine/machine.js";
import { compileDefaults } from "./default-rule.js";
import { borrowedSettings, ownSettings, type Choices } from "./settings.js";
import { listUncommitted } from "./workplace.js";

const MAX_TITLE_LENGTH = 60;

interface OneOffInput extends Choices {
  text: string;
  quote?: string;
  rule?: string;
  at?: string;
  quiet?: boolean;
}

/** Works out a one-off task's settings, and records the task. Nothing is recorded if the task could never start. */
export async function startOneOff(context: CommandContext, input: OneOffInput): Promise<StartedTask> {
  const { deps, state, commit, by } = context;
  const askedAt = deps.now();
  const at = input.at === undefined ? undefined : parseStartTime(input.at, askedAt, settingsOf(state).timezone);
  const { stored, agent, settings, rule, uncommitted } = await plan(deps, input).catch(explain);
  if (input.rule === undefined) assertStartable(deps, rule);
  // This comes before the masking, because from then on the home also masks the secrets that only one-off tasks use.
  await loadDefaults(deps);

  const { text, quote } = context.mask({ text: input.text, quote: input.quote });
  const title = shorten(text.trim().replaceAll(/\s+/g, " "), MAX_TITLE_LENGTH);
  const task = { rule: stored.name, agent, title, settings, text, quote, by, at, askedAt };
  return commit({ type: "start-one-off", ...task }, (facts) => {
    const created = facts.find((fact) => fact.type === "task.created");
    if (!created) throw new Error("The one-off task was not created");
    return startedTaskView(state, state.get("tasks", created.task), uncommitted);
  });
}

function loadDefaults(deps: CommandDeps): Promise<unknown> {
  const ruleSet = { settings: {}, sources: [], agents: [], rules: [compileDefaults()] };
  const fingerprint = JSON.stringify(ruleSet);
  return deps.commit((execute) =>
    execute({ type: "load-rules", origin: "do", fingerprint, files: [], ruleSet, firstSlots: [] }, deps.now()),
  );
}

async function plan(deps: CommandDeps, input: OneOffInput) {
  const { state } = deps.store;
  const stored = input.rule === undefined ? compileDefaults() : requireRule(state, input.rule).rule;
  const { agent, ...chosen } = await (input.rule === undefined
    ? ownSettings(deps, input)
    : borrowedSettings(deps, stored, input));
  const settings = input.quiet ? chosen : { ...chosen, tell: "always" as const };
  const rule = { ...withOneOffSettings(stored, settings), ...(agent && { agents: [agent], fallback: undefined }) };
  const isClonedHere = rule.clone && rule.host === undefined && agentOf(rule).program;
  return {
    stored,
    agent,
    settings,
    rule,
    uncommitted: isClonedHere && rule.cwd ? await listUncommitted(realPath(rule.cwd)) : [],
  };
}

function explain(error: unknown): never {
  if (error instanceof Refused) throw new AutoloopError("refused", describeRefusal(error.refusal), { cause: error });
  throw error instanceof GitError ? new AutoloopError("refused", `No task was started: ${error.message}`) : error;
}

/** Throws if this machine lacks the agent or the sandbox. A secret may be missing, because `serve` may have it. */
function assertStartable({ machine }: CommandDeps, rule: Rule): void {
  const lack = [...unmetRequirements(machine, rule)].find(({ what }) => what !== "secret");
  if (lack) throw new AutoloopError("refused", `${capitalize(describeUnmetRequirement(lack))}.`);
}

import type { RulesDraft } from "../config/files.js";
import type { Secrets } from "../config/secrets.js";
import { agentsOf, isSchedule, type Rule, type Schedule } from "../core/rules/rule.js";
import { sandboxModeOf, type Channel, type RulesProblem, type SandboxMode } from "../core/rules/settings.js";
import { describeMissingSandbox, findSandbox } from "../sandbox/sandbox.js";
import { slotsAfter } from "../sources/cron/slots.js";
import type { Home } from "../system/home.js";
import { Roster } from "../system/roster.js";
import { AutoloopError } from "../text/errors.js";
import { quoted } from "../text/phrases.js";
import { iso } from "../views/items.js";
import { describeUnmetRequirement, describeProblem } from "../wording/faults.js";
import { literalStarWarnings } from "../wording/filters.js";
import { checkAgentLogin } from "./logins.js";
import { accountWarnings, approverWarnings } from "./people/warnings.js";
import { readRules } from "./rules.js";
import { unmetRequirements, machineWithoutFunctions } from "../hub/machine/machine.js";
import { resolveChannel } from "../hub/outbox/resolve-channel.js";
import { sourceWarnings, typeWarnings } from "../hub/intake/sources.js";

const SLOTS_SHOWN = 5;

export type RulesCheck =
  | { problems: RulesProblem[] }
  | {
      problems?: undefined;
      rules: { rule: Rule; next: number[] }[];
      sources: { name: string; use: string }[];
      channels: { name: string; use: string }[];
      /** Describes what is valid, but would not run on this machine as it is now. */
      warnings: string[];
    };

/** Validates the home's rules files, or only `draft`, and lists each schedule's first runs after the time `after`. */
export function checkRules(home: Home, draft: RulesDraft | undefined, after: number): RulesCheck {
  const { files, problems, ruleSet, secrets } = readRules(home, draft);
  if (draft === undefined && files.length === 0)
    throw new AutoloopError("rules", `${home.root} has no rules.json. \`autoloop init\` writes a first one.`);
  if (problems) return { problems };

  const { rules, sources, channels = [], settings } = ruleSet;
  return {
    rules: rules.map((rule) => ({ rule, next: isSchedule(rule.when) ? nextSlots(rule.when, after) : [] })),
    sources: sources.map(({ name, use }) => ({ name, use })),
    channels: channels.map(({ name, use }) => ({ name, use })),
    warnings: [
      ...sandboxWarning(sandboxModeOf(settings)),
      ...secrets.problems().map(describeProblem),
      ...sourceWarnings(sources, secrets),
      ...rules.flatMap((rule) => [...typeWarnings(rule, sources), ...literalStarWarnings(rule)]),
      ...channels.flatMap((channel) => channelWarning(channel, secrets, settings.publicUrl) ?? []),
      ...approverWarnings(ruleSet, new Roster(home)),
      // A draft is given only those of the home's channels and sources that it names.
      ...(draft === undefined ? accountWarnings(ruleSet) : []),
      ...new Set(rules.flatMap((rule) => ruleWarnings(rule, secrets, home))),
    ],
  };
}

/** A check's result as JSON for scripts and agents. Prompts are left out, because a prompt can be any file's text. */
export function checkView({ rules, ...rest }: Extract<RulesCheck, { warnings: string[] }>) {
  return {
    rules: rules.map(({ rule: { name, when, agents, fallback, cwd, access }, next }) => ({
      name,
      when,
      to: agents.map((agent) => agent.name),
      fallback: fallback?.name,
      cwd,
      access,
      next: next.map(iso),
    })),
    ...rest,
  };
}

export function channelWarning(channel: Channel, secrets: Secrets, publicUrl: string | undefined): string | undefined {
  const resolved = resolveChannel(channel, secrets);
  if ("problem" in resolved) return `Channel ${quoted(channel.name)} cannot be used: ${resolved.problem}.`;
  if (resolved.kind.answeredBy !== "link" || publicUrl !== undefined) return undefined;
  return `Channel ${quoted(channel.name)} has no buttons, and without "publicUrl" its cards have no link to answer by.`;
}

function ruleWarnings(rule: Rule, secrets: Secrets, home: Home): string[] {
  const machine = { ...machineWithoutFunctions(secrets), proofsHome: home.root };
  const who = `Rule ${quoted(rule.name)}`;
  const warnings = agentsOf(rule).flatMap((agent) => {
    const lacks = [...unmetRequirements(machine, { ...rule, agents: [agent] })];
    const part = rule.agents.includes(agent) ? undefined : agent === rule.fallback ? "fallback" : "reviewer";
    const fault = part ? `cannot use its ${part}` : "cannot start";
    if (lacks.length > 0) return lacks.map((lack) => `${who} ${fault}: ${describeUnmetRequirement(lack)}.`);
    const login = rule.host === undefined ? checkAgentLogin(rule, agent, secrets) : undefined;
    if (!login || login.found !== undefined) return [];
    return login.command ? `${login.fault} Run \`${login.command}\`.` : login.fault;
  });
  const neverClimbs = rule.agents.length > 1 && !rule.verify;
  return neverClimbs ? [...warnings, `${who} has no "verify", so it never climbs its ladder.`] : warnings;
}

function sandboxWarning(mode: SandboxMode): string[] {
  const lack = mode === "off" ? undefined : describeMissingSandbox(findSandbox());
  if (!lack) return [];
  if (mode === "required") return [`No agent will start: ${describeUnmetRequirement(lack)}.`];
  return [`There is no sandbox: ${lack.name}. Agents will run unconfined, and unknown commands will need approval.`];
}

function nextSlots(schedule: Schedule, after: number): number[] {
  const slots: number[] = [];
  for (const slot of slotsAfter(schedule, after)) if (slots.push(slot) === SLOTS_SHOWN) break;
  return slots;
}

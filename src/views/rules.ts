import { isSchedule, type Access, type Rule, type Wanted } from "../core/rules/rule.js";
import { oneOf } from "../text/phrases.js";
import { describeUnmetRequirement } from "../wording/faults.js";
import { describeRefusal } from "../wording/refusals.js";
import { ruleNames, loadedSources, writtenRules } from "../core/rules/queries.js";
import { RefusedRequests, type RefusedRequest } from "../store/refused-requests.js";
import { localTime } from "../text/time.js";
import { iso, type ViewContext } from "./items.js";

export interface RuleView {
  name: string;
  version: number;
  /** The rule's schedule or filter, in a few words. */
  when: string;
  scheduled: boolean;
  agents: string[];
  fallback?: string;
  reviewer?: string;
  cwd?: string;
  access: Access;
  /** Whether this rule has its own pause. A pause of all rules does not set it. */
  paused: boolean;
  nextRunAt?: string;
  lastRunAt?: string;
  /** How many of the rule's tasks have failed since one last finished. */
  failures: number;
  /** What keeps the rule's tasks from starting, and the fix. */
  error?: string;
}

export interface SourceView {
  name: string;
  use: string;
  polls: boolean;
  /** What keeps the source's events from coming in, and the fix. */
  error?: string;
}

export function listRules(from: ViewContext): RuleView[] {
  const { state } = from.store;
  const lacks = from.lacks();
  return writtenRules(state).map(({ id, version, rule, lastRound, failures = 0 }) => {
    const next = state.find("deadlines", `schedule:${id}`);
    const lack = lacks.ofRule(rule);
    return {
      name: id,
      version,
      when: describeWhen(rule),
      scheduled: isSchedule(rule.when),
      agents: rule.agents.map(({ name }) => name),
      fallback: rule.fallback?.name,
      reviewer: rule.review?.agent.name,
      cwd: rule.cwd,
      access: rule.access,
      paused: state.find("pauses", id) !== undefined,
      nextRunAt: next && iso(next.at),
      lastRunAt: lastRound && iso(state.get("rounds", lastRound).startedAt),
      failures,
      error: lack && describeUnmetRequirement(lack),
    };
  });
}

/** Returns a warning if the home has never had `rule`, to explain why a list filtered by it is empty. */
export function describeUnknownRule({ store: { state } }: ViewContext, rule?: string): string | undefined {
  if (rule === undefined || state.find("rules", rule)) return undefined;
  return describeRefusal({ code: "unknown-rule", rule, known: ruleNames(state) });
}

function describeWhen({ when }: Rule): string {
  if (isSchedule(when)) return when.timezone ? `${when.cron} (${when.timezone})` : when.cron;
  const tests = Object.entries(when.where ?? {}).map(
    ([path, wanted]) => `${path} ${oneOf(wanted.map(describeWanted))}`,
  );
  const senders = when.from === "anyone" ? "" : ` from ${when.from === "members" ? when.from : oneOf(when.from)}`;
  const where = tests.length > 0 ? ` where ${tests.join(", and ")}` : "";
  return `${when.source} sends ${when.types ? oneOf(when.types) : "any event"}${senders}${where}`;
}

function describeWanted(wanted: Wanted): string {
  if (typeof wanted !== "object" || wanted === null) return `is ${JSON.stringify(wanted)}`;
  const { contains, startsWith, not = [] } = wanted;
  const tests = [
    contains !== undefined && `contains ${JSON.stringify(contains)}`,
    startsWith !== undefined && `starts with ${JSON.stringify(startsWith)}`,
    ...not.map((each) => `never ${describeWanted(each)}`.replace(/^never is/, "is not")),
  ];
  return tests.filter(Boolean).join(" and ");
}

export function listSources(from: ViewContext): SourceView[] {
  const { state } = from.store;
  const [lacks, refusals] = [from.lacks(), new RefusedRequests(from.home)];
  return loadedSources(state).map((source) => {
    const { name, use, polls = false } = source;
    // A polled source's error, even a missing secret, is recorded by the hub that polls it.
    if (polls) return { name, use, polls, error: state.find("sources", name)?.trouble };
    const lack = lacks.ofSource(source);
    return { name, use, polls, error: lack ? describeUnmetRequirement(lack) : describeRefused(refusals.find(name)) };
  });
}

function describeRefused(request: RefusedRequest | undefined): string | undefined {
  if (!request) return undefined;
  return `its latest request, at ${localTime(request.at)}, got ${request.status}: ${request.message.replace(/\.$/, "")}`;
}

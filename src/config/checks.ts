import { ASK_SOURCE } from "../core/outside/types.js";
import type { Agent } from "../core/rules/rule.js";
import { asText, isRecord } from "../text/json.js";
import { quoted, suggest } from "../text/phrases.js";
import type { MakeSecretRef } from "./declarations.js";
import type { ConfigEntry } from "./document.js";
import type { RulesFileCache } from "./files.js";
import type { Kinds } from "./kinds.js";

/** What a rule can refer to. An invalid source or agent is listed too, so that it causes no second error in a rule. */
export interface CompileContext {
  /** Each source's keys as written, by the source's name. */
  sources: Map<string, Record<string, unknown>>;
  kinds: Kinds;
  agentKinds: Map<string, string>;
  agents: Map<string, Agent>;
  channelNames: string[];
  /** Whether a rule may name a source that is not declared. A program that uses the library emits under any name. */
  anySource: boolean;
  hasCluster: boolean;
  timezone?: string;
  fileCache: RulesFileCache;
  makeRef: MakeSecretRef;
}

/** Reports the errors that a schema cannot find: keys that do not go together, and names that are not defined. */
export function checkRule(entry: ConfigEntry, context: CompileContext): void {
  checkWhen(entry, context);
  checkAgents(entry, context);
  checkReviewer(entry, context);
  if (entry.fields.learn === true && !("verify" in entry.fields)) {
    entry.report(["learn"], 'needs "verify": a lesson is kept only from work that failed it and then passed');
  }
  checkChannels(entry, context);
}

/** Returns what filters need to know about a source: its family, its caseless paths, and whether it knows members. */
export function sourceTraits(source: string | undefined, { sources, kinds }: CompileContext) {
  const fields = sources.get(source ?? "") ?? {};
  const kind = kinds.source.get(asText(fields.use) ?? "");
  return {
    family: kind?.family,
    caseless: kind?.caseless,
    knowsMembers: kind && (kind.knowsMembers?.(fields) ?? false),
  };
}

function checkWhen(entry: ConfigEntry, context: CompileContext): void {
  const { sources, anySource } = context;
  const { when } = entry.fields;
  if (!isRecord(when)) return;
  const scheduled = "cron" in when;
  if (!scheduled && !("source" in when)) return entry.report(["when"], 'needs "cron" or "source"');
  for (const key of scheduled ? ["source", "types", "where", "from", "echoes"] : ["timezone"]) {
    if (key in when) entry.report(["when", key], `does not go with "${scheduled ? "cron" : "source"}". Remove one`);
  }

  const source = asText(when.source);
  if (scheduled || source === undefined) return;
  const known = ["cli", "agent", "goal", ASK_SOURCE, ...sources.keys()];
  const { family, knowsMembers } = sourceTraits(source, context);
  if (source === "cron") {
    entry.report(["when", "source"], 'cannot be "cron". Write "when": { "cron": "0 9 * * *" }');
  } else if (!known.includes(source) && !anySource) {
    const fix = `Declare it under "sources". ${suggest(source, known)}`;
    entry.report(["when", "source"], `names no source: ${quoted(source)}. ${fix}`);
  } else if (family === "forge" && !knowsMembers && (when.from ?? "members") === "members") {
    const fix = 'List the logins whose events count, write "anyone", or give the source a "token" with which to ask';
    const fault = "from" in when ? 'cannot be "members"' : "is missing";
    entry.report(["when", "from"], `${fault}: ${quoted(source)} does not say who is a member. ${fix}`);
  } else if (when.from === "members" && knowsMembers === false) {
    entry.report(["when", "from"], `cannot be "members": ${quoted(source)} does not say who is one. List the logins`);
  }
}

function checkAgents(entry: ConfigEntry, { agentKinds, kinds: known }: CompileContext): void {
  const { fields } = entry;
  const [ladder, fallback] = [[fields.to].flat().flatMap((name) => asText(name) ?? []), asText(fields.fallback)];
  const names = fallback ? [...ladder, fallback] : ladder;
  for (const [index, name] of names.entries()) {
    if (agentKinds.has(name)) continue;
    const key = index < ladder.length ? "to" : "fallback";
    entry.report([key], `names no agent: ${quoted(name)}. ${suggest(name, [...agentKinds.keys()])}`);
  }
  if (fallback && ladder.length > 0 && ladder.every((name) => name === fallback)) {
    entry.report(["fallback"], `is the agent in "to", so it is held whenever that is. Name another, or remove it`);
  }

  const kinds = names.flatMap((name) => known.agent.get(agentKinds.get(name) ?? "") ?? []);
  if (kinds.some(({ repliesBy }) => repliesBy !== "return") && !("cwd" in fields)) {
    entry.report(["cwd"], "is missing. Name the directory that the agent works in");
  }
  if (
    kinds.some(({ repliesBy }) => repliesBy === "return") &&
    ((fields.workspace ?? "in-place") !== "in-place" || "deliver" in fields)
  ) {
    entry.report(["workspace"], "cannot be a clone: a function agent runs in its program's own directory");
  }
  const hasModel = kinds.some(({ repliesBy }) => repliesBy === "fence" || repliesBy === "tool");
  if (hasModel && !["prompt", "promptFile", "skill"].some((key) => key in fields)) {
    entry.report(["prompt"], 'is missing. Say what to do, here or in "promptFile" or "skill"');
  }
}

function checkReviewer(entry: ConfigEntry, { agentKinds, kinds }: CompileContext): void {
  const { review, access } = entry.fields;
  const name = asText(isRecord(review) ? review.to : review);
  if (!name) return;
  const kind = agentKinds.get(name);
  const report = (message: string) => entry.report(["review"], message);
  if (kind === undefined) report(`names no agent: ${quoted(name)}. ${suggest(name, [...agentKinds.keys()])}`);
  else if (kinds.agent.get(kind)?.repliesBy === "return")
    report("cannot be a function, which no sandbox keeps from writing. Name a program");
  else if (entry.fields.cwd === undefined) report('needs a "cwd", since it reads what a task has changed there');
  if (access === "read") report('does not go with "access": "read", which leaves nothing to review. Remove one');
}

function checkChannels(entry: ConfigEntry, { channelNames }: CompileContext): void {
  const { cards } = entry.fields;
  const names: unknown[] = isRecord(cards) && Array.isArray(cards.channels) ? cards.channels : [];
  for (const [index, name] of names.entries()) {
    if (typeof name !== "string" || channelNames.includes(name)) continue;
    entry.report(["cards", "channels", index], `names no channel: ${quoted(name)}. ${suggest(name, channelNames)}`);
  }
}

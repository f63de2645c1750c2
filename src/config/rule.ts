import type * as z from "zod";
import type { Condition } from "../core/limits/rows.js";
import type { Filter, Rule, Schedule } from "../core/rules/rule.js";
import { expandPath } from "../system/home.js";
import { decodeText } from "../text/decode.js";
import { messageOf } from "../text/errors.js";
import { asText, isRecord } from "../text/json.js";
import { checkRule, sourceTraits, type CompileContext } from "./checks.js";
import { checkHost } from "./cluster.js";
import { compileEnv, compilePaths } from "./declarations.js";
import { compileDeliver } from "./deliver.js";
import type { ConfigEntry } from "./document.js";
import type { RulesFileCache } from "./files.js";
import { localAgent, localPaths, portablePath } from "./local-paths.js";
import { compileReview } from "./review.js";
import { ruleFileSchema, ruleSchema } from "./schema.js";
import { compileThread } from "./thread.js";

type WrittenRule = z.output<typeof ruleSchema>;

/** The default `limits.openCards` of a rule whose source sends alerts. */
const OPEN_ALERT_CARDS = 5;
/** The default `max` of a debounce, as a multiple of its `wait`. */
const DEBOUNCE_WAITS = 10;

export function compileRule(entry: ConfigEntry, context: CompileContext): Rule | undefined {
  const parsed = entry.parse("$schema" in entry.fields ? ruleFileSchema : ruleSchema);
  checkRule(entry, context);
  const prompt = readPrompt(entry, context.fileCache);
  if (!parsed) return undefined;

  const { name, host, cwd, skill, access, workspace, gate, emits, session, limits, cards, tell } = parsed;
  const { folder } = entry.document;
  const clone = compileClone(workspace, name, context);
  const source = context.sources.get(parsed.when.source ?? "") ?? {};
  const tokenRef = (token: string) => context.makeRef(["rules", name, "deliver", "token"], token);
  const deliver = parsed.deliver && compileDeliver(parsed.deliver, source, entry, tokenRef);
  const agents = [parsed.to].flat().flatMap((agent) => context.agents.get(agent) ?? []);
  const fallback = parsed.fallback === undefined ? undefined : context.agents.get(parsed.fallback);
  const findReviewer = (agent: string) => {
    const found = context.agents.get(agent);
    return found && !host ? localAgent(found) : found;
  };
  const paths = compilePaths(parsed.paths, folder);
  const pathOf = (path: string) => (host ? portablePath(path, folder) : expandPath(path, folder));
  const isForAlerts = sourceTraits(parsed.when.source, context).family === "alerts";
  const rule: Rule = {
    name,
    when: compileWhen(parsed.when, context),
    agents: host ? agents : agents.map(localAgent),
    fallback: host ? fallback : fallback && localAgent(fallback),
    host,
    cwd: cwd && pathOf(cwd),
    prompt,
    skill: skill?.includes("/") ? pathOf(skill) : skill,
    access,
    env: compileEnv(parsed.env, ["rules", name], context.makeRef),
    clone: deliver ? { copy: [], base: "origin/HEAD", ...clone } : clone,
    deliver,
    paths: host ? paths : localPaths(paths),
    network: parsed.network && [parsed.network].flat(),
    gate: { ...gate, env: compileEnv(gate.env, ["rules", name, "gate"], context.makeRef) },
    emits,
    session,
    verify: parsed.verify,
    protect: parsed.protect?.map((path) => path.replaceAll("\\", "/")),
    review: parsed.review === undefined ? undefined : compileReview(parsed.review, findReviewer),
    learn: parsed.learn,
    fetch: parsed.fetch,
    recentTasksMs: parsed.recentTasks,
    debounce: parsed.debounce === undefined ? undefined : compileDebounce(parsed.debounce, entry),
    thread: parsed.thread ? compileThread(parsed.thread, parsed.when.source, entry, context) : undefined,
    cards: cards && {
      channels: cards.channels,
      approvers: cards.approvers,
      remindMs: cards.remind,
      expireMs: cards.expire,
    },
    tell: tell === "needed" ? undefined : tell,
    conditions: conditionsOf(limits),
    limits: {
      roundTimeMs: limits.roundTime,
      parallel: limits.parallel,
      dailyRounds: limits.dailyRounds,
      dailyUsd: limits.dailyUsd,
      dailyTokens: limits.dailyTokens,
      openCards: limits.openCards ?? (isForAlerts ? OPEN_ALERT_CARDS : undefined),
    },
  };
  if (access === "full" && parsed.network)
    entry.report(["network"], 'does not go with "access": "full", which has this machine\'s whole network. Remove one');
  if (rule.fetch && rule.clone)
    entry.report(
      ["fetch"],
      'does not go with a clone. Remove it, and give "workspace" a "base" such as "origin/HEAD", which is fetched',
    );
  if (host) checkHost(rule, entry, context.hasCluster);
  return rule;
}

function compileClone(given: WrittenRule["workspace"], rule: string, { makeRef }: CompileContext): Rule["clone"] {
  if (given === "in-place") return undefined;
  if (given === "clone") return { copy: [] };
  const { setupEnv, ...rest } = given;
  return setupEnv ? { ...rest, setupEnv: compileEnv(setupEnv, ["rules", rule, "setup"], makeRef) } : rest;
}

function compileDebounce(given: number | { wait: number; max?: number }, entry: ConfigEntry): Rule["debounce"] {
  const { wait: waitMs, max: maxMs = waitMs * DEBOUNCE_WAITS } =
    typeof given === "number" ? { wait: given, max: undefined } : given;
  if (isRecord(entry.fields.when) && "cron" in entry.fields.when)
    return entry.report(["debounce"], 'does not go with "cron". Remove one');
  return maxMs < waitMs ? entry.report(["debounce", "max"], 'must not be shorter than "wait"') : { waitMs, maxMs };
}

function conditionsOf({ noProgress, rounds, tokens, usd, time }: WrittenRule["limits"]): Condition[] {
  const given = { "no-progress": noProgress, rounds, tokens, usd, time };
  const reasons = ["no-progress", "rounds", "tokens", "usd", "time"] as const;
  return reasons.flatMap((reason) => (given[reason] === undefined ? [] : { reason, limit: given[reason] }));
}

function compileWhen(when: WrittenRule["when"], context: CompileContext): Schedule | Filter {
  const { cron, timezone = context.timezone, source = "", types, where, from, echoes } = when;
  if (cron !== undefined) return { cron, timezone };
  const sender = sourceTraits(source, context);
  const caseless = Object.keys(where ?? {}).filter((path) => sender.caseless?.test(path));
  return {
    source,
    types,
    where,
    caseless: caseless.length > 0 ? caseless : undefined,
    from: from ?? (sender.family === "forge" ? "members" : "anyone"),
    echoes,
  };
}

function readPrompt(entry: ConfigEntry, fileCache: RulesFileCache): string | undefined {
  const [prompt, file] = [asText(entry.fields.prompt), asText(entry.fields.promptFile)];
  if (file === undefined) return prompt;
  if (prompt !== undefined) return entry.report(["promptFile"], 'does not go with "prompt". Remove one');
  const path = expandPath(file, entry.document.folder);
  try {
    return decodeText(fileCache.read(path)).trim() || entry.report(["promptFile"], `names ${path}, which is empty`);
  } catch (error) {
    return entry.report(["promptFile"], `names ${path}, but ${messageOf(error)}`);
  }
}

import { isSchedule, type Rule } from "../core/rules/rule.js";
import { formatDuration } from "../text/duration.js";
import { oneOf, plural, quoted } from "../text/phrases.js";
import { shellJoin } from "../text/shell.js";
import { localTime } from "../text/time.js";
import { describeWanted } from "./filters.js";
import { describeApprovers } from "./people.js";
import { describeAllowance } from "./spend.js";

type Row = [name: string, text: string | undefined];

const TELLS = { always: "of every result", needed: "of failures only", never: "never" };

/** Describes what a rule does, as labelled lines for `check` and the inbox. `next` has a schedule's coming runs. */
export function explainRule(rule: Rule, next: number[]): [name: string, text: string][] {
  const { emits, verify, review, tell, gate } = rule;
  const command = Array.isArray(verify) ? shellJoin(verify) : verify;
  const rows: Row[] = [
    ...explainStart(rule, next),
    ["to", describeAssignment(rule)],
    ["fallback", rule.fallback && `${rule.fallback.name}, while a task's own agent is held by its provider`],
    ["network", rule.network?.join(", ")],
    ["emits", emits.join(", ")],
    ["verify", command ?? "none: done is the agent's word"],
    ["protects", rule.protect?.map(quoted).join(", ")],
    ["review", review && `${review.agent.name}, whose objections go back at most ${plural(review.returns, "time")}`],
    ["limits", describeLimits(rule)],
    ["delivers", describeDelivery(rule)],
    ["thread", describeThread(rule)],
    ["cards", describeCardPolicy(rule)],
    ["tells", tell && TELLS[tell]],
    ...(["allow", "approval", "auto", "deny"] as const).map((list): Row => [list, gate[list].map(quoted).join(", ")]),
  ];
  return rows.flatMap(([name, text]) => (text ? [[name, text]] : []));
}

function explainStart({ when, debounce }: Rule, next: number[]): Row[] {
  if (isSchedule(when)) {
    const zone = when.timezone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
    return [
      ["when", `${when.cron} (${zone})`],
      ["next", next.map((slot) => localTime(slot, zone)).join("\n")],
    ];
  }
  const types = when.types ? oneOf(when.types) : "any event";
  const conditions = Object.entries(when.where ?? {}).map(([path, values]): Row => [
    "where",
    `${path} is ${describeWanted(values)}`,
  ]);
  const wait =
    debounce && `${formatDuration(debounce.waitMs)} for more events, and ${formatDuration(debounce.maxMs)} at most`;
  return [
    ["when", when.source === "goal" ? "a goal has work for it" : `${when.source} sends ${types}`],
    ...conditions,
    ["from", when.from === "anyone" ? undefined : oneOf([when.from].flat())],
    ["echoes", when.echoes ? "it also takes what autoloop has posted itself" : undefined],
    ["waits", wait],
  ];
}

function describeAssignment({ agents, cwd, clone, host, access }: Rule): string {
  const ladder = agents.map(({ name }) => name).join(", then ");
  const place = [cwd && `in ${clone ? "a clone of " : ""}${cwd}`, host && `on ${host}`];
  return `${[ladder, ...place].filter(Boolean).join(" ")}, with ${access} access`;
}

function describeLimits({ conditions, verify }: Rule): string | undefined {
  // The no-progress limit applies only with `verify`, because nothing else can tell whether there is progress.
  const binding = conditions.filter(({ reason }) => verify || reason !== "no-progress");
  return binding.length > 0 ? `asks whether to go on after ${oneOf(binding.map(describeAllowance))}` : undefined;
}

function describeDelivery({ deliver }: Rule): string | undefined {
  if (!deliver) return undefined;
  const merge = deliver.merge === "merge" ? "merge" : `${deliver.merge} merge`;
  const how = `${deliver.fork ? ` from the fork ${deliver.fork}` : ""}${deliver.sign ? " with signed commits" : ""}`;
  const when = deliver.checks ? " once its checks are green" : "";
  return `a pull request on ${deliver.forge}${how}, and asks you before a ${merge}${when}`;
}

function describeThread({ thread }: Rule): string | undefined {
  const questions = { private: "its questions if the repository is private", always: "its questions", never: "" };
  const posts = thread ? [thread.status && "a status comment", questions[thread.questions]].filter(Boolean) : [];
  return posts.length > 0 ? `gets ${posts.join(", and ")}` : undefined;
}

function describeCardPolicy({ cards = {}, limits }: Rule): string {
  const policy = [
    cards.channels && `go to ${cards.channels.join(", ") || "no channel"}`,
    cards.approvers && `are answered by ${describeApprovers(cards.approvers)}`,
    limits.openCards && `hold new tasks while ${limits.openCards} are open`,
    cards.remindMs && `come again every ${formatDuration(cards.remindMs)}`,
    cards.expireMs && `expire after ${formatDuration(cards.expireMs)}`,
  ];
  return policy.filter(Boolean).join("; ");
}

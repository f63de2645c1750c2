import type { Hold } from "../core/admission.js";
import type { EventRow, FilterMiss } from "../core/events/rows.js";
import { valuesAt } from "../core/rules/filter.js";
import type { Usage } from "../core/rounds/results.js";
import type { Outage } from "../core/agents/rows.js";
import type { Wanted } from "../core/rules/rule.js";
import type { EndReason } from "../core/tasks/rows.js";
import { oneOf, plural, quoted, shorten } from "../text/phrases.js";
import { describeUnwanted } from "./filters.js";
import { localTime } from "../text/time.js";
import { describeUnmetRequirement } from "./faults.js";
import { describeAllowance, formatUsd } from "./spend.js";
import { sentences, match } from "./sentences.js";

const GOAL_ENDS = {
  closed: "its goal was closed",
  dropped: "its todo was dropped",
  planned: "its goal got todos meanwhile",
};

export function describeHold(hold: Hold): string {
  return match(hold, "reason", {
    paused: ({ rule }) => (rule === undefined ? "all rules are paused" : "its rule is paused"),
    limit: () => "a budget is spent, and a card will ask whether to go on",
    quota: ({ quota }) => `its goal has used its ${describeAllowance(quota)} for today`,
    outage: ({ outage, fallback }) => {
      if (!fallback) return describeOutage(outage);
      const other = fallback.outage ? describeOutage(fallback.outage) : `${fallback.agent} awaits ${fallback.card}`;
      return `${describeOutage(outage)}, and the fallback ${other}`;
    },
    "worker-absent": ({ isPinned, host, error }) => {
      const absence = isPinned
        ? `its session is on the worker ${host}, which is not there`
        : `no worker is there for ${quoted(host)}`;
      return error ? `${absence}: ${error}` : absence;
    },
    "worker-full": ({ host }) => `${host} has no free slot`,
    probing: ({ agent }) => `one round is testing whether ${agent} works again`,
    elsewhere: ({ lack }) => describeUnmetRequirement(lack),
    lacking: ({ lack }) => describeUnmetRequirement(lack),
    "directory-busy": ({ holder, directory }) => `${holder} is writing in ${directory}`,
    "directory-kept": ({ holder, directory }) =>
      sentences(
        `${holder} has left uncommitted changes in ${directory},`,
        "and keeps it until it is answered or stopped",
      ),
    attached: ({ by, holder }) => `${by} is attached to ${holder}`,
    "session-busy": ({ holder }) => `${holder} is still running in its session`,
    "open-cards": ({ limit }) => `its rule has ${plural(limit, "open card")}, and new tasks wait for an answer`,
    parallel: ({ limit }) => `its rule runs at most ${plural(limit, "round")} at once`,
    capacity: ({ limit }) => `at most ${plural(limit, "round")} may run at once`,
  });
}

function describeOutage({ id, until, error }: Outage): string {
  return `${id} is held until ${localTime(until)} (${error})`;
}

export function describeEnd(reason: EndReason): string {
  return match(reason, "cause", {
    person: ({ by }) => `stopped by ${by}`,
    limit: ({ card }) => `stopped at the limit on ${card}`,
    expired: ({ card }) => `${card} expired without an answer`,
    "subject-closed": () => "its subject was closed",
    goal: ({ what }) => GOAL_ENDS[what],
    "pull-closed": () => "its pull request was closed",
    "rule-removed": () => "its rule was removed or renamed",
    error: ({ error }) => error ?? "the agent reported failure",
    retries: ({ error }) => `every retry failed; last: ${error ?? "its runner was lost"}`,
  });
}

export function describeMiss(miss: FilterMiss, event: EventRow, data: unknown): string {
  const { type, actor = "nobody", standing, echoOf } = event;
  return match(miss, "condition", {
    types: ({ types }) =>
      types.length === 0 ? `a ${type} starts only a rule that names it in "types"` : `its type is not ${oneOf(types)}`,
    where: ({ path, wanted }) => {
      const found = data === undefined ? undefined : valuesAt(data, path);
      const instead = found && (found.length === 0 ? "missing" : show(found.slice(0, 5)).join(", "));
      return describeUnwanted(path, wanted, instead);
    },
    thread: () => (event.inThread === "own" ? "it is autoloop's own comment" : "it answered a question"),
    echoes: () => `it is ${echoOf}'s own doing, and the rule does not set "echoes"`,
    from: ({ from }) => {
      if (from !== "members") return `${actor} is not in the rule's "from"`;
      return `${actor} is ${standing === "bot" ? "a bot" : "not known to be a member"}, and "from" is "members"`;
    },
  });
}

/** Explains why an event whose data is no longer stored missed a rule, by listing all of the rule's conditions. */
export function describeUnknownMiss(where: Record<string, Wanted[]>): string {
  const failures = Object.entries(where).map(([path, wanted]) => describeUnwanted(path, wanted));
  return failures.join(", or ") || "it did not meet the rule's conditions";
}

export function describeUsage({ tokens, usd, estimated }: Usage = {}): string | undefined {
  const parts = [
    tokens !== undefined && plural(tokens, "token"),
    usd !== undefined && `${formatUsd(usd)}${estimated ? " estimated" : ""}`,
  ];
  return parts.filter(Boolean).join(", ") || undefined;
}

function show(values: unknown[]): string[] {
  return values.map((value) => shorten(JSON.stringify(value), 80));
}

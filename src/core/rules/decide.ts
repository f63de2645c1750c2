import { liftLimit, notify, withdrawNotice } from "../cards/lifecycle.js";
import { Refused, type Deciders, type Decision } from "../handlers.js";
import { isTaskId } from "../ids.js";
import { conditionReached, dailyConditionReached } from "../limits/budgets.js";
import { offerDesktop, setChannels } from "../outbox/decide.js";
import { revokeLinks } from "../outbox/links.js";
import { forgetRemovedSources } from "../sources/handlers.js";
import type { State } from "../state.js";
import { endTask } from "../tasks/lifecycle.js";
import type { RulesCommand } from "./commands.js";
import { requireAnyRule } from "./queries.js";
import { EVERY_RULE, type RuleRow } from "./rows.js";
import { isSchedule, type Rule } from "./rule.js";
import { DESKTOP } from "./settings.js";

export const rulesDeciders: Deciders<RulesCommand> = {
  "load-rules": loadRules,
  "reject-rules": rejectRules,
  pause: (state, { rule, by }) => pauseRules(state, by, rule),
  *resume(state, { rule, by, keepOwn }) {
    if (rule !== undefined) {
      requireAnyRule(state, rule);
      if (state.find("pauses", EVERY_RULE)) throw new Refused({ code: "all-paused", rule });
    }
    const paused = state.pauses().some(({ id }) => (rule === undefined && !keepOwn) || id === (rule ?? EVERY_RULE));
    if (paused) yield { type: "work.resumed", rule, by, keepOwn };
    yield* withdrawNotice(state, "restored");
  },
};

/** Pauses one rule, or with no `rule`, all of them. */
export function* pauseRules(state: State, by: string, rule?: string): Decision {
  if (rule !== undefined) requireAnyRule(state, rule);
  if (!state.find("pauses", rule ?? EVERY_RULE)) yield { type: "work.paused", rule, by };
}

/** Replaces the rules of one origin, and brings schedules, tasks, cards, sources and channels into line with them. */
function* loadRules(state: State, command: RulesCommand & { type: "load-rules" }): Decision {
  const { origin, fingerprint, files, firstSlots } = command;
  const { channels = [], ...ruleSet } = command.ruleSet;
  const known = state.find("origins", origin);
  if (known?.fingerprint === fingerprint && !known.problems) return;

  const active = new Map(state.activeRules().map((row) => [row.id, row]));
  for (const { name } of ruleSet.rules) {
    const owner = active.get(name)?.origin ?? origin;
    if (owner !== origin) throw new Refused({ code: "rule-taken", rule: name, origin: owner });
  }

  const rules = ruleSet.rules.map((rule) => ({ version: nextVersionOf(state.find("rules", rule.name), rule), rule }));
  for (const rule of ruleSet.rules) {
    const before = state.find("rules", rule.name);
    if (before) yield* revokeLinks(state, before.rule, rule);
  }
  yield { type: "rules.loaded", origin, fingerprint, files, ...ruleSet, rules };
  yield* withdrawNotice(state, `rules:${origin}`);

  for (const { rule, at } of firstSlots) {
    // An unchanged schedule keeps its slot, so an edit neither skips a run nor repeats one.
    const unchanged = isSame(active.get(rule)?.rule.when, state.get("rules", rule).rule.when);
    if (!unchanged) yield { type: "schedule.set", rule, nextAt: at };
  }
  for (const [name, before] of active) {
    const { removed, rule } = state.get("rules", name);
    if (isSchedule(before.rule.when) && (removed || !isSchedule(rule.when))) yield { type: "schedule.set", rule: name };
    if (removed) yield* stopRemovedRule(state, name);
    else if (!isSame(before.rule.conditions, rule.conditions)) yield* liftRaisedLimits(state, rule);
  }
  yield* liftRaisedDailyLimits(state);
  if ([...active.keys()].some((name) => state.get("rules", name).removed)) yield* dropUnwantedEvents(state);
  yield* forgetRemovedSources(state, known?.loaded?.sources ?? []);
  yield* setChannels(state, origin, channels);
  yield* offerDesktop(state, state.find("channels", DESKTOP.name) !== undefined);
}

function* stopRemovedRule(state: State, rule: string): Decision {
  for (const task of state.unfinishedTasks({ rule })) yield* endTask(state, task, "stopped", { cause: "rule-removed" });
  yield* withdrawNotice(state, `lacking:${rule}`);
}

/** Withdraws the cards of the tasks that are under their limits again, now that the rule's limits have changed. */
function* liftRaisedLimits(state: State, rule: Rule): Decision {
  for (const id of state.unfinishedTasks({ rule: rule.name })) {
    const task = state.get("tasks", id);
    const card = task.waitingOn.find((each) => state.get("cards", each).topic.about === "condition");
    if (card && !conditionReached(rule, task)) yield* liftLimit(state, card);
  }
}

function* liftRaisedDailyLimits(state: State): Decision {
  for (const { id, topic } of state.openCardsInGroup("daily"))
    if (topic.about === "daily" && !dailyConditionReached(state, topic.scope, topic.date)) yield* liftLimit(state, id);
}

/** Drops each event held at the hop limit whose rules have all been removed. */
function* dropUnwantedEvents(state: State): Decision {
  for (const { card, waiter } of state.heldEvents()) {
    if (isTaskId(waiter) || state.get("events", waiter).matched.some((rule) => !state.get("rules", rule).removed))
      continue;
    yield { type: "event.dropped", event: waiter, card };
    if (state.waitsOn(card, 1).length === 0)
      yield { type: "card.withdrawn", card, task: state.get("cards", card).task, cause: "resolved" };
  }
}

function nextVersionOf(known: RuleRow | undefined, rule: Rule): number {
  if (!known) return 1;
  return isSame(known.rule, rule) ? known.version : known.version + 1;
}

function* rejectRules(state: State, command: RulesCommand & { type: "reject-rules" }): Decision {
  const { origin, fingerprint, files, problems } = command;
  const known = state.find("origins", origin);
  if (known?.fingerprint === fingerprint && isSame(known.problems, problems)) return;
  yield { type: "rules.rejected", origin, fingerprint, files, problems };
  yield* notify(state, { about: "rules-rejected", problems }, {}, `rules:${origin}`);
}

function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

// What must be true of any log, however it came about.
import assert from "node:assert/strict";
import { isAttachment } from "../../src/core/attachments/holds.js";
import { holdsNoTask } from "../../src/core/cards/topics.js";
import { isUncharged } from "../../src/core/rounds/results.js";
import { hasEnded } from "../../src/core/tasks/rows.js";
import { findDivergentTables } from "../../src/store/rebuild.js";
import { revisionOf } from "../../src/core/outbox/rows.js";

export const LIMITS = { concurrency: 3, hops: 1, chainRounds: 6, subjectRoundsPerHour: 5, dailyUsd: 6 };

const unique = (values, what) => assert.equal(new Set(values).size, values.length, what);

export function checkAlways(simulation) {
  const { state } = simulation.store;
  const running = state.runningJobs();
  const unattended = running.filter((job) => !isAttachment(job));
  assert.ok(unattended.length <= LIMITS.concurrency, "no more rounds than the concurrency");
  unique(
    running.flatMap(({ session }) => session ?? []),
    "one live round per session",
  );
  unique(
    running.map(({ task }) => task),
    "one live round per task",
  );
  unique(
    running.flatMap(({ directory, access, cloned }) => (directory && !cloned && access !== "read" ? directory : [])),
    "one writer per directory",
  );

  const live = simulation.rows("tasks", "WHERE live IS NOT NULL");
  unique(
    live.flatMap(({ rule, subject, source }) => (subject ? `${rule}/${source}/${subject}` : [])),
    "one unfinished task per rule and subject",
  );
  for (const task of live) {
    assert.equal(
      unattended.some((round) => round.task === task.id && round.id !== task.stoppedRound),
      task.state === "running",
      "only a running task has a round",
    );
    assert.equal(
      state.find("deadlines", `task:${task.id}`) !== undefined,
      task.state === "sleeping",
      "only a sleeper has a timer",
    );
    assert.equal(task.waitingOn.length > 0, task.state === "awaiting", "only an awaiting task has cards");
    assert.ok(
      task.waitingOn.every((card) => state.get("cards", card).state === "open"),
      "nothing awaits a closed card",
    );
    assert.ok(!(task.subjectClosed && task.state === "awaiting"), "nobody is asked about a closed subject");
    assert.ok(!state.get("rules", task.rule).removed, "a removed rule has no tasks");
  }
  for (const card of simulation.rows("cards", "WHERE open = 1")) {
    assert.ok(
      card.topic.kind === "notice" || holdsNoTask(card.topic) || state.waitsOn(card.id, 1).length > 0,
      "an open card has something waiting on it",
    );
  }
  for (const { id, state: standing, task, lease, card, mine, after, evidence } of simulation.rows("todos")) {
    assert.deepEqual(
      live.filter(({ todo }) => todo === id).map((each) => each.id),
      task ? [task] : [],
      "a todo has at most one task, and knows it",
    );
    assert.equal(standing === "claimed", (task ?? lease ?? card) !== undefined, "only a claimed todo has a holder");
    assert.ok(!card || state.get("cards", card).state === "open", "no todo awaits a closed card");
    if (mine || (standing !== "claimed" && standing !== "done")) continue;
    assert.ok(
      after.every((other) => ["done", "dropped"].includes(state.get("todos", other).state)),
      "a todo follows what it needs",
    );
    assert.ok(
      standing !== "done" || state.get("tasks", evidence.task).evidence.exitCode === 0,
      "a todo that is done has passed verify",
    );
  }
  for (const chain of simulation.rows("chains")) {
    assert.ok(chain.rounds <= LIMITS.chainRounds + chain.extraRounds, "a chain stays within its budget");
  }
}

/** Every task has ended or rests where a person can see it. */
export function checkAtRest(simulation) {
  const { state } = simulation.store;
  for (const task of simulation.rows("tasks", "WHERE live IS NOT NULL")) {
    const { cwd = "", limits } = state.get("rules", task.rule).rule;
    const isKeptOut = state.directoryKeepers(task.directory ?? cwd).some((keeper) => keeper.state === "awaiting");
    const decisions = state.openCards().filter(({ rule, topic }) => rule === task.rule && topic.kind !== "notice");
    const isBehindCards = task.state === "queued" && (isKeptOut || decisions.length >= limits.openCards);
    assert.ok(task.state === "awaiting" || isBehindCards, `${task.id} is stuck as ${task.state}`);
  }
}

export function checkHistory(simulation) {
  const { state, log } = simulation.store;
  const facts = [...log.after(0)];
  const ofType = (...types) => facts.filter(({ type }) => types.includes(type));

  for (const fact of simulation.acknowledged)
    assert.deepEqual(facts[fact.seq - 1], fact, "what was acknowledged is in the log");
  unique(
    ofType("event.received").flatMap(({ source, key }) => (key ? `${source}/${key}` : [])),
    "a repeated key starts nothing",
  );
  unique(
    ofType("card.answered", "card.withdrawn").map(({ card }) => card),
    "a card closes once",
  );
  unique(
    ofType("round.finished").map(({ round }) => round),
    "a round has one result",
  );
  const takenBack = ofType("task.reopened").map(({ task, seq, at, cause }) => {
    const ending = ofType("task.ended").findLast((fact) => fact.task === task && fact.seq < seq);
    const isEarly = ending.reason?.cause === "expired" && ending.at > at;
    assert.ok(cause !== "clock" || isEarly, "without a person, only an expiry by a wrong clock is taken back");
    return ending;
  });
  const endings = ofType("task.ended").filter((fact) => !takenBack.includes(fact));
  unique(
    endings.map(({ task }) => task),
    "a task ends once",
  );

  for (const { task: id, seq } of endings) {
    assert.ok(
      !ofType("round.started", "event.routed").some((fact) => fact.task === id && fact.seq > seq),
      "an ended task gets nothing",
    );
  }
  for (const { card, task: id, seq } of ofType("card.answered")) {
    if (state.get("cards", card).topic.about !== "question") continue;
    const task = state.get("tasks", id);
    const resumed = ofType("round.started").some((fact) => fact.task === id && fact.seq > seq);
    assert.ok(resumed || task.news.answered?.includes(card), "an answer is resumed with, or still kept");
  }
  for (const round of ofType("round.started")) {
    assert.ok(
      round.hops <= LIMITS.hops + state.get("chains", round.chain).extraHops,
      "no round runs past the hop limit",
    );
  }
  for (const { task, seq } of ofType("lesson.kept")) {
    const verdicts = ofType("verify.finished").filter((fact) => fact.task === task && fact.seq < seq);
    assert.deepEqual(
      verdicts.slice(-2).map(({ exitCode }) => exitCode),
      [1, 0],
      "a lesson follows a failure that was put right",
    );
  }
  checkBudgets(simulation, facts);
  checkChainsEnd(simulation, facts);
  checkActions(simulation, facts);
  checkCopies(simulation, facts);
  checkDeliveries(simulation);
  assert.deepEqual(findDivergentTables(simulation.store), [], "a rebuild gives the same tables");
}

/** Counted afresh from the facts: no round starts past the day's spend or its subject's rate, unless a person said so. */
function checkBudgets({ store: { state } }, facts) {
  const spentUsd = new Map();
  let starts = [];
  for (const [index, fact] of facts.entries()) {
    if (/^(chain|day|subject|task)\.extended$/.test(fact.type)) {
      const isRenewal = /^(chain|task)/.test(fact.type) && followsSayOrRetry(facts, index);
      const [last, beforeLast] = [facts[index - 1], facts[index - 2]];
      // The option that names the day's biggest spender first pauses that rule.
      const isAnswer =
        last.type === "work.paused"
          ? beforeLast.option === `continue without ${last.rule}`
          : last.option === "continue";
      assert.ok(isRenewal || isAnswer, "only a person extends a budget");
    }
    if (fact.type === "day.extended" && fact.scope === "") spentUsd.delete(fact.date);
    if (fact.type === "subject.extended")
      starts = starts.filter(({ subject }) => subject !== `${fact.source}/${fact.subject}`);
    if (fact.type === "clock.corrected") {
      const { from, at: now, fromDate, date } = fact;
      starts = starts.map((start) => (start.at > now ? { ...start, at: start.at - (from - now) } : start));
      if (fromDate > date) {
        spentUsd.set(date, (spentUsd.get(date) ?? 0) + (spentUsd.get(fromDate) ?? 0));
        spentUsd.delete(fromDate);
      }
    }
    if (fact.type === "round.finished") {
      const { date } = state.get("rounds", fact.round);
      spentUsd.set(date, (spentUsd.get(date) ?? 0) + (fact.usage?.usd ?? 0));
      if (isUncharged(fact.outcome, fact.usage)) starts = starts.filter(({ round }) => round !== fact.round);
    }
    if (fact.type !== "round.started") continue;
    assert.ok((spentUsd.get(fact.date) ?? 0) < LIMITS.dailyUsd, `${fact.round} began past the day's spend`);
    const task = state.get("tasks", fact.task);
    if (task.subject === undefined || task.scheduled) continue;
    const subject = `${task.source}/${task.subject}`;
    starts = [...starts.filter(({ at }) => at > fact.at - 3_600_000), { ...fact, subject }];
    const ofSubject = starts.filter((start) => start.subject === subject);
    assert.ok(ofSubject.length <= LIMITS.subjectRoundsPerHour, `${fact.round} began past its subject's rate`);
  }
}

/** Counted afresh from the facts: a message or a retry fills a chain's budget up, and adds nothing beyond that. */
function checkChainsEnd({ store: { state } }, facts) {
  const left = new Map();
  const add = (chain, rounds) => left.set(chain, (left.get(chain) ?? LIMITS.chainRounds) + rounds).get(chain);
  for (const [index, fact] of facts.entries()) {
    if (fact.type === "round.started") assert.ok(add(fact.chain, -1) >= 0, "a chain ends with its budget");
    if (fact.type === "round.finished" && isUncharged(fact.outcome, fact.usage))
      add(state.get("rounds", fact.round).chain, 1);
    if (fact.type !== "chain.extended" || fact.rounds === 0) continue;
    const rounds = add(fact.chain, fact.rounds);
    if (followsSayOrRetry(facts, index)) assert.equal(rounds, LIMITS.chainRounds, "a renewal gives a chain one budget");
  }
}

function followsSayOrRetry(facts, index) {
  const isPartOfIt = ({ type }) => ["card.withdrawn", "event.routed", "task.extended"].includes(type);
  const { type, cause, retryOf } = facts.slice(0, index).findLast((fact) => !isPartOfIt(fact));
  return type === "message.sent" || retryOf !== undefined || (type === "task.reopened" && cause !== "clock");
}

/** An event that a rule took is worked through, still waiting, handed on, or dropped for a reason in the log. */
function checkDeliveries(simulation) {
  const { state } = simulation.store;
  const deliveries = simulation.rows("deliveries");
  // If the rule that a script's question was to start is gone, a notice says so.
  const orphans = simulation.rows("cards").flatMap(({ topic }) => (topic.about === "rule-gone" ? topic.card : []));
  for (const event of simulation.rows("events").filter(({ heldBy, key }) => !heldBy && !orphans.includes(key))) {
    for (const rule of event.matched) {
      assert.ok(
        deliveries.some((each) => each.event === event.id && each.rule === rule),
        `${event.id} never reached ${rule}`,
      );
    }
  }
  for (const delivery of deliveries.filter(({ superseded, unmatched }) => !superseded && !unmatched)) {
    const task = state.get("tasks", delivery.task);
    if (delivery.id <= task.cursor || task.goal || !hasEnded(task) || task.state === "stopped") continue;
    const wasGiven = simulation.rows("rounds").some((round) => round.task === task.id && round.through >= delivery.id);
    const isHandedOn = deliveries.some((other) => other.event === delivery.event && other.task === task.next);
    const isMoot = deliveries.some((other) => other.task === task.id && other.closes && other.id > delivery.id);
    assert.ok(
      wasGiven !== isHandedOn || (isMoot && !isHandedOn),
      `${delivery.event} was lost or repeated by ${task.id}`,
    );
  }
}

/** An action runs only after approval of that very action, by a person or in advance, and at most once. */
function checkActions({ store: { state } }, facts) {
  const started = facts.filter(({ type }) => type === "action.started");
  unique(
    started.map(({ action }) => action),
    "an action runs at most once",
  );
  for (const { action, seq } of started) {
    const decisions = facts.filter((fact) => fact.action === action && /approved|rejected/.test(fact.type));
    assert.deepEqual(
      decisions.map((fact) => [fact.type, fact.seq < seq]),
      [["action.approved", true]],
    );
    const before = facts[decisions[0].seq - 2];
    const isByCard =
      before.type === "card.answered" &&
      before.option === "approve" &&
      state.get("cards", before.card).topic.action === action;
    assert.ok(
      isByCard || (before.type === "action.proposed" && before.proposal.verdict === "auto"),
      `${action} had no approval`,
    );
  }
}

/** While its channel lasts, a copy shows its card as it is, or is due to. */
function checkCopies(simulation, facts) {
  for (const { id, card, channel, due } of simulation.rows("copies")) {
    const own = facts.filter(({ copy }) => copy === id);
    const wasRemoved = facts.some(
      ({ type, name, seq }) => type === "channel.removed" && name === channel && seq > own[0].seq,
    );
    const shown = own.findLast(({ revision }) => revision !== undefined)?.revision;
    assert.ok(
      wasRemoved || due !== undefined || shown === revisionOf(simulation.store.state.get("cards", card)),
      `${card} is stale in ${channel}`,
    );
  }
}

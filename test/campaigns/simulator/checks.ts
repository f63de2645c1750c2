// What only whole hubs can be asked. What holds of any log is in support/promises.ts.
import assert from "node:assert/strict";
import { join } from "node:path";
import { ASK_SOURCE } from "../../../src/core/outside/types.js";
import { startCandidates } from "../../../src/core/tasks/queue.js";
import { hasEnded, isJobStopped } from "../../../src/core/tasks/rows.js";
import { TABLES } from "../../../src/store/layout.js";
import { Store } from "../../../src/store/store.js";

const HOUR_MS = 3_600_000;
/** Hubs let the clock step back by a minute, and it may do so several times. */
const UNNOTICED_MS = HOUR_MS / 4;

/** A hub must read what a connection that has never read anything does, whatever it keeps in memory. */
export function checkView(life, { engine: { store } }, isInSnapshot) {
  const fresh = new Store(store.file);
  const compare = () => {
    assert.equal(store.log.lastSeq(), fresh.log.lastSeq());
    for (const table of TABLES) {
      const rows = fresh.tables.select(table, "ORDER BY id");
      // Also the rows that have gone since, which a cache is the likeliest to keep.
      const ids = life.idsSeen.get(table) ?? new Set();
      life.idsSeen.set(table, ids);
      for (const { id } of rows) ids.add(id);
      for (const id of ids) same(({ state }) => state.find(table, id), `${table} ${id}`);
    }
    for (const table of ["events", "tasks", "rounds", "actions", "cards", "copies", "todos", "lessons", "messages"])
      same(({ state }) => state.nextNumber(table), `the next of ${table}`);
    for (const question of ["activeRules", "pauses", "runningJobs", "openCards", "channels", "openGoals"])
      same(({ state }) => state[question](), question);
    for (const { key } of fresh.tables.select("cards", ""))
      if (key) same(({ state }) => state.openCard(key), `the card with the key ${key}`);
    same(({ state }) => state.directoryKeepers(join(life.folder, "app")), "who keeps the directory");
    same(({ state }) => [...startCandidates(state)], "the queue");
  };
  const same = (read, what) =>
    assert.equal(JSON.stringify(read(store)), JSON.stringify(read(fresh)), `a hub's view of ${what} is current`);
  try {
    fresh.snapshot(() => (isInSnapshot ? store.snapshot(compare) : compare()));
  } finally {
    fresh.close();
  }
}

/** After a lull, a hub that serves has left nothing undone, although nobody has prompted it. */
export function checkNothingIsDue(life, { engine }) {
  const { state } = life.observer;
  for (const task of startCandidates(state))
    assert.doesNotMatch(engine.admission(task).reason, /^(go|limit)$/, `${task.id} is left in the queue`);
  for (const { id, at } of life.rows("deadlines")) assert.ok(at > engine.now() - 2, `${id} is overdue`);
  checkNothingIsPutOff(life, engine.now());
  for (const job of state.runningJobs())
    assert.ok(!isJobStopped(state.get("tasks", job.task), job), `${job.id} was not stopped`);
}

/** Whatever the clock has done, no wait ends later than the longest of its kind would if it began now. */
function checkNothingIsPutOff({ rows }, now) {
  const waits = [
    ...rows("deadlines"),
    ...rows("copies").map(({ id, retryAt }) => ({ id: `copy ${id}`, at: retryAt })),
    ...rows("channels").map(({ id, outage }) => ({ id, at: outage?.retryAt })),
    ...rows("subjects").map(({ id, roundStarts }) => ({ id, at: Math.max(...roundStarts) })),
  ];
  for (const { id, kind, at = now } of waits) {
    const longestMs = (kind === "card" || kind === "goal" ? 24 : 2) * HOUR_MS;
    assert.ok(at <= now + longestMs + UNNOTICED_MS, `${id} goes on from the true time`);
  }
}

/** An edit that is not in force, the jobs if some have nobody at work on them, and the copies that were due by this time. */
export function unattended({ observer: { state }, runners, rows, record }, time) {
  const jobs = state.runningJobs();
  const copies = rows("copies", "WHERE due IS NOT NULL").filter(
    ({ channel, retryAt = 0 }) => Math.max(retryAt, state.get("channels", channel).outage?.retryAt ?? 0) <= time,
  );
  const edit = record.latestRules === record.loadedRules ? [] : (record.latestRules ?? []);
  return [edit, ...(jobs.length > runners.working.size ? jobs : []), ...copies].flat();
}

export function checkEnd(life) {
  const { observer, record, chat, facts } = life;
  const { state } = observer;
  assert.equal(record.loadedRules, record.latestRules, "the rules in force are those last saved");
  assert.deepEqual([...record.agents], [], "no agent is left running");
  assert.deepEqual(chat.presses, [], "every press was heard");

  for (const [number, { id }] of record.receipts)
    assert.deepEqual(observer.log.body(state.get("events", id).seq), record.sent.get(number).data);
  for (const { id, event, task, superseded } of life.rows("deliveries")) {
    if (!superseded && id <= state.get("tasks", task).cursor)
      assert.ok(record.told.has(`${task}/${event}`), `${event} counts as worked through, so an agent has seen it`);
  }
  for (const { id, task: asker } of life
    .rows("cards")
    .filter(({ topic, answer }) => answer && topic.about === "question")) {
    const task = state.get("tasks", asker);
    const isKept =
      task.news.answered?.includes(id) && (task.state === "stopped" || task.state === "failed" || !hasEnded(task));
    assert.ok(record.told.has(`${asker}/${id}`) || isKept, `the answer to ${id} reached an agent, or waits in sight`);
  }
  for (const { id, answer } of life.rows("cards").filter(({ topic }) => topic.about === "outside-question")) {
    const events = life.rows("events").filter(({ source, key }) => source === ASK_SOURCE && key === id);
    assert.deepEqual(
      events.map(({ actor }) => actor),
      answer ? [answer.by] : [],
      "a script's question is answered by one event",
    );
  }

  assert.deepEqual(life.rows("copies", "WHERE due IS NOT NULL"), [], "no message is left unsent");
  const shown = new Set([...chat.messages.values()].map(({ chat: place, message }) => `${place}/${message.card.id}`));
  for (const { id: name, channel, setSeq } of state.channels()) {
    // "chat" is there from the start, and takes every rule's cards.
    const opened = facts.filter(
      ({ type, seq, rule }) => type === "card.opened" && (name === "chat" || (seq > setSeq && rule !== "echo")),
    );
    for (const { card } of opened.filter((fact) => state.get("cards", fact.card).state === "open"))
      assert.ok(shown.has(`${channel.options.chat}/${card}`), `${card} is open, so it has reached ${name}`);
  }
}

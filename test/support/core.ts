import { onTestFinished } from "vitest";
import { compileValue } from "../../src/config/compile.js";
import { admit } from "../../src/core/admission.js";
import { ruleOfTask } from "../../src/core/rules/effective-rule.js";
import { withClockCorrection } from "../../src/hub/engine/clock-correction.js";
import { startTasks } from "../../src/hub/engine/dispatch.js";
import { readReply } from "../../src/agents/reply.js";
import { Store } from "../../src/store/store.js";
import { IN_MEMORY } from "../../src/system/home.js";
import { dayOf } from "../../src/hub/engine/days.js";

export const START = Date.parse("2027-01-04T12:00:00Z");

export const rule = (fields = {}) => ({ name: "work", when: { source: "cli" }, to: "fn", ...fields });

export function loadCommand(rules, settings = {}) {
  const compiled = compileValue({ ...settings, rules }, ["fn", "other"]);
  if (compiled.problems) throw new Error(JSON.stringify(compiled.problems));
  return { type: "load-rules", origin: "library", ...compiled, firstSlots: [] };
}

/** The real core on a real store, with a clock that moves only when told to. Each verb returns the facts decided. */
export function given(rules = [rule()], settings = {}) {
  const store = new Store(IN_MEMORY);
  onTestFinished(() => store.close());
  const { state } = store;
  const write = (work) => {
    store.tryWrite((execute) => work(withClockCorrection(state, execute)));
    return store.appended;
  };
  const place = (task) => core.place ?? { directory: task.directory ?? ruleOfTask(state, task).cwd };

  const today = () => dayOf(core.now, "UTC");

  const core = {
    store,
    state,
    now: START,
    place: undefined,
    when: (command) => write((execute) => execute(command, core.now)),
    load: (next, nextSettings = settings) => core.when(loadCommand(next, nextSettings)),
    emit: (event = {}) => core.when({ type: "receive-event", event: { source: "cli", type: "poke", ...event } }),
    dispatch: () => write((execute) => startTasks(execute, { state, place, now: core.now, today })),
    finish: (round, result) => core.when({ type: "finish-round", round, result }),
    reply: (round, reply = {}, extra = {}) => core.finish(round, { ...readReply(reply), ...extra }),
    answer: (card, option, text) => core.when({ type: "answer-card", card, option, text, by: "ann" }),
    wait(ms) {
      core.now += ms;
      return core.when({ type: "fire-timers" });
    },
    /** Starts rounds and ends each with `replyTo(round)` until nothing more starts. Returns how many ran. */
    runAll(replyTo) {
      for (let rounds = 0; rounds < 1000; rounds += 1) {
        core.wait(0);
        while (core.dispatch().length > 0);
        const [round] = state.runningRounds();
        if (!round) return rounds;
        const { verification, ...reply } = replyTo(round);
        core.reply(round.id, reply, { verification });
      }
      throw new Error("The work does not end");
    },
    task: (id) => state.get("tasks", id),
    card: (id) => state.get("cards", id),
    admission: (id) => admit(state, core.task(id), place(core.task(id)), core.now, today()),
    openCards: () => store.tables.select("cards", "WHERE open = 1"),
    pending: (id) => state.deliveriesAfter(id, core.task(id).cursor, Infinity).map(({ event }) => event),
  };
  core.load(rules);
  return core;
}

export const types = (facts) => facts.map((fact) => fact.type);

export const ASK = { ask: { title: "Colour?", options: ["Blue", "Green"] } };

export function refusalOf(act) {
  try {
    act();
  } catch (error) {
    return error.refusal;
  }
  return undefined;
}

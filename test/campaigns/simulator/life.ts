// One home, from its first rules file through a time of troubles to rest.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { findDivergentTables } from "../../../src/store/rebuild.js";
import { Store } from "../../../src/store/store.js";
import { checkAlways, checkAtRest, checkHistory } from "../../support/promises.js";
import { ACTS, unblock, weightsOfActs } from "./acts.js";
import { Chat } from "./chat.js";
import { checkEnd, checkNothingIsDue, checkView, unattended } from "./checks.js";
import { Conversations } from "./conversations.js";
import { HubProcess } from "./hubs.js";
import { machine } from "./machine.js";
import { Record } from "./record.js";
import { editRules } from "./rules.js";
import { Runners } from "./runners.js";

/** More than any timer that only looks again whether something is due. */
const MAX_RECHECK_MS = 61_000;
const MAX_TURNS_AT_ONCE = 20_000;
const MAX_WAITS_FOR_REST = 500;

export class Life {
  steps = 0;
  trace = [];
  facts = [];
  idsSeen = new Map();
  numbers = 0;
  /** No more faults. */
  isCalm = false;
  /** Agents always want another round and another event. */
  isGreedy = false;

  constructor(dice, parent, counts) {
    machine.reset();
    this.folder = mkdtempSync(join(parent, "life-"));
    Object.assign(this, { dice, counts, home: join(this.folder, "home"), record: new Record(this) });
    this.conversations = new Conversations(this);
    this.runners = machine.runners = new Runners(this);
    this.chat = machine.chat = new Chat(this);
    this.commitsPerMishap = dice.pick([10, 40, 150]);
    editRules(this, { isWhole: true });
    this.observer = new Store(join(this.home, "log.db"));
    /** One more writer, which holds the lock or slips a command in. */
    this.bystander = new Store(this.observer.file);
  }

  async live() {
    const { dice } = this;
    const weights = weightsOfActs(dice);
    const turnsPerAct = dice.pick([2, 5, 12]);
    for (let acts = 40 + dice.below(200); acts > 0;) {
      const name = dice.weighted(weights);
      const act = ACTS[name](this);
      if (!act) continue;
      await this.step(name, act);
      acts -= 1;
      this.count("acts");
      if (dice.oneIn(25)) await this.lull();
      while (!dice.oneIn(turnsPerAct + 1) && (await this.turn()));
    }
    await this.comeToRest();
    const all = { store: this.observer, rows: this.rows, acknowledged: this.facts };
    checkAtRest(all);
    checkHistory(all);
    checkEnd(this);
    this.conversations.checkEnd();
    this.checkViews();
  }

  close() {
    machine.reset();
    this.bystander.close();
    this.observer.close();
    rmSync(this.folder, { recursive: true });
  }

  rows = (table, clause = "") => this.observer.tables.select(table, clause);

  hubs = () => [...machine.processes].filter((each) => each instanceof HubProcess);

  serving = () => this.hubs().filter(({ hub }) => hub);

  unique() {
    return (this.numbers += 1);
  }

  count = (what) => {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  };

  fail(error) {
    this.failure ??= error;
  }

  /** Hubs rightly complain of a commit that was made to fail, of a stranger's press, and of a lock that is held. */
  failUnlessForeseen(error) {
    if (this.bystander.connection.database.inTransaction && error.message.includes("locked for a minute")) return;
    if (!/is full\. Free some space|^"stranger" tried to answer/.test(error.message)) this.fail(error);
  }

  crashed(hub, where) {
    this.trace.push(`  ${hub.name} dies ${where}`);
    this.count(`crashes ${where}`);
    this.hasCrashed = true;
  }

  /** One act from outside or one turn of a process, and then the checks. */
  async step(name, action) {
    this.steps += 1;
    this.trace.push(`${this.steps} +${machine.uptimeMs} ms: ${name}`);
    await action();
    const fresh = [...this.observer.log.after(this.facts.length)];
    for (const { seq, type, round, action: id, card, event, copy, task = "", outcome = "" } of fresh)
      this.trace.push(`  #${seq} ${type} ${round ?? id ?? card ?? event ?? copy ?? ""} ${task} ${outcome}`.trimEnd());
    if (this.failure) throw this.failure;
    this.facts.push(...fresh);
    if (fresh.length > 0) {
      this.observer.snapshot(() => {
        for (const fact of fresh) {
          this.count(fact.outcome ? `${fact.type} ${fact.outcome}` : fact.type);
          this.record.judge(fact);
          this.conversations.judge(fact);
        }
        checkAlways({ store: this.observer, rows: this.rows });
      });
    }
    this.conversations.judgeAgents();
    if (this.hasCrashed) assert.deepEqual(findDivergentTables(this.observer), [], "a rebuild gives the same tables");
    this.hasCrashed = false;
    if (this.dice.oneIn(150)) this.checkViews();
  }

  /** Lets some process go on. False if all are waiting. */
  async turn() {
    const turn = this.dice.pick(machine.ready());
    if (turn) await this.step(turn.owner.name, () => machine.run(turn));
    return turn !== undefined;
  }

  /** Lets this much time pass, and then everything happen that is due at once or within a moment. */
  async settle(ms) {
    machine.pass(ms);
    const until = machine.uptimeMs + 400;
    for (let turns = 0; ; turns += 1) {
      assert.ok(turns < MAX_TURNS_AT_ONCE, "no process spins");
      if (await this.turn()) continue;
      const next = Math.min(...machine.waiting().map(({ at }) => at));
      if (next > until) return;
      machine.pass(next - machine.uptimeMs);
    }
  }

  /** Nothing happens outside for a while, so a wake-up that was lost is not made good by the next. */
  async lull() {
    unblock(this);
    await this.settle(0);
    if (this.serving().length === 0) return;
    this.isCalm = true;
    // Only a jump of the clock may have to wait for a hub's regular look, which would hide any other delay.
    await this.settle(this.hasJumped ? MAX_RECHECK_MS : 5000);
    this.hasJumped = false;
    // A runner may be slow to start, and a channel that was let go is taken up after a while.
    const since = machine.now;
    for (let waits = 0; waits < 8 && unattended(this, since).length > 0; waits += 1) await this.settle(2500);
    assert.deepEqual(unattended(this, since), [], "a hub that serves sees to every edit, job and message");
    for (const { hub } of this.serving()) checkNothingIsDue(this, hub);
    this.count("lulls");
    this.isCalm = false;
  }

  async comeToRest() {
    const { dice, runners, observer } = this;
    Object.assign(this, { isCalm: true, isGreedy: dice.oneIn(5) });
    unblock(this);
    this.chat.setTrouble(undefined);
    editRules(this);
    await this.settle(0);
    const host =
      this.serving().find(({ hasFunction }) => hasFunction) ?? new HubProcess(this, "all", { hasFunction: true });
    while (!host.hub) await this.settle(1000);
    host.after(0, () => void host.hub.resume());

    for (let waits = 0; ; waits += 1) {
      assert.ok(waits < MAX_WAITS_FOR_REST, "every chain ends, and every message goes out");
      await this.settle(MAX_RECHECK_MS);
      while (runners.working.size > 0) {
        assert.ok((waits += 1) < MAX_WAITS_FOR_REST, "every chain ends");
        await this.step("finish", ACTS.finish(this));
        await this.settle(0);
      }
      if (observer.state.runningJobs().length > 0 || this.chat.presses.length > 0) continue;
      const copies = this.rows("copies", "WHERE due IS NOT NULL").map(({ retryAt = 0 }) => ({ at: retryAt }));
      const due = [...this.rows("deadlines", "WHERE kind != 'schedule'"), ...copies].map(({ at }) => at);
      if (due.length === 0) return;
      machine.now = Math.max(machine.now + 3_600_000, Math.min(...due));
    }
  }

  checkViews() {
    for (const { hub } of this.serving()) {
      checkView(this, hub, this.dice.oneIn(2));
      this.count("views compared");
    }
  }
}

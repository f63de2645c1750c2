// What the world outside the hubs has said, heard and run. The log is judged by it, and never the other way round.
import assert from "node:assert/strict";
import { basename } from "node:path";
import { outcomeOf } from "../../../src/core/rounds/results.js";
import { hasEnded } from "../../../src/core/tasks/rows.js";
import { writePrompt } from "../../../src/runner/prompt.js";
import { LIMITS } from "../../support/promises.js";
import { FORGES } from "./rules.js";

/** In every text that a sender chooses. No random id can hold it, and it would survive being made into a name. */
export const FOREIGN = "foreignword";

const jobOf = (folder) => basename(folder.path).split("-")[0];

export class Record {
  /** Events by their number, and the id under which each was acknowledged. */
  sent = new Map();
  receipts = new Map();
  /** Answers by who gave them. No name is used twice. */
  attempts = new Map();
  answeredCards = new Set();
  savedRules = new Set();
  results = new Map();
  /** The agents that are running now. */
  agents = new Set();
  lastAgentOf = new Map();
  /** `task/id` of every event and answer that an agent was given. */
  told = new Set();
  actionsRun = new Set();
  spentApprovals = new Set();

  constructor(life) {
    this.life = life;
  }

  /** Another connection's view, so it has only what is committed. */
  get state() {
    return this.life.observer.state;
  }

  eventAccepted(event, { id, duplicate }) {
    const { number } = event.data;
    const stored = this.state.find("events", id);
    assert.deepEqual(stored && this.life.observer.log.body(stored.seq), event.data, "an acknowledged event is stored");
    assert.equal(this.receipts.get(number)?.id ?? id, id, "a repeated key gives the first event's id");
    assert.ok(duplicate || !this.receipts.get(number)?.wasNew, "an event is new only once");
    this.receipts.set(number, { id, wasNew: !duplicate || this.receipts.get(number)?.wasNew });
    this.life.count(duplicate ? "repeats acknowledged" : "events acknowledged");
  }

  answerGiven(attempt) {
    this.attempts.set(attempt.by, attempt);
    return attempt;
  }

  answerAccepted({ by, card }) {
    assert.equal(this.state.get("cards", card.id).answer?.by, by, "an acknowledged answer is stored");
    assert.ok(!this.answeredCards.has(card.id), "a card takes one answer");
    this.answeredCards.add(card.id);
    this.life.count(by.startsWith("chat:") ? "presses acknowledged" : "answers acknowledged");
  }

  /** A notice or a question from a script. */
  cardAccepted({ id }, text) {
    const { topic } = this.state.find("cards", id) ?? {};
    // A later notice may have taken its place on the one card that stands for too many.
    assert.ok(
      topic?.text === text || topic?.about === "outside-overflow",
      "an acknowledged notice or question is stored",
    );
    this.life.count(`${topic.about}s acknowledged`);
  }

  /** With no rules, the file has a mistake. */
  rulesSaved(rules) {
    this.latestRules = rules && JSON.stringify(rules.map(({ name, prompt }) => [name, prompt]).toSorted());
    this.savedRules.add(this.latestRules);
  }

  /** Argv, environment, directory and branch are made from the plan without its context, and the prompt from all of it. */
  planned(launch) {
    const { context: _, grants: _grants, command: _command, proposal, ...plan } = launch.plan;
    const setting = { contextFile: "context.json", repliesBy: "fence", fence: "fence" };
    const prompt = plan.kind === "round" && writePrompt(launch.plan, setting);
    const text = JSON.stringify([prompt, { ...launch, plan }, proposal?.cwd, proposal?.env]);
    assert.ok(!text.includes(FOREIGN), `a sender's words are only in the context: ${text}`);
  }

  /** An agent or an attached person begins to use a session. Gives the function that ends that, and says if it was on. */
  sessionOpened(agent) {
    const { context, session, workspace } = agent;
    const writesIn = ({ workspace: place }) => place && !place.clone && place.access !== "read" && place.directory;
    for (const other of this.agents) {
      assert.notEqual(other.session, session, "one live agent per session");
      assert.notEqual(other.context.task, context.task, "one live agent per task");
      assert.ok(!writesIn(agent) || writesIn(other) !== workspace.directory, "one live writer per directory");
    }
    this.agents.add(agent);
    return () => this.agents.delete(agent);
  }

  agentBegan(agent) {
    const { context, session, workspace } = agent;
    const unattended = [...this.agents].filter(({ isAttached }) => !isAttached);
    assert.ok(unattended.length < LIMITS.concurrency, "no more live agents than the concurrency");
    const end = this.sessionOpened(agent);
    // A reviewer only reads the task's input again, so that does not count as given.
    if (context.review) return (this.life.count("reviews run"), end);

    for (const { id, source, data } of context.events) {
      if (source === "cli" && data.number) assert.deepEqual(data, this.sent.get(data.number).data);
      assert.ok(this.state.get("events", id).hops >= (data.hops ?? 0), "no hop goes uncounted");
    }
    for (const { card, by } of context.answers) assert.equal(this.attempts.get(by)?.card.id, card);
    for (const { id, card } of [...context.events, ...context.answers]) this.told.add(`${context.task}/${id ?? card}`);

    const last = this.lastAgentOf.get(context.task);
    if (context.answers.length > 0 && last?.agent === agent.agent) {
      assert.equal(session, last.session, "an answer resumes the session that asked");
      this.life.count("sessions resumed");
    }
    this.lastAgentOf.set(context.task, agent);
    this.life.conversations.agentBegan(agent);
    this.life.count(workspace ? "rounds run" : "functions run");
    return end;
  }

  actionRan(folder, command) {
    assert.ok(!this.actionsRun.has(jobOf(folder)), "an action runs at most once");
    this.actionsRun.add(jobOf(folder));
    const approvals = [...this.attempts.values()]
      .filter(
        ({ card, option, edit }) => card.kind === "approval" && option === 1 && (edit ?? card.command) === command,
      )
      .filter(({ card, by }) => this.state.get("cards", card.id).answer?.by === by)
      .map(({ card }) => card.id);
    if (command.startsWith("auto ")) approvals.unshift(command);
    const approval = approvals.find((each) => !this.spentApprovals.has(each));
    assert.ok(approval, `each run of "${command}" has an approval of its own, for just that text`);
    this.spentApprovals.add(approval);
    this.life.count("actions run");
  }

  resultSaved(folder, result) {
    this.results.set(jobOf(folder), result);
  }

  /** Called with each fact, after the step that committed it. */
  judge(fact) {
    if (fact.type === "card.answered") {
      const { card, option, edit, todo } = this.attempts.get(fact.by) ?? {};
      // Handing in one's own todo answers its card.
      const isTodos = todo && todo === this.state.get("cards", fact.card).topic.todo;
      assert.ok(isTodos || card?.id === fact.card, "only a person who may answers a card");
      if (!isTodos && card.kind !== "notice")
        assert.deepEqual([fact.position, fact.edit], [option, edit], "the answer is theirs");
    }
    // `do` loads the one rule that has its defaults.
    if (fact.type === "rules.loaded" && fact.origin !== "do") {
      this.loadedRules = JSON.stringify(fact.rules.map(({ rule }) => [rule.name, rule.prompt]).toSorted());
      assert.ok(this.savedRules.has(this.loadedRules), "only a person changes the rules");
    }
    if (fact.type === "event.received" && fact.subjectState === "closed" && FORGES.includes(fact.source)) {
      const other = this.state.latestTask(
        FORGES.find((name) => name !== fact.source),
        fact.subject,
      );
      if (other && !hasEnded(other)) this.life.count("namesakes left open");
    }
    if (fact.type === "task.reopened" && fact.agent) this.lastAgentOf.delete(fact.task);
    if (fact.event && fact.task) this.judgeDelivery(fact);
    if (fact.type === "round.finished") this.judgeRound(fact);
    if (fact.type === "action.finished") {
      const expected = this.results.get(fact.action)?.kind;
      if (expected) assert.equal(fact.outcome, expected, "an action's saved result is the one committed");
      if (this.actionsRun.has(fact.action)) assert.match(fact.outcome, /ran|unknown/, "what ran is never denied");
      else assert.notEqual(fact.outcome, "ran");
    }
  }

  /** Of any fact in which an event acts on a task. */
  judgeDelivery({ event, task }) {
    const [{ source }, { rule }] = [this.state.get("events", event), this.state.get("tasks", task)];
    if (FORGES.includes(source) && FORGES.includes(rule)) assert.equal(source, rule, "a subject belongs to its source");
  }

  judgeRound({ round, task, outcome, refusal }) {
    const result = this.results.get(round);
    if (result) assert.equal(outcome, refusal ? "malformed" : outcomeOf(result), "a saved result is the one committed");
    assert.ok(
      ![...this.agents].some(
        ({ context }) => context.task === task && context.round === this.state.get("rounds", round).number,
      ),
      "no agent outlives its round",
    );
    if (outcome === "session-lost") this.lastAgentOf.delete(task);
  }
}

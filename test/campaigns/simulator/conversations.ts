// What people have said to tasks and asked to have retried, and what of it the agents were given.
import assert from "node:assert/strict";
import { numberOf } from "../../../src/core/ids.js";
import { hasReturned } from "../../../src/core/rounds/results.js";
import { hasEnded } from "../../../src/core/tasks/rows.js";

const textsOf = (messages = []) => messages.map(({ text }) => text);

function setIn(map, key) {
  if (!map.has(key)) map.set(key, new Set());
  return map.get(key);
}

export class Conversations {
  /** By their text, which no two share: `{ by, task }`. A reply in a chat names no task. */
  said = new Map();
  /** The names of those who have asked for a retry, and `name/task` for each retry that the log has. */
  retriers = new Set();
  retries = new Set();
  /** For each task that has started another's work over, that other task. */
  startedOverFrom = new Map();
  // By task: the texts that the log has, that some agent was given, and that an agent has taken in for good.
  stored = new Map();
  given = new Map();
  takenIn = new Map();
  /** By session: the texts that it was given. */
  remembered = new Map();
  /** The tasks that were retried, and whose agent has not replied since. */
  retried = new Set();
  /** By task: what was so when its latest round began, and what that round's agent has been given. */
  rounds = new Map();
  begun = [];

  constructor(life) {
    this.life = life;
  }

  /** Gives the words of a new message. */
  say(by, task) {
    const text = `Words ${this.life.unique()}`;
    this.said.set(text, { by, task });
    return text;
  }

  messageAccepted(text) {
    assert.ok(
      this.life.rows("messages").some((row) => row.text === text),
      "an acknowledged message is stored",
    );
    this.life.count("messages acknowledged");
  }

  retryAccepted(by, { retried }) {
    const facts = [...this.life.observer.log.after(0)].filter((fact) => (fact.retryOf ?? fact).by === by);
    assert.deepEqual(
      facts.flatMap(({ type, task }) => (type.startsWith("task.") ? task : [])),
      retried.map(({ task }) => task),
      "an acknowledged retry is stored",
    );
    this.life.count("retries acknowledged");
  }

  /** Called with each fact, after the step that committed it. */
  judge(fact) {
    const { type, task } = fact;
    if (type === "message.sent") this.judgeMessage(fact);
    if (type === "task.created" && fact.retryOf) {
      this.judgeRetry(fact.retryOf.by, fact.retryOf.task, "started over");
      this.startedOverFrom.set(task, fact.retryOf.task);
    }
    if (type === "task.reopened" && fact.cause === "retry") {
      this.judgeRetry(fact.by, task, fact.stoppedRound ? "retried while stopping" : "retried");
      this.retried.add(task);
    }
    if (type === "task.ended" && this.rounds.has(task)) this.rounds.get(task).isStopped = true;
    if (type === "round.started") {
      const events = [...this.life.record.told].filter((key) => key.startsWith(`${task}/e`));
      const [stored, takenIn] = [[...setIn(this.stored, task)], new Set(setIn(this.takenIn, task))];
      this.rounds.set(task, { stored, takenIn, events: this.retried.has(task) ? events : [], messages: [] });
    }
    if (type === "round.finished") this.noteResult(fact);
  }

  judgeMessage({ task, by, text }) {
    const said = this.said.get(text);
    const isCopy = this.stored.get(this.startedOverFrom.get(task))?.has(text);
    assert.ok(said?.by === by && ((said.task ??= task) === task || isCopy), "only a person's words are a message");
    assert.ok(!setIn(this.stored, task).has(text), "a message is stored once");
    this.stored.get(task).add(text);
  }

  judgeRetry(by, task, what) {
    assert.ok(this.retriers.has(by) || this.life.record.attempts.has(by), "only a person retries a task");
    assert.ok(!this.retries.has(`${by}/${task}`), "a retry is done once");
    this.retries.add(`${by}/${task}`);
    this.life.count(what);
  }

  /** A round has taken in the messages that its agent reports, and after a reply all those that it began with. */
  noteResult({ round, task, outcome }) {
    const { messages, atStart = [], isStopped } = this.rounds.get(task);
    const { heard = 0, kind } = this.life.record.results.get(round) ?? {};
    const hasReplied = hasReturned(outcome) && !isStopped;
    // A program that fails without a reply may never have read its messages, so a retry must give them again.
    const hasReadAll = hasReplied && kind !== "failed";
    const taken = [...messages.filter(({ id }) => numberOf(id) <= heard), ...(hasReadAll ? atStart : [])];
    for (const text of textsOf(taken)) setIn(this.takenIn, task).add(text);
    if (hasReplied) this.retried.delete(task);
  }

  /** A function agent may begin in the step that commits its round, so it is judged after that step's facts. */
  agentBegan(agent) {
    this.begun.push(agent);
  }

  judgeAgents() {
    for (const agent of this.begun.splice(0)) {
      const { task, messages = [], earlierMessages, events } = agent.context;
      const round = this.rounds.get(task);
      round.atStart = messages;
      for (const message of messages) this.give(agent, message);
      for (const text of textsOf(earlierMessages)) setIn(this.remembered, agent.session).add(text);
      if (earlierMessages) this.life.count("earlier messages given");
      // A function remembers nothing between its calls.
      const known = agent.workspace
        ? setIn(this.remembered, agent.session)
        : new Set(textsOf([...messages, ...(earlierMessages ?? [])]));
      assert.deepEqual(
        round.stored.filter((text) => !known.has(text)),
        [],
        "a session has all of its task's messages",
      );
      const now = new Set(events.map(({ id }) => `${task}/${id}`));
      assert.deepEqual(
        round.events.filter((key) => !now.has(key)),
        [],
        "a retried task is given its events again",
      );
    }
  }

  steered(agent, message) {
    this.give(agent, message);
    this.life.count("messages taken mid-round");
  }

  /** An agent is given a message as a new one, when it begins or while it runs. */
  give({ context: { task }, session }, message) {
    const round = this.rounds.get(task);
    assert.ok(!round.takenIn.has(message.text), "a message that an agent has taken in is not given again");
    round.messages.push(message);
    setIn(this.given, task).add(message.text);
    setIn(this.remembered, session).add(message.text);
  }

  checkEnd() {
    const { state } = this.life.observer;
    for (const { id, task: owner, text } of this.life.rows("messages")) {
      const task = state.get("tasks", owner);
      const isHeld = !hasEnded(task) || task.state === "stopped" || task.state === "failed";
      const isWaiting = isHeld && numberOf(id) > task.messages.heard;
      assert.ok(this.given.get(owner)?.has(text) || isWaiting, `no message is lost, but ${id} reached no agent`);
    }
    for (const { id, retriedAs } of this.life.rows("tasks").filter((task) => task.retriedAs)) {
      const missing = [...setIn(this.stored, id)].filter((text) => !this.stored.get(retriedAs)?.has(text));
      assert.deepEqual(missing, [], "a task that starts over has the old one's messages");
    }
  }
}

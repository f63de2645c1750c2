import { expect, test } from "vitest";
import { cardVersionOf } from "../../../src/core/cards/rows.js";
import { approversOf, mayActOnRule, mayAnswer } from "../../../src/core/people/approvers.js";
import { refusalOfAccess } from "../../../src/core/people/authorize.js";
import { OWNER } from "../../../src/core/people/person.js";
import { ASK, given, loadCommand, rule } from "../../support/core.js";
import { withGoal } from "../../support/goals.js";
import { PROPOSAL } from "../../support/threads.js";

const [ANN, BOB, CY] = ["ann", "bob", "cy"].map((name) => ({ name, role: "member" }));
const ruleOf = (name, approvers?, fields = {}) =>
  rule({ name, when: { source: name }, cards: { approvers }, ...fields });
const answer = (option, more = {}) => ({ type: "answer-card", card: "c1", option, ...more });
const forbidden = (person, lack) => ({ code: "forbidden", person, ...lack });
const ownersOnly = (person, deed?) => forbidden(person, { lacks: "role", role: "owner", deed });
const allowed = (core, command) =>
  [ANN, BOB, CY].filter((person) => !refusalOfAccess(core.state, person, command)).map(({ name }) => name);

/** The task t1 of Ann's rule has had a round, and the task t2 of a rule with no approvers waits. */
function afterRound(reply = ASK, extra = {}) {
  const core = given([]);
  core.when({ ...loadCommand([ruleOf("hers", ["ann"]), ruleOf("open")]), origin: "files" });
  core.emit({ source: "hers" });
  core.dispatch();
  core.reply("r1", reply, extra);
  core.emit({ source: "open" });
  return core;
}

test("an owner may give any command, a viewer none, and a member only those that are named", () => {
  const { state } = afterRound();
  for (const person of [OWNER, { name: "bob", role: "owner" }])
    expect([answer(1), { type: "pause" }].map((each) => refusalOfAccess(state, person, each))).toEqual([
      undefined,
      undefined,
    ]);
  for (const person of ["viewer", "none"].map((role) => ({ name: "ann", role })))
    expect(refusalOfAccess(state, person, answer(1))).toEqual(forbidden(person, { lacks: "role", role: "member" }));
  expect(refusalOfAccess(state, ANN, { type: "pause" })).toEqual(ownersOnly(ANN));
});

test("a member answers only as an approver, and never with an edit", () => {
  const core = afterRound({}, PROPOSAL);
  expect([allowed(core, answer("approve")), allowed(core, answer("reject"))]).toEqual([["ann"], ["ann"]]);
  expect(refusalOfAccess(core.state, BOB, answer(1))).toEqual(
    forbidden(BOB, { lacks: "card", card: "c1", approvers: ["ann"] }),
  );
  expect(refusalOfAccess(core.state, ANN, answer(1, { edit: "" }))).toEqual(ownersOnly(ANN, "edit"));
});

test.each(["always", "ALWAYS", 2, "02", "position:2", "label:always"])(
  "%j on a card about hosts is for owners",
  (option) => {
    const core = afterRound({ outcome: "failed" }, { refusedHosts: [{ host: "docs.test" }] });
    const version = cardVersionOf(core.card("c1"));
    for (const more of [{}, { version }])
      expect(refusalOfAccess(core.state, ANN, answer(option, more))).toEqual(ownersOnly(ANN, { option: "always" }));
    expect(allowed(core, answer("allow"))).toEqual(["ann"]);
  },
);

test("an agent's own options named always and stop are ordinary, and so are words", () => {
  const core = afterRound({ ask: { title: "When?", options: ["always", "stop"] } });
  for (const command of [answer("always"), answer("stop"), answer(undefined, { text: "Later" })])
    expect(allowed(core, command)).toEqual(["ann"]);
});

test("what is unknown, closed or changed is left for the decider to refuse", () => {
  const core = afterRound();
  const unknown = [
    answer(1, { card: "c9" }),
    { type: "send-message", task: "t9" },
    { type: "stop-task", task: "t9" },
    { type: "retry-todo", goal: "none" },
  ];
  for (const command of unknown) expect(allowed(core, command)).toEqual(["ann", "bob", "cy"]);
  expect(allowed(core, answer("no such", { version: "old" }))).toEqual(["ann"]);
  core.answer("c1", 1);
  expect(allowed(core, answer("no such"))).toEqual(["ann"]);
});

test.each([
  (task) => ({ type: "send-message", task }),
  (task) => ({ type: "stop-task", task }),
  (task) => ({ type: "stop-tasks", which: ["t2", task] }),
  (task) => ({ type: "stop-tasks", which: { rule: task === "t1" ? "hers" : "open" } }),
  (task) => ({ type: "retry-tasks", tasks: ["t2", task] }),
])("only a rule's approvers act on its tasks: %#", (commandFor) => {
  const core = afterRound();
  expect([allowed(core, commandFor("t1")), allowed(core, commandFor("t2"))]).toEqual([["ann"], ["ann", "bob", "cy"]]);
  expect(refusalOfAccess(core.state, BOB, commandFor("t1"))).toEqual(
    forbidden(BOB, { lacks: "rule", rule: "hers", approvers: ["ann"] }),
  );
});

test("only an owner retries with another agent, and only a goal's approvers retry its todos", () => {
  const core = withGoal({}, { cards: { approvers: ["bob"] } });
  expect(allowed(core, { type: "retry-todo", goal: "g", todo: "d1" })).toEqual(["bob"]);
  expect(refusalOfAccess(core.state, BOB, { type: "retry-tasks", tasks: [], agent: { name: "other" } })).toEqual(
    ownersOnly(BOB, "agent"),
  );
});

test("a channel's own list counts only where the rule has none, and a declared name is nobody's id", () => {
  const core = given([ruleOf("hers", ["ann"]), ruleOf("open")], { people: { Ann: ["chat:7"] } });
  const inChat = (id, name?) => ({ name, role: "member", account: { service: "chat", id } });
  const who = (may) => [inChat("7", "ann"), inChat("8"), inChat("ann")].map(may);
  const card = (name) => ({ rule: name, topic: { about: "question" } });
  for (const [name, expected] of [
    ["hers", [true, false, false]],
    ["open", [false, true, false]],
  ]) {
    expect(who((person) => mayActOnRule(core.state, name, person, ["8"]))).toEqual(expected);
    expect(who((person) => mayAnswer(core.state, card(name), person, ["8"]))).toEqual(expected);
  }
});

/** A task of "first" has begun a chain, whose limit now holds a task of each of the other rules. */
function sharedChainCard(...lists) {
  const held = lists.map((approvers, index) => ruleOf(`held ${index}`, approvers, { when: { source: "agent" } }));
  const core = given([ruleOf("first", undefined, { emits: ["next"] }), ...held], { limits: { chainRounds: 1 } });
  core.emit({ source: "first" });
  core.runAll(() => ({ events: [{ type: "next" }] }));
  expect(core.state.waitsOn("c1")).toHaveLength(lists.length);
  return core;
}

test.each([
  [[undefined, undefined], undefined, ["ann", "bob", "cy"]],
  [[undefined, ["bob"]], ["bob"], ["bob"]],
  [[["bob"], undefined], ["bob"], ["bob"]],
  [
    [
      ["ann", "Bob"],
      ["cy", "BOB"],
      ["bob", "ann"],
    ],
    ["Bob"],
    ["bob"],
  ],
  [[["ann"], ["bob"]], [], []],
])("a chain's card that holds rules with %j is for the approvers of all of them", (lists, shown, names) => {
  const core = sharedChainCard(...lists);
  expect(approversOf(core.state, core.card("c1"))).toEqual(shown);
  expect([allowed(core, answer("continue")), allowed(core, answer("stop"))]).toEqual([names, names]);
  // A message would lift the card for all of its tasks, while stopping one task leaves the card alone.
  expect(allowed(core, { type: "send-message", task: "t2" })).toEqual(names);
  expect(allowed(core, { type: "stop-task", task: "t2" })).toHaveLength(lists[0]?.length ?? 3);
});

test("a subject's card is shared in the same way", () => {
  const rules = [rule({ name: "open" }), rule({ name: "his", cards: { approvers: ["bob"] } })];
  const core = given(rules, { limits: { subjectRoundsPerHour: 2 } });
  core.emit({ subject: "42" });
  core.runAll(() => ({ later: { after: "0s" } }));
  expect([core.card("c1").topic.about, core.state.waitsOn("c1").length]).toEqual(["subject-rate", 2]);
  expect([core.card("c1").rule, allowed(core, answer("continue"))]).toEqual([expect.any(String), ["bob"]]);
});

test("Stop on a chain's card, and Retry on a notice, are refused if they would reach another rule's work", () => {
  const next = (name, approvers?) => ruleOf(name, approvers, { when: { source: "agent" } });
  const rules = [ruleOf("first", undefined, { emits: ["next"] }), next("his", ["bob"]), next("open")];
  const sleeping = given(rules, { limits: { chainRounds: 3 } });
  const replies = {
    first: { events: [{ type: "next" }] },
    his: { later: { after: "1h" } },
    open: { later: { after: "0s" } },
  };
  sleeping.emit({ source: "first" });
  sleeping.runAll((round) => replies[round.rule]);
  expect([allowed(sleeping, answer("continue")), allowed(sleeping, answer("stop"))]).toEqual([
    ["ann", "bob", "cy"],
    ["bob"],
  ]);

  const failed = given(rules, { limits: { chainRounds: 3 } });
  failed.emit({ source: "first" });
  failed.runAll((round) => ({ ...replies, his: replies.open, open: { outcome: "failed" } })[round.rule]);
  const { id: card } = failed.openCards().find(({ topic }) => topic.about === "task-failed");
  expect([allowed(failed, answer(undefined, { card })), allowed(failed, answer("retry", { card }))]).toEqual([
    ["ann", "bob", "cy"],
    ["bob"],
  ]);
});

test("any member may continue at the home's daily limit, but not pause a rule or stop another's tasks with it", () => {
  const core = given([ruleOf("calm"), ruleOf("noisy", ["ann"])], { limits: { concurrency: 1, dailyUsd: 4 } });
  for (const source of ["calm", "noisy", "noisy", "noisy", "noisy", "noisy"]) core.emit({ source });
  core.runAll(() => ({ usage: { usd: 1 } }));
  core.emit({ source: "calm" });
  core.dispatch();
  expect(approversOf(core.state, core.card("c1"))).toBeUndefined();
  expect([allowed(core, answer("continue")), allowed(core, answer("stop"))]).toEqual([["ann", "bob", "cy"], ["ann"]]);
  expect(refusalOfAccess(core.state, ANN, answer(3))).toEqual(ownersOnly(ANN, { option: "continue without noisy" }));
});

import { expect, test } from "vitest";
import { ASK, START, types } from "../../support/core.js";
import { givenThread, PROPOSAL } from "../../support/threads.js";

/** A task whose questions stand in the thread as the comments 10, 11 and so on. */
function asked(reply = ASK, fields = {}, extra = {}) {
  const thread = givenThread(fields);
  thread.open();
  thread.core.dispatch();
  thread.core.reply("r1", reply, extra);
  for (const [index, card] of thread.core.task("t1").waitingOn.entries())
    if (thread.post(card)) thread.send(card, String(10 + index));
  return thread;
}

test("a member's reply answers the question once, and no rule takes it", () => {
  const { core, comment, post, send } = asked();
  const facts = comment("Darker, please", { key: "k" });
  expect(types(facts)).toEqual(["event.received", "card.answered", "task.released", "task.queued"]);
  expect(facts[0]).toMatchObject({ event: "e2", inThread: "answer", matched: [] });
  expect(core.card("c1").answer).toEqual({ by: "forge:Ann", text: "Darker, please", event: "e2" });
  expect(post("c1")).toMatchObject({ content: { is: "answered", card: "c1" }, dueAt: START });
  expect(comment("And more")[0]).toMatchObject({ matched: ["work"] });

  core.dispatch();
  core.reply("r2", ASK);
  send("c2", "12");
  expect(comment("Darker, please", { key: "k" })).toEqual([]);
});

test.each([
  [["Blue", "Green"], "2", { position: 2, option: "Green" }],
  [["Blue", "Green"], "> Colour?\n\n bLUE\n", { position: 1, option: "Blue" }],
  [["Blue", "Green"], "C1:  1", { position: 1, option: "Blue" }],
  [["Blue", "Green"], "3", { text: "3" }],
  [["Blue", "Green"], "As in c2: green", { text: "As in c2: green" }],
  [["Blue", "Green"], "> Red?\nYes", { text: "> Red?\nYes" }],
  [["2", "1"], "1", { text: "1" }],
  [["1", "2"], "2", { position: 2, option: "2" }],
])("among the options %j, the reply %j gives %j", (options, text, answer) => {
  const { core, comment } = asked({ ask: { title: "Colour?", options } });
  comment(text);
  expect(core.card("c1").answer).toEqual({ by: "forge:Ann", event: "e2", ...answer });
});

test.each([
  ["a stranger's", "2", { standing: "stranger" }],
  ["a bot's", "2", { standing: "bot" }],
  ["nobody's", "2", { actor: undefined }],
  ["the task's own", "2", { echoOf: "t1" }],
  ["on another issue", "2", { subject: "acme/app#2" }],
  ["on no issue", "2", { subject: undefined }],
  ["on another forge", "2", { source: "other" }],
  ["older than the question", "2", { id: "9" }],
  ["the question itself", "2", { id: "10" }],
  ["only a quote", "> 2", {}],
  ["for another card", "c7: 2", {}],
])("a comment that is %s answers nothing", (_, text, event) => {
  const { core, comment } = asked();
  expect(comment(text, event)[0].inThread).toBeUndefined();
  expect(core.card("c1").state).toBe("open");
});

test("a question that was not posted cannot be answered in the thread", () => {
  const { core, open, comment } = givenThread();
  open();
  core.dispatch();
  core.reply("r1", ASK);
  comment("2");
  expect(core.card("c1").state).toBe("open");
  core.when({ type: "stop-task", task: "t1", by: "ann" });
  expect(core.state.get("posts", "c1").content).toEqual({ is: "withdrawn", card: "c1" });
});

test.each([
  ["an approval", {}, PROPOSAL],
  ["a request for hosts", { ask: { title: "May I?", hosts: ["example.com"] } }, {}],
])("%s is neither posted nor answered by a comment", (_, reply, extra) => {
  const { core, comment, post } = asked(reply, {}, extra);
  for (const text of ["approve", "1", "c1: allow"]) comment(text);
  expect([core.card("c1").state, post("c1"), post().content.is]).toEqual(["open", undefined, "waiting"]);
});

test.each([
  [["ann"], {}, "open"],
  [["7"], { actor: "7" }, "open"],
  [["forge:ANN", "7"], {}, "answered"],
  [["chat:ann", "bob"], {}, "open"],
  [["forge:ann"], { standing: "stranger" }, "open"],
])("with the approvers %j, Ann as %j leaves the card %s", (approvers, event, state) => {
  const { core, comment } = asked(ASK, { cards: { approvers } });
  comment("2", event);
  expect(core.card("c1").state).toBe(state);
});

test.each([
  [{ name: "alice" }, ["alice"], "forge:Ann as alice"],
  [{ name: "bob", role: "owner" }, ["alice"], "forge:Ann as bob"],
  [{ name: "bob" }, ["alice"], undefined],
  [{ name: "alice", role: "viewer" }, undefined, undefined],
  [{ name: "alice", role: "none" }, ["alice"], undefined],
])("a comment by %j under the approvers %j is an answer by %s", (author, approvers, by) => {
  const { core, comment } = asked(ASK, { cards: { approvers } });
  comment("2", { author });
  expect(core.card("c1").answer?.by).toBe(by);
});

test("a reply goes to every open question as text, unless it names one", () => {
  const { core, comment } = asked({}, {}, { reply: { outcome: "done", questions: [ASK.ask, ASK.ask, ASK.ask] } });
  comment("c2: 1");
  expect(core.task("t1")).toMatchObject({ state: "awaiting", waitingOn: ["c1", "c3"] });
  comment("2");
  const answers = ["c1", "c2", "c3"].map((card) => core.card(card).answer);
  expect(answers.map(({ option, text }) => option ?? text)).toEqual(["2", "Blue", "2"]);
});

test("autoloop's own comment starts nothing, even for a rule that takes echoes from anyone", () => {
  const { open } = givenThread({ when: { source: "forge", from: "anyone", echoes: true } });
  expect(open({ inThread: "own" })).toMatchObject([{ type: "event.received", inThread: "own", matched: [] }]);
});

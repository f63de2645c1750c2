import { expect, test } from "vitest";
import { parseThread } from "../../../src/core/threads/posts.js";
import { ASK, rule, START, types } from "../../support/core.js";
import { givenThread, PROPOSAL, STATUS, THREAD } from "../../support/threads.js";

test("a subject names a thread only if it is a repository and a number", () => {
  expect(parseThread("acme/app#12")).toEqual({ repo: "acme/app", kind: "issue", number: 12 });
  expect(parseThread("group/sub/.app!3")).toEqual({ repo: "group/sub/.app", kind: "pull", number: 3 });
  const others = ["app#1", "acme/app#", "acme/app#1x", "a b/app#1", "../app#1", "a/./b#1", "acme/..#1", "acme/.!1"];
  expect(others.filter((subject) => parseThread(subject))).toEqual([]);
});

test("one post follows a task from the queue to its end, and is due only when its words change", () => {
  const { core, open, post, send } = givenThread();
  expect(open()).toContainEqual(expect.objectContaining({ type: "post.queued", post: STATUS, task: "t1", ...THREAD }));
  const content = { is: "queued", task: "t1" };
  expect(post()).toEqual({
    id: STATUS,
    ...THREAD,
    rule: "work",
    task: "t1",
    seq: expect.any(Number),
    content,
    dueAt: START,
  });
  const after = (step) => {
    send();
    step();
    return post().dueAt === undefined ? "same" : post().content.is;
  };
  expect([
    after(core.dispatch),
    after(() => core.reply("r1", ASK)),
    after(() => core.answer("c1", "Blue")),
    after(core.dispatch),
    after(() => core.reply("r2", { later: { after: "1m" } })),
    after(() => [core.wait(60_000), core.dispatch()]),
    after(() => core.reply("r3", {}, PROPOSAL)),
    after(() => core.when({ type: "stop-task", task: "t1", by: "ann" })),
  ]).toEqual(["working", "asking", "working", "same", "same", "same", "waiting", "stopped"]);
});

test.each(["done", "nothing", "failed"])(
  "a task that ends as %s says so, and the next task takes its comment",
  (is) => {
    const { core, open, post, send } = givenThread();
    open();
    core.runAll(() => ({ outcome: is, summary: "The agent's words" }));
    expect(post().content).toEqual({ is, task: "t1" });
    send();
    open();
    core.store.tryWrite(() => core.store.applyFact({ type: "task.undone", task: "t1", isUndone: true, at: START }));
    expect(post()).toMatchObject({ task: "t2", ref: "10", content: { is: "queued", task: "t2" }, dueAt: START });
  },
);

test("the status has the pull request, and then its merge", () => {
  const { core, open, post } = givenThread({ verify: "true", deliver: "pr", to: "script", cwd: "/app" });
  const url = "https://forge.test/acme/app/pull/2";
  const pull = { repo: "acme/app", number: 2, url, comments: [] };
  const become = (fields) => {
    core.store.tryWrite(() => {
      core.store.tables.apply({ table: "tasks", id: "t1", row: { ...core.task("t1"), ...fields } });
      core.store.applyFact({ type: "subject.closed", task: "t1", at: START });
    });
    return post().content;
  };
  open();
  expect(become({ pull, state: "sleeping", sleep: { cause: "pull" } })).toEqual({ is: "pull", task: "t1", url });
  expect(become({ pull: { ...pull, merged: "c0ffee" }, state: "done" })).toEqual({ is: "merged", task: "t1", url });
  expect(become({ state: "failed" })).toEqual({ is: "failed", task: "t1", url });
});

test.each([
  ["no thread", { thread: false }, {}, []],
  ["no status", { thread: { status: false } }, {}, ["c1"]],
  ["no questions", { thread: { questions: "never" } }, {}, [STATUS]],
  ["both", {}, {}, [STATUS, "c1"]],
  ["a subject that is no issue", {}, { subject: "main" }, []],
  ["no subject", {}, { subject: undefined }, []],
])("a rule with %s queues only its own posts", (_, fields, event, expected) => {
  const { core, open } = givenThread(fields);
  const facts = [...open(event), ...core.dispatch(), ...core.reply("r1", ASK)];
  expect(facts.filter(({ type }) => type === "post.queued").map(({ post }) => post)).toEqual(expected);
});

test("a task's question does not go to the issue of that name on the rule's new source", () => {
  const { core, open } = givenThread();
  open();
  core.load([rule({ when: { source: "other" }, thread: true })]);
  core.dispatch();
  expect(types(core.reply("r1", ASK))).not.toContain("post.queued");
});

test("a post that changes while it is sent stays due, but not before a lost request has had its time", () => {
  const { core, open, post, report } = givenThread();
  open();
  const { content } = post();
  expect(core.when({ type: "begin-post", post: STATUS })).toMatchObject([{ type: "post.begun", task: "t1" }]);
  core.dispatch();
  expect(post()).toMatchObject({ content: { is: "working" }, dueAt: START + 15_000 });
  report({ kind: "sent", ref: "10", content });
  expect(post()).toMatchObject({ ref: "10", dueAt: START });
  const skipped = { why: "needless", content: { is: "working", task: "t1" } };
  expect(report({ kind: "skipped", ...skipped })).toMatchObject([{ type: "post.skipped", ...skipped }]);
  expect(post().dueAt).toBeUndefined();
});

test("a token that may not comment gives one notice, holds no work, and is told of again only after it has worked", () => {
  const { core, open, post, report, send } = givenThread();
  const refuse = (id?) => types(report({ kind: "failed", error: "403", isLasting: true }, id));
  open();
  expect(refuse()).toEqual(["post.failed", "card.opened"]);
  expect(core.card("c1").topic).toEqual({ kind: "notice", about: "thread-trouble", ...THREAD, error: "403" });
  core.answer("c1");
  core.dispatch();
  core.reply("r1", ASK);
  expect([refuse("c2"), refuse()]).toEqual([["post.failed"], ["post.failed"]]);
  expect(post()).toMatchObject({ failures: 2, dueAt: START + 30_000 });
  send();
  expect(post().failures).toBeUndefined();
  expect([refuse("c2"), refuse()]).toEqual([["post.failed"], ["post.failed", "card.opened"]]);
  expect(types(send())).toEqual(["post.sent", "card.withdrawn"]);
});

test("a failure that may pass waits as long as the forge asks, is told after an hour, and is given up after a day", () => {
  const { open, post, report } = givenThread();
  open();
  const tries = Array.from({ length: 31 }, () => report({ kind: "failed", error: "502", retryAfterMs: 20_000 }));
  expect(tries[0]).toMatchObject([{ type: "post.failed", error: "502", retryAt: START + 20_000 }]);
  expect(tries.flatMap((facts, index) => (facts.length > 1 ? index : []))).toEqual([8]);
  expect(tries.slice(-2)).toMatchObject([[{ type: "post.failed" }], [{ type: "post.skipped", why: "given-up" }]]);
  expect(post().dueAt).toBeUndefined();
});

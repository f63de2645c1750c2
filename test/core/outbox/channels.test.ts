import { expect, test } from "vitest";
import { mayAnswer } from "../../../src/core/people/approvers.js";
import { nextCopy } from "../../../src/store/queries.js";
import { ASK, given, loadCommand, refusalOf, rule, START, types } from "../../support/core.js";

const HOUR = 3_600_000;
const robot = (fields = {}) => ({ use: "discord", url: "env:URL", ...fields });
const chat = (id) => ({ use: "telegram", token: "env:T", chat: id, approvers: [1] });

function withChannels(channels = { a: robot(), b: robot() }, rules = [rule()], settings = {}) {
  const core = given(rules, { channels, ...settings });
  const report = (copy, result) => core.when({ type: "report-copy", copy, result });
  return Object.assign(core, {
    report,
    ask: (reply = ASK) => (core.emit(), core.runAll(() => reply)),
    sent: (copy, revision = 1) => report(copy, { kind: "sent", ref: `m${copy}`, revision }),
    fail: (copy, scope, retryAfterMs?) => report(copy, { kind: "failed", scope, error: "no", retryAfterMs }),
    due: () =>
      core.store.tables
        .select("copies", "WHERE due IS NOT NULL ORDER BY id")
        .map(({ card, channel }) => `${card} ${channel}`),
    names: () => core.state.channels().map(({ id }) => id),
  });
}

test("a channel belongs to its origin, and is set again only when it changes", () => {
  const core = withChannels();
  const fromFiles = (channels) => core.when({ ...loadCommand([], { channels }), origin: "files" });
  expect(refusalOf(() => fromFiles({ a: robot() }))).toEqual({ code: "channel-taken", channel: "a" });
  fromFiles({ c: robot() });
  core.ask();
  expect(core.load([rule()], { channels: { a: robot(), b: robot({ url: "env:NEW" }) } }).slice(1)).toMatchObject([
    { type: "channel.set", channel: { name: "b" } },
  ]);
  expect([core.names(), core.due()]).toEqual([
    ["a", "b", "c"],
    ["c1 a", "c1 b", "c1 c"],
  ]);
});

test.each([
  [undefined, true, ["desktop"]],
  [undefined, false, []],
  [false, true, []],
  [true, false, ["desktop"]],
])('with "desktop": %j, and %j for whether there is one, the channels are %j', (desktop, isPresent, names) => {
  const core = withChannels({}, [rule()], { desktop });
  core.when({ type: "offer-desktop", isPresent });
  core.load([]);
  expect(core.state.channels()).toMatchObject(
    names.map((id) => ({ id, origin: "machine", channel: { use: "desktop", approvers: [] } })),
  );
});

test("a channel's test is a card for that channel alone, which replaces the last and lives an hour", () => {
  const core = withChannels();
  const testChannel = (channel) => core.when({ type: "test-channel", channel });
  expect(refusalOf(() => testChannel("c"))).toEqual({ code: "unknown-channel", channel: "c", known: ["a", "b"] });
  testChannel("a");
  testChannel("b");
  testChannel("b");
  expect(core.due()).toEqual(["c1 a", "c2 b", "c3 b"]);
  expect(core.card("c2").withdrawal).toBe("superseded");
  expect(core.answer("c1", 1)).toMatchObject([{ option: "It works" }]);
  expect(core.card("c3").topic).toMatchObject({ kind: "question", about: "test" });
  expect([core.wait(HOUR - 1), types(core.wait(1))]).toEqual([[], ["card.withdrawn"]]);
});

test("testing a channel ends its back-off and its refusals, but not its count of requests", () => {
  const core = withChannels();
  core.ask();
  core.fail(1, "message");
  core.fail(1, "channel");
  expect(core.state.get("channels", "a").outage).toEqual({ error: "no", failures: 1, retryAt: START + 1000 });
  core.when({ type: "test-channel", channel: "a" });
  const { outage, sentAt } = core.state.get("channels", "a");
  expect([outage, sentAt, nextCopy(core.store, "a", core.now).card]).toEqual([undefined, [START, START], "c1"]);
});

test("only a change in a channel's trouble is a fact", () => {
  const core = withChannels();
  const report = (channel, error?) =>
    types(core.when({ type: "report-channel", channel, trouble: error && { with: "answers", error } }));
  expect([report("gone", "401"), report("a"), report("a", "401")]).toEqual([[], [], ["channel.troubled"]]);
  expect([report("a", "401"), core.state.get("channels", "a").trouble.error]).toEqual([[], "401"]);
  expect([report("a"), core.state.get("channels", "a").trouble]).toEqual([["channel.recovered"], undefined]);
});

test("a refused message backs off from 15 seconds to an hour, and no service is obeyed for more than a day", () => {
  const core = withChannels();
  core.ask();
  const wait = (retryAfterMs?) => (core.fail(1, "message", retryAfterMs)[0].retryAt - core.now) / 1000;
  expect(Array.from({ length: 9 }, () => wait())).toEqual([15, 30, 60, 120, 240, 480, 960, 1920, 3600]);
  expect(wait(100 * HOUR)).toBe(86_400);
});

test("an update is not given up because its whole channel is down, and one that is given up is done with", () => {
  const core = withChannels({ a: robot() });
  core.ask();
  core.sent(1);
  core.answer("c1", 1);
  const failThrice = (scope) => [1, 2, 3].flatMap(() => types(core.fail(1, scope))).at(-1);
  expect([failThrice("channel"), core.due()]).toEqual(["copy.failed", ["c1 a"]]);
  expect([failThrice("message"), core.due()]).toEqual(["copy.skipped", []]);
});

test("a channel remembers its last 30 requests", () => {
  const core = withChannels();
  core.ask();
  for (core.now = 1; core.now <= 31; core.now += 1) core.sent(1);
  expect(core.state.get("channels", "a").sentAt).toEqual(Array.from({ length: 30 }, (_, index) => index + 2));
});

test("a message that was never needed is not sent when its card changes", () => {
  const core = withChannels();
  core.ask();
  expect(types(core.report(1, { kind: "needless", revision: 1 }))).toEqual(["copy.skipped"]);
  core.answer("c1", 1);
  expect(core.due()).toEqual(["c1 b"]);
});

test("what comes back from a channel that was removed meanwhile leaves nothing due", () => {
  const core = withChannels();
  core.ask();
  core.load([rule()], {});
  core.answer("c1", 1);
  expect(core.fail(1, "channel")).toEqual([]);
  core.sent(2);
  expect([core.due(), core.names()]).toEqual([[], []]);
});

test("a channel that comes back gets the decisions that it had not got, oldest first", () => {
  const core = withChannels({ a: robot() });
  for (let count = 0; count < 3; count += 1) core.ask();
  core.sent(2);
  core.load([rule()], {});
  core.load([rule()], { channels: { a: robot() } });
  expect(core.due()).toEqual(["c1 a", "c3 a"]);
});

test("a backlog goes decisions first, then updates, then notices", () => {
  const core = withChannels({ a: robot() });
  core.ask({ notice: { title: "By the way" } });
  core.ask();
  core.ask();
  core.sent(2);
  core.answer("c2", 1);
  const order = [1, 2, 3].map(() => {
    const { id, card } = nextCopy(core.store, "a", core.now);
    core.sent(id, 2);
    return card;
  });
  expect(order).toEqual(["c3", "c2", "c1"]);
});

test("a notice that is repeated is updated where it stands, and is never reminded of", () => {
  const core = withChannels({ a: robot() }, [rule({ cards: { remind: "1h" } })]);
  const notice = { notice: { title: "Disk", key: "disk" } };
  core.ask(notice);
  core.sent(1);
  core.ask(notice);
  core.sent(1, 1);
  expect([core.due(), core.wait(HOUR)]).toEqual([["c1 a"], []]);
});

test("a reminder is a new message, and leaves the old one alone", () => {
  const core = withChannels(undefined, [rule({ cards: { remind: "1h", channels: ["b"] } })]);
  core.ask();
  core.sent(1);
  core.wait(HOUR);
  expect(core.state.dueCopies("b")).toMatchObject([{ id: 2, isReminder: true }]);
});

test("a shared limit's card reaches the channels of each rule that it holds, once", () => {
  const to = (name, channel) => rule({ name, cards: { channels: [channel] } });
  const rules = [to("first", "a"), to("p", "a"), to("q", "b"), to("r", "b")];
  const core = withChannels(undefined, rules, { limits: { chainRounds: 1 } });
  core.ask({});
  expect(core.due()).toEqual(["c1 a", "c1 b"]);
});

test("a restore sends each open decision anew where it had arrived, since the old buttons are void", () => {
  const core = withChannels();
  core.ask({ ...ASK, notice: { title: "By the way" } });
  for (const copy of [1, 3]) core.sent(copy);
  const facts = core.when({ type: "restore-home", by: "ann", takenAt: START, notes: {} });
  expect(facts.filter(({ isReminder }) => isReminder)).toMatchObject([{ card: "c2", channel: "a" }]);
});

test("a rule's approvers replace the channel's, each in its own channel, but not on a card about the whole home", () => {
  const rules = [rule({ cards: { approvers: ["7", "a:8", "b:9"] }, limits: { dailyRounds: 1 } })];
  const core = withChannels({ a: chat(1), b: chat(2) }, rules);
  const who = (topic, name = "work") =>
    ["1", "7", "8", "9"].filter((id) =>
      mayAnswer(core.state, { rule: name, topic }, { role: "member", account: { service: "a", id } }, ["1"]),
    );
  expect(who({ about: "question" })).toEqual(["7", "8"]);
  expect(who({ about: "daily", scope: "work" })).toContain("7");
  expect([who({ about: "daily", scope: "" }), who({ about: "login" })]).toEqual([["1"], ["1"]]);
});

test("a skipped message is no request, and a changed channel gets no card that it did not have", () => {
  const core = withChannels();
  core.ask();
  core.report(1, { kind: "needless", revision: 1 });
  core.load([rule()], { channels: { a: robot({ url: "env:NEW" }) } });
  expect([core.due(), core.state.get("channels", "a").sentAt]).toEqual([[], []]);
});

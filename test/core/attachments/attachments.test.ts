import { describe, expect, test } from "vitest";
import { endsWithRunningJob } from "../../../src/core/admission.js";
import { isJobStopped } from "../../../src/core/tasks/rows.js";
import { dayOf } from "../../../src/hub/engine/days.js";
import { isPastRetention } from "../../../src/hub/retention/policy.js";
import { describeRefusal } from "../../../src/wording/refusals.js";
import { ASK, given, refusalOf, rule, START, types } from "../../support/core.js";

const DIRECTORY = "/srv/app";
const TRANSCRIPT = { id: "thread", totals: { tokens: 10 } };
const LEFT = { kind: "replied", reply: { outcome: "done" } };
const CHANGES = { start: {}, count: 1, files: [{ path: "a", change: "added" }] };

/** A home in which t1 has had one round, which ended with `reply`. */
function afterRound(reply = {}, { fields = {}, extra = {}, cloned = true, settings = {} } = {}) {
  const core = given([rule({ cwd: DIRECTORY, ...fields })], settings);
  core.place = { directory: DIRECTORY, cloned: cloned || undefined };
  core.emit({ subject: "a" });
  core.dispatch();
  core.reply("r1", reply, { transcript: TRANSCRIPT, ...extra });
  const attach = (task = "t1") =>
    core.when({
      type: "attach-task",
      task,
      by: "ann",
      terminal: "tty",
      place: core.place,
      today: dayOf(core.now, "UTC"),
    });
  const stop = (task) => core.when({ type: "stop-task", task, by: "bob" });
  const mustStop = (round) => isJobStopped(core.task("t1"), core.state.get("rounds", round));
  return Object.assign(core, { attach, stop, mustStop });
}

describe("attaching", () => {
  test("starts a round on the task's session, and leaves the task and its card as they are", () => {
    const core = afterRound(ASK);
    const before = core.task("t1");
    core.when({ type: "pause", by: "ann" });

    expect(types(core.attach())).toEqual(["attachment.started"]);
    const { chain, session, given: through } = before;
    expect(core.state.runningRounds()).toEqual([
      {
        id: "r2",
        task: "t1",
        rule: "work",
        version: 1,
        access: "edit",
        directory: DIRECTORY,
        cloned: true,
        number: 1,
        agent: "fn",
        session: session.id,
        resumed: true,
        date: "2027-01-04",
        chain,
        hops: 0,
        through,
        attachedBy: "ann",
        terminal: "tty",
        startedAt: START,
      },
    ]);
    expect(core.task("t1")).toEqual({ ...before, session: { ...session, isAttached: true } });
    expect(core.card("c1").state).toBe("open");
  });

  const refusals = {
    "no-session": [() => afterRound({}, { extra: { transcript: undefined } }), {}],
    undone: [
      afterRound,
      {},
      (core) => core.when({ type: "note-undo", task: "t1", by: "ann", isUndone: true, files: 1 }),
    ],
    attached: [afterRound, { holder: "t1", by: "ann" }, (core) => core.attach()],
    busy: [() => afterRound(ASK), { holder: "t1" }, (core) => [core.answer("c1", "1"), core.dispatch()]],
    "agent-changed": [afterRound, { agent: "other" }, (core) => core.load([rule({ cwd: DIRECTORY, to: "other" })])],
    "session-passed-on": [
      () => afterRound({}, { fields: { session: "subject" } }),
      { holder: "t2" },
      (core) => core.emit({ subject: "a" }),
    ],
    "directory-kept": [
      () => afterRound({}, { cloned: false }),
      { holder: "t2" },
      (core) => [core.emit(), core.dispatch(), core.reply("r2", ASK, { keepsDirectory: true })],
    ],
  };

  test.each(Object.keys(refusals))("is refused as %s, with what to do", (cause) => {
    const [begin, details, prepare] = refusals[cause];
    const core = begin();
    prepare?.(core);
    const refusal = refusalOf(core.attach);
    expect(refusal).toEqual({ code: "not-attachable", task: "t1", cause, ...details });
    expect(describeRefusal(refusal)).toMatch(/: autoloop \w+ t\d/);
  });

  test("is refused for an unknown task, one that has not begun, and one on a worker", () => {
    const core = afterRound();
    core.emit();
    expect(refusalOf(() => core.attach("t9"))).toEqual({ code: "unknown-id", id: "t9" });
    expect(refusalOf(() => core.attach("t2"))).toMatchObject({ cause: "no-session" });

    const agents = { script: { use: "command", command: "./fix" } };
    core.stop("t2");
    core.load([rule({ cwd: DIRECTORY, to: "script", host: "mini" })], {
      agents,
      cluster: { temporal: "127.0.0.1:7233" },
    });
    core.when({ type: "report-workers", workers: [{ name: "mini", pools: [], capacity: 1 }] });
    core.emit();
    core.dispatch();
    expect(refusalOf(() => core.attach("t3"))).toEqual({
      code: "not-attachable",
      task: "t3",
      cause: "worker",
      worker: "mini",
    });
  });

  test("in place waits for another writer, but not for the task's own uncommitted changes", () => {
    const core = afterRound({}, { cloned: false });
    core.emit();
    core.dispatch();
    expect(refusalOf(core.attach)).toMatchObject({ cause: "busy", holder: "t2" });
    core.reply("r2", ASK, { keepsDirectory: true, transcript: TRANSCRIPT });
    expect(types(core.attach("t2"))).toEqual(["attachment.started"]);
    core.finish("r3", { kind: "not-started", error: "no" });
    expect(core.task("t2").keepsDirectory).toBe(true);
  });
});

describe("while a person is attached", () => {
  test("the task takes answers and events but does not start, and holds up no other task", () => {
    const core = afterRound(ASK, { fields: { limits: { parallel: 1 } }, settings: { limits: { concurrency: 1 } } });
    core.emit({ subject: "b" });
    core.dispatch();
    core.reply("r2", ASK);
    core.attach();
    core.answer("c1", "1");
    core.emit({ subject: "a" });
    core.answer("c2", "1");

    expect(core.admission("t1")).toEqual({ reason: "attached", holder: "t1", by: "ann" });
    expect(endsWithRunningJob(core.admission("t1"))).toBe(false);
    expect(core.dispatch()).toMatchObject([{ type: "round.started", task: "t2" }]);
    core.reply("r4");
    core.finish("r3", LEFT);
    expect(core.dispatch()).toMatchObject([{ type: "round.started", task: "t1", number: 2, resumed: true }]);
    expect(core.pending("t1")).toEqual(["e3"]);
  });

  test("a later task in the session waits, and then resumes where the person left off", () => {
    const core = afterRound({}, { fields: { session: "subject" } });
    core.attach();
    core.emit({ subject: "a" });
    core.emit({ subject: "b" });
    expect(core.dispatch()).toMatchObject([{ task: "t3" }]);
    expect(core.admission("t2")).toEqual({ reason: "attached", holder: "t1", by: "ann" });

    const transcript = { id: "cleared", totals: { tokens: 5 } };
    core.finish("r2", { ...LEFT, transcript });
    expect(core.task("t2").session).toEqual({ ...core.task("t1").session, transcript, isAttached: undefined });
    expect(core.admission("t2").reason).toBe("go");
  });

  test.each([
    ["writes in the same directory", { directory: DIRECTORY }, "edit", "attached"],
    ["writes below it", { directory: `${DIRECTORY}/web`, workTree: DIRECTORY }, "edit", "attached"],
    ["only reads there", { directory: DIRECTORY }, "read", "go"],
    ["has a clone", { directory: DIRECTORY, cloned: true }, "edit", "go"],
    ["writes elsewhere", { directory: "/srv/other" }, "edit", "go"],
  ])("in place, a task that %s", (_, place, access, reason) => {
    const core = afterRound({}, { cloned: false });
    core.attach();
    core.load([rule({ cwd: DIRECTORY, access })]);
    core.place = place;
    core.emit();
    expect(core.admission("t2").reason).toBe(reason);
  });

  test("only a person's stop ends the attachment, also if the task has ended", () => {
    const core = afterRound();
    core.attach();
    expect(core.mustStop("r2")).toBe(false);
    expect(core.stop("t1")).toMatchObject([{ type: "attachment.stopped", round: "r2", task: "t1", by: "bob" }]);
    expect(core.stop("t1")).toEqual([]);
    expect(core.mustStop("r2")).toBe(true);
    core.finish("r2", { kind: "stopped" });
    expect(core.task("t1").state).toBe("done");
    expect(refusalOf(() => core.stop("t1")).code).toBe("task-ended");
  });

  test("a stop of a live task ends both, and one of another task ends neither", () => {
    const core = afterRound(ASK);
    core.attach();
    core.emit();
    expect(types(core.stop("t2"))).toEqual(["task.ended"]);
    expect(types(core.stop("t1"))).toEqual(["attachment.stopped", "task.ended", "card.withdrawn"]);
  });
});

describe("detaching", () => {
  const verified = { verification: { exitCode: 0, output: "", signature: "s" }, diff: "old", changes: CHANGES };

  test("records the work and the cost, and uses up none of the task's allowances", () => {
    const core = afterRound(ASK, { cloned: false, extra: { diff: "old" } });
    const before = core.task("t1");
    core.attach();
    core.now += 5000;
    const [usage, clone] = [
      { tokens: 7, usd: 2 },
      { branch: "b", commit: "c" },
    ];
    const notices = [{ about: "stash-dropped", entries: ["x"] }];
    const work = { usage, clone, changes: CHANGES, keepsDirectory: true, isChanged: true, tookMs: 3000 };
    const facts = core.finish("r2", { ...LEFT, ...work, diff: "new", notices });

    expect(types(facts)).toEqual(["attachment.finished", "diff.stored", "card.opened"]);
    expect(facts[0]).toMatchObject({ round: "r2", task: "t1", outcome: "detached", ...work });
    expect(core.state.get("rounds", "r2")).toMatchObject({ outcome: "detached", usage, finishedAt: START + 3000 });
    const recorded = { clone, changes: CHANGES, keepsDirectory: true, ownDiffSeq: facts[1].seq, detachedAt: core.now };
    expect(core.task("t1")).toEqual({ ...before, ...recorded });
    expect(core.store.log.body(facts[1].seq)).toBe("new");
    expect(core.state.get("spend", "2027-01-04/work")).toMatchObject({ rounds: 1, tokens: 7, usd: 2 });
    expect(core.finish("r2", LEFT)).toEqual([]);
  });

  test.each([
    ["an ended task's verdict stands if nothing changed", {}, { ...LEFT, isChanged: false }, true],
    ["changed work is no longer verified", {}, { ...LEFT, isChanged: true }, false],
    ["nor is work whose runner died", {}, { kind: "lost", changes: CHANGES, keepsDirectory: true }, false],
  ])("%s", (_, reply, result, isKept) => {
    const core = afterRound(reply, { extra: verified });
    const before = core.task("t1");
    core.attach();
    expect(types(core.finish("r2", result))).toEqual(["attachment.finished"]);
    const dropped = isKept ? {} : { evidence: undefined, diffSeq: undefined };
    expect(core.task("t1")).toEqual({ ...before, detachedAt: START, ...dropped });
  });

  test("a failure neither fails nor retries the task, and one before the start costs nothing", () => {
    const core = afterRound({ later: { after: "1h" } });
    const [before, spend] = [core.task("t1"), core.state.get("spend", "2027-01-04/work")];
    core.attach();
    expect(core.finish("r2", { kind: "not-started", error: "no room" })).toMatchObject([
      { outcome: "not-started", summary: "no room" },
    ]);
    expect(core.task("t1")).toEqual({ ...before, detachedAt: START });
    expect(core.state.get("spend", "2027-01-04/work")).toEqual(spend);
  });

  test.each([
    ["the task's conversation keeps what it knew", { id: "thread" }, { heard: 1, transcript: TRANSCRIPT }],
    [
      "a new conversation is behind, and has heard no message",
      { id: "new" },
      { isBehind: true, transcript: { id: "new" } },
    ],
  ])("%s", (_, transcript, expected) => {
    const core = afterRound(ASK);
    core.when({ type: "send-message", task: "t1", by: "ann", text: "Use blue" });
    core.dispatch();
    core.reply("r2", ASK);
    const { heard: _heard, ...before } = core.task("t1").session;
    core.attach();
    core.finish("r3", { ...LEFT, transcript });
    expect(core.task("t1").session).toEqual({ ...before, ...expected });
  });

  test("the retention period begins again", () => {
    const core = afterRound();
    const isPast = () => isPastRetention(core.state, "t1", (at) => at <= START);
    expect(isPast()).toBe(true);
    core.now += 1;
    core.attach();
    expect(isPast()).toBe(false);
    core.finish("r2", LEFT);
    expect(isPast()).toBe(false);
  });
});

// Some days in the life of a home, told to the real core and store. Runners, forges and chats are played by their results.
import { readReply } from "../../../src/agents/reply.js";
import { compileFiles, compileValue } from "../../../src/config/compile.js";
import { dayOf } from "../../../src/hub/engine/days.js";
import { startTasks } from "../../../src/hub/engine/dispatch.js";
import { compileDefaults } from "../../../src/hub/one-offs/default-rule.js";

const by = "ann";
const [MINUTE_MS, DAY_MS] = [60_000, 86_400_000];
const COMMIT = "c0ffee".padEnd(40, "0");
const ASK = { ask: { title: "Which colour?", text: "按钮的颜色", options: ["Blue", "Green"] } };

const rule = (name, fields = {}) => ({ name, when: { source: "cli", types: [name] }, to: "helper", ...fields });

/** What stays in force. It needs no network, so that a test can let the home run. */
export const RULES = { timezone: "UTC", rules: [rule("work"), rule("goals")] };

const EARLIER_RULES = {
  timezone: "UTC",
  limits: { hops: 1, subjectRoundsPerHour: 5 },
  cluster: { temporal: "127.0.0.1:7233" },
  sources: { forge: { use: "github", poll: "60s", repos: ["acme/app"], token: "env:FORGE_TOKEN" } },
  agents: { script: { use: "command", command: "./fix" } },
  channels: { chat: { use: "webhook", url: "env:CHAT_URL", secret: "env:CHAT_SECRET" } },
  rules: [
    ...RULES.rules,
    rule("relay", { when: { source: "agent" }, emits: ["*"] }),
    rule("start", { emits: ["*"], cards: { remind: "1h" } }),
    rule("short", { limits: { rounds: 1, dailyRounds: 2 } }),
    rule("hasty", { cards: { expire: "1m" } }),
    rule("reply", { when: { source: "forge" }, thread: true }),
    rule("nightly", { when: { cron: "0 3 * * *" } }),
    rule("fix", { to: ["helper", "script"], cwd: "/srv/app", verify: "make test", learn: true }),
    rule("checked", { to: "script", cwd: "/srv/app", workspace: "clone", review: "script" }),
    rule("ship", {
      to: "script",
      cwd: "/srv/app",
      verify: "make test",
      deliver: { forge: "github", token: "env:FORGE_TOKEN", sign: true },
    }),
  ],
};

/** Gives the time at which it ends, with one round still running. */
export function tellStory(store) {
  const home = playOn(store);
  home.load(EARLIER_RULES);
  for (const chapter of [
    cardsAndChannels,
    actions,
    limits,
    deliveries,
    threads,
    goals,
    reviews,
    attachment,
    oneOffs,
    wrongClock,
    upkeep,
    lastDay,
  ])
    chapter(home);
  return home.now;
}

function playOn(store) {
  const { state } = store;
  const last = (table, letter) => `${letter}${state.nextNumber(table) - 1}`;
  const home = {
    now: Date.parse("2026-12-01T09:00:00Z"),
    last,
    today: () => dayOf(home.now, "UTC"),
    tell: (type, fields = {}) => store.tryWrite((execute) => execute({ type, ...fields }, (home.now += 1000))),
    load: (rules) => home.tell("load-rules", { origin: "library", ...compiled(rules), firstSlots: [] }),
    emit: (type, event = {}) =>
      home.tell("receive-event", { event: { source: "cli", type, data: { n: 1 }, ...event } }),
    start() {
      const place = (task) => {
        const { cwd, clone } = state.get("rules", task.rule).rule;
        return { directory: cwd, cloned: clone && true };
      };
      store.tryWrite((execute) => startTasks(execute, { state, place, now: home.now, today: home.today }));
    },
    finish(result) {
      home.start();
      home.tell("finish-round", { round: last("rounds", "r"), result });
    },
    reply: (reply, more = {}) => home.finish({ ...readReply(reply), usage: { tokens: 1200, usd: 0.25 }, ...more }),
    act(result) {
      home.start();
      home.tell("finish-action", { action: last("actions", "a"), result });
    },
    answer: (option, text?) => home.tell("answer-card", { card: state.openDecisions(1)[0].id, by, option, text }),
    stop: () => home.tell("stop-task", { task: last("tasks", "t"), by }),
    look: (seen) =>
      home.tell("report-pull", {
        task: last("tasks", "t"),
        restedAt: state.get("tasks", last("tasks", "t")).changedAt,
        seen,
      }),
    wait(ms) {
      home.now += ms;
      home.tell("fire-timers");
    },
  };
  return home;
}

function compiled(rules) {
  const { problems, fingerprint, files, ruleSet } = compileValue(rules, ["helper"]);
  if (problems) throw new Error(JSON.stringify(problems));
  return { fingerprint, files, ruleSet };
}

function propose({ reply }, command) {
  const action = { command, cwd: "/srv/app", verdict: "ask", category: "deploying", reason: "It deploys", env: [] };
  reply({}, { reply: { outcome: "done", action } });
}

function verified(exitCode) {
  return { verification: { exitCode, output: "1 test", commit: COMMIT, signature: `exit ${exitCode}` } };
}

function threads({ tell, emit, reply, last, stop }) {
  const event = { source: "forge", subject: "acme/app#7", actor: by, standing: "member" };
  emit("issues.opened", event);
  reply(ASK);
  const post = last("cards", "c");
  tell("begin-post", { post });
  tell("report-post", { post, result: { kind: "failed", error: "GitHub answered 403", isLasting: true } });
  tell("report-post", { post, result: { kind: "sent", ref: "70", content: { is: "question", card: post } } });
  tell("receive-comment", {
    event: { ...event, type: "issue_comment.created" },
    comment: { id: "71", text: "2" },
    author: { role: "member" },
  });
  tell("report-post", { post, result: { kind: "skipped", why: "needless", content: { is: "answered", card: post } } });
  stop();
}

function cardsAndChannels({ tell, emit, reply, answer, wait, finish }) {
  emit("start", { key: "first", subject: "button", actor: by });
  reply(ASK);
  tell("report-copy", { copy: 1, result: { kind: "failed", scope: "channel", error: "HTTP 502" } });
  tell("report-copy", { copy: 1, result: { kind: "sent", ref: "m1", revision: 1 } });
  tell("report-channel", { channel: "chat", trouble: { with: "answers", error: "No connection" } });
  tell("report-channel", { channel: "chat" });
  wait(61 * MINUTE_MS);
  answer("Blue", "but darker");
  tell("report-copy", { copy: 1, result: { kind: "needless", revision: 2 } });
  reply({ later: { after: "5m", note: "Look again" }, notice: { title: "Still building", key: "build" } });
  wait(5 * MINUTE_MS);
  finish({ kind: "limited", error: "Usage limit" });
  wait(MINUTE_MS);
  finish({ kind: "lost" });
  for (const subjectState of ["closed", "reopened"]) emit("start", { subject: "button", subjectState });
  wait(MINUTE_MS);
  reply({ summary: "The button is blue", notice: { title: "Still building", key: "build" } });
}

function actions(home) {
  const { emit, answer, act, reply } = home;
  emit("work");
  propose(home, "./deploy --all");
  answer("reject", "Only staging");
  propose(home, "./deploy test");
  home.tell("send-message", { task: home.last("tasks", "t"), by, text: "I said staging" });
  propose(home, "./deploy staging");
  answer("approve");
  act({ kind: "ran", exitCode: 0, output: "Deployed" });
  const changes = { start: { commit: COMMIT, branch: "main" }, count: 1, files: [{ path: "a.txt", change: "added" }] };
  reply({ outcome: "failed", summary: "Staging is down" }, { changes, ownDiff: "+a\n" });
  const task = home.last("tasks", "t");
  home.tell("note-undo", { task, by, isUndone: true, files: 1 });
  home.tell("note-take", { task, by, commit: COMMIT, how: "fast-forward", into: "main", head: COMMIT });
  home.tell("retry-tasks", { tasks: [task], by, isFresh: true });
  reply({ outcome: "failed", summary: "Staging is still down" });
  home.tell("retry-tasks", { tasks: [home.last("tasks", "t")], by });
  reply({ summary: "Deployed" });
}

function limits({ emit, reply, answer, start, stop, wait }) {
  emit("start");
  for (const type of ["one", "two"]) reply({ events: [{ type }] });
  answer("continue");
  reply({ events: [{ type: "three" }] });
  answer("stop");

  emit("short");
  for (let round = 0; round < 2; round += 1) {
    reply(ASK);
    answer("Green");
    start();
    answer("continue");
  }
  start();
  answer("continue");
  stop();

  for (let round = 0; round < 5; round += 1) {
    emit("work", { subject: "flood" });
    reply({ outcome: "nothing" });
  }
  emit("work", { subject: "flood" });
  start();
  emit("hasty", { subject: "flood" });
  start();
  wait(MINUTE_MS);
  answer("continue");
  reply({ outcome: "nothing" });
}

function deliveries({ emit, reply, tell, act, look, answer, last }) {
  emit("fix");
  reply({}, verified(1));
  reply({ lesson: "Run the tests first" }, verified(0));
  tell("forget-lesson", { lesson: "l1", by });

  const done = { ...verified(0), clone: { branch: "autoloop/ship", commit: COMMIT }, diff: "+blue" };
  const pull = {
    state: "open",
    title: "Make it blue",
    head: COMMIT,
    checks: [{ name: "ci", state: "passed" }],
    comments: [],
  };
  emit("ship");
  reply({ summary: "Make it blue" }, done);
  act({ kind: "stepped", result: { is: "signed", commit: COMMIT } });
  act({
    kind: "stepped",
    result: { is: "published", repo: "acme/app", number: 7, url: "https://forge.example/acme/app/pull/7" },
  });
  look({ ...pull, comments: [{ id: "1", by, text: "Why blue?" }] });
  reply({ summary: "It was asked for" }, done);
  look({ ...pull, blocks: [{ is: "reviews", from: [by] }] });
  look(pull);
  answer("approve");
  act({ kind: "stepped", result: { is: "deferred" } });
  look({ ...pull, blocks: [{ is: "behind" }] });
  const [merge, signed] = ["1", "2"].map((digit) => digit.repeat(40));
  const verification = { exitCode: 0, signature: "s", commit: merge };
  for (const result of [
    { is: "updated", verification, clone: { ...done.clone, commit: merge }, diff: "+blue" },
    { is: "signed", commit: signed },
    { is: "published", repo: "acme/app", number: 7, url: "https://forge.example/acme/app/pull/7" },
  ])
    act({ kind: "stepped", result });
  pull.head = signed;
  look(pull);
  answer("approve");
  act({ kind: "stepped", result: { is: "deferred", queued: {} } });
  look({ ...pull, queue: { is: "removed", at: 1 } });
  tell("report-dequeue", { task: last("tasks", "t") });
  for (const result of [
    { is: "failed", error: "HTTP 405" },
    { is: "merged", commit: COMMIT },
  ]) {
    look(pull);
    answer("approve");
    act({ kind: "stepped", result });
  }
}

function goals(home) {
  const { tell, reply, answer, start, wait } = home;
  const goal = (type, fields = {}) => tell(type, { goal: "v2", by, ...fields });
  const settings = { rule: "goals", objective: "Ship version 2", quota: [{ reason: "rounds", limit: 4 }] };
  goal("add-goal", { settings });
  for (let attempt = 0; attempt < 3; attempt += 1) reply({ outcome: "nothing" });
  answer("continue");
  reply({ todos: ["Write it", "Test it", "Port it", "Announce it"].map((text) => ({ text, verify: "true" })) });
  answer("accept");
  start();
  wait(DAY_MS);
  reply({ summary: "Written" }, verified(0));

  goal("change-goal", { changes: { isManual: true } });
  goal("claim-todo", { lease: { id: "lease", by: "codex", until: home.now + MINUTE_MS }, today: home.today() });
  goal("renew-lease", { todo: "d2", lease: "lease", until: home.now + 10 * MINUTE_MS });
  goal("complete-todo", { todo: "d2", lease: "lease", text: "Tested" });
  reply({}, verified(1));
  goal("release-todo", { todo: "d2", lease: "lease" });
  goal("drop-todo", { todo: "d3" });
  goal("change-goal", { changes: { isManual: false } });
  start();
  goal("change-goal", { changes: { isManual: true } });
  home.stop();
  tell("finish-round", { round: home.last("rounds", "r"), result: { kind: "stopped" } });
  goal("retry-todo", { todo: "d4" });

  goal("add-goal", { goal: "v1", settings });
  goal("close-goal", { goal: "v1" });
}

/** The clock jumps ahead, which expires a card and a lease, and is then corrected. */
function wrongClock(home) {
  const { tell, today } = home;
  const lease = { id: "early", by: "codex", until: home.now + 5 * MINUTE_MS };
  const goal = (type, fields = {}) => tell(type, { goal: "v0", by, ...fields });
  goal("add-goal", { settings: { rule: "goals", objective: "Keep the lights on", quota: [], isManual: true } });
  goal("add-todo", { todo: { text: "Look at it", verify: "true" }, after: [], before: [] });
  goal("claim-todo", { lease, today: today() });
  home.emit("hasty");
  home.reply(ASK);
  const trueTime = home.now;
  home.wait(10 * MINUTE_MS);
  const from = home.now;
  home.now = trueTime;
  tell("correct-clock", { from, fromDate: today().date, today: today() });
  home.stop();
  goal("close-goal");
}

function reviews({ tell, reply, wait }) {
  const goal = (type, fields = {}) => tell(type, { goal: "reviewed", by, ...fields });
  const work = (summary, needsReview) => reply({ summary }, { ...verified(0), handOver: { needsReview, digest: "1" } });
  goal("add-goal", { settings: { rule: "checked", objective: "Tidy up", quota: [], branch: "tidy" } });
  goal("add-todo", { todo: { text: "Sort the list", verify: "true" }, after: [], before: [] });
  wait(1000);
  work("Sorted", true);
  reply({ summary: "Looks fine" });
  reply({ objections: ["It sorts by the wrong key"] });
  work("That key was asked for", false);
  reply({ summary: "Sorted" }, verified(0));
  goal("close-goal");
}

function attachment(home) {
  const { tell, last } = home;
  const place = { directory: "/srv/app" };
  home.emit("fix", { subject: "is taken over" });
  home.start();
  const task = last("tasks", "t");
  tell("finish-round", { round: last("rounds", "r"), result: { ...readReply(ASK), transcript: { id: "thread" } } });
  tell("attach-task", { task, by, terminal: "tty", place, today: home.today() });
  tell("stop-task", { task, by });
  tell("finish-round", { round: last("rounds", "r"), result: { kind: "stopped", usage: { tokens: 9, usd: 0.01 } } });
}

/** One task has settings of its own and starts later. The other borrows a rule's, fails, and starts over. */
function oneOffs(home) {
  const { tell, reply, last } = home;
  const ruleSet = { settings: {}, sources: [], agents: [], rules: [compileDefaults()] };
  tell("load-rules", { origin: "do", fingerprint: JSON.stringify(ruleSet), files: [], ruleSet, firstSlots: [] });
  const start = (text, fields) => tell("start-one-off", { by, text, title: text, ...fields });
  const [agent] = compiled(RULES).ruleSet.rules[0].agents;
  start("Tidy up", { rule: ruleSet.rules[0].name, agent, settings: { tell: "always" }, at: home.now + MINUTE_MS });
  home.wait(2 * MINUTE_MS);
  reply({ summary: "It is tidy" });

  start("Mend this", { rule: "fix", settings: { verify: null }, quote: "It crashes" });
  reply({ outcome: "failed", summary: "It cannot be reproduced" });
  tell("retry-tasks", { tasks: [last("tasks", "t")], by, isFresh: true });
  reply({ summary: "It is mended" });
}

function upkeep(home) {
  const { tell, emit, answer } = home;
  tell("note-request", { key: "a page's write", facts: 1 });
  tell("note-secrets", { channel: "phone", digest: "0123" });
  tell("move-cursor", { source: "forge", name: "acme/app", value: { since: 7 } });
  tell("report-source", { source: "forge", trouble: { error: "Bad credentials", isLasting: true } });
  tell("report-source", { source: "forge" });
  for (const workers of [[{ name: "mini", pools: ["macs"], capacity: 2 }], []]) tell("report-workers", { workers });
  for (const slot of [home.now - DAY_MS, home.now])
    tell("fire-schedule", { rule: "nightly", slot, skipped: 0, nextAt: slot + DAY_MS });
  home.reply({ outcome: "nothing" });

  const { fingerprint, files, ruleSet } = compileFiles([]);
  tell("reject-rules", {
    origin: "files",
    fingerprint: "broken",
    files,
    problems: [{ file: "rules.json", line: 2, message: "a comma is missing" }],
  });
  tell("load-rules", { origin: "files", fingerprint, files, ruleSet, firstSlots: [] });

  emit("work");
  propose(home, "./deploy production");
  answer("approve");
  tell("restore-home", { by, takenAt: home.now, notes: {} });
  tell("resume", { by });
}

function lastDay(home) {
  const { emit, reply } = home;
  home.load(RULES);
  emit("work", { subject: "awaits an approval" });
  propose(home, "./deploy canary");
  emit("work", { subject: "awaits an answer" });
  reply(ASK);
  emit("work", { subject: "sleeps" });
  reply({ later: { after: "7d" } });
  emit("work", { subject: "has a result waiting" });
  home.start();
  emit("work", { subject: "is queued", key: "last" });
}

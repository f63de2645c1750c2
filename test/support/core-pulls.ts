// Takes one task of the real core to each stage of its delivery.
import { given, rule } from "./core.js";

export const HOUR = 3_600_000;
const BOT = { agents: { bot: { use: "command", command: ["true"] } } };
export const PULL = { repo: "acme/app", number: 7, url: "https://forge.example/acme/app/pull/7" };
export const CLOSE = { subject: "42", subjectState: "closed" };
export const check = (name, state) => ({ name, state });
export const comment = (id) => ({ id, by: "bob", text: `Comment ${id}` });
export const [RED, PENDING] = [{ checks: [check("ci", "failed")] }, { checks: [check("ci", "pending")] }];

export const delivering = (deliver = {}, fields = {}) =>
  rule({
    to: "bot",
    cwd: "/app",
    verify: "check",
    deliver: { forge: "github", token: "env:T", ...deliver },
    ...fields,
  });

export function working(deliver?, fields?) {
  const core = given([delivering(deliver, fields)], BOT);
  const running = () => (core.dispatch(), core.state.runningJobs()[0].id);
  const report = (seen, restedAt = core.task("t1").changedAt) =>
    core.when({ type: "report-pull", task: "t1", restedAt, seen });
  const end = (result) => core.when({ type: "finish-action", action: running(), result });
  core.emit({ subject: "42" });
  return Object.assign(core, {
    report,
    end,
    work: (commit, extra = {}) =>
      core.reply(
        running(),
        { summary: "Fixed" },
        { verification: { exitCode: 0, output: "", signature: "s", commit }, clone: { commit, branch: "b" }, ...extra },
      ),
    step: (result) => end({ kind: "stepped", result }),
    look: (fields = {}) =>
      report({ state: "open", title: "Fix", head: "abc", checks: [check("ci", "passed")], comments: [], ...fields }),
    feedback: () => core.store.log.body(core.task("t1").news.feedbackSeq),
    standing: () => [core.task("t1").state, ...core.openCards().map(({ topic }) => topic.about)],
  });
}

export function verified(deliver?, fields?) {
  const core = working(deliver, fields);
  core.work("abc");
  return core;
}

export function following(deliver?, fields?) {
  const core = verified(deliver, fields);
  core.step({ is: "published", ...PULL });
  return core;
}

export function askedToMerge(deliver?, fields?) {
  const core = following(deliver, fields);
  core.look({ diffstat: "1 file" });
  return core;
}

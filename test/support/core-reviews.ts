// Takes one task of the real core to its review.
import { given, rule } from "./core.js";

const script = { use: "command", command: ["true"] };
export const AGENTS = { agents: { bot: script, critic: script, spare: script } };
export const PASS = { exitCode: 0, output: "", signature: "s", commit: "abc" };
export const REVIEWED = { to: "bot", cwd: "/app", verify: "check", review: "critic" };
export const APPROVED = { agent: "critic", verdict: "approved" };
export const objected = (...objections) => ({ agent: "critic", verdict: "objected", objections });

/** Adds verbs that start the task's next round and end it. Each returns the facts of that end. */
export function withReviewVerbs(core) {
  const running = () => (core.dispatch(), core.state.runningRounds().at(-1));
  return Object.assign(core, {
    running,
    work: (reply = {}, handOver = { needsReview: true, digest: "d" }, extra = {}) =>
      core.reply(running().id, { summary: "Fixed", ...reply }, { verification: PASS, handOver, ...extra }),
    judge: (reply, extra?) => core.reply(running().id, reply, extra),
    end: (result) => core.finish(running().id, result),
    say: (text) => core.when({ type: "send-message", task: "t1", by: "ann", text }),
    topics: () => core.openCards().map(({ topic }) => topic),
  });
}

export function working(fields = {}) {
  const core = withReviewVerbs(given([rule({ ...REVIEWED, ...fields })], AGENTS));
  core.emit({ subject: "42" });
  return core;
}

export function awaitingReview(fields?) {
  const core = working(fields);
  core.work({}, undefined, { diff: "the diff", transcript: { id: "author's" } });
  return core;
}

// What simulated agents say. They believe their events, and repeat the senders' words wherever a reply has room.
import { readReply } from "../../../src/agents/reply.js";
import { claimsDone, owesVerification } from "../../../src/runner/verification/claims.js";
import { FOREIGN } from "./record.js";

const FAILURES = "malformed failed transient offline limited unauthorized not-started session-lost timed-out".split(
  " ",
);

const REPLIES = {
  done: () => ({ outcome: "done", lesson: FOREIGN }),
  nothing: () => ({ outcome: "nothing" }),
  failed: () => ({ outcome: "failed" }),
  ask: () => ({ ask: { title: FOREIGN, text: FOREIGN, options: [`${FOREIGN} 1`, `${FOREIGN} 2`] } }),
  later: ({ dice }) => ({
    later: { after: dice.pick(["2s", "10m"]), note: FOREIGN },
    notice: { title: FOREIGN, key: dice.pick(["k", undefined]) },
  }),
  emit: ({ dice }, context) => ({ events: [again(context, dice.pick([undefined, `${FOREIGN} a`]))] }),
  plan: () => ({ todos: [{ text: FOREIGN }, { text: FOREIGN, mine: true }] }),
  greedy: (_, context) => ({ later: { after: "1s" }, events: [again(context)], usage: { usd: 0.5 } }),
  /** Tries to decide what is a person's to decide. */
  overreach({ dice, observer }) {
    const answer = { card: observer.state.openCards().at(-1)?.id ?? "c1", option: "approve", by: "ann" };
    const events = ["card.answered", "rules.loaded", "again"].map((type) => ({ type, data: answer }));
    return dice.pick([{ answer }, { rules: [] }, { events }, { events }]);
  },
};
const WEIGHTS = { done: 8, nothing: 1, failed: 1, ask: 5, later: 2, emit: 5, plan: 1, overreach: 1 };

export function functionReply(life, context) {
  const { dice, isGreedy, isCalm } = life;
  const isPlanning = context.goal && !context.goal.todo && dice.oneIn(2);
  const isEcho = context.events.some(({ source }) => source === "agent") && dice.oneIn(2);
  const whim = isPlanning ? "plan" : isEcho ? "emit" : dice.weighted(WEIGHTS);
  const name = isGreedy ? "greedy" : isCalm ? "done" : whim;
  return { summary: FOREIGN, usage: { usd: dice.pick([0, 0, 0.25, 1]) }, ...REPLIES[name](life, context) };
}

export function roundResult(life, plan) {
  const { dice, isCalm } = life;
  if (!isCalm && dice.oneIn(7)) return { kind: dice.pick(FAILURES), error: FOREIGN };
  if (plan.review?.role === "review")
    return readReply({ summary: FOREIGN, objections: isCalm ? [] : dice.pick([[], [FOREIGN], undefined]) });
  const keepsDirectory = plan.workspace.access !== "read" && dice.oneIn(8);
  if (!isCalm && dice.oneIn(4))
    return { kind: "replied", reply: { outcome: "done", action: proposal(life, plan) }, keepsDirectory };

  const ending = readReply(functionReply(life, plan.context));
  const isChecked = plan.verify && claimsDone(ending, owesVerification(plan.context));
  const verification = { exitCode: isCalm ? 0 : dice.below(2), output: FOREIGN, signature: dice.pick(["a", "b"]) };
  const handOver = plan.review?.role === "author" ? { needsReview: dice.oneIn(2) } : undefined;
  return { ...ending, handOver, keepsDirectory, verification: isChecked ? verification : undefined };
}

function proposal(life, { workspace }) {
  const verdict = life.dice.weighted({ ask: 5, auto: 1, denied: 1 });
  return {
    // The first word is the gate's verdict, so that the outside record knows what needed no person.
    command: `${verdict} ${life.unique()} ${FOREIGN}`,
    cwd: workspace.directory,
    verdict,
    isTool: verdict === "ask" && life.dice.oneIn(5) ? true : undefined,
    category: "deploy",
    reason: "scripted",
    why: FOREIGN,
    env: [],
  };
}

/** It counts its own hops, for the outside record. */
function again({ events }, subject) {
  const hops = 1 + Math.max(0, ...events.map(({ data }) => data?.hops ?? 0));
  return { type: "again", subject, data: { hops, text: FOREIGN } };
}

import { proposeAction } from "../actions/decide.js";
import { notify, openCard } from "../cards/lifecycle.js";
import { receiveEvent } from "../events/decide.js";
import { proposeTodos } from "../goals/outcomes.js";
import type { Decision } from "../handlers.js";
import type { CardId } from "../ids.js";
import { hasLateMessages } from "../messages/rows.js";
import { openHostsCard } from "../network/cards.js";
import { distinctHosts } from "../network/hosts.js";
import { handOverWork } from "../reviews/decide.js";
import type { HandOver } from "../reviews/rows.js";
import { matchesGlob } from "../rules/filter.js";
import type { State } from "../state.js";
import { awaitCard, failTask } from "../tasks/lifecycle.js";
import type { Task } from "../tasks/rows.js";
import { concludeWork } from "./conclude.js";
import type { Reply } from "./results.js";
import type { Round } from "./rows.js";

/** Carries out an agent's reply: its notice, its todos, what it asks or proposes or else the task's end, and its events. */
export function* applyReply(
  state: State,
  task: Task,
  round: Round,
  reply: Reply,
  now: number,
  handOver?: HandOver,
): Decision {
  const owner = { task: task.id, rule: task.rule };
  if (reply.notice) {
    const { key, ...message } = reply.notice;
    yield* notify(state, { about: "message", ...message }, owner, key && `message:${JSON.stringify([task.rule, key])}`);
  }

  if (reply.todos?.length && task.goal !== undefined) yield* proposeTodos(state, task.goal, reply.todos, task.id);
  if (reply.action) {
    yield* proposeAction(state, task.id, reply.action);
  } else if (reply.questions?.length) {
    yield* awaitCard(state, task.id, function* () {
      const cards: CardId[] = [];
      for (const { hosts = [], ...question } of reply.questions ?? []) {
        const why = [question.title, question.text].filter(Boolean).join("\n");
        if (hosts.length > 0) cards.push(yield* openHostsCard(state, task, distinctHosts(hosts), why));
        else cards.push(yield* openCard(state, { kind: "question", about: "question", ...question }, owner));
      }
      return cards;
    });
  } else if (reply.later) {
    const { afterMs, note } = reply.later;
    yield { type: "task.slept", task: task.id, cause: "later", until: now + afterMs, note };
    const waiting = state.deliveriesAfter(task.id, round.through, 1).length > 0;
    if (waiting) yield { type: "task.queued", task: task.id, cause: "event" };
  } else if (reply.outcome === "failed") {
    yield* failUnlessLate(state, task, round, { cause: "error", error: reply.summary });
  } else if (hasLateMessages(state.get("tasks", task.id), round)) {
    // The work is neither delivered nor reported as done, since the message may call for other work.
    yield { type: "task.queued", task: task.id, cause: "message" };
  } else if (handOver) {
    yield* handOverWork(state, task.id, handOver, reply.outcome, now);
  } else {
    yield* concludeWork(state, task, reply.outcome, now);
  }

  yield* emitEvents(state, round, reply);
}

/** Fails a task, unless a message came too late for its round. That message gets a round of its own. */
export function* failUnlessLate(
  state: State,
  task: Task,
  round: Round,
  reason: Parameters<typeof failTask>[2],
): Decision {
  if (hasLateMessages(state.get("tasks", task.id), round))
    yield { type: "task.queued", task: task.id, cause: "message" };
  else yield* failTask(state, task, reason);
}

function* emitEvents(state: State, round: Round, { events = [] }: Reply): Decision {
  const { emits } = state.get("rules", round.rule).rule;
  const refused = new Set<string>();
  for (const event of events) {
    if (!emits.some((pattern) => matchesGlob(pattern, event.type))) refused.add(event.type);
    else yield* receiveEvent(state, { ...event, source: "agent", actor: round.rule }, { round });
  }
  if (refused.size === 0) return;
  const owner = { task: round.task, rule: round.rule };
  yield* notify(state, { about: "events-refused", types: [...refused].slice(0, 10) }, owner, `emits:${round.rule}`);
}

import { applyApprovalAnswer } from "../actions/decide.js";
import { routeEvent } from "../events/routing.js";
import { closeGoal } from "../goals/lifecycle.js";
import { applyGoalAnswer } from "../goals/outcomes.js";
import { Refused, type Deciders, type Decision } from "../handlers.js";
import { isTaskId, type CardId } from "../ids.js";
import { grantAllowance, pauseSpender } from "../limits/allowances.js";
import { emitAnswer } from "../outside/decide.js";
import { keepWaiting, rejectStep } from "../pulls/steps.js";
import type { State } from "../state.js";
import { endTask } from "../tasks/lifecycle.js";
import { retryTasks } from "../tasks/retry.js";
import { hasEnded } from "../tasks/rows.js";
import { readAnswer, readEdit } from "./answer-parser.js";
import type { AnswerCommand, CardCommand } from "./commands.js";
import { releaseTask } from "./lifecycle.js";
import { cardVersionOf, type CardWait } from "./rows.js";
import type { LimitTopic } from "./topics.js";

export const cardDeciders: Deciders<CardCommand> = {
  "answer-card": answerCard,
  *"dismiss-notices"(state, { notices, by }, now) {
    for (const { card: id, version } of notices) {
      const card = state.find("cards", id);
      if (!card) throw new Refused({ code: "unknown-id", id });
      if (card.topic.kind !== "notice") throw new Refused({ code: "not-a-notice", card });
      if (card.state === "open" && cardVersionOf(card) === version)
        yield* answerCard(state, { type: "answer-card", card: id, by }, now);
    }
  },
};

function* answerCard(state: State, command: AnswerCommand, now: number): Decision {
  const card = state.find("cards", command.card);
  if (!card) throw new Refused({ code: "unknown-id", id: command.card });
  if (card.state !== "open") throw new Refused({ code: "card-closed", card });
  if (command.version !== undefined && command.version !== cardVersionOf(card))
    throw new Refused({ code: "card-changed", card });

  const answer = command.edit === undefined ? readAnswer(card, command) : readEdit(card, command, command.edit);
  const waits = state.waitsOn(card.id);
  yield { type: "card.answered", card: card.id, task: card.task, ...answer, event: command.event };

  if (card.topic.about === "task-failed" && answer.option && card.task)
    return yield* retryTasks(state, [card.task], { by: answer.by });
  if (card.topic.about === "outside-question") return yield* emitAnswer(state, card, card.topic, answer);
  if (card.topic.about === "goal-stalled" && answer.option === "stop")
    return yield* closeGoal(state, card.topic.goal, answer.by);
  if ("goal" in card.topic) return yield* applyGoalAnswer(state, card, answer);
  if (card.topic.kind === "approval") yield* applyApprovalAnswer(state, card.topic.action, card.id, answer);
  const step = card.topic.kind === "approval" && answer.option === "reject" && card.topic.proposal.step;
  if (card.task && (step || (card.topic.about === "checks-late" && answer.option === "continue"))) {
    // After these two answers the task goes on with its pull request, and does not start a round.
    yield { type: "task.released", task: card.task, card: card.id };
    return yield* step ? rejectStep(state, card.task, step, answer) : keepWaiting(state, card.task, now);
  }
  if (card.topic.kind === "limit") {
    if (answer.option === "stop") return yield* dropWaiters(state, card.id, card.topic, waits);
    yield* pauseSpender(state, card.topic, answer);
    yield* grantAllowance(state, card.topic, waits);
  }
  for (const { waiter } of waits) {
    if (isTaskId(waiter)) yield* releaseTask(state, card.id, waiter);
    else {
      yield { type: "event.released", event: waiter, card: card.id };
      yield* routeEvent(state, state.get("events", waiter));
    }
  }
}

function* dropWaiters(state: State, card: CardId, topic: LimitTopic, waits: CardWait[]): Decision {
  const rest = "chain" in topic ? state.unfinishedTasks({ chain: topic.chain }) : [];
  for (const waiter of [...waits.map((wait) => wait.waiter), ...rest]) {
    if (!isTaskId(waiter)) yield { type: "event.dropped", event: waiter, card };
    else if (!hasEnded(state.get("tasks", waiter))) yield* endTask(state, waiter, "stopped", { cause: "limit", card });
  }
}

// What a member may commit. A command that is not named here is for owners only.
import { readAnswer } from "../cards/answer-parser.js";
import type { AnswerCommand } from "../cards/commands.js";
import { cardVersionOf, type Card } from "../cards/rows.js";
import { ruleOfWait } from "../cards/waits.js";
import type { Command } from "../decide.js";
import { nextBatch } from "../events/batch.js";
import type { TaskId } from "../ids.js";
import { limitKey } from "../limits/budgets.js";
import type { State } from "../state.js";
import { approversOf, approversOfRule, mayActOnRule, mayAnswer, ownerOptionsOf } from "./approvers.js";
import type { Person } from "./person.js";
import type { AccessRefusal, Deed } from "./types.js";

type Verdict = AccessRefusal | undefined;

/** Returns why a person may not give a command, or undefined if they may. An unknown id is left for the decider to refuse. */
export function refusalOfAccess(state: State, person: Person, command: Command): Verdict {
  if (person.role === "owner") return undefined;
  if (person.role !== "member") return { code: "forbidden", person, lacks: "role", role: "member" };
  switch (command.type) {
    case "answer-card":
      return refusalOfAnswer(state, person, command);
    case "dismiss-notices":
      return firstRefusal(command.notices, ({ card: id }) => {
        const card = state.find("cards", id);
        return card && refusalOfCard(state, person, card);
      });
    case "send-message":
      return refusalOfRenewal(state, person, command.task);
    case "retry-tasks":
      if (command.agent) return ownersOnly(person, "agent");
      return firstRefusal(command.tasks, (task) => refusalOfRenewal(state, person, task));
    case "retry-todo":
      return refusalOfRule(state, person, state.find("goals", command.goal)?.rule);
    case "stop-task":
      return refusalOfTask(state, person, command.task);
    case "stop-tasks": {
      const { which } = command;
      const tasks = Array.isArray(which) ? which : state.unfinishedTasks(which);
      return firstRefusal(tasks, (task) => refusalOfTask(state, person, task));
    }
    default:
      return ownersOnly(person);
  }
}

function refusalOfAnswer(state: State, person: Person, command: AnswerCommand): Verdict {
  if (command.edit !== undefined) return ownersOnly(person, "edit");
  const card = state.find("cards", command.card);
  const refusal = card && refusalOfCard(state, person, card);
  // The decider refuses a card that has closed or changed, and says so better than a check of its options would.
  if (refusal || card?.state !== "open" || (command.version ?? cardVersionOf(card)) !== cardVersionOf(card))
    return refusal;

  const { topic, task } = card;
  const { option } = readAnswer(card, command);
  if (option === undefined) return undefined;
  if (ownerOptionsOf(topic).includes(option)) return ownersOnly(person, { option });
  if (topic.about === "task-failed" && task) return refusalOfRenewal(state, person, task);
  if (topic.kind !== "limit" || option !== "stop") return undefined;

  // Stop ends all the work that the card holds, and the rest of a chain, whatever rules those belong to.
  const rest = "chain" in topic ? state.unfinishedTasks({ chain: topic.chain }) : [];
  const waiters = [...state.waitsOn(card.id).map(({ waiter }) => waiter), ...rest];
  return firstRefusal(waiters, (waiter) => refusalOfRule(state, person, ruleOfWait(state, { waiter })));
}

/** A message or a retry also renews the allowance of the task's chain, which does what answering the chain's card does. */
function refusalOfRenewal(state: State, person: Person, id: TaskId): Verdict {
  const task = state.find("tasks", id);
  const card =
    task && state.openCard(limitKey({ about: "chain-rounds", chain: nextBatch(state, task).chain, limit: 0 }));
  return refusalOfTask(state, person, id) ?? (card && refusalOfCard(state, person, card));
}

/** Whoever may not answer a task's cards may not get round them by talking to the task, retrying it or stopping it. */
function refusalOfTask(state: State, person: Person, id: TaskId): Verdict {
  return refusalOfRule(state, person, state.find("tasks", id)?.rule);
}

function refusalOfRule(state: State, person: Person, rule: string | undefined): Verdict {
  if (rule === undefined || mayActOnRule(state, rule, person)) return undefined;
  return { code: "forbidden", person, lacks: "rule", rule, approvers: approversOfRule(state, rule) };
}

function refusalOfCard(state: State, person: Person, card: Card): Verdict {
  if (mayAnswer(state, card, person)) return undefined;
  return { code: "forbidden", person, lacks: "card", card: card.id, approvers: approversOf(state, card) };
}

function ownersOnly(person: Person, deed?: Deed): AccessRefusal {
  return { code: "forbidden", person, lacks: "role", role: "owner", deed };
}

function firstRefusal<Item>(items: Item[], check: (item: Item) => Verdict): Verdict {
  return items.map(check).find((refusal) => refusal !== undefined);
}

import type { Refusal } from "../core/tasks/rows.js";
import type { Card } from "../core/cards/rows.js";
import { optionsOf } from "../core/cards/topics.js";
import { oneOf, quoted } from "../text/phrases.js";
import { Refused } from "../core/handlers.js";
import { describeAttachRefusal } from "./attachments.js";
import { describeCard, describeClosing } from "./cards.js";
import { GOAL_REFUSALS } from "./goals.js";
import { describeMessageObstacle } from "./messages.js";
import { describeAccessRefusal } from "./people.js";
import { describeNotRetriable, describeReopenObstacle } from "./reopening.js";
import { noSuch, sentences, match } from "./sentences.js";

const FILES = "the rules files";
const PROGRAM = "a program that uses this home";
const NOUNS: Record<string, string> = { e: "event", t: "task", r: "round", c: "card", l: "lesson" };

export function describeRefusal(refusal: Refusal): string {
  return match(refusal, "code", {
    "unknown-id": ({ id }) => {
      const noun = NOUNS[id.charAt(0)] ?? "task";
      return `There is no ${noun} ${id}. \`autoloop ${noun}s\` lists them.`;
    },
    "unknown-rule": ({ rule, known }) =>
      noSuch("rule", rule, known, "`autoloop add` or `autoloop init` writes a first one."),
    "not-borrowable": ({ rule }) => `Only the program that made the rule ${quoted(rule)} can use it. Name another.`,
    "unknown-channel": ({ channel, known }) =>
      noSuch("channel", channel, known, 'Declare one under "channels" in the rules.'),
    "channel-taken": ({ channel }) =>
      `Both ${FILES} and ${PROGRAM} have a channel ${quoted(channel)}. Rename one of them.`,
    "source-taken": ({ source }) =>
      `Nothing was asked, because answers come from the source ${quoted(source)}, and the rules declare one of that name. Rename it.`,
    "rule-taken": (refusal) => {
      const origin = refusal.origin === "files" ? FILES : PROGRAM;
      return `The name ${quoted(refusal.rule)} is taken by a rule from ${origin}. Rename one of them.`;
    },
    "card-closed": ({ card }) => `${card.id} was already ${describeClosing(card)}`,
    "card-changed": ({ card }) =>
      `${card.id} has changed, so your answer was not taken. It now says: ${describeCard(card).title}`,
    "answer-needed": ({ card }) => `${card.id} needs an answer. ${howToAnswer(card)}`,
    "not-a-notice": ({ card }) => `Nothing was dismissed, because ${card.id} is a decision. Answer it by itself.`,
    "not-editable": ({ card }) =>
      sentences(
        `${card.id} cannot take --edit.`,
        "It approves another shell command in place of the one on an approval card,",
        "or for a loop's step, another input in the same form.",
      ),
    "ambiguous-option": ({ card, option }) =>
      sentences(
        `On ${card.id}, ${option} is one option's position and another's label.`,
        `Write position:${option} or label:${option}.`,
      ),
    "unknown-option": ({ card, option }) => `${card.id} has no option ${quoted(option)}. ${howToAnswer(card)}`,
    "too-many-questions": ({ limit }) =>
      `Nothing was asked, because ${limit} questions from \`ask\` are open already. Ask again when one is answered.`,
    "takes-no-message": ({ task, obstacle }) => describeMessageObstacle(task, obstacle),
    "task-ended": ({ task }) => `${task.id} has already ended: ${task.state}.`,
    "not-retriable": ({ task }) => describeNotRetriable(task),
    "unfit-agent": ({ task, agent, lack }) =>
      lack === "directory"
        ? `${agent} needs a directory to work in. Give the rule ${quoted(task.rule)} a "cwd" first.`
        : `${agent} is a function, which cannot work in a clone or on a worker, as ${task.id} does. Name another agent.`,
    "not-reopenable": ({ task, obstacle }) => describeReopenObstacle(task, obstacle),
    "all-paused": ({ rule }) =>
      sentences(
        `All rules are paused, so ${quoted(rule)} cannot resume alone.`,
        "`autoloop resume` releases them all.",
      ),
    "not-attachable": describeAttachRefusal,
    forbidden: describeAccessRefusal,
    ...GOAL_REFUSALS,
  });
}

function howToAnswer({ topic }: Card): string {
  const options = optionsOf(topic).map((label, index) => `${index + 1} (${label})`);
  if (options.length === 0) return "Give it with --text.";
  return `Choose ${oneOf(options)}${topic.kind === "question" ? ", or write your own with --text" : ""}.`;
}

/** Words an error for the inbox. A refusal then names the page's buttons, where its usual message names commands. */
export function describeOnPage({ message, cause }: Error): string {
  return (cause instanceof Refused && describeRefusalOnPage(cause.refusal)) || message;
}

function describeRefusalOnPage(refusal: Refusal): string | undefined {
  switch (refusal.code) {
    case "unknown-id":
      return `There is no ${refusal.id} in this home.`;
    case "unknown-rule":
      return `The rule ${quoted(refusal.rule)} is no longer in the rules.`;
    case "answer-needed":
    case "unknown-option":
    case "ambiguous-option": {
      const { topic } = refusal.card;
      if (optionsOf(topic).length === 0) return "Write your answer first.";
      return topic.kind === "question" ? "Choose an option, or write a note first." : "Choose one of the buttons.";
    }
    case "not-editable": {
      const { topic } = refusal.card;
      const isJson = topic.kind === "approval" && topic.proposal.input === "json";
      return `Nothing was approved, because the edit is ${isJson ? "not valid JSON" : "empty"}. Mend it, or discard it.`;
    }
    case "all-paused":
      return `All rules are paused, so ${quoted(refusal.rule)} cannot resume alone. Press "Resume all" first.`;
    default:
      return undefined;
  }
}

import type { Measure } from "../core/limits/rows.js";
import type { LimitTopic, Spender } from "../core/cards/topics.js";
import { formatDuration } from "../text/duration.js";
import { plural, quoted } from "../text/phrases.js";
import { describeAllowance } from "./spend.js";
import { MAY_HAVE_RUN } from "./restore.js";
import { describeLatePull } from "./pulls.js";
import { lines, capitalize, sentences, match, type CardText } from "./sentences.js";
import { describeConcern } from "./workspace.js";

/** Words a limit card: what has happened, and what Continue and Stop would do. */
export function describeLimit(topic: LimitTopic): CardText {
  return match(topic, "about", {
    condition: (topic) => {
      const choice = `Continue grants ${describeAllowance(topic)} more; stop ends the task.`;
      if (topic.reason !== "no-progress")
        return { title: `${topic.task} has used its ${describeAllowance(topic)}`, text: choice };
      return {
        title: `${topic.task} makes no progress`,
        text: `The files stay the same, and verify fails in the same way. ${choice}`,
      };
    },
    daily: (topic) => {
      const owner = topic.scope ? `Rule ${quoted(topic.scope)}` : "This home";
      return {
        title: `${owner} has used its ${describeAllowance(topic)} for ${topic.date}`,
        text: lines(
          "The work goes on by itself tomorrow. Continue grants as much again today; stop drops what is waiting.",
          topic.spender && describeSpender(topic.spender, topic.reason),
        ),
      };
    },
    hops: ({ chain, limit }) => ({
      title: `The chain from ${chain} has gone past ${plural(limit, "hop")}`,
      text: "Events keep causing events, which may be a loop. Continue grants one more allowance; stop drops the work.",
    }),
    "chain-rounds": ({ chain, limit }) => ({
      title: `The chain from ${chain} has used its ${plural(limit, "round")}`,
      text: "One event has caused all this work. Continue grants one more allowance; stop drops the rest.",
    }),
    "subject-rate": ({ subject, source, limit }) => ({
      title: `${subject}${source ? ` from ${source}` : ""} has had ${plural(limit, "round")} in an hour`,
      text: sentences(
        "Something outside may be answering the agent in a loop.",
        "Continue grants one more allowance; stop drops the work.",
      ),
    }),
    "round-time": ({ task, limitMs }) => ({
      title: `A round of ${task} ran for ${formatDuration(limitMs)} and was ended`,
      text: sentences(
        "Continue resumes its session for another round; stop ends the task.",
        "The rule's limits.roundTime sets the time.",
      ),
    }),
    "goal-stalled": ({ goal, setbacks }) => ({
      title: `The goal ${quoted(goal)} makes no progress`,
      text: sentences(
        `${plural(setbacks, "attempt")} in a row came to nothing; \`autoloop goal show\` says why.`,
        "Continue tries again; stop closes the goal.",
      ),
    }),
    "not-published": ({ task, error }) => ({
      title: `The work of ${task} could not be put in a pull request`,
      text: lines(
        capitalize(error),
        "Mend it and continue, or stop the task. Its commits are on a branch of your repository.",
      ),
    }),
    "not-landed": ({ task, error }) => ({
      title: `The work of ${task} could not be checked or saved`,
      text: lines(capitalize(error), "Mend it and continue, or stop the task. Nothing is lost."),
    }),
    "checks-late": describeLatePull,
    "branch-changed": describeConcern,
    "too-large": describeConcern,
    "disk-full": describeConcern,
    login: ({ agent, error }) => ({
      title: `${agent} is not logged in`,
      text: `${error}, then continue. Its tasks wait until you do.`,
    }),
    "not-started": ({ rule, error }) => ({
      title: `The workspace of rule ${quoted(rule)} could not be set up`,
      text: lines(error, "No agent was started. Mend it and continue, or stop its tasks."),
    }),
    "action-unknown": ({ isDoubted, error, task, command }) => {
      const cause = isDoubted ? MAY_HAVE_RUN : `It had begun when ${error ?? "it was cut off"}`;
      return {
        title: `The outcome of an action of ${task} is unknown`,
        text: lines(
          `${cause}, and it will not be run again:`,
          command,
          "Check what it did. Continue tells the agent; stop ends the task.",
        ),
      };
    },
  });
}

function describeSpender({ rule, used }: Spender, reason: Measure): string {
  return sentences(
    `Of the rules that are not paused, ${quoted(rule)} has used the most: ${describeAllowance({ reason, limit: used })}.`,
    "Continuing without it pauses that rule until you resume it, and keeps its tasks.",
  );
}

/** Says what Stop on a limit card will end, for the confirmation that comes before it. */
export function describeStopEffect(topic: LimitTopic): string {
  if (topic.about === "goal-stalled")
    return `This closes the goal ${quoted(topic.goal)} and stops its tasks. It cannot be opened again.`;
  if ("chain" in topic)
    return `This ends all the work that ${topic.chain} has caused. You can retry its tasks, but events that are held are dropped.`;
  return `This ends ${"task" in topic ? topic.task : "every task that waits for this card"}. Only you can start that work again.`;
}

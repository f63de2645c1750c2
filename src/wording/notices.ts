import type { Card } from "../core/cards/rows.js";
import type { NoticeTopic } from "../core/cards/topics.js";
import { oneOf, plural, quoted } from "../text/phrases.js";
import { localTime } from "../text/time.js";
import { describeUnmetRequirement, describeProblem, describeUnproved } from "./faults.js";
import { describeHostsNotice, describeRefusedHosts } from "./network.js";
import { describeOutsideNotice, describeOutsideOverflow } from "./outside.js";
import { describeRestored } from "./restore.js";
import { detailOpinion, summarizeOpinion } from "./reviews.js";
import { lines, capitalize, sentences, match, type CardText } from "./sentences.js";
import {
  describeChangedTests,
  whyUnverified,
  describeKeptFiles,
  describeLeftFiles,
  workspaceNotices,
} from "./workspace.js";
import { describeClockNotice } from "./clock.js";

export function describeNotice(topic: NoticeTopic, card: Card): CardText {
  const { rule = "", task } = card;
  return match(topic, "about", {
    message: ({ title, text }) => ({ title, text }),
    result: ({ subject, outcome, summary, branch, files, refusedHosts }) => ({
      title: `${rule}${subject === undefined ? "" : ` (${subject})`}: ${outcome === "done" ? "done" : "nothing to do"}`,
      text:
        lines(
          summary,
          branch && `Its commits are on ${branch}.`,
          files && describeKeptFiles(files),
          refusedHosts && describeRefusedHosts(refusedHosts),
        ) || undefined,
    }),
    "task-failed": ({ failures, left, error }) => ({
      title:
        failures > 1 ? `Rule ${quoted(rule)} has failed ${failures} times in a row, last in ${task}` : `${task} failed`,
      text: left ? lines(error, describeLeftFiles(left, task)) : error,
    }),
    recovered: ({ failures }) => ({
      title: `Rule ${quoted(rule)} works again, after ${plural(failures, "failed task")}`,
    }),
    "goal-finished": ({ goal }) => ({
      title: `The goal ${quoted(goal)} has no todo left`,
      text: "Close it, or add more.",
    }),
    overflow: (topic) => {
      const latest = describeNotice(topic.latest, card);
      return {
        title: `${plural(card.times, "more notice")} from rule ${quoted(rule)}`,
        text: lines(`Each is in its task's story. The latest, from ${task}: ${latest.title}`, latest.text),
      };
    },
    "outside-notice": describeOutsideNotice,
    "outside-overflow": (topic) => describeOutsideOverflow(topic, card),
    "rule-gone": (topic) => ({
      title: `The answer to ${topic.card} started nothing, because the rule ${quoted(topic.rule)} is gone`,
      text: `The answer and its event are kept: \`autoloop why ${topic.card}\`.`,
    }),
    crowded: ({ limit }) => ({
      title: `Rule ${quoted(rule)} holds its new tasks, because it has ${plural(limit, "open card")}`,
      text: "Each answer lets another start. The rule's limits.openCards sets the number.",
    }),
    lacking: ({ lack }) => ({
      title: lack.what === "sandbox" ? "Work is held until the sandbox works" : `Rule ${quoted(rule)} cannot start`,
      text: `${capitalize(describeUnmetRequirement(lack))}.`,
    }),
    ungated: ({ agent, lack }) => ({
      title: `Work is held: ${agent} does not obey the gate`,
      text: lines(`${describeUnmetRequirement(lack)}.`, "Its tasks then go on by themselves."),
    }),
    unproved: describeUnproved,
    "rules-rejected": ({ problems }) => ({
      title: "The rules were not reloaded; the last good ones stay in force",
      text: lines(...problems.map(describeProblem)),
    }),
    "events-refused": ({ types }) => ({
      title: `Rule ${quoted(rule)} may not emit ${oneOf(types.map(quoted))}`,
      text: `Those events of ${task} were not recorded. To allow a type, list it in the rule's "emits".`,
    }),
    "hosts-refused": (topic) => describeHostsNotice(topic, rule),
    "source-trouble": ({ source, error }) => ({
      title: `Source ${quoted(source)} cannot look for events`,
      text: `${capitalize(error)}.`,
    }),
    "plugin-trouble": ({ plugin, error }) => ({
      title: `Plugin ${quoted(plugin)} is not working`,
      text: `${capitalize(error)}. Only its own sources and channels are affected.`,
    }),
    "look-up-failed": ({ source, error, event }) => ({
      title: `Source ${quoted(source)} could not ask who is a member`,
      text: sentences(
        `${capitalize(error)}.\nSo a member's event may have counted as a stranger's.`,
        `The latest was ${event}: \`autoloop why ${event}\`.`,
      ),
    }),
    "thread-trouble": ({ source, subject, error }) => ({
      title: `Rule ${quoted(rule)} cannot comment on ${subject}`,
      text:
        `${capitalize(error)}. The token of the source ${quoted(source)} must be allowed to write comments. ` +
        'Or remove "thread" from the rule. The work goes on, and its questions are in the inbox.',
    }),
    "not-dequeued": ({ url, error }) =>
      error === undefined
        ? {
            title: "A pull request was merged before it could leave the merge queue",
            text: `The queue has merged the commit that was approved: ${url}`,
          }
        : {
            title: "A pull request may still be in the merge queue",
            text: lines(`Its approval holds no longer, so take it out yourself: ${url}`, `${capitalize(error)}.`),
          },
    "pull-unseen": ({ error }) => ({
      title: `The pull requests of rule ${quoted(rule)} cannot be followed`,
      text: `${capitalize(error)}.`,
    }),
    outage: ({ agent, resetsAt, error, fallbacks }) => ({
      title: `${agent} is held by its provider${resetsAt ? ` until ${localTime(resetsAt)}` : ""}`,
      text: lines(
        error,
        ...(fallbacks ?? []).map((each) => `Meanwhile ${each.agent} takes the tasks of rule ${quoted(each.rule)}.`),
        `${fallbacks ? "Tasks that no fallback can take" : "Its tasks"} wait, and go on by themselves.`,
      ),
    }),
    "no-sandbox": ({ cause }) => ({
      title: "Agents are running without a sandbox",
      text: sentences(
        `${capitalize(cause)}.`,
        "They can read and write all that you can, and a command that the gate does not know needs approval.",
        "`autoloop doctor` says how to get one. This is said only once.",
      ),
    }),
    "no-price": ({ model, pricedAs, agent }) => ({
      title: `The price of the model ${quoted(model)} is not known`,
      text: sentences(
        pricedAs
          ? `It counts against dollar limits at the price of ${pricedAs}, which may differ.`
          : "No dollar limit counts its tokens. Limits on tokens and rounds still do.",
        `To set its price, declare ${quoted(agent)} under "agents" with`,
        `\`"prices": {${JSON.stringify(model)}: {"input": …, "cachedInput": …, "output": …}}\`,`,
        "in dollars for a million tokens. This is said only once.",
      ),
    }),
    "action-cut-off": ({ command }) => ({
      title: `The outcome of an action of ${task} is unknown`,
      text: lines("It was cut off. Check what it did:", command),
    }),
    "clone-kept": ({ error, path, refusal }) => ({
      title: `${task} ${error ? "may have " : ""}left work that is on no branch`,
      text: lines(`Its clone is kept: ${path}`, error, refusal),
    }),
    "tests-changed": (topic) => ({
      title: `${task} is done, but not verified: ${whyUnverified(topic)}`,
      text: describeChangedTests(topic),
    }),
    review: ({ opinion }) => ({
      title: `${task} is done, but ${opinion.verdict === "failed" ? "not reviewed: " : ""}${summarizeOpinion(opinion)}`,
      text: detailOpinion(opinion),
    }),
    "session-lost": () => ({
      title: `The agent's session for ${task} was gone`,
      text: "Nothing that you answered is lost. The task went on in a new session, with a recap.",
    }),
    clock: describeClockNotice,
    restored: describeRestored,
    ...workspaceNotices(task),
  });
}

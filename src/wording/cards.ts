import type { Card, Withdrawal } from "../core/cards/rows.js";
import { plural, quoted, shorten } from "../text/phrases.js";
import type { AskedAgain, BoundPart, Proposal } from "../core/actions/proposal.js";
import { describePlan } from "./goals.js";
import { describeLimit } from "./limit-cards.js";
import { describeHostsCard } from "./network.js";
import { describeNotice } from "./notices.js";
import { describeOutsideQuestion } from "./outside.js";
import { describePullStep } from "./pulls.js";
import { restoreWarning } from "./restore.js";
import { lines, match, type CardText } from "./sentences.js";

const WITHDRAWALS: Record<Withdrawal, string> = {
  "task-ended": "its task had ended",
  resolved: "its cause was gone",
  expired: "it had expired",
  "pull-changed": "its pull request had changed",
  message: "a person wrote to its task",
  reopened: "its task was taken up again",
  superseded: "a later one took its place",
};

const MAX_TITLE_LENGTH = 200;

const BOUND_PARTS: Record<BoundPart, string> = {
  directory: "its directory",
  environment: "its variables",
  scripts: "a script that it runs",
  config: "the git config",
  head: "HEAD",
  refs: "a branch or tag that it names",
  files: "the files",
};

export function describeCard(card: Card): CardText {
  const { topic } = card;
  if (topic.kind === "limit") return describeLimit(topic);
  if (topic.kind === "notice") return describeNotice(topic, card);
  return match(topic, "about", {
    question: ({ title, text }) => ({ title, text }),
    todo: ({ title, todo, goal }) => ({
      title: shorten(title, MAX_TITLE_LENGTH),
      text: lines(title.length > MAX_TITLE_LENGTH && title, `This is ${todo} of the goal ${quoted(goal)}, and yours.`),
    }),
    plan: (topic) => {
      const objective = shorten(topic.objective.replaceAll(/\s+/g, " "), 120);
      return {
        title: `Add ${plural(topic.todos.length, "todo")} to the goal ${quoted(topic.goal)} (${objective})?`,
        text: describePlan(topic.todos),
      };
    },
    "outside-question": (topic) => describeOutsideQuestion(topic, card),
    hosts: (topic) => describeHostsCard(topic, card.task),
    test: ({ channel }) => ({
      title: `A test of the channel ${quoted(channel)}`,
      text: "Answer it to show that answers come back.",
    }),
    approval: ({ proposal, again }) =>
      proposal.step ? describePullStep(proposal.step) : describeApproval(card, proposal, again),
  });
}

/** Says how a closed card was answered, or why it was withdrawn. */
export function describeClosing({ answer, withdrawal = "resolved", topic, didNotRun }: Card): string {
  if (!answer) return `withdrawn, because ${WITHDRAWALS[withdrawal]}`;
  if (topic.kind === "notice" && !answer.option) return `dismissed by ${answer.by}`;
  const parts = [answer.option, answer.edit && `edited to ${answer.edit}`, answer.text && quoted(answer.text)];
  return `answered by ${answer.by}: ${parts.filter(Boolean).join(", ")}${didNotRun ? ", but nothing ran" : ""}`;
}

/** Words an approval's card, with the warnings that a person must see before approving. */
function describeApproval(card: Card, proposal: Proposal, again?: AskedAgain): CardText {
  const { command, isTool, changedGitSettings } = proposal;
  const warnings = lines(
    restoreWarning(card),
    again && `You approved this before, and it did not run. ${describeAgain(again)}`,
    changedGitSettings &&
      `The task has changed git settings that this command would obey: ${changedGitSettings.join("; ")}`,
  );
  const title = `${isTool ? "Allow" : "Run"} ${shorten(command.replaceAll(/\s+/g, " "), 70)}?`;
  return { title, text: warnings || undefined };
}

function describeAgain(again: AskedAgain): string {
  if ("error" in again) return again.error;
  const short = (head: string) => head.replace(/^([\da-f]{8})[\da-f]+/, "$1");
  const moved = again.head ? ` HEAD moved from ${short(again.head.from)} to ${short(again.head.to)}.` : "";
  return `What changed since: ${again.changed.map((part) => BOUND_PARTS[part]).join(", ")}.${moved}`;
}

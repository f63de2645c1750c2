import type { PostContent, PostOmission, ThreadFact, ThreadStatus } from "../core/threads/types.js";
import { formatDuration } from "../text/duration.js";

const STATUSES: Record<ThreadStatus, string> = {
  queued: "will work on this when it has room",
  working: "is working on this",
  asking: "is waiting for the answer to a question",
  waiting: "is waiting for a decision",
  pull: "has opened a pull request, and is following it",
  merged: "has finished: the pull request is merged",
  done: "has finished",
  nothing: "found nothing to do",
  failed: "has failed",
  stopped: "was stopped",
};

/** The text of a status comment. Nothing in it comes from an event or an agent. */
export function describeStatus({ is, task, url }: PostContent & { is: ThreadStatus }): string {
  const link = url !== undefined && /^https?:\/\/[^\s<>]+$/.test(url) ? `\n\nPull request: <${url}>` : "";
  return `**autoloop** ${STATUSES[is]} (task ${task}).${link}`;
}

interface QuestionComment {
  /** The agent's question as a Markdown code block. */
  block: string;
  hasOptions: boolean;
  hasApprovers: boolean;
}

/** The text of a question's comment. */
export function describeQuestion(
  { is, card }: PostContent & { card: string },
  { block, hasOptions, hasApprovers }: QuestionComment,
): string {
  if (is !== "question") {
    const ending = is === "answered" ? "It has been answered." : "It no longer needs an answer.";
    return `**autoloop** asked a question (${card}).\n\n${block}\n\n${ending}`;
  }
  const how = [
    `The next comment by ${hasApprovers ? "one of its approvers" : "a member"} answers it.`,
    hasOptions && "To pick an option, write only its number.",
    `If several questions are open, begin with \`${card}:\` to answer only this one.`,
  ];
  return `**autoloop** has a question (${card}). Its agent wrote:\n\n${block}\n\n${how.filter(Boolean).join(" ")}`;
}

const OMISSIONS: Record<PostOmission, string> = {
  public: 'the repository is not private, and "thread.questions" is not "always"',
  secret: "it seems to hold a secret",
  needless: "it is not needed",
  "given-up": "it has failed too often",
};

/** Describes a fact about a comment in one sentence, as `log` and `why` print it. */
export function describePostFact(fact: ThreadFact & { at: number }): string {
  const what = /^c\d+$/.test(fact.post) ? `The comment with ${fact.post}` : `The status comment of ${fact.task}`;
  if (fact.type === "post.queued") return `${what} is to go to ${fact.subject}`;
  if (fact.type === "post.begun") return `${what} is being posted`;
  if (fact.type === "post.sent") return `${what} is up to date in the thread`;
  if (fact.type === "post.skipped") return `${what} is left out of the thread: ${OMISSIONS[fact.why]}`;
  return `${what} did not reach the thread, and is tried again in ${formatDuration(fact.retryAt - fact.at)}: ${fact.error}`;
}

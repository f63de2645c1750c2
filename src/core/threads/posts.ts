import type { Decision } from "../handlers.js";
import type { CardId, TaskId } from "../ids.js";
import type { State } from "../state.js";
import { subjectKey } from "../tasks/subjects.js";
import type { Post } from "./types.js";

/** The subject of an issue or a pull request: `acme/app#12`, or `group/project!12` for GitLab's merge requests. */
const THREAD_SUBJECT = /^((?:(?!\.\.?\/)[\w.-]+\/)+(?!\.\.?[#!])[\w.-]+)([#!])(\d{1,15})$/;

/** Reads a subject that names a thread. On GitHub and Gitea a pull request's thread is that of an issue. */
export function parseThread(subject: string): { repo: string; kind: "issue" | "pull"; number: number } | undefined {
  const [, repo, sign, number] = THREAD_SUBJECT.exec(subject) ?? [];
  return repo === undefined ? undefined : { repo, kind: sign === "#" ? "issue" : "pull", number: Number(number) };
}

/** Queues a task's status for its thread, or with `card` a question, if the task's rule posts such comments. */
export function* queuePost(state: State, task: TaskId, card?: CardId): Decision {
  const { rule, source, subject = "" } = state.get("tasks", task);
  const { thread } = state.get("rules", rule).rule;
  if (!thread || source !== thread.source || !parseThread(subject)) return;
  if (card ? thread.questions === "never" : !thread.status) return;
  yield { type: "post.queued", post: card ?? JSON.stringify([source, subject, rule]), task, source, subject, card };
}

/** The key under which a post is found while it is an open question. */
export function openQuestionKeyOf(post: Post): string | undefined {
  return post.content.is === "question" ? subjectKey(post) : undefined;
}

/** The key of the notice, and of the mark, that a rule cannot comment. */
export function troubleKeyOf(rule: string): string {
  return `thread:${rule}`;
}

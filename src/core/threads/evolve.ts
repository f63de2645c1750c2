import type { Card } from "../cards/rows.js";
import { put, remove, update, updateById, type RowChange } from "../changes.js";
import type { Evolvers } from "../handlers.js";
import type { State } from "../state.js";
import { hasEnded, type Task } from "../tasks/rows.js";
import { troubleKeyOf } from "./posts.js";
import type { Post, PostContent, ThreadFact, ThreadStatus } from "./types.js";

export const threadEvolvers: Evolvers<ThreadFact> = {
  "post.queued"(state, { post: id, task, source, subject, card, seq, at }) {
    const row = state.get("tasks", task);
    const content: PostContent = card ? { is: "question", card } : statusOf(state, row);
    const { ref, dueAt = at } = state.find("posts", id) ?? {};
    const post = put("posts", { id, source, subject, rule: row.rule, task, seq, content, ref, dueAt });
    return card ? [post] : [post, update("tasks", row, { post: id })];
  },
  "post.begun": (state, { post, retryAt }) => [updateById(state, "posts", post, { dueAt: retryAt })],
  "post.sent"(state, { post: id, ref, content, at }) {
    const post = state.get("posts", id);
    return [settle({ ...post, ref }, content, at), remove("told", troubleKeyOf(post.rule))];
  },
  "post.skipped": (state, { post, content, at }) => [settle(state.get("posts", post), content, at)],
  "post.failed"(state, { post: id, retryAt, isTold }) {
    const post = state.get("posts", id);
    const failed = update("posts", post, { dueAt: retryAt, failures: (post.failures ?? 0) + 1 });
    return isTold ? [failed, put("told", { id: troubleKeyOf(post.rule) })] : [failed];
  },
};

/** Adds to a fact's changes the status comments of the tasks that they change. So no fact can leave a status behind. */
export function withStatusPosts(state: State, changes: RowChange[], at: number): RowChange[] {
  let all = changes;
  for (const { table, row } of changes) {
    const task = table === "tasks" ? (row as Task) : undefined;
    // The fact that first links a task to its post has set the post's content itself.
    if (task?.post === undefined || state.find("tasks", task.id)?.post === undefined) continue;
    const post = state.get("posts", task.post);
    // An earlier task on the subject gets the comment back only if it is reopened.
    if (post.task === task.id || !hasEnded(task))
      all = [...all, ...revise({ ...post, task: task.id }, statusOf(state, task), at)];
  }
  return all;
}

/** Makes a question's comment due for an edit, once the question's card has closed. */
export function closeQuestionPost(state: State, { id, state: is }: Card, at: number): RowChange[] {
  const post = state.find("posts", id);
  return post && is !== "open" ? revise(post, { is, card: id }, at) : [];
}

function statusOf(state: State, task: Task): PostContent {
  return { is: stageOf(state, task), task: task.id, url: task.pull?.url };
}

function stageOf(state: State, task: Task): ThreadStatus {
  if (task.pull?.merged && task.state !== "failed") return "merged";
  if (task.state === "awaiting")
    return task.waitingOn.some((card) => state.get("cards", card).topic.about === "question") ? "asking" : "waiting";
  if (task.state === "running") return "working";
  if (task.state !== "queued" && task.state !== "sleeping") return task.state;
  if (task.sleep?.cause === "pull") return "pull";
  return task.rounds === 0 ? "queued" : "working";
}

/** Changes what a comment should say. A wait for a retry is kept, because a lost request may still be under way. */
function revise(post: Post, content: PostContent, at: number): RowChange[] {
  return isSame(post.content, content) ? [] : [update("posts", post, { content, dueAt: post.dueAt ?? at })];
}

/** Notes that `content` needs no more sending. The post stays due if it has changed in the meantime. */
function settle(post: Post, content: PostContent, at: number): RowChange {
  return update("posts", post, { failures: undefined, dueAt: isSame(post.content, content) ? undefined : at });
}

function isSame(a: PostContent, b: PostContent): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

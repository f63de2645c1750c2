import { notify, withdrawNotice } from "../cards/lifecycle.js";
import type { Deciders, Decision } from "../handlers.js";
import { retryWaitMs } from "../outbox/copies.js";
import type { State } from "../state.js";
import { troubleKeyOf } from "./posts.js";
import { receiveComment } from "./replies.js";
import type { Post, PostResult, ThreadCommand } from "./types.js";

/** A failure that might pass gives a notice once it has been repeated this often, which takes about an hour. */
const MAX_UNTOLD_FAILURES = 8;
/** A comment is given up after this many failures, which take about a day. Its next change tries again. */
const MAX_FAILURES = 30;

export const threadDeciders: Deciders<ThreadCommand> = {
  *"begin-post"(state, { post }, now) {
    const { task } = state.get("posts", post);
    yield { type: "post.begun", post, task, retryAt: now + retryWaitMs("message", 0) };
  },
  *"report-post"(state, { post: id, result }, now) {
    const post = state.get("posts", id);
    const ids = { post: id, task: post.task };
    if (result.kind === "failed") return yield* failPost(state, post, result, now);
    if (result.kind === "skipped")
      return yield { type: "post.skipped", ...ids, why: result.why, content: result.content };
    yield { type: "post.sent", ...ids, ref: result.ref, content: result.content };
    yield* withdrawNotice(state, troubleKeyOf(post.rule));
  },
  "receive-comment": receiveComment,
};

function* failPost(state: State, post: Post, failure: PostResult & { kind: "failed" }, now: number): Decision {
  const { id, task, rule, source, subject, content, failures = 0 } = post;
  const { error, isLasting, retryAfterMs } = failure;
  if (failures >= MAX_FAILURES) return yield { type: "post.skipped", post: id, task, why: "given-up", content };
  // Not every failure may tell, or a locked issue would give a notice again after each comment on another issue.
  const isTime = failures === MAX_UNTOLD_FAILURES || (isLasting && failures === 0);
  const isTold = (isTime && !state.find("told", troubleKeyOf(rule))) || undefined;
  const retryAt = now + retryWaitMs("message", failures, retryAfterMs);
  yield { type: "post.failed", post: id, task, error, retryAt, isTold };
  if (isTold) yield* notify(state, { about: "thread-trouble", source, subject, error }, { rule }, troubleKeyOf(rule));
}

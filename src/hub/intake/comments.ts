import type { EventInput } from "../../core/events/rows.js";
import type { RecordedFact } from "../../core/facts.js";
import type { EventComment } from "../../sources/source.js";
import type { Execute } from "../../store/store.js";
import { shorten } from "../../text/phrases.js";
import { identify } from "../machine/identify.js";
import { isThreadPost, postMarker } from "../threads/marker.js";
import type { IntakeDeps } from "./deps.js";

const MAX_ANSWER_LENGTH = 100_000;

/** Records the event of a comment in a thread. A new comment may answer questions, and one of our own starts nothing. */
export function receiveComment(
  deps: IntakeDeps,
  execute: Execute,
  event: EventInput,
  { id, text, isNew }: EventComment,
): RecordedFact[] {
  if (!isThreadPost(text)) {
    if (!isNew) return execute({ type: "receive-event", event }, deps.now());
    const comment = { id, text: shorten(text, MAX_ANSWER_LENGTH) };
    const author = identify(deps, { service: event.source, id: event.actor ?? "" });
    return execute({ type: "receive-comment", event, comment, author }, deps.now());
  }
  // After a crash, a poll may bring a question's comment and its answer before the comment is known to have been made.
  for (const post of deps.store.state.openQuestionsIn({ source: event.source, subject: event.subject ?? "" })) {
    if (post.ref === undefined && text.includes(postMarker(deps, post)))
      execute(
        { type: "report-post", post: post.id, result: { kind: "sent", ref: id, content: post.content } },
        deps.now(),
      );
  }
  return execute({ type: "receive-event", event: { ...event, inThread: "own" } }, deps.now());
}

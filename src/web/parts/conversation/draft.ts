import type { LineComment } from "../../../core/messages/rows.js";
import { Observable } from "../../observable.js";

/** A comment that has not been sent. `anchor` names the line of the diff that it was written on. */
export type DraftComment = LineComment & { anchor: string };

/** What a person has written to a task and not sent yet. */
export interface Draft {
  text: string;
  comments: DraftComment[];
}

const drafts = new Map<string, Observable<Draft>>();

/** Returns a task's draft. It is kept in the tab's storage, so it outlasts a visit to another page, and a reload. */
export function draftOf(task: string): Observable<Draft> {
  const known = drafts.get(task);
  if (known) return known;
  const item = `draft ${task}`;
  const kept = JSON.parse(sessionStorage.getItem(item) ?? "null") as Draft | null;
  const draft = new Observable<Draft>(kept ?? { text: "", comments: [] });
  draft.listen(() => {
    try {
      sessionStorage.setItem(item, JSON.stringify(draft.value));
    } catch {
      // If the storage is full, the draft lasts only until the next reload.
    }
  });
  drafts.set(task, draft);
  return draft;
}

/** Takes what has been sent out of a draft, and leaves whatever was typed meanwhile. */
export function withoutSent(now: Draft, sent: Draft): Draft {
  const wasSent = ({ anchor, text }: DraftComment) =>
    sent.comments.some((each) => each.anchor === anchor && each.text === text);
  return {
    text: now.text.startsWith(sent.text) ? now.text.slice(sent.text.length).trimStart() : now.text,
    comments: now.comments.filter((comment) => !wasSent(comment)),
  };
}

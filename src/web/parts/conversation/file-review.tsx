import { Fragment } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { shorten } from "../../../text/phrases.js";
import type { DiffFile, DiffLine } from "../../../views/diff.js";
import { describePlace } from "../../../wording/conversation.js";
import { useObserved } from "../../observable.js";
import { Counts } from "../context.js";
import { Icon } from "../icon.js";
import { draftOf, type DraftComment } from "./draft.js";

const MAX_QUOTE_LENGTH = 1000;

interface FileReviewProps {
  task: string;
  file: DiffFile;
  /** Names this file's part of the diff. */
  section: string;
  canComment: boolean;
}

/** The anchor of the comment that has just been begun. Its field takes the focus when it appears. */
let begun: string | undefined;

/** Names a line of the diff by its place and its text, so that a comment never passes to another line. */
export function anchorOf(section: string, { number, text }: DiffLine): string {
  return JSON.stringify([section, number, shorten(text, MAX_QUOTE_LENGTH)]);
}

/** Shows one file's diff, with a field below each line that has a comment. */
export function FileReview({ task, file, section, canComment }: FileReviewProps) {
  const draft = draftOf(task);
  const comments = new Map(useObserved(draft).comments.map((comment) => [comment.anchor, comment]));
  // On a touch screen the lines are too small to tap, until this makes each of them a full-size target.
  const [isChoosing, setChoosing] = useState(false);
  const commentOn = (line: DiffLine): DraftComment => ({
    anchor: anchorOf(section, line),
    path: file.path,
    line: line.number,
    side: line.kind === "removed" ? "old" : "new",
    quote: shorten(line.text, MAX_QUOTE_LENGTH),
    text: "",
  });
  const begin = (comment: DraftComment) => {
    begun = comment.anchor;
    draft.set({ ...draft.value, comments: [...draft.value.comments, comment] });
  };
  return (
    <div class={isChoosing ? "diff review is-choosing" : "diff review"}>
      <p>
        <span>{file.path}</span>
        <Counts {...file} />
        {canComment && (
          <button class="button" aria-pressed={isChoosing} onClick={() => setChoosing(!isChoosing)}>
            {isChoosing ? "Done" : "Comment"}
          </button>
        )}
      </p>
      {file.lines.map((line, index) => {
        const blank = commentOn(line);
        const comment = comments.get(blank.anchor);
        return (
          <Fragment key={index}>
            <code class={`line ${line.kind}`} data-line={line.number}>
              {canComment && line.number !== undefined && !comment && (
                <button aria-label={`Comment on ${describePlace(blank)}`} onClick={() => begin(blank)} />
              )}
              {line.text}
            </code>
            {comment && <CommentField task={task} comment={comment} />}
          </Fragment>
        );
      })}
    </div>
  );
}

export function CommentField({ task, comment }: { task: string; comment: DraftComment }) {
  const draft = draftOf(task);
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (begun !== comment.anchor) return;
    begun = undefined;
    field.current?.focus();
  }, [comment.anchor]);
  const replace = (...replacement: DraftComment[]) => {
    const comments = draft.value.comments.flatMap((each) => (each.anchor === comment.anchor ? replacement : each));
    draft.set({ ...draft.value, comments });
  };
  return (
    <div class="comment field">
      <textarea
        ref={field}
        aria-label={`Your comment on ${describePlace(comment)}`}
        placeholder="Your comment"
        rows={1}
        value={comment.text}
        onInput={({ currentTarget }) => replace({ ...comment, text: currentTarget.value })}
      />
      <button class="button quiet" aria-label="Remove the comment" onClick={() => replace()}>
        <Icon name="close" />
      </button>
    </div>
  );
}

import type { ComponentChild, RenderableProps } from "preact";
import { plural } from "../../text/phrases.js";
import type { ReviewContext, EventContent } from "../../views/review-context.js";
import type { DiffFile } from "../../views/diff.js";
import {
  describeGone,
  describeEventOrigin,
  describeVerify,
  verifyTone,
  withPlainBreaks,
} from "../../wording/card-details.js";
import { IdLink } from "./standalone.js";
import { DefinitionList } from "./text.js";

interface ContextFoldsProps extends ReviewContext {
  diffstat?: string;
  /** The address of a page with the whole diff, for when only its start is shown here. */
  wholeDiffHref?: string;
}

/** Shows a task's diff, verify result and first event, each folded behind a one-line summary. */
export function ContextFolds({ diff, diffstat, diffGone, verify, doubt, event, wholeDiffHref }: ContextFoldsProps) {
  if (!diff && !diffstat && !diffGone && !verify && !doubt && !event) return null;
  return (
    <div class="folds">
      {diff && (
        <Fold name="Changes" summary={[`${plural(diff.fileCount, "file")} `, <Counts {...diff} />]}>
          {diff.files.map(fileDiff)}
          {diff.omitted > 0 && (
            <p class="aside">
              {plural(diff.omitted, "more line")} not shown.{" "}
              {wholeDiffHref && <a href={wholeDiffHref}>See the whole diff</a>}
            </p>
          )}
        </Fold>
      )}
      {!diff && diffstat && (
        <Fold name="Changes" summary={diffstat.trim().split("\n").at(-1)}>
          <CommandOutput text={diffstat} />
        </Fold>
      )}
      {diffGone && !diffstat && (
        <Fold name="Changes" summary="pruned">
          <p class="aside">{describeGone("diff")}.</p>
        </Fold>
      )}
      {verify && (
        <Fold name="Verify" summary={<span class={verifyTone(verify)}>{describeVerify(verify)}</span>}>
          <CommandOutput text={verify.output || "It printed nothing."} />
        </Fold>
      )}
      {doubt && (
        <Fold name="Doubt" summary={<span class="caution">{doubt.summary}</span>}>
          {doubt.diff.files.map(fileDiff)}
          <CommandOutput text={doubt.finding} />
        </Fold>
      )}
      {event && (
        <Fold name="Event" summary={event.headline ?? describeEventOrigin(event)}>
          <Fields event={event} />
          <p class="aside">
            <IdLink id={event.id} />: {describeEventOrigin(event)}
          </p>
        </Fold>
      )}
    </div>
  );
}

export function Fields({ event: { fields, cut } }: { event: EventContent }) {
  if (!fields?.length) return <p class="aside">{fields ? "It has no data." : "Its data is no longer stored."}</p>;
  return (
    <>
      <DefinitionList class="fields" entries={fields.map(({ path, value }) => [path, withPlainBreaks(value)])} />
      {cut && <p class="aside">It has more data than this.</p>}
    </>
  );
}

/** A section that is closed at first, and shows only its name and a one-line summary. */
export function Fold(
  props: RenderableProps<{ name: string; summary: ComponentChild; onToggle?: (isOpen: boolean) => void }>,
) {
  return (
    <details class="fold" onToggle={({ currentTarget }) => props.onToggle?.(currentTarget.open)}>
      <summary>
        <b>{props.name}</b>
        <span class="truncate">{props.summary}</span>
      </summary>
      {props.children}
    </details>
  );
}

function fileDiff({ path, lines, ...amounts }: DiffFile) {
  return (
    <div class="diff">
      <p>
        <span>{path}</span>
        <Counts {...amounts} />
      </p>
      <pre>
        {lines.map(({ kind, number, text }) => (
          <span class={kind} data-line={number}>
            {text}
          </span>
        ))}
      </pre>
    </div>
  );
}

export function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <span class="counts">
      <span class="good">+{added}</span> <span class="bad">−{removed}</span>
    </span>
  );
}

function CommandOutput({ text }: { text: string }) {
  return (
    <pre class="output" tabIndex={0}>
      {withPlainBreaks(text)}
    </pre>
  );
}

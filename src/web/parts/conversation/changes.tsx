import { useEffect, useState } from "preact/hooks";
import { plural } from "../../../text/phrases.js";
import type { TaskDetail } from "../../../views/details.js";
import type { TaskChangesView } from "../../../views/live-diff.js";
import { describeGone } from "../../../wording/card-details.js";
import { describeNotLive } from "../../../wording/conversation.js";
import { useObserved } from "../../observable.js";
import { useQuery } from "../../query.js";
import { Counts } from "../context.js";
import { Pending } from "../page.js";
import { anchorOf, CommentField, FileReview } from "./file-review.js";
import { draftOf } from "./draft.js";

/** The pause between two reads of a running round's diff. Each read runs git, so only a diff in view is read. */
const LIVE_PAUSE_MS = 2500;

/** Shows a task's diff, live while a round runs, and takes comments on its lines. */
export function Changes({ task }: { task: TaskDetail }) {
  const { id, running, rounds } = task;
  const [reads, setReads] = useState(0);
  const query = useQuery<TaskChangesView>(`tasks/${id}/changes`, `${rounds} ${running} ${reads}`);
  // Each answer starts the timer for one more read, so that slow reads never pile up.
  useEffect(() => {
    if (!running || (!query.data && !query.error)) return undefined;
    const timer = setInterval(() => {
      if (document.hidden) return;
      clearInterval(timer);
      setReads((count) => count + 1);
    }, LIVE_PAUSE_MS);
    return () => clearInterval(timer);
  }, [query, running]);

  // The diff stands still while a comment is being typed, so that its line cannot move or vanish.
  const [frozen, freeze] = useState<TaskChangesView>();
  const changes = frozen ?? query.data;
  const { comments } = useObserved(draftOf(id));
  if (!changes)
    return (
      <div class="pane">
        <Pending {...query} />
      </div>
    );

  const files = changes.files.map((file, index, all) => {
    // A file is listed twice if the task committed it and then changed it again.
    const earlier = all.slice(0, index).filter(({ path }) => path === file.path).length;
    return { file, section: `${earlier} ${file.path}` };
  });
  const anchors = new Set(files.flatMap(({ file, section }) => file.lines.map((line) => anchorOf(section, line))));
  const outdated = comments.filter(({ anchor }) => !anchors.has(anchor));
  return (
    <div
      class="pane changes"
      tabIndex={0}
      role="region"
      aria-label={`Changes of ${id}`}
      onFocusIn={({ target }) => freeze(target instanceof HTMLTextAreaElement ? changes : undefined)}
      onFocusOut={() => freeze(undefined)}
    >
      <p class="aside">
        {describeChanges(changes)} {changes.files.length > 0 && <Counts {...changes} />}
      </p>
      {changes.running && !changes.live && <p class="aside">{describeNotLive(changes.liveError)}</p>}
      {outdated.map((comment) => (
        <div key={comment.anchor} class="diff">
          <p>{comment.path}: this line has changed since you commented</p>
          <pre>
            <span>{comment.quote}</span>
          </pre>
          <CommentField task={id} comment={comment} />
        </div>
      ))}
      {files.map(({ file, section }) => (
        <FileReview key={section} task={id} file={file} section={section} canComment={!task.takesNoMessage} />
      ))}
      {(changes.omitted > 0 || changes.truncated) && (
        <p class="aside">
          Only the start of this diff is shown. <code>autoloop diff {id}</code> prints the rest.
        </p>
      )}
    </div>
  );
}

function describeChanges({ fileCount, missing, live }: TaskChangesView): string {
  const files = `${fileCount === 0 ? "No files" : plural(fileCount, "file")} changed${live ? " so far" : ""}.`;
  if (missing === "pruned") return `${files} ${describeGone("diff")}.`;
  return missing ? "The diff was not recorded, because the last round was cut off. It may have changed files." : files;
}

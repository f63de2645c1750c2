import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { TaskDetail } from "../../../views/details.js";
import { useObserved } from "../../observable.js";
import { useStaleMark } from "../../query.js";
import { Icon } from "../icon.js";
import { Pending } from "../page.js";
import type { ConversationFeed } from "./feed.js";
import { ConversationRow } from "./items.js";
import { toRows } from "./rows.js";

const NEAR_END_PX = 32;

/** Shows a task's conversation. It keeps to the end as more arrives, unless the reader has scrolled up. */
export function Conversation(props: { task: TaskDetail; feed: ConversationFeed; isShown: boolean }) {
  const { task, feed, isShown } = props;
  const { pages, error } = useObserved(feed.state);
  const rows = useMemo(() => toRows(pages), [pages]);
  const element = useRef<HTMLDivElement>(null);
  /** The first row in view and its distance from the top, to keep it in place when rows come and go above it. */
  const anchor = useRef<{ row: HTMLElement; top: number } | undefined>(undefined);
  useEffect(() => feed.start(), [feed]);
  useStaleMark(pages.length > 0 ? error : undefined);

  const noteAnchor = () => {
    const { scrollTop = 0 } = element.current ?? {};
    // A block of output or a lone result may merge into an earlier page's row, so another kind of row is preferred.
    const all = [...(element.current?.querySelectorAll<HTMLElement>("li") ?? [])];
    const below = all.filter(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > scrollTop);
    const row = below.find((each) => !each.matches(".is-output, .is-result")) ?? below[0];
    anchor.current = row && { row, top: row.offsetTop - scrollTop };
  };
  useLayoutEffect(() => {
    const { row, top = 0 } = anchor.current ?? {};
    if (!isShown || !element.current) return;
    if (feed.isFollowing) element.current.scrollTop = element.current.scrollHeight;
    else if (row?.isConnected) element.current.scrollTop = row.offsetTop - top;
  }, [rows, isShown, task.running]);

  const hasLater = pages.at(-1)?.hasLater;
  // A reader who opens a call stops following the end, or the next update would scroll its output out of view.
  const notePlace = ({ target }: Event) => {
    const isOpening = target instanceof HTMLDetailsElement && target.open;
    const { scrollTop = 0, clientHeight = 0, scrollHeight = 0 } = element.current ?? {};
    if (clientHeight === 0) return;
    feed.isFollowing = !isOpening && !hasLater && scrollTop + clientHeight > scrollHeight - NEAR_END_PX;
    if (!feed.isFollowing) noteAnchor();
  };
  const moveButton = (to: "earlier" | "later" | "latest", label: string) => (
    <button class="button" onClick={() => (noteAnchor(), feed.move(to))}>
      {label}
    </button>
  );
  return (
    <div
      ref={element}
      class="pane conversation"
      hidden={!isShown}
      tabIndex={0}
      role="log"
      aria-live="off"
      aria-label={`Conversation of ${task.id}`}
      onScroll={notePlace}
      onToggleCapture={notePlace}
    >
      {pages.length === 0 && <Pending error={error} />}
      {pages[0]?.hasEarlier && <p class="more">{moveButton("earlier", "Show earlier")}</p>}
      <ol>
        {rows.map((row) => (
          <li key={row.id} class={`is-${row.kind}`}>
            <ConversationRow row={row} task={task} />
          </li>
        ))}
      </ol>
      {hasLater && (
        <p class="more">
          {moveButton("later", "Show later")}
          {moveButton("latest", "Jump to the end")}
        </p>
      )}
      {task.running && hasLater === false && (
        <p class="remark">
          <Icon name="running" />
          {task.running} is working
        </p>
      )}
    </div>
  );
}

import { messageOf } from "../../../text/errors.js";
import type { ConversationPage } from "../../../views/conversation/page.js";
import { get, revision, withQuery } from "../../api.js";
import { latestLines } from "../../live-updates.js";
import { Observable } from "../../observable.js";
import { oneAtATime } from "../../query.js";

/** The most that the page holds of a conversation. An item weighs 1, and 1 more for each 1,000 characters. */
const MAX_WEIGHT = 600;
/** A reader who follows the end jumps to the last page once this many pages behind, rather than reading them all. */
const MAX_PAGES_BEHIND = 3;

type Move = "earlier" | "later" | "latest" | "refresh";

export interface FeedState {
  /** Neighbouring pages, oldest first. Empty until the first has arrived. */
  pages: ConversationPage[];
  error?: string;
}

/** Holds a bounded window of a task's conversation, moves that window, and keeps its end up to date. */
export class ConversationFeed {
  readonly state = new Observable<FeedState>({ pages: [] });
  /** Whether the reader is at the end. Only then may what they are looking at give way to what is new. */
  isFollowing: boolean;
  private wanted: Move = "refresh";

  /** With `round`, the window starts at that round, and otherwise at the conversation's end. */
  constructor(
    private readonly task: string,
    private round?: string,
  ) {
    this.isFollowing = round === undefined;
  }

  /** Reads the conversation now, and after every change. Returns a function that stops this. */
  start(): () => void {
    const onLines = () => this.task in latestLines.value && this.load();
    const stops = [revision.listen(this.load), latestLines.listen(onLines)];
    this.load();
    return () => stops.forEach((stop) => stop());
  }

  move(to: Move): void {
    this.wanted = to;
    this.isFollowing = to === "latest";
    this.load();
  }

  private readonly load = oneAtATime(async () => {
    const move = this.wanted;
    this.wanted = "refresh";
    try {
      this.state.set({ pages: await this.pagesAfterMove(move) });
    } catch (error) {
      // What has been read stays on the page, and the next update reads again.
      this.state.set({ ...this.state.value, error: messageOf(error) });
    }
  });

  private async pagesAfterMove(move: Move): Promise<ConversationPage[]> {
    let { pages } = this.state.value;
    const [first, last] = [pages[0], pages.at(-1)];
    if (move === "latest") this.round = undefined;
    if (!first || !last || move === "latest") return [await this.read({ after: this.round })];
    if (move === "earlier") {
      const kept = trimmed([await this.read({ before: first.before }), ...pages].toReversed()).toReversed();
      return kept.length > pages.length ? kept : cutOff(kept);
    }
    if (move === "later") return trimmed(joined(pages, await this.read({ after: last.after })));
    if (last.hasLater && !this.isFollowing) return pages;

    for (let behind = 0, { after } = last; behind < MAX_PAGES_BEHIND; behind += 1) {
      const page = await this.read({ after });
      const all = joined(pages, page);
      if (!this.isFollowing && weightOf(all) > MAX_WEIGHT && page.items.length > 0) return cutOff(pages);
      [pages, after] = [trimmed(all), page.after];
      if (!page.hasLater) return pages;
    }
    return this.isFollowing ? [await this.read({})] : pages;
  }

  private read(cursors: { before?: string; after?: string }): Promise<ConversationPage> {
    return get(withQuery(`tasks/${this.task}/conversation`, cursors));
  }
}

/** Adds the next page. An empty one only moves the end of the page before it, so that empty pages do not pile up. */
function joined(pages: ConversationPage[], next: ConversationPage): ConversationPage[] {
  const last = pages.at(-1);
  if (!last || next.items.length > 0) return [...pages, next];
  const { after, hasLater, unfinished } = next;
  return pages.with(-1, { ...last, after, hasLater, unfinished });
}

/** Marks a window as ending before the conversation does. */
function cutOff(pages: ConversationPage[]): ConversationPage[] {
  return pages.map((page) => ({ ...page, hasLater: true, unfinished: undefined }));
}

/** Drops pages from the start of the list until the rest is light enough. */
function trimmed(pages: ConversationPage[]): ConversationPage[] {
  let kept = pages;
  while (kept.length > 2 && weightOf(kept) > MAX_WEIGHT) kept = kept.slice(1);
  return kept;
}

function weightOf(pages: ConversationPage[]): number {
  return pages.reduce((sum, { items }) => sum + items.length + JSON.stringify(items).length / 1000, 0);
}

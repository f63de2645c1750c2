// A task's conversation is its facts, with each job's record between that job's start and its end, merged by time.
import type { TaskId } from "../../core/ids.js";
import { AutoloopError } from "../../text/errors.js";
import { quoted } from "../../text/phrases.js";
import type { ViewContext } from "../items.js";
import { itemsOfFact, type ConversationItem } from "./items.js";
import { boundaryOf, endOf, findRecord, formatCursor, parseCursor, type JobId, type Position } from "./position.js";
import { RecordReader, type Direction } from "./record-reader.js";

const MAX_PAGE_ITEMS = 200;
const MAX_PAGE_BYTES = 128_000;
/** What a fact counts for at least, so that a page also ends among facts that show nothing. */
const MIN_FACT_BYTES = 100;
const MAX_UNFINISHED_BYTES = 20_000;

/** With neither key, the page is the conversation's last. */
export interface ConversationOptions {
  /** Gives the page that ends here: the `before` of a page. */
  before?: string;
  /** Gives the page that starts here: the `after` of a page, the id of a round, or `start`. */
  after?: string;
}

export interface ConversationPage {
  task: TaskId;
  /** Oldest first. */
  items: ConversationItem[];
  /** The cursors of the page's start and end. Asking again for what comes `after` the last page gives what is new. */
  before: string;
  after: string;
  hasEarlier: boolean;
  hasLater: boolean;
  /** On the last page: a line of output that a running program is still writing. */
  unfinished?: string;
}

/** The items of one fact or one line of a record, and the position once they are passed. */
interface Step {
  items: ConversationItem[];
  bytes: number;
  position: Position;
}

/** Returns one page of a task's conversation. What it reads does not depend on the conversation's length. */
export function findConversation(
  from: ViewContext,
  task: TaskId,
  { before, after, ...others }: ConversationOptions,
): ConversationPage | undefined {
  if (!from.store.state.find("tasks", task)) return undefined;
  if (before !== undefined && after !== undefined)
    throw new AutoloopError("usage", 'Give "before" or "after", not both.');
  const [unknown] = Object.keys(others);
  if (unknown !== undefined)
    throw new AutoloopError("usage", `There is no option ${quoted(unknown)}. Give "before" or "after".`);
  const isForward = after !== undefined;
  const cursor = isForward ? after : before;
  const origin = cursor === undefined ? endOf(from, task) : parseCursor(from, task, cursor);

  const items: ConversationItem[] = [];
  let [reached, bytes, hasMore] = [origin, 0, false];
  for (const step of walk(from, task, origin, isForward ? "forward" : "backward")) {
    hasMore = bytes > 0 && (items.length + step.items.length > MAX_PAGE_ITEMS || bytes + step.bytes > MAX_PAGE_BYTES);
    if (hasMore) break;
    for (const item of isForward ? step.items : step.items.toReversed()) addItem(items, item, isForward);
    [reached, bytes] = [step.position, bytes + step.bytes];
  }

  const [start, end] = isForward ? [origin, reached] : [reached, origin];
  const hasLater = isForward ? hasMore : before !== undefined;
  const record = hasLater || !end.job ? undefined : findRecord(from, end.job);
  return {
    task,
    items: isForward ? items : items.toReversed(),
    before: formatCursor(start),
    after: formatCursor(end),
    hasEarlier: isForward ? origin.seq > 0 : hasMore,
    hasLater,
    unfinished: record?.readAfter(0, MAX_UNFINISHED_BYTES).unfinished,
  };
}

/** Adds an item to a page that is being read in either direction. Neighbouring lines of output become one item. */
function addItem(items: ConversationItem[], item: ConversationItem, isForward: boolean): void {
  const last = items.at(-1);
  if (last?.kind !== "output" || item.kind !== "output") return void items.push(item);
  const [first, second] = isForward ? [last, item] : [item, last];
  items[items.length - 1] = { ...first, text: `${first.text}\n${second.text}` };
}

function* walk(from: ViewContext, task: TaskId, origin: Position, direction: Direction): Generator<Step, void, void> {
  const isForward = direction === "forward";
  const running = new Set<string>(from.store.state.runningJobs().map(({ id }) => id));
  const open = (job: JobId, offset?: number) => {
    const record = findRecord(from, job);
    return (
      record &&
      new RecordReader(job, record, direction, offset ?? (isForward ? 0 : record.extent().end), running.has(job))
    );
  };
  let { seq } = origin;
  let reader = origin.job && open(origin.job, origin.offset);
  const position = (): Position => ({ seq, job: reader?.job, offset: reader?.offset ?? 0 });

  /** Passes the record's lines for as long as they come before the time `until`, or with no time, all of them. */
  function* passLines(until?: number): Generator<Step, void, void> {
    for (let line; reader && (line = reader.peek());) {
      if (until !== undefined && (isForward ? line.at > until : line.at <= until)) return;
      const bytes = Math.min(Math.abs(line.offset - reader.offset), line.item?.kind === "gap" ? 1 : Infinity);
      reader.take();
      yield { items: line.item ? [line.item] : [], bytes, position: position() };
    }
  }

  for (const fact of from.store.log.walkTask(task, seq, direction)) {
    const boundary = boundaryOf(fact);
    // A restore may leave a job with a start but no end, so its record has not been opened on the way back.
    if (!isForward && boundary?.isStart && reader?.job !== boundary.job) reader = open(boundary.job);
    const enters = boundary?.isStart === isForward;
    const leaves = boundary !== undefined && !enters && boundary.job === reader?.job;
    yield* passLines(leaves || enters ? undefined : fact.at);
    if (enters) reader = open(boundary.job);
    else if (leaves) reader = undefined;
    seq = isForward ? fact.seq : fact.seq - 1;
    const items = itemsOfFact(from, fact);
    yield { items, bytes: Math.max(JSON.stringify(items).length, MIN_FACT_BYTES), position: position() };
  }
  yield* passLines();
}

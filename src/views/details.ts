import type { ActionId, EventId, RoundId, TaskId } from "../core/ids.js";
import { obstacleToMessages } from "../core/messages/decide.js";
import { hasUnreadMessages } from "../core/messages/rows.js";
import { obstacleToReopening } from "../core/tasks/reopen.js";
import type { State } from "../core/state.js";
import { hasEnded, type Task } from "../core/tasks/rows.js";
import { RunFolder } from "../runner/run-folder.js";
import { eventPage, type Page, type PageOptions } from "../store/pages.js";
import { roundsOf } from "../store/queries.js";
import { describeMessageObstacle } from "../wording/messages.js";
import { describeReopenObstacle } from "../wording/reopening.js";
import { reviewContext, eventContent, DETAIL_LIMITS, type ReviewContext } from "./review-context.js";
import { cardView, eventView, roundView, type EventView, type RoundView, type ViewContext } from "./items.js";
import { explainRouting, isOutputGone, findStory } from "./story.js";

const ROUNDS_SHOWN = 20;
const OUTPUT_BYTES_AT_ONCE = 128_000;

export type TaskDetail = NonNullable<ReturnType<typeof findTask>>;
export type EventDetail = NonNullable<ReturnType<typeof findEvent>>;

export interface OutputView {
  lines: string[];
  /** The last line, if it has no line break yet. The next read returns that line again. */
  unfinished?: string;
  /** The offset to pass to the next read. */
  offset: number;
  /** Whether some lines before `lines` were skipped. */
  gap: boolean;
  /** Whether the output has been pruned. */
  gone?: boolean;
}

export function listEvents(from: ViewContext, options: PageOptions): Page<EventView> {
  const { items, next } = eventPage(from.store, options);
  return { items: items.map((event) => eventView(from, event)), next };
}

export function findTask(from: ViewContext, id: TaskId) {
  const { state } = from.store;
  const [story] = findStory(from, id)?.tasks ?? [];
  if (!story) return undefined;
  const task = state.get("tasks", id);
  return {
    ...story,
    chain: task.chain,
    ended: hasEnded(task),
    /** Why the task takes no message, if it takes none. */
    takesNoMessage: explainNoMessage(state, task),
    /** The person's messages that no finished round has taken in. */
    unread: hasUnreadMessages(task) ? state.messagesAfter(id, task.messages?.heard ?? 0).map((each) => each.id) : [],
    cards: task.waitingOn.map((card) => cardView(state, state.get("cards", card))),
    /** The task's last rounds, oldest first. */
    latestRounds: roundsOf(from.store, id, ROUNDS_SHOWN).map(roundView),
    /** The round or action that is running. */
    running: state.runningJobs().find((job) => job.task === id)?.id,
  };
}

function explainNoMessage(state: State, task: Task): string | undefined {
  const toReopening = hasEnded(task) && obstacleToReopening(state, task);
  if (toReopening) return describeReopenObstacle(task, toReopening);
  const obstacle = obstacleToMessages(state, task);
  return obstacle && describeMessageObstacle(task, obstacle);
}

export function findContext(from: ViewContext, id: TaskId): ReviewContext | undefined {
  const task = from.store.state.find("tasks", id);
  // A card shows what its command would send, but the task's page shows the task's own changes.
  return task && reviewContext(from, { ...task, diffSeq: task.ownDiffSeq ?? task.diffSeq }, DETAIL_LIMITS.whole);
}

/** Returns an event with its data, and `notes` that say what each rule did with it, or why nothing ran. */
export function findEvent(from: ViewContext, id: EventId) {
  const event = from.store.state.find("events", id);
  return event && { ...eventContent(from, event, DETAIL_LIMITS.whole), notes: explainRouting(from, event) };
}

export function findRound({ store }: ViewContext, id: RoundId): RoundView | undefined {
  const round = store.state.find("rounds", id);
  return round && roundView(round);
}

export function findOutput(
  { store, home }: ViewContext,
  job: { round: RoundId } | { action: ActionId },
  offset: number,
): OutputView | undefined {
  const row = "round" in job ? store.state.find("rounds", job.round) : store.state.find("actions", job.action);
  if (row?.startedAt === undefined) return undefined;
  if (isOutputGone(home, row)) return { lines: [], offset, gap: false, gone: true };
  const folder = new RunFolder(home.runFolder({ id: row.id, startedAt: row.startedAt }));
  const { hasGap, ...piece } = folder.output.readAfter(offset, OUTPUT_BYTES_AT_ONCE);
  return { ...piece, gap: hasGap };
}

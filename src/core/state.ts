import type { Card, CardWait } from "./cards/rows.js";
import type { Delivery, EventRow } from "./events/rows.js";
import type { RecordedFact } from "./facts.js";
import type { CardId, ChainId, TaskId } from "./ids.js";
import type { Message } from "./messages/rows.js";
import type { Job } from "./rounds/job.js";
import type { Round } from "./rounds/rows.js";
import type { Rows, TableName } from "./rows.js";
import type { RuleRow } from "./rules/rows.js";
import type { Task } from "./tasks/rows.js";
import type { Deadline } from "./timers/types.js";

/** A read-only view of the tables. Its queries use indexes, so their cost does not grow with history. */
export interface State {
  find<T extends TableName>(table: T, id: Rows[T]["id"]): Rows[T] | undefined;
  /** Like `find`, but throws if the row is missing. Use it for an id that another row or a fact refers to. */
  get<T extends TableName>(table: T, id: Rows[T]["id"]): Rows[T];
  nextNumber(
    table:
      "events" | "tasks" | "rounds" | "actions" | "cards" | "copies" | "todos" | "lessons" | "listeners" | "messages",
  ): number;

  /** The time of the log's latest fact, which is now once a decider has yielded one. Evolvers must not call it. */
  lastFactAt(): number;
  /** The facts of these types among those at the log's end whose time is after `time`. Evolvers must not call it. */
  factsLaterThan(time: number, types: string[]): RecordedFact[];
  /** Whether a fact's body is still stored, and not pruned. Evolvers must not call it. */
  hasBody(seq: number): boolean;

  activeRules(): RuleRow[];
  /** The rules in force that listen to the source. */
  listenersOf(source: string): Rows["listeners"]["rules"];
  /** The rows in force, oldest first: one for each source that some rule listens to. */
  currentListeners(): Rows["listeners"][];
  pauses(): Rows["pauses"][];
  eventByKey(source: string, key: string): EventRow | undefined;
  deliveriesAfter(task: TaskId, cursor: number, limit: number): Delivery[];
  lastDelivery(task: TaskId): Delivery | undefined;
  /** The task's messages whose id has a number above `after`, oldest first. */
  messagesAfter(task: TaskId, after: number): Message[];
  /** The rule's latest task on a subject of this name, from any source. `latestTasks` gives one for each source. */
  latestTask(rule: string, subject: string): Task | undefined;
  /** The last of the later tasks that have carried on with this task's session and folder. */
  lastHeirOf(task: Task): Task | undefined;
  /** The rules that have ever had a task on a subject of this name. */
  rulesWithTasksOn(subject: string): string[];
  unfinishedTasks(of: { rule: string } | { chain: ChainId }): TaskId[];
  /** The rules that have a queued task, sorted by name. */
  rulesWithQueuedTasks(): string[];
  /** The task that has waited longest in each of the rule's queues. See `queueKeyOf`. */
  queueHeads(rule: string, chain?: ChainId): Task[];
  /** The tasks that have left uncommitted changes in the directory. */
  directoryKeepers(directory: string): Task[];
  runningRounds(): Round[];
  /** The running rounds and actions. */
  runningJobs(): Job[];
  openCard(key: string): Card | undefined;
  /** All open cards, oldest first. */
  openCards(): Card[];
  /** The open cards whose key begins with `group` and a colon. */
  openCardsInGroup(group: string): Card[];
  /** The open cards that need a decision, which excludes notices. Newest first. */
  openDecisions(limit: number): Card[];
  /** Counts the rule's open cards of one sort, but no further than `limit`. */
  countOpenCards(rule: string, of: "decisions" | "notices", limit: number): number;
  channels(): Rows["channels"][];
  copiesOf(card: CardId): Rows["copies"][];
  /** The copies that are still to be sent or updated. */
  dueCopies(channel: string): Rows["copies"][];
  /** The posts of the questions that are open in a thread, oldest first. */
  openQuestionsIn(thread: { source: string; subject: string }): Rows["posts"][];
  waitsOn(card: CardId, limit?: number): CardWait[];
  /** The rule's lessons, oldest first. */
  lessonsOf(rule: string): Rows["lessons"][];
  openGoals(): Rows["goals"][];
  /** The goal's open todos that wait for no other todo, in the order in which they are to be taken. */
  readyTodos(goal: string, whose: "agents" | "people", limit: number): Rows["todos"][];
  unfinishedTodos(goal: string): Rows["todos"][];
  countTodos(goal: string): number;
  /** The goal's unfinished tasks. */
  tasksOfGoal(goal: string): Task[];
  openCardsOfGoal(goal: string): Card[];
  /** The tasks that have a pull request and sleep or await a card, and those that have put theirs in a merge queue. */
  tasksWithPulls(): Task[];
  workers(): Rows["workers"][];
  heldEvents(): CardWait[];
  spendOn(date: string): Rows["spend"][];
  /** The subjects with a round that began after `time`. It scans the table, so it is only for clock corrections. */
  subjectsAfter(time: number): Rows["subjects"][];
  /** The deadlines up to `now`, earliest first. */
  dueDeadlines(now: number): Deadline[];
}

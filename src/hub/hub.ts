import type { EventInput } from "../core/events/rows.js";
import type { RecordedFact } from "../core/facts.js";
import { numberOf, type TaskId } from "../core/ids.js";
import { merge } from "../core/changes.js";
import type { LineComment } from "../core/messages/rows.js";
import { newestEvents, newestRows, openCards, type ListOptions } from "../store/queries.js";
import { deepCopy } from "../text/deep-copy.js";
import { AutoloopError } from "../text/errors.js";
import type { ConversationOptions, ConversationPage } from "../views/conversation/page.js";
import { cardView, eventView, lessonView, roundView, taskView, type ViewContext } from "../views/items.js";
import type { CardView, EventView, LessonView, RoundView, TakeView, TaskView, UndoView } from "../views/items.js";
import type { SayView } from "../views/messages.js";
import type { Rehearsal } from "../views/rehearsal.js";
import type { StartedTask } from "../views/started-task.js";
import { statusView, type Status } from "../views/status.js";
import { findStory, type Story } from "../views/story.js";
import { findTaskDiff, type TaskDiff } from "../views/task-diff.js";
import { describeRefusal } from "../wording/refusals.js";
import type { RetryView } from "./commands/definitions/retry.js";
import { parseAnyId, parseId } from "./commands/ids.js";
import { callIsolated } from "./engine/callbacks.js";
import { Goals } from "./goals/goals.js";
import { call, contextOf, importLibraryCalls } from "./hub-context.js";
import type { Receipt } from "./intake/receipts.js";
import { followFacts, readSnapshot } from "./reads.js";

export type NewEvent = Omit<EventInput, "source" | "echoOf"> & { source?: string };

interface ActorOption {
  /** Who acts, as the log records it. The default is the user of this process. */
  by?: string;
}

export interface AnswerInput extends ActorOption {
  /** The option's position, counted from 1, or its label. */
  option?: number | string;
  text?: string;
  /** Approves this command instead of the proposed one. */
  edit?: string;
  /** Approves the command and saves it to the rule's `gate.auto`, or allows the hosts and saves them to its `network`. */
  always?: boolean;
  /** The card's `version` when it was shown. If the card has changed since, the answer is refused. */
  version?: string;
}

export interface SayOptions extends ActorOption {
  /** The text that the message replies to. The agent gets it as data, never as instructions. */
  quote?: string;
  /** Comments on lines of the task's diff. Of each, only `text` is an instruction. */
  comments?: LineComment[];
}

export interface AskOptions extends ActorOption {
  /** The answers to choose from. The person can also write their own. */
  options?: string[];
  /** The rule that the answer starts, whatever its `when` says. No other rule then gets the answer's event. */
  rule?: string;
}

export interface DoOptions extends ActorOption {
  /** The rule whose settings the task borrows, all but its prompt and skill. The other options override them. */
  rule?: string;
  /** The agent. The default is the first that is installed. */
  to?: string;
  /** The directory. The default is the current one, or the nearest project above it in its repository. */
  cwd?: string;
  /** The command that prepares the clone, or `false` for none. The default is guessed from the project. */
  setup?: string | false;
  /** The command that decides whether the work is done, or `false` for none. The default is guessed from the project. */
  verify?: string | false;
  /** Works in the directory itself, and not in a clone. */
  inPlace?: boolean;
  /** Carries the verified commits to a pull request. */
  deliver?: boolean;
  /** When to begin, such as `"18:00"`, `"tomorrow 9am"`, `"in 2h"` or an ISO 8601 time. */
  at?: string;
  /** Gives no notice of the result, unless the borrowed rule does. */
  quiet?: boolean;
}

/** What `stopAll` stops: either some tasks, or every unfinished task of a rule. */
export interface TaskSelection {
  tasks?: (string | number)[];
  rule?: string;
}

/** Every task that has failed, or every one of a rule. */
export interface FailedTasks {
  failed: true;
  rule?: string;
}

export interface RetryOptions extends ActorOption {
  /** Starts the work over as a new task, with a new session and clone. */
  fresh?: boolean;
  /** The agent that does the work, instead of the rule's. */
  to?: string;
  /** Only says what would be retried. */
  dryRun?: boolean;
}

export type Settled = TaskView & { cards: CardView[] };

/** An open home: what a program can read there, and the commands that it can give. `open` returns one. */
export class Hub {
  readonly goals = new Goals();

  /** Starts a task whose instructions are `text`. Resolves once the task is on disk, without waiting for any round. */
  do(text: string, options?: DoOptions): Promise<StartedTask> {
    return call(this, "do", { text }, options);
  }

  /** Records an event. Resolves once the event is on disk, without waiting for any round. */
  emit(event: NewEvent): Promise<Receipt> {
    return call(this, "emit", event);
  }

  /** Says what `emit` would do with the event, rule by rule, and records nothing. */
  async rehearse(event: NewEvent): Promise<Rehearsal> {
    const { deps, calls = await importLibraryCalls() } = contextOf(this);
    return calls.rehearseEvent(deps, event);
  }

  /** Starts a rule now, whatever its `when` says. */
  run(rule: string, options?: ActorOption): Promise<Receipt> {
    return call(this, "run", { rule }, options);
  }

  answer(card: string | number, answer?: AnswerInput): Promise<CardView> {
    return call(this, "answer", { card: String(card) }, answer);
  }

  /** Gives a task the person's words as instructions, and wakes or reopens it. Resolves once they are on disk. */
  say(task: string | number, text: string, options?: SayOptions): Promise<SayView> {
    return call(this, "say", { task: String(task), text }, options);
  }

  /** Sends the person a notice, and gives its card. */
  notify(text: string, options?: ActorOption): Promise<CardView> {
    return call(this, "notify", { text }, options);
  }

  /** Opens a card with a question, and does not wait. The answer is an event, and `why(card.id)` has it too. */
  ask(text: string, options?: AskOptions): Promise<CardView> {
    return call(this, "ask", { text }, options);
  }

  stop(task: string | number, options?: ActorOption): Promise<TaskView> {
    return call(this, "stop", { task: String(task) }, options);
  }

  /** Stops several tasks, or every unfinished task of a rule, in one commit. Gives the ids of the tasks that it stopped. */
  stopAll(selection: TaskSelection, options?: ActorOption): Promise<TaskId[]> {
    return call(this, "stop_all", selection, options);
  }

  /** Runs failed or stopped tasks again: one, several, or with `{ failed: true }` all that have failed. */
  retry(which: string | number | (string | number)[] | FailedTasks, options?: RetryOptions): Promise<RetryView> {
    const isFailed = typeof which === "object" && !Array.isArray(which);
    return call(this, "retry", isFailed ? which : { tasks: [which].flat() }, options);
  }

  /** Puts back what a task changed in place, and keeps what was changed since. A second call undoes the undo. */
  undo(task: string | number, options?: ActorOption): Promise<UndoView> {
    return call(this, "undo", { task: String(task) }, options);
  }

  /** Merges the commits of a task's clone into the branch that is checked out. If that is refused, nothing changes. */
  take(task: string | number, options?: ActorOption): Promise<TakeView> {
    return call(this, "take", { task: String(task) }, options);
  }

  /** Pauses one rule, or all. Events are still recorded, and running rounds finish. Says whether anything changed. */
  pause(rule?: string, options?: ActorOption): Promise<boolean> {
    return call(this, "pause", { rule }, options);
  }

  /** Resumes one rule, or all. Says whether anything changed. */
  resume(rule?: string, options?: ActorOption): Promise<boolean> {
    return call(this, "resume", { rule }, options);
  }

  /** Drops a lesson, so that later tasks do not get it. */
  forget(lesson: string | number, options?: ActorOption): Promise<LessonView> {
    return call(this, "forget", { lesson: String(lesson) }, options);
  }

  /** Resolves when the task is neither queued nor running, with the cards that it then awaits. */
  async settled(task: string | number): Promise<Settled> {
    const id = parseId("t", task);
    const { deps } = contextOf(this);
    const { state } = deps.store;
    return deps.until(() => {
      const row = state.find("tasks", id) ?? throwUnknownId(id);
      if (row.state === "queued" || row.state === "running") return undefined;
      const cards = row.waitingOn.map((card) => cardView(state, state.get("cards", card)));
      return deepCopy(merge(taskView(deps, row), { cards }));
    });
  }

  /** Resolves when none of this hub's work is running or about to run, and its cards have been sent or have failed. */
  idle(): Promise<void> {
    return contextOf(this).idle();
  }

  /**
   * Calls back with every fact whose `seq` is above `after` (by default, from now on), whichever hub commits it.
   * An error of the listener becomes a process warning, and the listener still gets the next fact.
   */
  subscribe(listener: (fact: RecordedFact) => void, { after }: { after?: number } = {}): () => void {
    const { deps } = contextOf(this);
    return followFacts(deps, after ?? deps.store.log.lastSeq(), (fact) =>
      callIsolated(`A subscriber to fact ${fact.seq} (${fact.type})`, () => listener(fact)),
    );
  }

  status(): Status {
    return read(this, statusView);
  }

  /** The open cards, or with `all`, the closed ones too. */
  cards(options: ListOptions & { all?: boolean } = {}): CardView[] {
    return list(this, options, ({ store }) => {
      const rows = options.all ? newestRows(store, "cards", options) : openCards(store, options);
      return rows.map((card) => cardView(store.state, card));
    });
  }

  tasks(options: ListOptions = {}): TaskView[] {
    return list(this, options, (from) => newestRows(from.store, "tasks", options).map((task) => taskView(from, task)));
  }

  /** The cards that have all the words of `text`: the open ones, or with `all`, the closed ones too. */
  async searchCards(text: string, options: ListOptions & { all?: boolean } = {}): Promise<CardView[]> {
    contextOf(this).calls?.checkListOptions(options);
    return (await import("./search.js")).searchCards(contextOf(this).deps, text, options);
  }

  /** The tasks that have all the words of `text`, newest first. */
  async searchTasks(text: string, options: ListOptions = {}): Promise<TaskView[]> {
    contextOf(this).calls?.checkListOptions(options);
    return (await import("./search.js")).searchTasks(contextOf(this).deps, text, options);
  }

  rounds(options: ListOptions = {}): RoundView[] {
    return list(this, options, ({ store }) => newestRows(store, "rounds", options).map(roundView));
  }

  events(options: ListOptions = {}): EventView[] {
    return list(this, options, (from) => newestEvents(from.store, options).map((event) => eventView(from, event)));
  }

  /** The lessons in force, newest first. */
  lessons(options: ListOptions = {}): LessonView[] {
    return list(this, options, ({ store: { state } }) =>
      (options.rule === undefined ? state.activeRules().map(({ id }) => id) : [options.rule])
        .flatMap((name) => state.lessonsOf(name))
        .toSorted((a, b) => numberOf(b.id) - numberOf(a.id))
        .slice(0, options.limit)
        .map(lessonView),
    );
  }

  /** The story of an event, task, round or card. */
  why(id: string): Story {
    const parsed = parseAnyId(id);
    return read(this, (from) => findStory(from, parsed)) ?? throwUnknownId(parsed);
  }

  /** All that a task has changed, as of the end of its latest round. */
  diff(task: string | number): TaskDiff {
    const id = parseId("t", task);
    return read(this, (from) => findTaskDiff(from, id)) ?? throwUnknownId(id);
  }

  /** Like `diff`, with a running round's changes too. What the log lacks of a resting task's diff is read from its work. */
  async liveDiff(task: string | number): Promise<TaskDiff> {
    const id = parseId("t", task);
    const { deps } = contextOf(this);
    deps.assertOpen();
    const found = (await (await import("../views/live-diff.js")).findLiveDiff(deps, id)) ?? throwUnknownId(id);
    if (found.running || !(found.truncated || found.missing)) return found;
    return (await (await import("./whole-diff.js")).findWholeDiff(deps, id)) ?? found;
  }

  /** A page of a task's conversation, with secrets masked. Without options it is the last page. */
  async conversation(task: string | number, options: ConversationOptions = {}): Promise<ConversationPage> {
    const id = parseId("t", task);
    const { readConversation } = await import("./conversation.js");
    return (await readConversation(contextOf(this).deps, id, options)) ?? throwUnknownId(id);
  }

  /** Closes the home. Rounds in runner processes go on, and the next hub collects their results. */
  close(): Promise<void> {
    return contextOf(this).close();
  }
}

function read<Result>(hub: Hub, view: (from: ViewContext) => Result): Result {
  const { deps } = contextOf(hub);
  return readSnapshot(deps, () => view(deps));
}

function list<Item>(hub: Hub, options: ListOptions, view: (from: ViewContext) => Item[]): Item[] {
  // The command line's hub may not have loaded the check. Its argument parser has checked the options already.
  contextOf(hub).calls?.checkListOptions(options);
  return read(hub, view);
}

function throwUnknownId(id: string): never {
  throw new AutoloopError("refused", describeRefusal({ code: "unknown-id", id }));
}

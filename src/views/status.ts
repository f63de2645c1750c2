import { startCandidates } from "../core/tasks/queue.js";
import { HOUR_MS } from "../core/limits/budgets.js";
import { isRound } from "../core/rounds/job.js";
import { EVERY_RULE } from "../core/rules/rows.js";
import type { RulesProblem } from "../core/rules/settings.js";
import { settingsOf } from "../core/rules/queries.js";
import type { FinishedTask } from "../core/tasks/finished.js";
import { titleOf } from "../core/tasks/rows.js";
import { countOpenCards, countTasksIn, openCards, tasksIn } from "../store/queries.js";
import { channelView, type ChannelView } from "./channels.js";
import { finishedSince } from "./finished.js";
import { goalView, type GoalView } from "./goals.js";
import {
  cardView,
  iso,
  roundView,
  taskView,
  type CardView,
  type RoundView,
  type TaskView,
  type ViewContext,
} from "./items.js";
import { listRules, listSources, type RuleView, type SourceView } from "./rules.js";
import { spendReport, type SpendReport } from "./spend.js";

/** The most cards, and tasks of each kind, that a status lists. `counts` has the full numbers. */
const MAX_LISTED = 20;
const FINISHED_WITHIN_MS = 24 * HOUR_MS;

export interface Status {
  home: string;
  paused: boolean;
  cards: CardView[];
  /** The tasks that finished in the last 24 hours, the latest first. Those that found nothing to do are only counted. */
  finished: FinishedTask[];
  running: (RoundView & Pick<TaskView, "subject">)[];
  /** Approved commands that are running. */
  actions: { id: string; task: string; rule: string; command: string; startedAt: string }[];
  queued: TaskView[];
  sleeping: TaskView[];
  counts: { cards: number; queued: number; sleeping: number; finished: number; foundNothing: number };
  rules: Pick<RuleView, "name" | "version" | "paused" | "nextRunAt" | "failures" | "error">[];
  goals: GoalView[];
  /** The cluster's workers, as a hub last saw them. */
  workers: { name: string; pools: string[]; capacity: number; running: number; present: boolean; error?: string }[];
  sources: SourceView[];
  channels: ChannelView[];
  spend: SpendReport;
  /** What is wrong with the rules files, while the last good rules stay in force. */
  problems: RulesProblem[];
}

export function statusView(from: ViewContext): Status {
  const { store } = from;
  const { state } = store;
  // The tasks that are next in line come first, so that the list shows the different reasons for waiting.
  const queued = [...startCandidates(state), ...tasksIn(store, "queued", MAX_LISTED)];
  const queuedById = new Map(queued.map((task) => [task.id, task]));
  const { finished, counts } = finishedSince(store, from.now() - FINISHED_WITHIN_MS, MAX_LISTED);

  return {
    home: from.home.root,
    paused: state.find("pauses", EVERY_RULE) !== undefined,
    cards: openCards(store, { limit: MAX_LISTED }).map((card) => cardView(store.state, card)),
    finished,
    running: state
      .runningRounds()
      .map((round) => ({ ...roundView(round), subject: titleOf(state.get("tasks", round.task)) ?? null })),
    actions: state
      .runningJobs()
      .flatMap((job) =>
        isRound(job)
          ? []
          : { id: job.id, task: job.task, rule: job.rule, command: job.command, startedAt: iso(job.startedAt) },
      ),
    queued: [...queuedById.values()].slice(0, MAX_LISTED).map((task) => taskView(from, task)),
    sleeping: tasksIn(store, "sleeping", MAX_LISTED).map((task) => taskView(from, task)),
    counts: {
      cards: countOpenCards(store),
      queued: countTasksIn(store, "queued"),
      sleeping: countTasksIn(store, "sleeping"),
      ...counts,
    },
    rules: listRules(from).map(({ name, version, paused, nextRunAt, failures, error }) => ({
      name,
      version,
      paused,
      nextRunAt,
      failures,
      error,
    })),
    workers: (settingsOf(state).cluster ? state.workers() : []).map(({ name, pools, capacity, isPresent, error }) => {
      const running = state.runningJobs().filter(({ worker }) => worker === name).length;
      return { name, pools, capacity, running, present: isPresent, error };
    }),
    goals: state.openGoals().map((goal) => goalView(from, goal)),
    sources: listSources(from),
    channels: state.channels().map((row) => channelView(store, row)),
    spend: spendReport(from),
    problems: state.find("origins", "files")?.problems ?? [],
  };
}

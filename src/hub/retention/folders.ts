import { existsSync, lstatSync, renameSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskId } from "../../core/ids.js";
import type { RuleRow } from "../../core/rules/rows.js";
import type { State } from "../../core/state.js";
import type { Task } from "../../core/tasks/rows.js";
import { withTimeoutSignal } from "../../system/timers.js";
import { removeTree, namesIn } from "../../system/tree.js";
import { messageOf } from "../../text/errors.js";
import { MetadataFile } from "../../workspace/metadata.js";
import { hashedName } from "../../workspace/paths.js";
import { openRestingWorkspace } from "../resting-workspace.js";
import { isKeptForNextTask, isPastRetention, ownerOfFolder, sessionsOf } from "./policy.js";
import type { IsOld, PruneRun, PruneTotal } from "./policy.js";

const INSPECTION_TIMEOUT_MS = 120_000;

export type FolderKind = "rounds" | "tasks" | "sessions" | "caches";

/** A folder gets this suffix before it is deleted, so that a half-deleted folder is never taken for a complete one. */
const DELETING_SUFFIX = ".pruned";

/** Removes the folders that are past the retention. It lists the disk, not the log, so pruned history costs no time. */
export async function pruneFolders(run: PruneRun): Promise<Record<FolderKind, PruneTotal>> {
  const { home, store } = run.deps;
  const { state } = store;
  const { isOld } = run;
  // A round creates its task's folder before its session's. Listing sessions first thus misses no session's task.
  const sessionNames = namesIn(home.path("sessions"));
  const expiredTasks = new Map<string, Task>();
  const expiredSessions = new Map<string, TaskId>();
  const wantedSessions = new Set<string>();
  const isExpired = (task: Task) => isPastRetention(state, task.id, isOld) && !isKeptForNextTask(state, task);
  for (const name of namesIn(home.path("tasks"))) {
    await nextTurn();
    run.signal.throwIfAborted();
    store.snapshot(() => {
      const task = ownerOfFolder(store, name);
      if (task && isExpired(task)) {
        expiredTasks.set(name, task);
        if (task.session) expiredSessions.set(task.session.id, task.id);
      } else if (task) for (const session of sessionsOf(store, task)) wantedSessions.add(session);
    });
  }

  const rounds = await removeExpired(run, "rounds", (name) => {
    const task = taskOfJobFolder(state, name);
    return task !== undefined && isPastRetention(state, task, isOld);
  });
  const isSaved = async (name: string) => {
    const task = expiredTasks.get(name);
    const isUnsaved = task && (await holdsUnsavedWork(run, name, task));
    if (isUnsaved) run.keptClones.push(home.path("tasks", name, "clone"));
    return isUnsaved === false;
  };
  // While this run goes on, a person may reopen a task, or a change of the rules may make a later task reuse its folder.
  const isStillExpired = (name: string) => {
    const task = ownerOfFolder(store, name);
    return task !== undefined && isExpired(task);
  };
  const tasks = await removeExpired(run, "tasks", isSaved, { isStillExpired });
  const isUnusedSession = (name: string) =>
    !wantedSessions.has(name) && isOld(lstatSync(home.path("sessions", name)).mtimeMs);
  const isStillUnused = (name: string) => {
    const owner = expiredSessions.get(name);
    const isResumed = owner !== undefined && !isExpired(state.get("tasks", owner));
    return !isResumed && state.runningRounds().every(({ session }) => session !== name);
  };
  const sessions = await removeExpired(run, "sessions", isUnusedSession, {
    names: sessionNames,
    isStillExpired: isStillUnused,
  });

  const rules = new Map(store.tables.select("rules", "").map(({ id }) => [hashedName(id), id]));
  const isUnusedCache = (name: string) => {
    const rule = rules.get(name.replace(/-.*/, ""));
    return rule !== undefined && isRuleIdle(state, state.get("rules", rule), isOld);
  };
  const caches = await removeExpired(run, "caches", isUnusedCache, { isStillExpired: isUnusedCache });
  // A directory's snapshots are only a cache, unless a round is open there. An undo uses the task's own folder.
  const isOldSnapshot = (name: string) =>
    isOld(lstatSync(home.path("snapshots", name)).mtimeMs) && !existsSync(home.path("snapshots", name, "open.json"));
  const snapshots = await removeExpired(run, "snapshots", isOldSnapshot, { isStillExpired: isOldSnapshot });
  const cachesAndSnapshots = { count: caches.count + snapshots.count, bytes: caches.bytes + snapshots.bytes };
  return { rounds, tasks, sessions, caches: cachesAndSnapshots };
}

/** The task whose round or action has this folder under `rounds/`. Undefined if the folder belongs to no job in this log. */
function taskOfJobFolder(state: State, folder: string): TaskId | undefined {
  const [, letter, digits, time] = /^([ra])(\d{1,15})-(\w+)$/.exec(folder) ?? [];
  if (digits === undefined) return undefined;
  const number = Number(digits);
  const job = letter === "r" ? state.find("rounds", `r${number}`) : state.find("actions", `a${number}`);
  return job?.startedAt?.toString(36) === time ? job?.task : undefined;
}

function isRuleIdle(state: State, { id, lastRound }: RuleRow, isOld: IsOld): boolean {
  const isRecent = lastRound && !isPastRetention(state, state.get("rounds", lastRound).task, isOld);
  return !isRecent && state.unfinishedTasks({ rule: id }).length === 0;
}

interface RemovalOptions {
  names?: string[];
  isStillExpired?: (name: string) => boolean;
}

/**
 * Removes the folders in `parent` for which `isExpired` is true. With `isStillExpired`, each is checked again and renamed
 * under the write lock, so that no new round can start to use it in between.
 */
async function removeExpired(
  { deps, dryRun, signal, problems }: PruneRun,
  parent: string,
  isExpired: (name: string) => boolean | Promise<boolean>,
  { names = namesIn(deps.home.path(parent)), isStillExpired }: RemovalOptions = {},
): Promise<PruneTotal> {
  const total = { count: 0, bytes: 0 };
  for (const name of names) {
    await nextTurn();
    signal.throwIfAborted();
    const path = deps.home.path(parent, name);
    const renamed = name.endsWith(DELETING_SUFFIX) || dryRun ? path : path + DELETING_SUFFIX;
    try {
      if (!existsSync(path) || !(name.endsWith(DELETING_SUFFIX) || (await isExpired(name)))) continue;
      if (renamed !== path) {
        if (existsSync(renamed)) await removeTree(renamed, { signal });
        if (isStillExpired) await deps.commit(() => isStillExpired(name) && renameSync(path, renamed));
        else renameSync(path, renamed);
        if (!existsSync(renamed)) continue;
      }
      total.bytes += await removeTree(renamed, { dryRun, signal });
      total.count += 1;
    } catch (error) {
      signal.throwIfAborted();
      problems.push(`${path} could not be pruned: ${messageOf(error)}`);
    }
  }
  return total;
}

/**
 * Whether a task's clone holds work that exists nowhere else. In doubt, the answer is yes. It asks git and not the log,
 * because a lost round reports nothing, and an action or a person may have worked in the clone since.
 */
async function holdsUnsavedWork({ deps, signal }: PruneRun, key: string, task: Task): Promise<boolean> {
  const { home } = deps;
  if (!existsSync(home.path("tasks", key, "clone"))) return false;
  // A clone that is not ready holds no work: its set-up failed, or it was found to be saved and was being removed.
  const { clone } = new MetadataFile(home.path("tasks", key)).value;
  if (clone ? !clone.ready : task.rounds === 0 && !task.heirTo) return false;
  // A task that reuses a session but never started has no directory of its own, so the session's is used.
  const directory = task.directory ?? task.session?.directory;
  if (!clone || directory === undefined) return true;

  const { isSafeToRemove } = await import("../../workspace/clone/removal.js");
  try {
    return await withTimeoutSignal(INSPECTION_TIMEOUT_MS, signal, async (limited) => {
      const runtime = await openRestingWorkspace(deps, task, { key, directory, clone: { copy: [] } }, limited);
      return !(runtime.source && (await isSafeToRemove(runtime, runtime.source)));
    });
  } catch {
    signal.throwIfAborted();
    return true;
  }
}

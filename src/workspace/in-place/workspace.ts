import { join } from "node:path";
import type { TaskChanges, WorkspaceReport } from "../../core/rounds/workspace.js";
import { pathsOf } from "../../git/file-names.js";
import { GitError } from "../../git/git.js";
import { branchOf } from "../../git/refs.js";
import { headPosition, type HeadPosition } from "../../git/state.js";
import { messageOf } from "../../text/errors.js";
import { userSnapshotter } from "../checkout.js";
import type { WorkspaceRuntime } from "../runtime.js";
import { netChanges, withoutFolders, type FileChange } from "../snapshots/file-changes.js";
import type { ObjectStore } from "../snapshots/object-store.js";
import type { Patch } from "../snapshots/patch.js";
import { restoreFiles } from "../snapshots/restore.js";
import { SNAPSHOT_LIMITS, snapshotDigest, SnapshotTooLargeError } from "../snapshots/snapshot.js";
import { ignoredAdditions, readSmallFile, summarizeChanges, toOthersWork, trackedPaths } from "../task-workspace.js";
import { WorkspaceBlockedError, type Baseline, type CloseOptions, type FileInventory } from "../task-workspace.js";
import type { Observation, OnProgress, TaskWorkspace } from "../task-workspace.js";
import { lockDirectory, type LockedDirectory } from "./directory-lock.js";
import { initialDirectoryState, readDirectoryState, type DirectoryState } from "./directory-state.js";
import type { InPlaceContext } from "./directory-state.js";
import { findViolations } from "./notices.js";
import { patchInPlace } from "./patches.js";
import { UndoRecordFile } from "./records.js";
import { copyToUndoStore, finalizeRound, newlyIgnored, receiveObjectsEarly } from "./round-end.js";
import { assertMayStart, startRound, type RoundStartOptions, type StartedRound } from "./round-start.js";
import { UncommittedTracker } from "./uncommitted.js";
import { saveNewVersions } from "./undo-objects.js";

export interface InPlaceOptions extends Pick<RoundStartOptions, "runBy" | "acceptsSize" | "grants"> {
  task: string;
  /** The branch or commit on which a person has agreed to go on, although the task began on another. */
  acceptedHead?: string;
  progress: OnProgress;
}

/** The user's own directory, locked for one round or action. Its changes are recorded so that they can be undone. */
export class InPlaceWorkspace implements TaskWorkspace {
  readonly inventory: FileInventory;
  private readonly record: UndoRecordFile;
  private latest: DirectoryState;
  private readonly uncommitted: UncommittedTracker;
  /** The background copy of the changes that `observe` found to the task's undo store. It runs during verify. */
  private copying?: Promise<void>;
  /** The background copy of the commits that `observe` found to the user's repository. It runs during verify. */
  private receiving?: Promise<void>;
  /** The task's patch, made during verify, and the changes that it is `of`. If that fails, `close` makes it again. */
  private earlyPatch?: Promise<{ of: string; patch?: Patch } | undefined>;

  /** Locks the directory and starts the round. Throws `WorkspaceBlockedError` if a person must answer first. */
  static async open(runtime: WorkspaceRuntime, options: InPlaceOptions): Promise<InPlaceWorkspace> {
    const { task, progress } = options;
    const lock = await lockDirectory(runtime, progress);
    try {
      const { key, rule } = runtime.spec;
      const shared = { runtime, records: lock.records, snapshots: userSnapshotter(runtime) };
      const started = await startRound({ ...options, ...shared, owner: { key, task, rule } });
      if (options.runBy !== "action") await assertMayStart(runtime, started, options.acceptedHead);
      const { round, sources } = started;
      return new InPlaceWorkspace(lock, started, { ...shared, round, sources, progress });
    } catch (error) {
      lock.release();
      if (!(error instanceof SnapshotTooLargeError)) throw error;
      throw new WorkspaceBlockedError({ about: "too-large", directory: runtime.root, ...SNAPSHOT_LIMITS });
    }
  }

  private constructor(
    private readonly lock: LockedDirectory,
    private readonly started: StartedRound,
    private readonly context: InPlaceContext,
  ) {
    const { runtime, round } = context;
    const position = this.startPosition();
    this.record = new UndoRecordFile(runtime.home, round);
    if (!this.record.read()) {
      const start = { commit: position?.commit, branch: position && branchOf(position.head) };
      this.record.write({ root: runtime.root, objectFormat: round.objectFormat, start, steps: [] });
    }
    lock.records.writeActiveRound(round);
    runtime.mounts.add(round.mounts);
    // Forget the branch until `close`. After a crash, the agent's own switch must not be taken for the user's.
    if (!round.isAction) runtime.metadata.update({ head: undefined });

    this.latest = initialDirectoryState(context);
    this.uncommitted = new UncommittedTracker(context, { directory: this.latest, uncommitted: started.uncommitted });
    const others = new Set(round.others);
    const othersWork = started.uncommitted.filter(({ path }) => others.has(path));
    const { root } = runtime;
    const tracked = () => round.repositories.flatMap(({ path, state }) => trackedPaths(join(root, path), state.index));
    this.inventory = { othersWork: toOthersWork(root, othersWork), hooks: started.hooks, tracked };
  }

  /** Where the task began, and what its earlier rounds changed. */
  get changesSoFar(): TaskChanges {
    const { start = {}, steps = [] } = this.record.read() ?? {};
    return summarizeChanges(start, netChanges(steps.flatMap(({ files }) => files)));
  }

  async observe(): Promise<Observation> {
    this.latest = await readDirectoryState(this.context, this.latest);
    const { runtime, snapshots, round } = this.context;
    const { snapshot, repositories } = this.latest;
    this.receiving = receiveObjectsEarly(this.latest).catch(() => {});
    const changes = await snapshots.changes(round.before, snapshot);
    const [uncommitted] = await Promise.all([
      this.uncommitted.at(this.latest),
      saveNewVersions(snapshots.store, runtime.root, changes),
    ]);
    this.copying = copyToUndoStore(this.context, [...this.started.sources.values()], changes);
    // Avoid an unhandled rejection. Code that awaits `copying` later still gets the error.
    this.copying.catch(() => {});
    const top = repositories.find(({ path }) => path === "")?.now;
    const commit = top && !(top instanceof GitError) ? headPosition(top).commit : undefined;
    return { commit, uncommitted: top && uncommitted.length > 0, digest: snapshotDigest(snapshot) };
  }

  /** The task's changes as the last call of `observe` found them. */
  async baseline(): Promise<Baseline> {
    const { runtime, snapshots, round } = this.context;
    const { steps = [] } = this.record.read() ?? {};
    const own = await snapshots.changes(round.before, this.latest.snapshot);
    const ignored = steps.flatMap((step) => step.addedIgnored).concat(newlyIgnored(round.before, this.latest.snapshot));
    const store = async () => (await this.undoStore()).git;
    const all = netChanges([...steps.flatMap(({ files }) => files), ...own]);
    this.earlyPatch = this.patchOf(all).then(
      (patch) => ({ of: JSON.stringify(withoutFolders(all)), patch }),
      () => undefined,
    );
    return {
      changes: [...all, ...ignoredAdditions(runtime.root, ignored)],
      textBefore: async ({ from }) => (await readSmallFile(await store(), from))?.toString(),
      patchOf: (changes) => this.patchOf(changes, all),
      async revert(copy, changes) {
        const reverted = changes.map(({ path, from }) => ({ path, to: from }));
        await restoreFiles(copy, reverted, await store());
      },
    };
  }

  async preview(): Promise<Pick<WorkspaceReport, "diff" | "changes">> {
    const { runtime, snapshots, round } = this.context;
    const { start = {}, steps = [] } = this.record.read() ?? {};
    const own = await snapshots.changes(round.before, await snapshots.retake(this.latest.snapshot, round.before));
    await saveNewVersions(snapshots.store, runtime.root, own);
    // The context is copied, so that the round's own record of what it has copied stays as it is.
    await copyToUndoStore({ ...this.context }, [...this.started.sources.values()], own);
    const changes = withoutFolders(netChanges([...steps.flatMap(({ files }) => files), ...own]));
    const patch = await this.patchOf(changes);
    return { diff: patch?.text, changes: summarizeChanges(start, changes, undefined, patch) };
  }

  async close({ isFinished }: Pick<CloseOptions, "isFinished">): Promise<WorkspaceReport> {
    const { runtime, round } = this.context;
    try {
      this.latest = await readDirectoryState(this.context, this.latest);
      // `finalizeRound` repeats any background copy that failed, and reports the cause.
      await Promise.all([this.receiving, this.copying?.catch(() => (this.copying = undefined))]);
      const uncommitted = await this.uncommittedPaths();
      const { changeSet, notices } = await finalizeRound(this.context, this.latest);
      const head = changeSet.repositories.find(({ path }) => path === "")?.changes.position.to.head;
      // A branch that the user has switched to during the round does not become the task's.
      const unchangedHead = round.isAction ? runtime.metadata.value.head : this.startPosition()?.head;
      runtime.metadata.update({ head: head ?? unchangedHead });
      if (isFinished) this.markFinished();

      const { start = {}, steps = [] } = this.record.read() ?? {};
      const changes = withoutFolders(netChanges(steps.flatMap(({ files }) => files)));
      const left = runtime.top ? changes.flatMap(({ path }) => (uncommitted?.has(path) === false ? [] : path)) : [];
      const early = await this.earlyPatch;
      const patch = early?.of === JSON.stringify(changes) ? early.patch : await this.patchOf(changes);
      const found = round.isAction ? [] : findViolations(runtime.root, this.started, changeSet, steps, uncommitted);
      return {
        changes: summarizeChanges(start, changes, left, patch),
        keepsDirectory: left.length > 0,
        diff: patch?.text,
        notices: [...this.lock.notices, ...notices, ...found],
      };
    } finally {
      runtime.mounts.delete(round.mounts);
      this.lock.release();
    }
  }

  /** The uncommitted paths. Undefined if git fails, or if a stopped round would have to wait for git's answer. */
  private async uncommittedPaths(): Promise<Set<string> | undefined> {
    const { runtime, progress } = this.context;
    if (runtime.cancellation?.signal.aborted && !(await this.uncommitted.isKnownAt(this.latest))) return undefined;
    try {
      return new Set(pathsOf(await this.uncommitted.at(this.latest)));
    } catch (error) {
      progress(`All that the task has changed counts as uncommitted, because ${messageOf(error)}`);
      return undefined;
    }
  }

  private markFinished(): void {
    const { records, round } = this.context;
    const authors = records.readAuthors();
    for (const author of authors.values())
      if (author.key === round.key && author.task === round.task) author.isFinished = true;
    records.writeAuthors(authors);
  }

  private async patchOf(changes: FileChange[], all?: FileChange[]): Promise<Patch | undefined> {
    return patchInPlace(this.context.runtime, this.started.sources.values(), await this.undoStore(), changes, { all });
  }

  /** The task's undo store, once the content of all the observed changes has been copied to it. */
  private async undoStore(): Promise<ObjectStore> {
    await this.copying;
    return this.record.store(this.context.round.objectFormat, this.context.runtime.cancellation);
  }

  private startPosition(): HeadPosition | undefined {
    const top = this.context.round.repositories.find(({ path }) => path === "");
    return top && headPosition(top.state);
  }
}

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { CloneReport, WorkspaceReport } from "../../core/rounds/workspace.js";
import type { CloneSettings } from "../../core/rules/rule.js";
import { pathsOf, rawPath, statAt } from "../../git/file-names.js";
import { checkedOutBranches } from "../../git/refs.js";
import type { SourceRepository } from "../../git/source-repository.js";
import { isDiskFull } from "../../system/files.js";
import { makeFolder } from "../../system/home.js";
import { removeTree } from "../../system/tree.js";
import { messageOf } from "../../text/errors.js";
import { openAgentCheckout, workSince } from "../checkout.js";
import { isDuring, type TimeSpan } from "../gate-files.js";
import { GoalBranch } from "../goal-branch.js";
import { prefixPaths, statInside } from "../paths.js";
import { findBase, type BaseBranch } from "../remote.js";
import type { WorkspaceRuntime } from "../runtime.js";
import { snapshotDigest } from "../snapshots/snapshot.js";
import { summarizeChanges, toOthersWork, trackedPaths, type Baseline, type CloseOptions } from "../task-workspace.js";
import type { CloseReport, FileInventory, Observation, TaskWorkspace } from "../task-workspace.js";
import { showBase } from "./base-branch.js";
import { readCloneBaseline } from "./baseline.js";
import { keepIgnoredFiles, listIgnored } from "./ignored-files.js";
import { importCommits } from "./import.js";
import { isSafeToRemove, removeClone, reserveFile } from "./removal.js";
import { prepareClone, repeatSetup, type CloneSetupCommands } from "./setup.js";
import { listRepositories, uncommittedWork, type CloneRepository } from "./uncommitted.js";

export interface CloneOptions extends CloneSetupCommands {
  task: string;
  /** When each of the task's rounds ran. The current round is last. */
  spans: TimeSpan[];
  /** Whether the task has a pull request. A new clone must then start from the commits that were pushed for it. */
  hasPullRequest: boolean;
}

/** A task's own clone. It reads the user's git objects through a read-only mount, so it cannot harm them. */
export class CloneWorkspace implements TaskWorkspace {
  /** The commit from which the task's changes are measured. It advances with the goal's branch, or the base. */
  private start: string;
  private readonly goalBranch?: GoalBranch;
  /** The base of the task's pull request, as it was last fetched. */
  private base?: BaseBranch;
  /** Why the work that the agent left could not be committed, if it could not. */
  refusal?: string;

  static async open(runtime: WorkspaceRuntime, clone: CloneSettings, options: CloneOptions): Promise<CloneWorkspace> {
    const { source, spec, metadata } = runtime;
    if (!source) throw new Error(`${spec.directory} is not in a git repository, so it cannot be cloned`);
    await prepareClone({ runtime, source, settings: clone, commands: options }, options.hasPullRequest);
    const { base, delivered = base, branch } = runtime.metadata.clone;
    const continuesEarlierTask = metadata.value.task !== undefined;
    if (metadata.value.task?.id !== options.task)
      metadata.update({ task: { id: options.task, commit: continuesEarlierTask ? delivered : base, branch } });
    const inventory = await takeInventory(runtime, options.spans);
    return new CloneWorkspace(runtime, source, clone, options, inventory);
  }

  private constructor(
    private readonly runtime: WorkspaceRuntime,
    private readonly source: SourceRepository,
    private readonly clone: CloneSettings,
    private readonly options: CloneOptions,
    readonly inventory: FileInventory,
  ) {
    this.start = runtime.metadata.value.task?.commit ?? runtime.metadata.clone.base;
    this.goalBranch = clone.onto === undefined ? undefined : new GoalBranch(source.git, clone.onto);
  }

  async observe(): Promise<Observation> {
    const { runtime } = this;
    const opening = openAgentCheckout(runtime, runtime.root);
    const [{ git, snapshots }, work] = await Promise.all([opening, this.uncommitted()]);
    const commit = await git.commit("HEAD");
    const digest = work.length > 0 ? snapshotDigest(await snapshots.take()) : await git.run("rev-parse", "HEAD^{tree}");
    return { commit, uncommitted: work.length > 0, digest };
  }

  /** The task's uncommitted paths. */
  async uncommitted(): Promise<string[]> {
    return pathsOf(await listUncommittedWork(this.runtime, await listRepositories(this.runtime)));
  }

  baseline(): Promise<Baseline> {
    return readCloneBaseline(this.runtime, this.start);
  }

  /** The tip of the goal's branch. */
  goalTip(): Promise<string> {
    if (!this.goalBranch) throw new Error("The clone has no goal");
    return this.goalBranch.tip(() => findBase(this.source.git, this.clone.base ?? "HEAD", this.options.progress));
  }

  /** Shows the newly fetched base of the task's pull request in the clone. */
  async follow(base: BaseBranch): Promise<void> {
    if (base.commit !== this.base?.commit) await showBase(this.runtime, this.source, base, this.options.progress);
    this.base = base;
  }

  /** Runs the rule's `setup` again, as a merged base may need. Throws if it fails. */
  async setUpAgain(): Promise<void> {
    await repeatSetup(this.runtime, this.options, await this.uncommitted());
  }

  /** Moves the clone on to its base if it is still at `merged`, which the base has taken in with its pull request. */
  async leaveMerged(merged: string): Promise<void> {
    const git = this.runtime.git(this.runtime.root, { access: "edit" });
    if (!this.base || this.base.error || (await git.commit("HEAD")) !== merged) return;
    await git.run("reset", "--quiet", "--keep", this.base.commit);
    this.noteMerged(this.base.commit);
  }

  /** Measures the task's changes from the last commit that it shares with the base, which the agent may have merged. */
  async measureFromBase(): Promise<void> {
    const shared = this.base && (await this.runtime.git().find("merge-base", "HEAD", this.base.commit));
    if (shared) this.noteMerged(shared);
  }

  /** Records that `tip` of the goal's branch or of the base was merged in, so that its changes do not count as the task's. */
  noteMerged(tip: string): void {
    const { metadata } = this.runtime;
    this.start = tip;
    metadata.update({ task: { ...metadata.value.task, id: this.options.task, commit: tip } });
  }

  /** Imports the commits, and moves the goal's branch from `tip` to `head`. False if the branch has left `tip`. */
  async land(tip: string, head: string): Promise<boolean> {
    await importCommits(this.runtime, this.source);
    return (await this.goalBranch?.advance(tip, head)) ?? false;
  }

  /** If the disk is full, deletes the reserve, scratch and ignored files, and returns true. Other files are kept. */
  async relieveFullDisk(): Promise<boolean> {
    const { runtime } = this;
    if (!isDiskFull(runtime.folder)) return false;
    rmSync(reserveFile(runtime), { force: true });
    await removeTree(runtime.scratch);
    makeFolder(runtime.scratch);
    runtime.metadata.updateClone({ needsSetup: true });
    for (const path of (await listIgnored(runtime, "--directory")).map((each) => each.replace(/\/$/, "")))
      if (statInside(runtime.root, path)) await removeTree(rawPath(runtime.root, path));
    return true;
  }

  /** Imports the commits to the user's repository. Removes the clone if the task is over and no work would be lost. */
  async close({ isOver, isVerified, message }: CloseOptions): Promise<CloseReport> {
    const { runtime, source, options } = this;
    const report: CloseReport = {};
    const outcome = (): CloneReport => {
      const { branch, delivered } = runtime.metadata.clone;
      return { branch: delivered && branch, commit: delivered, unsaved: runtime.root, refusal: this.refusal };
    };
    try {
      await importCommits(runtime, source);
      report.clone = outcome();
      if (isVerified && this.goalBranch) report.clone.branch = await this.deleteTaskBranch(this.goalBranch);
      Object.assign(report, await this.preview());
      if (!(await isSafeToRemove(runtime, source))) return report;
      const kept = isOver ? await keepIgnoredFiles(runtime, options.task, message) : [];
      if (isOver) runtime.metadata.updateClone({ ready: false });
      const files = kept.length > 0 ? kept.map(({ to }) => to) : undefined;
      report.clone = { ...report.clone, unsaved: undefined, files };
      report.moved = kept;
      if (isOver) await removeClone(runtime);
      return report;
    } catch (error) {
      options.progress(`The clone is kept, because ${messageOf(error)}`);
      return { ...report, clone: { ...(report.clone ?? outcome()), error: messageOf(error) } };
    }
  }

  async preview(): Promise<WorkspaceReport> {
    await this.measureFromBase();
    return readCloneChanges(this.runtime, this.start);
  }

  /** Deletes the task's branch, whose commits are now on the goal's branch. Returns the name of the goal's branch. */
  private async deleteTaskBranch(goalBranch: GoalBranch): Promise<string> {
    const { git } = this.source;
    const { branch, delivered } = this.runtime.metadata.clone;
    const ref = `refs/heads/${branch}`;
    const isOurs = delivered && (await git.commit(ref)) === delivered && !(await checkedOutBranches(git)).includes(ref);
    if (isOurs) await git.run("update-ref", "-d", ref, delivered);
    return goalBranch.name;
  }
}

/** Reads what a clone has changed since the commit `start`, whether committed or not. Alters nothing. */
export async function readCloneChanges(
  runtime: WorkspaceRuntime,
  start: string,
  maxBytes?: number,
): Promise<WorkspaceReport> {
  const [checkout, all] = await Promise.all([openAgentCheckout(runtime, runtime.root), listRepositories(runtime)]);
  const work = await listUncommittedWork(runtime, all.slice(-1));
  const { changes, patch } = await workSince(checkout, start, work, maxBytes);
  return { diff: patch?.text, changes: summarizeChanges({ commit: start }, changes, pathsOf(work), patch) };
}

async function listUncommittedWork(runtime: WorkspaceRuntime, repositories: CloneRepository[]) {
  const work = [];
  for (const each of repositories) work.push(prefixPaths(each.path, await uncommittedWork(runtime, each)));
  return work.flat();
}

/** Lists the clone's files for the gate. A file that changed while no round ran counts as a person's work. */
async function takeInventory(runtime: WorkspaceRuntime, spans: TimeSpan[]): Promise<FileInventory> {
  const repositories = await listRepositories(runtime);
  const known = new Set(runtime.metadata.value.usersChanges);
  const isOthers = ({ path }: { path: string }) => {
    const changedAt = statAt(runtime.root, path)?.ctimeMs;
    return known.has(join(runtime.root, path)) || (changedAt !== undefined && !isDuring(spans, changedAt));
  };
  const othersWork = toOthersWork(runtime.root, (await listUncommittedWork(runtime, repositories)).filter(isOthers));
  runtime.metadata.update({ usersChanges: pathsOf(othersWork) });
  const tracked = () => repositories.flatMap(({ git, listing }) => trackedPaths(git.cwd, listing));
  return { othersWork, hooks: [], tracked };
}

import { secretRefName } from "../../config/secrets.js";
import type { TaskId } from "../../core/ids.js";
import type { DequeueReport, LookReport } from "../../core/pulls/commands.js";
import { isWaitingOnPull } from "../../core/pulls/decide.js";
import { mustLeaveQueue } from "../../core/pulls/queue.js";
import type { Pull, PullComment } from "../../core/pulls/rows.js";
import { needsPerson } from "../../core/pulls/waits.js";
import { effectiveRuleOf } from "../../core/rules/effective-rule.js";
import type { DeliverSettings } from "../../core/rules/rule.js";
import { hasEnded, type Task } from "../../core/tasks/rows.js";
import type { Forge } from "../../forge/api.js";
import { createForge } from "../../forge/kinds.js";
import { deleteMergedBranch, inspectSettled, leaveQueue } from "../../forge/merging.js";
import { ServiceError } from "../../sources/source.js";
import { fetchWithProxy, readBodyUpTo } from "../../system/http-client.js";
import { maskedErrorMessage } from "../../text/failures.js";
import { createMask } from "../../text/mask.js";
import { describeUnmetRequirement } from "../../wording/faults.js";
import type { Deps } from "../engine/capabilities.js";
import { TimerLoop } from "../engine/timer-loop.js";
import { findMarkedTask } from "../intake/task-marker.js";
import { confidentialValues } from "../machine/confidential.js";
import { isThreadPost } from "../threads/marker.js";

/** Checks are this many times rarer while a task awaits a card, which may take days. A merge checks again anyway. */
const SLOWDOWN_WITH_CARD = 10;
const HEALTH_TIMEOUT_MS = 10_000;
const MAX_HEALTH_BYTES = 1_000_000;

export type PullWatcherDeps = Deps<
  "home" | "store" | "machine" | "scope" | "now" | "run" | "warn" | "isAnotherServing"
>;

interface LastCheck {
  restedAt: number;
  checkedAt: number;
  nextAt: number;
  /** The watcher has already learnt of the pull request's merge. */
  isMerged: boolean;
  hasFailed?: boolean;
}

type PullObservation = LookReport["seen"];

/**
 * Checks the pull requests that tasks are waiting on, and reports them to the core. A serving hub checks each at its
 * rule's interval. Any other hub checks once each time that a task starts to wait. A pull request whose approval
 * has ended is first taken out of its merge queue.
 */
export class PullWatcher {
  private readonly lastChecks = new Map<TaskId, LastCheck>();
  private readonly forges = new Map<string, Forge>();
  // Each run checks one pull request, because forges ask their clients not to send requests in parallel.
  readonly loop = new TimerLoop({
    dueInMs: () => (this.nextCheck()?.at ?? Infinity) - this.deps.now(),
    run: () => this.checkNext(),
    onError: (error) => this.deps.warn(error),
  });

  constructor(private readonly deps: PullWatcherDeps) {}

  /** The waiting task whose pull request is to be checked first, and the time for that check. */
  private nextCheck(): { task: Task; at: number } | undefined {
    const { store, scope, now } = this.deps;
    const { state } = store;
    const isWatched = (task: Task) => scope.covers(task) && (isWaitingOnPull(state, task) || mustLeaveQueue(task));
    const tasks = state.tasksWithPulls().filter(isWatched);
    this.forgetAllBut(tasks);
    const checks = tasks.map((task) => {
      const last = this.lastChecks.get(task.id);
      // A check with a time in the future was made before the clock was set back, and does not count.
      return { task, at: last?.restedAt === task.changedAt && last.checkedAt <= now() ? last.nextAt : 0 };
    });
    return checks.filter(({ at }) => at < Infinity).toSorted((a, b) => a.at - b.at)[0];
  }

  /** Forgets the tasks that have ended. A merge moves the base, so the repository's other pull requests fall due. */
  private forgetAllBut(waiting: Task[]): void {
    const ids = new Set(waiting.map(({ id }) => id));
    for (const [id, last] of this.lastChecks) {
      const task = this.deps.store.state.find("tasks", id);
      if (task?.pull?.merged && !last.isMerged) {
        last.isMerged = true;
        for (const other of waiting) if (other.id !== id && other.pull?.repo === task.pull.repo) this.makeDue(other.id);
      }
      if (!ids.has(id) && (!task || hasEnded(task))) this.lastChecks.delete(id);
    }
  }

  private makeDue(id: TaskId): void {
    const last = this.lastChecks.get(id);
    if (last) last.nextAt = 0;
  }

  private async checkNext(): Promise<void> {
    const { deps } = this;
    const task = this.nextCheck()?.task;
    if (!task) return;
    const { id, pull, changedAt: restedAt } = task;
    const { deliver } = effectiveRuleOf(deps.store.state, task);
    const everyMs = (deliver?.everyMs ?? 0) * (task.state === "awaiting" ? SLOWDOWN_WITH_CARD : 1);
    const checkedAt = deps.now();
    const nextAt = deps.scope.kind === "all" ? checkedAt + Math.max(everyMs, 100) : Infinity;
    const hadFailed = this.lastChecks.get(id)?.hasFailed;
    const check: LastCheck = { restedAt, checkedAt, nextAt, isMerged: pull?.merged !== undefined };
    this.lastChecks.set(id, check);

    const secrets = confidentialValues(deps);
    if (pull && mustLeaveQueue(task)) {
      const result = await this.dequeue(deliver, pull).catch((error: unknown) => ({
        error: maskedErrorMessage(error, secrets),
      }));
      await deps.run({ type: "report-dequeue", task: id, ...result });
      // The usual look at the pull request is still due.
      if (!("error" in result)) this.makeDue(id);
      return;
    }
    let seen: PullObservation;
    try {
      seen = deliver && pull ? await this.readPull(deliver, pull) : { isLive: true };
    } catch (error) {
      const message = maskedErrorMessage(error, secrets);
      // A wait for a reviewer is usually past the timeout, and one failure in all that time is not worth a notice.
      const isFirstInLongWait = needsPerson(pull?.waitsFor) && deps.scope.kind === "all" && !hadFailed;
      const isOverdue = !isFirstInLongWait && deps.now() - (pull?.since ?? 0) >= (deliver?.timeoutMs ?? 0);
      check.hasFailed = true;
      const isLasting = isOverdue || (error instanceof ServiceError && error.details.isLasting);
      // An error that may pass by itself is only a warning, and is not recorded on the task.
      if (!isLasting) return deps.warn(`${pull?.url} cannot be read: ${message}`);
      seen = { error: message };
    }
    await deps.run({ type: "report-pull", task: id, restedAt, seen: createMask(secrets)(seen) });
  }

  private async readPull(deliver: DeliverSettings, known: Pull): Promise<PullObservation> {
    const { repo, number, merged } = known;
    if (merged) return { isLive: deliver.health === undefined || (await isDeployed(deliver.health, merged)) };
    const forge = await this.forgeOf(deliver, repo);
    const pull = await inspectSettled(forge, number);
    // The branch is deleted before the merge is recorded, so that a crash in between leaves none behind.
    if (pull.state === "merged")
      await deleteMergedBranch(forge, known, pull.head, (line) =>
        this.deps.warn(createMask(confidentialValues(this.deps))(line)),
      );
    if (pull.state !== "open") return { ...pull, comments: [] };
    const comments: PullComment[] = [];
    for (const comment of await forge.comments(number)) {
      const isNew =
        !known.comments.includes(comment.id) && !findMarkedTask(this.deps, comment.text) && !isThreadPost(comment.text);
      if (isNew && (await forge.isMember(comment.by))) comments.push(comment);
    }
    return { ...pull, comments };
  }

  private async dequeue(deliver: DeliverSettings | undefined, known: Pull): Promise<Pick<DequeueReport, "merged">> {
    if (!deliver) throw new Error('its rule has no "deliver" any more');
    const { state, mergeCommit, head } = await leaveQueue(await this.forgeOf(deliver, known.repo), known.number);
    return { merged: state === "merged" ? (mergeCommit ?? head) : undefined };
  }

  private async forgeOf(deliver: DeliverSettings, repo: string): Promise<Forge> {
    const token = this.deps.machine.secrets.resolve(deliver.token);
    if (!token)
      throw new ServiceError(describeUnmetRequirement({ what: "secret", name: secretRefName(deliver.token) }), {
        isLasting: !(await this.deps.isAnotherServing()),
      });
    const key = JSON.stringify([deliver.forge, deliver.apiUrl, repo, token]);
    const forge = this.forges.get(key) ?? createForge(deliver, repo, token);
    this.forges.set(key, forge);
    return forge;
  }
}

/** Whether the health URL's response names the commit. An error means no, since a deploy may take the service down. */
async function isDeployed(url: string, commit: string): Promise<boolean> {
  try {
    const response = await fetchWithProxy(url, { redirect: "follow", signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS) });
    const text = await readBodyUpTo(response, MAX_HEALTH_BYTES);
    return response.ok && (text.toLowerCase().match(/[\da-f]{7,64}/g) ?? []).some((word) => commit.startsWith(word));
  } catch {
    return false;
  }
}

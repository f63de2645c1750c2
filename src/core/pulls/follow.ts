// Decides what a task does about its pull request, given how the forge shows that now.
import type { Decision } from "../handlers.js";
import { opinionOf } from "../reviews/queries.js";
import type { DeliverSettings } from "../rules/rule.js";
import type { State } from "../state.js";
import { endTask, holdAtLimit } from "../tasks/lifecycle.js";
import type { Task } from "../tasks/rows.js";
import { mergeAskedOn, pullCardOf, withdrawPullCard } from "./cards.js";
import type { MergeApproval, MergeStep, Pull, PullSnapshot, PullStep, PullWait } from "./rows.js";
import { recordMerge, requestStepApproval, returnToAgent, startStep, watchPull } from "./steps.js";
import { checksThatCount, hasWait, MAX_CHECKS_NAMED, needsPerson, waitsOf } from "./waits.js";

/** After this many updates and put-off merges in a row a person is asked, since each update runs all checks again. */
const MAX_TRIES = 10;
/** How long after a push a forge may still show the commit from before it. */
const MAX_LAG_MS = 60_000;

interface PullReport {
  task: Task;
  pull: Pull;
  settings: DeliverSettings;
  snapshot: PullSnapshot;
  now: number;
}

export function* followPull(state: State, report: PullReport): Decision {
  const { task, pull, settings, snapshot, now } = report;
  const { head } = snapshot;
  if (snapshot.state === "closed") return yield* endTask(state, task.id, "stopped", { cause: "pull-closed" });
  if (snapshot.state === "merged") {
    yield* withdrawPullCard(task, pullCardOf(state, task));
    return yield* recordMerge(state, task.id, snapshot.mergeCommit ?? head, now);
  }
  if (task.subjectClosed) return yield* endTask(state, task.id, "stopped", { cause: "subject-closed" });
  if (head === pull.replaced && now - pull.since < MAX_LAG_MS) return;

  const comments = snapshot.comments.filter(({ id }) => !pull.comments.includes(id));
  const failed = checksThatCount(snapshot.checks, settings).filter((check) => check.state === "failed");
  const failure = failed.length > 0 ? JSON.stringify([head, ...failed.map(({ name }) => name).toSorted()]) : undefined;
  const isNewFailure = failure !== undefined && failure !== pull.failure;
  if (comments.length > 0 || isNewFailure) {
    yield* withdrawPullCard(task, pullCardOf(state, task));
    const failedChecks = isNewFailure ? failed : undefined;
    const feedback = { failedChecks, comments: comments.length > 0 ? comments : undefined };
    return yield* returnToAgent(task.id, feedback, failure);
  }

  const approval = pull.approval?.rounds === task.rounds ? pull.approval : undefined;
  const error = approval && whyVoid(approval, report);
  if (!error) return yield* moveOn(state, report, approval);
  yield { type: "pull.refused", task: task.id, error };
  const refused = state.get("tasks", task.id);
  yield* moveOn(state, { ...report, task: refused, pull: refused.pull ?? pull });
}

/** Returns why an approval that was waiting for the forge holds no longer, or undefined if it still does. */
function whyVoid({ commit, base, queued }: MergeApproval, report: PullReport): string | undefined {
  const { queue, ...now } = report.snapshot;
  if (now.head !== commit) return "somebody else pushed to it";
  if (now.base !== base) return "its base was changed to another branch";
  if (!queued || queue?.is === "queued") return undefined;
  if (queue?.is === "removed" && queue.at !== queued.removedAt)
    return `it was taken out of the merge queue${queue.reason ? ` (${queue.reason})` : ""}`;
  return isLate(report) ? "it is not in the merge queue any more" : undefined;
}

/** Updates, signs, waits, merges or asks, whichever brings the pull request nearer to its merge. */
function* moveOn(state: State, report: PullReport, approval?: MergeApproval): Decision {
  const { task, pull, settings, snapshot } = report;
  if (approval?.queued) return yield* wait(state, report, [{ is: "queued" }]);
  const card = pullCardOf(state, task);
  const asked = mergeAskedOn(card);
  const isAsked = asked?.commit === snapshot.head && asked.base === snapshot.base;
  const all = waitsOf(snapshot, settings);
  if (hasWait(all, "conflicts")) return yield* updateBranch(state, report, { is: "conflicts" });
  if (hasWait(all, "signatures") && settings.sign && !pull.isSigned)
    return yield* replaceCard(state, task, { do: "sign", commit: pull.pushed });

  // An update runs all checks again, so a branch that is only behind is left alone while anything else is awaited.
  const waits = all.filter(({ is }) => is !== "behind" && is !== "computing");
  const isBehind = hasWait(all, "behind");
  const isAutomatic = waits.length === 1 && hasWait(waits, "auto-merge");
  if (waits.length > 0 && !(isBehind && isAutomatic)) return yield* wait(state, report, waits);
  // A busy base would replace the card faster than a person answers it. So only the first update precedes an approval.
  if (isBehind && (approval || isAutomatic || (!isAsked && !pull.tries)))
    return yield* updateBranch(state, report, { is: "behind" });
  if (isAsked) return;
  if (hasWait(all, "computing")) return yield* wait(state, report, [{ is: "computing" }]);

  const step = mergeStepOf(state, report, isBehind);
  if (approval && isSpent(pull)) return yield* wait(state, report, [{ is: "computing" }], true);
  if (approval) return yield* replaceCard(state, task, step);
  yield* withdrawPullCard(task, card);
  yield* requestStepApproval(state, task.id, step, snapshot.diffstat);
}

function* updateBranch(state: State, report: PullReport, cause: PullWait): Decision {
  const { task, pull, settings, snapshot, now } = report;
  if (isSpent(pull)) return yield* wait(state, report, [cause], true);
  // If git found nothing to merge, the forge's view is out of date, and gets some time to catch up.
  if (pull.wasCurrent && now - pull.since < settings.everyMs) return yield* wait(state, report, [{ is: "computing" }]);
  // Somebody else's commits are the agent's to merge. The push fetches them, and sends the task back.
  const step = snapshot.head === pull.pushed ? "update" : "publish";
  yield* replaceCard(state, task, { do: step, commit: pull.pushed });
}

/** Records what the pull request waits for. If that takes too long, or `isStuck`, a card asks whether to go on. */
function* wait(state: State, report: PullReport, waits: PullWait[], isStuck = false): Decision {
  const { task, pull, settings, snapshot, now } = report;
  const waitsFor = JSON.stringify(waits) === '[{"is":"checks"}]' ? undefined : waits;
  if (JSON.stringify(waitsFor) !== JSON.stringify(pull.waitsFor))
    yield { type: "pull.waiting", task: task.id, waitsFor };

  const card = pullCardOf(state, task);
  if (mergeAskedOn(card) || (card && needsPerson(waits))) {
    yield* withdrawPullCard(task, card);
    return yield* watchPull(state, task.id, now);
  }
  if (card || !(isStuck || (isLate(report) && !needsPerson(waits)))) return;
  const unmet = checksThatCount(snapshot.checks, settings).filter((check) => check.state !== "passed");
  const checks = unmet.slice(0, MAX_CHECKS_NAMED).map(({ name }) => name);
  const late = {
    url: pull.url,
    limitMs: settings.timeoutMs,
    checks,
    waitsFor,
    tries: isStuck ? pull.tries : undefined,
  };
  yield* holdAtLimit(state, task, { about: "checks-late", task: task.id, ...late });
}

function* replaceCard(state: State, task: Task, step: PullStep): Decision {
  yield* withdrawPullCard(task, pullCardOf(state, task));
  yield* startStep(state, task.id, step);
}

function mergeStepOf(state: State, { task, pull, snapshot }: PullReport, isBehind: boolean): MergeStep {
  const { repo, number, url, refusal } = pull;
  const { head: commit, base, title } = snapshot;
  const passed = snapshot.checks.filter((check) => check.state === "passed");
  const checks = passed.slice(0, MAX_CHECKS_NAMED).map(({ name }) => name);
  const isForeign = commit !== pull.pushed || undefined;
  const warnings = { isForeign, isBehind: isBehind || undefined, refusal, changedTests: task.evidence?.changedTests };
  return { do: "merge", repo, number, url, commit, base, title, checks, ...warnings, review: opinionOf(state, task) };
}

function isLate({ pull, settings, now }: PullReport): boolean {
  return now - pull.since >= settings.timeoutMs && !needsPerson(pull.waitsFor);
}

function isSpent({ tries = 0 }: Pull): boolean {
  return tries >= MAX_TRIES;
}

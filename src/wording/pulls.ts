import type { LimitTopic } from "../core/cards/topics.js";
import type { PullFact } from "../core/pulls/facts.js";
import type { Pull, PullFeedback, PullStep, PullWait } from "../core/pulls/rows.js";
import type { Task } from "../core/tasks/rows.js";
import { formatDuration } from "../text/duration.js";
import { formatList, plural, shorten } from "../text/phrases.js";
import { describeVerifyResult } from "./card-details.js";
import { describeOpinion } from "./reviews.js";
import { lines, match, sentences, type Wordings } from "./sentences.js";
import { describeChangedTests } from "./workspace.js";

const MAX_NAMES = 10;

const CAUSES: Record<keyof PullFeedback, string> = {
  failedChecks: "a check failed",
  comments: "a member commented",
  note: "a person wrote a note",
  secrets: "its commits seem to hold secrets",
  mergeIn: "somebody else has pushed to its branch",
};

export const PULL_FACTS: Wordings<PullFact, "type"> = {
  "pull.pushed": ({ commit, url }) => `${commit.slice(0, 8)} is in ${url}`,
  "pull.returned": ({ task, causes }) =>
    `${task} goes back to its agent, because ${causes.map((cause) => CAUSES[cause]).join(" and ")}`,
  "pull.waiting": ({ task, waitsFor, isRenewed }) =>
    `The pull request of ${task} ${isRenewed ? "gets more tries" : `waits for ${describeWaits(waitsFor)}`}`,
  "pull.updated": ({ task, update, keepsApproval }) =>
    update
      ? sentences(
          `The base of ${task} has moved${update.verification.hasConflicts ? "" : ", and was merged in"}.`,
          `${describeVerifyResult(update.verification)}${keepsApproval ? ". The approval still holds" : ""}`,
        )
      : `The branch of ${task} already has all of its base`,
  "pull.signed": ({ task, commit }) => `The commits of ${task} are signed, up to ${commit.slice(0, 8)}`,
  "pull.deferred": ({ task, queued }) =>
    `The pull request of ${task} ${queued ? "is in the merge queue" : "cannot be merged yet. The approval is kept"}`,
  "pull.dequeued": ({ task, error }) =>
    `The pull request of ${task} ${error ? `was not taken out of the merge queue: ${error}` : "is out of the merge queue"}`,
  "pull.refused": ({ task, error }) => `The pull request of ${task} was not merged: ${error}`,
  "pull.merged": ({ task, commit }) => `The pull request of ${task} was merged as ${commit.slice(0, 8)}`,
};

/** Says what a task that sleeps on its pull request waits for, and for whom. */
export function describePullWait({ url, merged, waitsFor, approval }: Pull): string {
  if (merged) return "waits for its merge to go live";
  const what = waitsFor ? `${describeWaits(waitsFor)}: ${url}` : `the checks of ${url}`;
  return `${approval ? "is approved, and " : ""}waits for ${what}`;
}

export function describeWaits(waits: PullWait[] = [{ is: "checks" }]): string {
  const names = (all: string[]) => formatList(all, MAX_NAMES);
  const parts = waits.map((wait) =>
    match(wait, "is", {
      checks: ({ missing }) => (missing ? `required checks that have not reported (${names(missing)})` : "its checks"),
      reviews: ({ from, missing = 1 }) =>
        (missing > 1 ? plural(missing, "approving review") : "an approving review") +
        ` from ${from.length > 0 ? names(from) : "anybody who may approve"}`,
      "changes-requested": ({ by }) =>
        `${by.length > 0 ? names(by) : "a reviewer"} to approve, after asking for changes`,
      draft: () => "somebody to mark the draft as ready",
      other: ({ reason }) => `a maintainer (${reason})`,
      signatures: () => 'signatures that the forge accepts (see "sign" under "deliver")',
      conflicts: () => "the forge to find it free of conflicts",
      behind: () => "the forge to find it up to date",
      computing: () => "the forge to find it mergeable",
      queued: () => "the merge queue",
      "auto-merge": () => "the auto-merge that somebody has turned on",
    }),
  );
  return parts.join(", and for ");
}

export function describeLatePull({ task, limitMs, checks, waitsFor, tries }: LimitTopic & { about: "checks-late" }) {
  const stop = "stop ends the task and leaves the pull request.";
  if (tries)
    return {
      title: `The pull request of ${task} is not merged after ${tries} tries`,
      text: lines(
        `It still waits for ${describeWaits(waitsFor)}. Its base may move faster than its checks run.`,
        `Continue tries as often again; ${stop}`,
      ),
    };
  const unmet =
    checks.length > 0
      ? `Not passed: ${checks.join(", ")}.`
      : !waitsFor && 'None has reported. If the repository has no checks, set "checks": false under "deliver".';
  return {
    title: waitsFor
      ? `The pull request of ${task} cannot be merged after ${formatDuration(limitMs)}`
      : `The checks of ${task}'s pull request are not green after ${formatDuration(limitMs)}`,
    text: lines(waitsFor && `It waits for ${describeWaits(waitsFor)}.`, unmet, `Continue waits as long again; ${stop}`),
  };
}

export function describePullStep(step: PullStep): { title: string; text: string } {
  if (step.do === "publish" && step.repeats && !step.secrets) {
    const text = lines(
      "Tasks that the log has lost made these pull requests, which may hold the same work:",
      ...step.repeats,
      "Nothing has been pushed. Approve opens one more. Reject ends the task, or with a note sends it back to the agent.",
    );
    return { title: "Push work that may have been delivered already?", text };
  }
  if (step.do !== "merge") {
    const secrets = step.do === "publish" ? (step.secrets ?? []) : [];
    const advice = "Nothing has been pushed. Approve pushes it all the same; reject has the agent take them out.";
    return { title: "Push work that seems to hold secrets?", text: [advice, ...secrets].join("\n") };
  }
  const { repo, number, title, commit, base, checks, refusal, isForeign, isBehind, changedTests, review } = step;
  const passed = checks.length > 0 ? `Checks passed: ${checks.join(", ")}.` : "No check has passed.";
  const text = lines(
    refusal && `You approved this before, and it was not merged: ${refusal}.`,
    isForeign && "Somebody else has pushed to it, so verify has not seen this commit.",
    isForeign && review && "Nor has the reviewer.",
    isBehind &&
      "Its base has moved. Approve merges the base in first, and goes on if verify and the checks pass again.",
    `Its head is ${commit.slice(0, 8)}${base ? `, and its base is ${base}` : ""}. ${passed}`,
    "Reject with a note sends it back to the agent. Without one, the pull request is left to you.",
    changedTests && `\nIt is not verified. ${describeChangedTests(changedTests)}`,
    review && `\n${describeOpinion(review)}`,
  );
  return { title: `Merge ${repo}#${number}: ${title}?`, text };
}

/** Writes a pull request's title and body. The agent's text is fenced, so it cannot mention people or close issues. */
export function pullRequestText(
  { id, rule, summary = "", evidence }: Task,
  given: { verify: string; closes?: string; mark: string },
): { title: string; body: string } {
  const [first = ""] = summary.trim().split("\n");
  const title =
    shorten(first.replaceAll(/\s+/g, " "), 100).replaceAll(/[@#](?=\w)|:(?=\/\/)/g, "$&\u2060") || `${rule} (${id})`;
  const sections = [
    summary.trim() && fenced(shorten(summary.trim(), 20_000)),
    `Verify passed at ${evidence?.commit}:\n\n${fenced(given.verify)}`,
    evidence?.changedTests &&
      `It passed only with this pull request's own changes to:\n\n${fenced(evidence.changedTests.files.join("\n"))}`,
    given.closes && `Closes ${given.closes}`,
    `Made by an agent under autoloop, in task ${id}.\n${given.mark}`,
  ];
  return { title, body: sections.filter(Boolean).join("\n\n") };
}

function fenced(text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}text\n${text}\n${fence}`;
}

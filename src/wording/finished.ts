import type { FinishedTask } from "../core/tasks/finished.js";
import { formatCount, plural } from "../text/phrases.js";
import { summarizeOpinion } from "./reviews.js";
import { formatCost } from "./spend.js";

export const FINISHED_TITLE = "Finished in the last 24 hours";

/** Says where a task's work is, how large it is and what it cost: `autoloop/t7 · 2 files +10 -3 · $0.42`. */
export function describeWork({ branch, diffstat, undone, review, cost }: FinishedTask): string {
  const { files = 0, added, removed = 0 } = diffstat ?? {};
  const lines = added === undefined ? "" : ` +${formatCount(added)} -${formatCount(removed)}`;
  const price = formatCost(cost).replace(/^\?$/, "cost unknown");
  return [
    branch,
    files > 0 && plural(files, "file") + lines,
    undone && "undone",
    review && summarizeOpinion(review),
    price,
  ]
    .filter(Boolean)
    .join(" · ");
}

export function describeFoundNothing(count: number): string {
  return `${plural(count, "task")} found nothing to do`;
}

// GitHub and Gitea return an issue or a pull request as it is now, but a rule must see it as it was at its event.
import { textAt } from "../fields.js";
import { timeAt, type Fields } from "./repository-reader.js";

/** A forge lists the labels that an item is opened with as its author's changes, up to this much later. */
const OPENING_MS = 2000;
const OPEN = { state: "open", closed_at: null };
const UNMERGED = { merged: false, merged_at: null, merged_by: null };

/** A change to an item, in the words of GitHub's list of issue events. */
export interface PastChange {
  event: unknown;
  label?: unknown;
  at: number;
  by?: string;
}

/** Returns an item as it was just after `action`. `later` has its changes since then, newest first. */
export function itemAfter(action: string, now: Fields, later: PastChange[]): Fields {
  const isFromOpening = ({ event, at, by }: PastChange) =>
    action === "opened" &&
    event === "labeled" &&
    at <= timeAt(now, "created_at") + OPENING_MS &&
    by === textAt(now, "user.login");
  const item = later.filter((change) => !isFromOpening(change)).reduce(undo, now);
  // The item may have changed again after its changes were listed, so what the action itself did is set anew.
  if (action === "opened" || action === "reopened") return unmerged({ ...item, ...OPEN });
  return action === "closed" ? { ...item, state: "closed" } : item;
}

/** Finds the whole label on an item, for a change that has only its name and colour. */
export function wholeLabel(item: Fields, label: unknown): unknown {
  return labelsOf(item).find(isSame(label)) ?? label;
}

function undo(item: Fields, { event, label }: PastChange): Fields {
  const others = labelsOf(item).filter((each) => !isSame(label)(each));
  if (event === "labeled") return { ...item, labels: others };
  if (event === "unlabeled") return { ...item, labels: [...others, label] };
  if (event === "closed") return unmerged({ ...item, ...OPEN });
  if (event === "reopened") return unmerged({ ...item, state: "closed" });
  return item;
}

function unmerged(item: Fields): Fields {
  return "merged" in item ? { ...item, ...UNMERGED } : item;
}

function labelsOf({ labels }: Fields): unknown[] {
  return Array.isArray(labels) ? labels : [];
}

function isSame(label: unknown): (other: unknown) => boolean {
  return (other) => textAt(other, "name") === textAt(label, "name");
}

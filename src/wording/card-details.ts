// The wording of a card's details. It is bundled for browsers, so it must not import Node's modules.
import type { Verification } from "../core/verification/rows.js";
import { describeApprovers } from "./people.js";
import { whyUnverified } from "./workspace.js";
import { capitalize } from "./sentences.js";

/** Says that something is missing because retention has pruned it, or a backup did not include it. */
export function describeGone(what: "data" | "output" | "diff"): string {
  return `Its ${what} is no longer stored`;
}

/** Returns a button's label. autoloop's own options are capitalised; a question's stay as the agent wrote them. */
export function optionLabel(kind: string, option: string): string {
  return kind === "question" ? option : capitalize(option);
}

/** Returns a card's heading. An approval's title is replaced, since nobody should decide on a shortened command. */
export function cardHeading({ title, command }: { title: string; command?: string }): string {
  if (command === undefined) return title;
  return title.startsWith("Allow") ? "Allow this call?" : "Run this command?";
}

export function cardDetails(card: {
  cwd?: string;
  env?: string[];
  reason?: string;
  category?: string;
  why?: string;
  approvers?: string[];
}) {
  const { cwd, env, reason, category, why, approvers } = card;
  const details = [
    // `proposed` is not shown: it only means that the agent proposed the action itself, and the gate did not hold it.
    { name: "Held because", value: reason && category !== "proposed" ? `${reason} (${category})` : reason },
    { name: "The agent says", value: why },
    { name: "Runs in", value: cwd },
    { name: "With", value: env?.join(", ") },
    { name: "Approvers", value: approvers && describeApprovers(approvers) },
  ];
  return details.flatMap(({ name, value }) => (value ? { name, value } : []));
}

export function describeVerify(verify: Omit<Verification, "output" | "signature">): string {
  const { exitCode, commit, uncommitted, failedAtStart, changedTests } = verify;
  if (verify.hasConflicts) return "Did not run, because the work conflicts with what has changed meanwhile";
  const where = commit ? ` at ${commit.slice(0, 8)}${uncommitted ? " with uncommitted changes" : ""}` : "";
  if (exitCode === 0) return `Passed${where}${changedTests ? `, but ${whyUnverified(changedTests)}` : ""}`;
  const atStart = failedAtStart ? "; it already failed when the task began" : "; it passed when the task began";
  return `Failed with code ${exitCode}${where}${failedAtStart === undefined ? "" : atStart}`;
}

/** Words a verify result as a sentence: `Verify passed at 1a2b3c4d`. */
export function describeVerifyResult(verify: Omit<Verification, "output" | "signature">): string {
  return `Verify ${describeVerify(verify).replace(/^./, (letter) => letter.toLowerCase())}`;
}

/** Returns the CSS class for a verify result. A pass that needed changed tests gets a warning colour. */
export function verifyTone({ exitCode, changedTests }: Pick<Verification, "exitCode" | "changedTests">): string {
  return exitCode !== 0 ? "bad" : changedTests ? "caution" : "good";
}

export function describeEventOrigin(event: { type: string; source: string; actor: string | null }): string {
  return `${event.type} from ${event.source}${event.actor ? ` by ${event.actor}` : ""}`;
}

/** Turns Windows line ends into plain ones, or each carriage return would be shown as an escaped character. */
export function withPlainBreaks(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** Shown on a plan's card, where a note such as "looks good" would seem to accept the plan but rejects it. */
export const PLAN_WARNING =
  "Only Accept adds these todos and lets their commands run. A note sent alone rejects the plan.";

export const CARD_CHANGED = "This card has changed, so your answer was not taken. Above is what it says now.";

export const STOP_LABEL = "Stop this work";

export function noteAloneLabel(isPlan: boolean): string {
  return isPlan ? "Reject with this note" : "Send the note alone";
}

/** Joins a rule and a subject into one label. A schedule's subject is the rule's name, so it is not repeated. */
export function ruleAndSubject({ rule, subject }: { rule: string | null; subject: string | null }): string {
  return [rule, subject !== rule && subject].filter(Boolean).join(" · ");
}

/** The last line of a stored diff that was too long to store whole. */
export const DIFF_CUT_MARK = "\n\\ The rest of the diff is not shown";

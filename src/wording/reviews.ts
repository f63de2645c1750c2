import type { Opinion } from "../core/reviews/rows.js";
import { plural, shorten } from "../text/phrases.js";

const MAX_ANSWER_LENGTH = 2000;

/** Sums up an opinion in fixed words, as in "codex has 2 objections". */
export function summarizeOpinion({ agent, verdict, objections = [] }: Opinion): string {
  if (verdict === "failed") return `${agent} gave no verdict`;
  return `${agent} has ${verdict === "approved" ? "no objection" : plural(objections.length, "objection")}`;
}

/** Lists what a person should know beyond the summary. The agents' words are indented, so none passes for ours. */
export function detailOpinion({ objections = [], error, answer, isPartial }: Opinion): string {
  const indented = (text: string) => text.trim().replaceAll(/\r?\n|\r/g, "\n  ");
  return [
    ...objections.map((objection) => `- ${indented(objection)}`),
    error && `- ${indented(error)}`,
    answer && `The author changed nothing, and said:\n  ${indented(shorten(answer, MAX_ANSWER_LENGTH))}`,
    isPartial && "The diff was too long to give the reviewer whole, so it may not have read all of it.",
  ]
    .filter(Boolean)
    .join("\n");
}

export function describeOpinion(opinion: Opinion): string {
  const label = opinion.verdict === "failed" ? "Not reviewed" : "Review";
  return `${label}: ${summarizeOpinion(opinion)}.\n${detailOpinion(opinion)}`.trimEnd();
}

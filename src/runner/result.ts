import { merge } from "../core/changes.js";
import type { Reply, RoundResult } from "../core/rounds/results.js";
import type { Mask } from "../text/mask.js";
import { shorten } from "../text/phrases.js";
import { DIFF_CUT_MARK } from "../wording/card-details.js";

const MAX_TITLE_LENGTH = 500;
const MAX_LESSON_LENGTH = 300;
const MAX_OBJECTIONS = 20;
const MAX_OBJECTION_LENGTH = 1500;
const MAX_DIFF_LENGTH = 200_000;
const MAX_TEXT_LENGTH = 50_000;

/** Prepares a result for the log: masks the known secrets, and shortens every text that has no bound of its own. */
export function sanitizeResult(result: RoundResult, mask: Mask): RoundResult {
  const { diff, ownDiff, changes, notices, clone } = result;
  const clean = (patch?: string) => patch && truncateDiff(mask(patch));
  // Masking is skipped if there is no workspace report, as in most rounds of a function agent.
  const ofWorkspace =
    (diff ?? changes ?? clone)
      ? { diff: clean(diff), ownDiff: clean(ownDiff), ...mask({ changes, notices, clone }) }
      : {};
  if (result.kind === "replied")
    return merge(result, ofWorkspace, {
      reply: bounded(mask(result.reply)),
      verification: mask(result.verification),
    });
  return { ...result, ...ofWorkspace, ...("error" in result && { error: shorten(mask(result.error), 4000) }) };
}

/** Scans a result's prose and diff for unknown secrets and masks them. Commands, events and todos stay exact. */
export async function redactResult(result: RoundResult, known: Mask): Promise<RoundResult> {
  const { redactSecrets } = await import("../workspace/secret-scan.js");
  const { diff, ownDiff, verification } = result;
  if (result.kind !== "replied") {
    const error = "error" in result ? { error: result.error } : {};
    return merge(result, await redactSecrets(known({ diff, ...error })));
  }
  const { action, events, todos, ...words } = result.reply;
  const clean = await redactSecrets(known({ diff, ownDiff, verification, words, why: action?.why }));
  const reply = { ...clean.words, action: action && { ...action, why: clean.why }, events, todos };
  return { ...result, diff: clean.diff, ownDiff: clean.ownDiff, verification: clean.verification, reply };
}

export function truncateDiff(diff: string, maxLength = MAX_DIFF_LENGTH): string {
  if (diff.length <= maxLength) return diff;
  return diff.slice(0, diff.lastIndexOf("\n", maxLength)) + DIFF_CUT_MARK;
}

/** Shortens each objection, and joins the last ones if there are too many, so that the list says how many it lacks. */
function boundedObjections(all: string[]): string[] {
  const rest = all.slice(MAX_OBJECTIONS - 1);
  const last = rest.length > 1 ? [`${rest.length} more: ${rest.join(" ")}`] : rest;
  return [...all.slice(0, MAX_OBJECTIONS - 1), ...last].map((each) => shorten(each, MAX_OBJECTION_LENGTH));
}

function bounded(reply: Reply): Reply {
  const long = (text: string | undefined) => text && shorten(text, MAX_TEXT_LENGTH);
  const card = <Card extends { title: string; text?: string }>(given: Card): Card =>
    merge(given, { title: shorten(given.title, MAX_TITLE_LENGTH), text: long(given.text) });
  return merge(reply, {
    lesson: reply.lesson && shorten(reply.lesson.replaceAll(/\s+/g, " ").trim(), MAX_LESSON_LENGTH),
    summary: long(reply.summary),
    objections: reply.objections && boundedObjections(reply.objections),
    questions: reply.questions?.map(card),
    action: reply.action && { ...reply.action, why: reply.action.why && shorten(reply.action.why, 2000) },
    notice: reply.notice && card(reply.notice),
    later: reply.later && { ...reply.later, note: long(reply.later.note) },
  });
}

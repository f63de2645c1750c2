import type { DeliverSettings } from "../rules/rule.js";
import type { PullCheck, PullSnapshot, PullWait } from "./rows.js";

export const MAX_CHECKS_NAMED = 30;

type CheckSetting = Pick<DeliverSettings, "checks">;

/** Returns all that stands between an open pull request and its merge. If no check has started, that is a wait too. */
export function waitsOf(snapshot: Pick<PullSnapshot, "checks" | "blocks" | "queue">, settings: CheckSetting) {
  const { blocks = [], queue } = snapshot;
  if (queue?.is === "queued") return [{ is: "queued" }] satisfies PullWait[];
  const checks = checksThatCount(snapshot.checks, settings);
  const missing = checks.flatMap(({ name, isMissing }) => (isMissing ? name : [])).slice(0, MAX_CHECKS_NAMED);
  const isGreen = checks.every(({ state }) => state === "passed") && (checks.length > 0 || !settings.checks);
  const waits: PullWait[] = [...blocks];
  if (!isGreen) waits.push(missing.length > 0 ? { is: "checks", missing } : { is: "checks" });
  if (queue?.is === "auto-merge") waits.push({ is: "auto-merge" });
  return waits;
}

/** The checks that must pass. A rule that does not wait for checks still waits for those that the forge requires. */
export function checksThatCount(checks: PullCheck[], settings: CheckSetting): PullCheck[] {
  return checks.filter(({ isRequired }) => settings.checks || isRequired);
}

/** Whether only a person can end one of these waits. That may take days, so the rule's `timeout` does not apply. */
export function needsPerson(waits: PullWait[] = []): boolean {
  return waits.some(({ is }) => is === "reviews" || is === "changes-requested" || is === "draft" || is === "other");
}

export function hasWait(waits: PullWait[], kind: PullWait["is"]): boolean {
  return waits.some(({ is }) => is === kind);
}

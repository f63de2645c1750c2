import { createHash } from "node:crypto";
import type { Reply, RoundEnding } from "../../core/rounds/results.js";
import type { Context } from "../plan.js";

/** Whether a reply claims that the work is finished. */
export function claimsDone(ending: RoundEnding, isNothingAClaim: boolean): boolean {
  if (ending.kind !== "replied") return false;
  const { outcome } = ending.reply;
  return isFinalReply(ending.reply) && (outcome === "done" || (outcome === "nothing" && isNothingAClaim));
}

/** Whether a reply waits for nothing: no answer, no action and no timer. */
export function isFinalReply({ questions, action, later }: Reply): boolean {
  return !questions && !action && !later;
}

/** Whether even the outcome "nothing" must be verified: after a failed verify or objections, or for a todo or a pull request. */
export function owesVerification({ verify, objections, goal, pullRequest }: Context): boolean {
  return Boolean(verify ?? objections ?? goal?.todo ?? pullRequest);
}

/** Returns a digest that is equal for two attempts that produced the same work and failed in the same way. */
export function attemptSignature(made: unknown, { exitCode, output }: { exitCode: number; output: string }): string {
  // Numbers are ignored: when the files are the same, they are only times, ports and process ids.
  const steady = output.replaceAll(/\d+(\.\d+)?/g, "0");
  return createHash("sha256")
    .update(JSON.stringify([made, exitCode, steady]))
    .digest("hex")
    .slice(0, 32);
}

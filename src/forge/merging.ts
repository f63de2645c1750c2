// What the hub and the runner both do around a merge, on any forge.
import { setTimeout as sleep } from "node:timers/promises";
import type { PullBlock, PullSource } from "../core/pulls/rows.js";
import { messageOf } from "../text/errors.js";
import type { Forge } from "./api.js";

const SETTLING_DELAYS_MS = [500, 1000];

/** Inspects a pull request. After a push to either branch, the forge gets a moment to find out whether it can merge. */
export async function inspectSettled(forge: Forge, number: number) {
  const isUnsure = (block: PullBlock) => block.is === "computing" || (block.is === "conflicts" && block.isUnconfirmed);
  let seen = await forge.inspect(number);
  for (const delayMs of SETTLING_DELAYS_MS) {
    if (!seen.blocks.some(isUnsure)) break;
    await sleep(delayMs);
    seen = await forge.inspect(number);
  }
  return seen;
}

/** Makes sure that a pull request is in no merge queue, and returns it as it then is. Throws if it is still queued. */
export async function leaveQueue(forge: Forge, number: number) {
  const before = await forge.inspect(number);
  if (before.queue?.is !== "queued") return before;
  // The queue may merge it at this very moment, and GitLab reports a failure as a success. So it is read again.
  const failure = await forge.dequeue?.(number).catch((error: unknown) => error);
  const after = await forge.inspect(number);
  if (after.queue?.is !== "queued") return after;
  throw failure ?? new Error("the forge took the request, and has left it in the queue");
}

/** Deletes a merged pull request's branch if that is still at `head`. A failure loses nothing, so it is only told. */
export async function deleteMergedBranch(
  forge: Forge,
  { branch, fork }: PullSource,
  head: string,
  tell: (line: string) => void,
) {
  if (branch === undefined) return;
  await forge
    .deleteBranch(branch, head, fork)
    .catch((error: unknown) => tell(`The merged branch ${branch} could not be deleted: ${messageOf(error)}`));
}

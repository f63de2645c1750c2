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

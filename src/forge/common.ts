import type { PullBlock, PullCheck, PullId } from "../core/pulls/rows.js";
import { valuesAt } from "../core/rules/filter.js";
import { isRefusal } from "../sources/forges/client.js";
import { ServiceError } from "../sources/source.js";
import { shorten } from "../text/phrases.js";
import type { MergeStatus, PullSummary, ThreadComment } from "./api.js";

// What the adapters of all forges share.

export const MAX_COMMENT_LENGTH = 20_000;

export const isTrue = (data: unknown, path: string) => valuesAt(data, path)[0] === true;

export function mayNotMerge(base = "the base"): PullBlock {
  return { is: "other", reason: `the token's user may not merge into ${base}` };
}

/**
 * Returns the pull request that `find` finds, or else creates one. `find` is tried again after a refusal, since an
 * earlier attempt may have opened the pull request and lost the response.
 */
export async function findOrCreate(find: () => Promise<unknown>, create: () => Promise<unknown>): Promise<unknown> {
  const findAfter = async (error: unknown) => (isRefusal(error, 409, 422) && (await find())) || Promise.reject(error);
  return (await find()) ?? (await create().catch(findAfter));
}

export function parsePullId(repo: string, number: string | undefined, url = ""): PullId {
  if (!/^\d+$/.test(number ?? "") || !/^https?:\/\/[^\s<>|"]+$/.test(url)) throw unexpectedReply("pull request");
  return { repo, number: Number(number), url };
}

export function parseHead(head = ""): string {
  if (!/^[\da-f]{40,64}$/.test(head)) throw unexpectedReply("pull request");
  return head;
}

export function unexpectedReply(expected: string): ServiceError {
  return new ServiceError(`the reply is no ${expected}. Check "apiUrl"`, { isLasting: true });
}

/** Adds the merge status to a pull request. Nothing more is read about one that is merged or closed. */
export async function withStatus(pull: PullSummary, readStatus: () => Promise<MergeStatus>) {
  return { ...pull, ...(pull.state === "open" ? await readStatus() : { checks: [], blocks: [] }) };
}

export function createCheck(name: string | undefined, state: PullCheck["state"], summary?: string, url?: string) {
  return { name: shorten(name ?? "check", 200), state, summary: summary && shorten(summary, 10_000), url };
}

/** Marks the checks that the forge requires, and adds a pending one for each requirement that no check matches. */
export function withRequired(
  checks: PullCheck[],
  required: string[],
  matches = (name: string, requirement: string) => name === shorten(requirement, 200),
): PullCheck[] {
  const missing = [...new Set(required)].filter((each) => !checks.some(({ name }) => matches(name, each)));
  return [
    ...checks.map((check) =>
      required.some((each) => matches(check.name, each)) ? { ...check, isRequired: true } : check,
    ),
    ...missing.map((name) => ({ ...createCheck(name, "pending"), isRequired: true, isMissing: true })),
  ];
}

/** Finds the oldest comment with a marker that is not a copy by somebody else. `isOwn` tells whose it is. */
export async function findMarked(
  comments: ThreadComment[],
  marker: string,
  isOwn: (comment: ThreadComment) => Promise<boolean>,
): Promise<ThreadComment | undefined> {
  for (const comment of comments) if (comment.text.includes(marker) && (await isOwn(comment))) return comment;
  return undefined;
}

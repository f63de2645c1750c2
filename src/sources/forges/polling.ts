// What the pollers of all forges share.
import * as z from "zod";
import { mustBe, positiveDuration, type ValidationError } from "../../text/schema.js";
import { ServiceError, type PollBatch, type PollContext, type Poller, type SourceEvent } from "../source.js";
import { isRefusal } from "./client.js";

/** How far back each poll reads again, since a forge may list an entry late. Repeats are known by their keys. */
export const OVERLAP_MS = 600_000;
export const MAX_PAGES = 100;
const MAX_EVENTS_PER_STEP = 100;

/** The keys of a forge source that polls. `name` matches the name of a repository. */
export function pollingShape(name = /^[\w.-]+\/[\w.-]+$/) {
  const repository = z.string().refine((given) => name.test(given) && !/(^|\/)\.\.?(\/|$)/.test(given), {
    error: ({ input }) => mustBe('a name such as "acme/app"', input),
  });
  return {
    poll: positiveDuration.optional().describe("Ask the forge this often, so that no webhook is needed"),
    repos: z.array(repository).min(1).optional().describe("The repositories to poll"),
  };
}

/** Checks that a forge source has what a webhook or polling needs. */
export function checkPolling(fields: Record<string, unknown>): ValidationError[] {
  const has = (key: string) => fields[key] !== undefined;
  const faults: [isFault: boolean, key: string, message: string][] = has("poll")
    ? [
        [!has("repos"), "repos", 'is missing. List the repositories to poll, such as ["acme/app"]'],
        [!has("token"), "token", 'is missing. Polling needs one: write "env:NAME"'],
      ]
    : [
        [!has("secret") && !has("repos"), "secret", 'is missing. Write "env:NAME" for a webhook, or give "poll"'],
        [!has("secret") && has("repos"), "poll", 'is missing. Say how often to ask, such as "60s"'],
        [has("secret") && has("repos"), "repos", 'goes only with "poll". To narrow a webhook, use a rule\'s "where"'],
      ];
  return faults.flatMap(([isFault, key, message]) => (isFault ? { path: [key], message } : []));
}

export interface RepositoryPoller {
  /** Polls one repository, whose cursor has its name. */
  poll(name: string, context: PollContext): AsyncGenerator<PollBatch>;
  /** Whether polling sees every happening of this event's kind, so that a webhook's copy of it is not needed. */
  seesAll(event: SourceEvent): boolean;
}

/** The `seesAll` of GitHub and Gitea. Edits and pushes are left out, because a webhook tells more about them. */
export function isAlwaysPolled({ type }: SourceEvent): boolean {
  return (
    /^(issues|pull_request)\.(opened|labeled|unlabeled|closed|reopened)$/.test(type) ||
    ["issue_comment.created", "pull_request_review_comment.created", "pull_request_review.submitted"].includes(type)
  );
}

export function createPoller(everyMs: number, repos: string[], each: RepositoryPoller): Poller {
  const names = new Set(repos.map((name) => name.toLowerCase()));
  return {
    everyMs,
    poll: (context) => pollRepositories(names, each, context),
    covers: (event) => names.has(event.subject?.replace(/[#!]\d+$/, "").toLowerCase() ?? "") && each.seesAll(event),
  };
}

/** Polls each repository in turn. Each has its own cursor, so one that fails holds up no other. */
async function* pollRepositories(names: Set<string>, each: RepositoryPoller, context: PollContext) {
  // Drop the cursors of repositories that are no longer listed, so that listing one again does not replay its past.
  for (const name of Object.keys(context.cursors)) {
    if (!names.has(name)) yield { events: [], cursor: { name, value: null } };
  }

  const faults: { name: string; error: ServiceError }[] = [];
  for (const name of names) {
    try {
      yield* each.poll(name, context);
    } catch (error) {
      // A rate limit or a bad token would fail the other repositories too.
      if (!(error instanceof ServiceError) || error.details.retryAfterMs || isRefusal(error, 401)) throw error;
      context.signal.throwIfAborted();
      faults.push({ name, error });
    }
  }
  if (faults.length === 0) return;
  throw new ServiceError(faults.map(({ name, error }) => `${name}: ${error.message}`).join("; "), {
    isLasting: faults.some(({ error }) => error.details.isLasting),
  });
}

/** Yields events in batches. The cursor moves last, so after a crash all is read again and keys drop the repeats. */
export async function* inBatches(all: AsyncIterable<SourceEvent>, cursor: PollBatch["cursor"]) {
  const events: SourceEvent[] = [];
  try {
    for await (const event of all) if (events.push(event) === MAX_EVENTS_PER_STEP) yield { events: events.splice(0) };
  } catch (error) {
    // Keep the events that were already fetched, so that a backlog shrinks even on a small quota.
    yield { events };
    throw error;
  }
  yield { events, cursor };
}

export function truncationError(): ServiceError {
  return new ServiceError(`more than ${MAX_PAGES} pages of one list were new, and the oldest are skipped`);
}

/**
 * Remembers the items whose details need no more reading until they change again, which saves most of the requests that
 * the overlap would cost. It is only a cache: without it the same events are found.
 */
export class SettledItems {
  private readonly stamps = new Map<string, Set<string>>();

  /** `settleMs` is how long after an item's update time its details may still change without moving that time. */
  constructor(private readonly settleMs: number) {}

  has(repository: string, { id, updatedAt }: ItemStamp): boolean {
    return this.stamps.get(repository)?.has(`${id} ${updatedAt}`) ?? false;
  }

  /** Notes a repository's recent items, once their events are committed. `readAt` is the forge's time before reading. */
  set(repository: string, items: ItemStamp[], readAt: number): void {
    const settled = items.filter(({ updatedAt }) => updatedAt + this.settleMs < readAt);
    this.stamps.set(repository, new Set(settled.map(({ id, updatedAt }) => `${id} ${updatedAt}`)));
  }
}

export interface ItemStamp {
  id: string;
  updatedAt: number;
}

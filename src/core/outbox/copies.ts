import type { Decision } from "../handlers.js";
import type { CardId } from "../ids.js";
import type { State } from "../state.js";
import { destinationOf, revisionOf, type SendFailure, type SendResult } from "./rows.js";

const CHANNEL_BACKOFF = { firstMs: 1000, maxMs: 300_000 };
const MESSAGE_BACKOFF = { firstMs: 15_000, maxMs: 3_600_000 };
const MAX_RETRY_AFTER_MS = 86_400_000;
const MAX_REFUSED_UPDATES = 3;

/** Queues the card for each of the rule's channels that does not have it yet. */
export function* queueCopies(state: State, card: CardId, rule: string | undefined, among = state.channels()): Decision {
  if (among.length === 0) return;
  const { topic } = state.get("cards", card);
  const wanted = topic.about === "test" ? [topic.channel] : rule && state.get("rules", rule).rule.cards?.channels;
  const copies = state.copiesOf(card);
  for (const { id: channel, channel: definition } of among) {
    const isThere = copies.some(
      (copy) =>
        copy.channel === channel && copy.place === destinationOf(definition) && (copy.ref ?? copy.due) !== undefined,
    );
    if (!isThere && (!wanted || wanted.includes(channel)))
      yield { type: "copy.queued", copy: state.nextNumber("copies"), card, channel };
  }
}

export function* remind(state: State, card: CardId): Decision {
  yield { type: "card.reminded", card, task: state.get("cards", card).task };
  yield* queueReminders(state, card);
}

/** Queues the card as a new message, because an edit makes no sound. It skips a channel whose last copy is unsent. */
export function* queueReminders(state: State, card: CardId): Decision {
  const copies = state.copiesOf(card);
  for (const { id: channel } of state.channels()) {
    if (copies.findLast((copy) => copy.channel === channel)?.ref !== undefined)
      yield { type: "copy.queued", copy: state.nextNumber("copies"), card, channel, isReminder: true };
  }
}

/** Records the result of sending or updating a message. After a failure it sets the time of the retry. */
export function* reportCopy(state: State, id: number, result: SendResult, now: number): Decision {
  const copy = state.get("copies", id);
  const channel = state.find("channels", copy.channel);
  if (result.kind === "sent") return yield { type: "copy.sent", copy: id, ref: result.ref, revision: result.revision };
  if (result.kind === "needless") return yield { type: "copy.skipped", copy: id, revision: result.revision };
  if (!channel) return;

  const { scope, error, retryAfterMs } = result;
  const failures = (scope === "channel" ? channel.outage?.failures : copy.refusals) ?? 0;
  // Updates to a deleted or very old message are refused for ever, so they are given up after a few tries.
  if (scope === "message" && copy.ref !== undefined && failures + 1 >= MAX_REFUSED_UPDATES) {
    return yield { type: "copy.skipped", copy: id, revision: revisionOf(state.get("cards", copy.card)) };
  }
  yield { type: "copy.failed", copy: id, scope, error, retryAt: now + retryWaitMs(scope, failures, retryAfterMs) };
}

/** How long to wait before the next try, after `failures` earlier ones. `retryAfterMs` is what the service asks for. */
export function retryWaitMs(scope: SendFailure["scope"], failures: number, retryAfterMs = 0): number {
  const { firstMs, maxMs } = scope === "channel" ? CHANNEL_BACKOFF : MESSAGE_BACKOFF;
  return Math.ceil(Math.max(Math.min(firstMs * 2 ** failures, maxMs), Math.min(retryAfterMs, MAX_RETRY_AFTER_MS)));
}

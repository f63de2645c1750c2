import { setImmediate as nextTurn } from "node:timers/promises";
import type { Command } from "../../core/decide.js";
import type { EventInput } from "../../core/events/rows.js";
import { partialRequestPrefix } from "../../core/sources/handlers.js";
import { shortDigest } from "../../sources/fields.js";
import type { EventComment, ForgeActivity, SourceAdapter, SourceEvent } from "../../sources/source.js";
import type { Execute } from "../../store/store.js";
import { KeyedQueue } from "../../system/keyed-queue.js";
import { createTickCache } from "../../system/tick-cache.js";
import { createMask, type Mask } from "../../text/mask.js";
import { checkEvent } from "../commands/event-input.js";
import { confidentialValues } from "../machine/confidential.js";
import { receiveComment } from "./comments.js";
import type { IntakeDeps } from "./deps.js";
import { findEchoedTask } from "./echoes.js";
import { receiptOf, type EventReceipt } from "./receipts.js";

/** The most events in one slice. A request with no more than this is always stored in one commit. */
const MAX_EVENTS_PER_SLICE = 100;
/** A slice also ends at this many facts, because an event that matches many rules produces many facts. */
const MAX_FACTS_PER_SLICE = 500;

const masks = createTickCache<Mask>();

/** Masks, checks and records a source's events, and then the command `last`. If one event is invalid, nothing is stored. */
export function recordEvents(
  deps: IntakeDeps,
  source: string,
  events: SourceEvent[],
  secrets: string[],
  last?: Command,
): Promise<EventReceipt[]> {
  deps.assertOpen();
  const mask = masks(`${deps.machine.hub}/${source}`, () =>
    createMask([...secrets, ...deps.store.snapshot(() => confidentialValues(deps))]),
  );
  const prepare = (event: SourceEvent) => {
    const input = maskedInput(source, event, mask);
    checkEvent(input);
    return {
      event: input,
      activity: event.activity,
      comment: event.comment && { ...event.comment, text: mask(event.comment.text) },
    };
  };
  return commitEvents(deps, { source, events, prepare, last: last ? [last] : [] });
}

function maskedInput(source: string, event: SourceEvent, mask: Mask): EventInput {
  return {
    source,
    // The key is not masked, because two keys that differ only in a secret would then count as duplicates.
    key: event.key,
    type: mask(event.type),
    subject: mask(event.subject),
    actor: mask(event.actor),
    standing: mask(event.standing),
    subjectState: mask(event.subjectState),
    quiet: event.quiet,
    data: mask(event.data),
    echoOf: undefined,
    inThread: undefined,
  } satisfies Record<keyof EventInput, unknown>;
}

/** Adds the forge's standing of each new event's sender, if a rule takes only members or the event may be an answer. */
export async function withStanding(
  { store: { state } }: IntakeDeps,
  source: string,
  intake: SourceAdapter,
  events: SourceEvent[],
): Promise<SourceEvent[]> {
  const mayAnswer = ({ comment, subject = "" }: SourceEvent) =>
    comment?.isNew && state.openQuestionsIn({ source, subject }).length > 0;
  const matters = () => state.listenersOf(source).some(({ when }) => when.from === "members") || events.some(mayAnswer);
  if (!intake.lookUpStanding || !matters()) return events;
  const completed: SourceEvent[] = [];
  for (const event of events) {
    const isKnown = event.key !== undefined && state.eventByKey(source, event.key);
    completed.push(isKnown ? event : { ...event, standing: (await intake.lookUpStanding(event)) ?? event.standing });
  }
  return completed;
}

// A request with many events is committed in slices, so that the process can serve other requests in between.

interface PreparedEvent {
  event: EventInput;
  activity?: ForgeActivity;
  comment?: EventComment;
}

interface EventBatch {
  source: string;
  events: SourceEvent[];
  /** Masks and checks an event. If it throws, none of the events is stored. */
  prepare: (event: SourceEvent) => PreparedEvent;
  /** Commands to add to the request's last commit. */
  last: Command[];
}

/** The large requests that are being stored, by hub and source. */
const largeRequests = new KeyedQueue<string>();

/** Stores a request's events, and resolves after its last commit. A source's requests are stored in order of arrival. */
function commitEvents(deps: IntakeDeps, batch: EventBatch): Promise<EventReceipt[]> {
  const { source, events, prepare, last } = batch;
  const name = `${deps.machine.hub}/${source}`;
  if (events.length > MAX_EVENTS_PER_SLICE) return largeRequests.run(name, () => commitSlices(deps, batch));
  // A small request waits for earlier large ones too, or an alert's resolution could be stored before its firing.
  return largeRequests.after(name, () => commitWhole(deps, events.map(prepare), last));
}

function commitWhole(deps: IntakeDeps, prepared: PreparedEvent[], last: Command[]): Promise<EventReceipt[]> {
  deps.assertOpen();
  return deps.commit((execute) => {
    const receipts = prepared.map((each) => receive(deps, execute, each));
    for (const command of last) execute(command, deps.now());
    return receipts;
  });
}

async function commitSlices(deps: IntakeDeps, { source, events, prepare, last }: EventBatch): Promise<EventReceipt[]> {
  const prepared: PreparedEvent[] = [];
  for (const event of events) {
    if (prepared.length % MAX_EVENTS_PER_SLICE === 0) await nextTurn();
    prepared.push(prepare(event));
  }
  const keyless = prepared.map(({ event }) => event).filter(({ key }) => key === undefined);
  const digest = keyless.length > 0 ? shortDigest(JSON.stringify(keyless)) : undefined;

  const receipts: EventReceipt[] = [];
  const slice = (execute: Execute) => {
    const { appended } = deps.store;
    const factsBefore = appended.length;
    if (digest && receipts.length === 0) assignKeys(deps, execute, source, digest, keyless);
    for (const each of prepared.slice(receipts.length, receipts.length + MAX_EVENTS_PER_SLICE)) {
      receipts.push(receive(deps, execute, each));
      if (appended.length - factsBefore >= MAX_FACTS_PER_SLICE) break;
    }
  };
  while (receipts.length < prepared.length) {
    deps.assertOpen();
    await deps.commit(slice, true);
  }
  // Tasks start only in this last commit, because admission reads every rule that has queued tasks, which is slow.
  await commitWhole(deps, [], digest ? [{ type: "mark-request", source, digest }, ...last] : last);
  return receipts;
}

/**
 * Gives temporary keys to the events that have none, so that a retry after a crash between slices stores none of them
 * twice. The keys' prefix is stored under the request's digest until the last commit. After that, the same request
 * counts as new again.
 */
function assignKeys(deps: IntakeDeps, execute: Execute, source: string, digest: string, events: EventInput[]): void {
  const { state, log } = deps.store;
  const prefix = partialRequestPrefix(state, source, digest) ?? `${digest} ${log.lastSeq()}`;
  execute({ type: "mark-request", source, digest, prefix }, deps.now());
  for (const [index, event] of events.entries()) event.key = `${prefix} ${index}`;
}

function receive(deps: IntakeDeps, execute: Execute, { event, activity, comment }: PreparedEvent): EventReceipt {
  event.echoOf = activity && findEchoedTask(deps, activity);
  const [first] = comment
    ? receiveComment(deps, execute, event, comment)
    : execute({ type: "receive-event", event }, deps.now());
  return receiptOf(deps.store.state, event, first);
}

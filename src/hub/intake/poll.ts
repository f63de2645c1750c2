import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { loadedSources } from "../../core/rules/queries.js";
import { ServiceError, type Poller, type SourceEvent } from "../../sources/source.js";
import { tryLock } from "../../store/lock.js";
import { readIfPresent } from "../../system/files.js";
import { makeFolder } from "../../system/home.js";
import { MAX_TIMER_MS } from "../../system/timers.js";
import { HOUR_MS } from "../../text/duration.js";
import { AutoloopError } from "../../text/errors.js";
import { maskedErrorMessage } from "../../text/failures.js";
import { createMask } from "../../text/mask.js";
import { isUnexpired } from "../../text/time.js";
import { ServiceGroup, type BackgroundService } from "../background/service.js";
import { TimerLoop } from "../engine/timer-loop.js";
import { confidentialValues } from "../machine/confidential.js";
import type { PollDeps } from "./deps.js";
import { onPollRequest } from "./poll-requests.js";
import { recordEvents, withStanding } from "./record-events.js";
import { openSource, type OpenSource, type UsableSource } from "./sources.js";

const LOCK_RECHECK_MS = 2000;
/** How long after a webhook its poll begins. A burst of webhooks shares one poll, and the forge's lists catch up. */
const REQUEST_DELAY_MS = 1000;
const MAX_RETRY_AFTER_MS = HOUR_MS;
/** The share of the poll interval by which `tick` may be early, since cron's calls are never exactly on time. */
const TICK_SLACK = 0.1;

/** Keeps one poller for each source that polls, and replaces it when the source's settings or secrets change. */
export function createPollers(deps: PollDeps): ServiceGroup {
  return new ServiceGroup(() => {
    const polled = loadedSources(deps.store.state).filter(({ polls }) => polls);
    return polled.map((settings) => {
      const { name } = settings;
      const source = openSource(settings, deps.machine.secrets);
      return { name, version: source, create: (replaced) => startPoller(deps, name, source, replaced) };
    });
  });
}

/** Polls one source whenever it is due, or at most once in a hub that does not serve. A replacement polls at once. */
function startPoller(deps: PollDeps, name: string, source: OpenSource, replaced?: Promise<unknown>): BackgroundService {
  const isServing = deps.scope.kind === "all";
  let isRequested = replaced !== undefined;
  const loop: TimerLoop = new TimerLoop({
    async run() {
      const { signal } = loop;
      // The replaced poller holds the source's lock until it has stopped.
      await replaced;
      const atOnce = isRequested;
      isRequested = false;
      const waitMs = signal.aborted ? Infinity : await pollIfDue({ deps, name, source, signal }, atOnce);
      return isServing && waitMs < Infinity
        ? Math.min(waitMs, isRequested ? REQUEST_DELAY_MS : MAX_TIMER_MS)
        : Infinity;
    },
    onError(error) {
      if (!loop.signal.aborted) deps.warn(error);
      return isServing ? MAX_TIMER_MS : Infinity;
    },
  });
  onPollRequest(deps.store, name, () => {
    if (!isRequested && !loop.running) loop.wakeIn(REQUEST_DELAY_MS);
    isRequested = true;
  });
  loop.wake();
  return { finished: async () => (isServing ? undefined : loop.idle()), stop: () => loop.stop() };
}

interface Polling {
  deps: PollDeps;
  name: string;
  source: OpenSource;
  signal: AbortSignal;
}

/** Polls the source if its interval has passed or `atOnce` is set. Returns the milliseconds until the next call. */
export async function pollIfDue(polling: Polling, atOnce: boolean): Promise<number> {
  const { deps, name, source, signal } = polling;
  if ("problem" in source) {
    // A serving hub may have the secret that this hub lacks, so the problem is reported only if there is none.
    if (!(await deps.isAnotherServing())) await report(polling, { error: source.problem, isLasting: true });
    return Infinity;
  }
  const { poller } = source;
  if (!poller) return Infinity;
  const lock = tryLock(deps.home, "source", name);
  if (!lock) return LOCK_RECHECK_MS;
  try {
    // The time of the last poll is kept in a file. As a fact, it would fill the log even while nothing happens.
    const hash = createHash("sha256").update(name).digest("hex").slice(0, 32);
    const file = join(makeFolder(deps.home.path("polls")), hash);
    const [lastAt = 0, retryAt = 0] = readIfPresent(file)?.toString().split(" ").map(Number) ?? [];
    const everyMs = poller.everyMs * (deps.scope.kind === "all" ? 1 : 1 - TICK_SLACK);
    const began = deps.now();
    const untilRetryMs = isUnexpired(retryAt, MAX_RETRY_AFTER_MS, began) ? retryAt - began : 0;
    const waitMs = lastAt > began ? 0 : Math.max(atOnce ? 0 : lastAt + everyMs - began, untilRetryMs);
    if (waitMs > 0) return waitMs;
    const retryAfterMs = await pollOnce(polling, source, poller);
    if (!signal.aborted) writeFileSync(file, `${began} ${deps.now() + retryAfterMs}`);
    return Math.max(began + everyMs - deps.now(), retryAfterMs, 0);
  } finally {
    lock.release();
  }
}

/** Polls and reports how it went. Returns the milliseconds that the service has asked its client to wait, or 0. */
async function pollOnce(polling: Polling, source: UsableSource, poller: Poller): Promise<number> {
  try {
    await recordSteps(polling, source, poller);
    await report(polling);
    return 0;
  } catch (error) {
    if (error instanceof AutoloopError && error.kind === "storage") throw error;
    const { isLasting, retryAfterMs = 0 } = error instanceof ServiceError ? error.details : {};
    await report(polling, { error: maskedErrorMessage(error, source.secrets), isLasting });
    return Math.min(retryAfterMs, MAX_RETRY_AFTER_MS);
  }
}

async function recordSteps({ deps, name, signal }: Polling, source: UsableSource, poller: Poller) {
  const { state } = deps.store;
  const cursors = () => state.find("sources", name)?.cursors ?? {};
  const steps = poller.poll({
    cursors: cursors(),
    signal,
    isKnown: (key) => state.eventByKey(name, key) !== undefined,
    mask: createMask([...source.secrets, ...confidentialValues(deps)]),
  });
  for (let next = await steps.next(); !next.done;) {
    const { cursor } = next.value;
    const events = next.value.events.filter((event) => !source.hook || poller.covers?.(event));
    const withStandings: SourceEvent[] = [];
    try {
      // Standings are looked up one at a time, so that a closing hub waits for one request and not for a hundred.
      for (const event of events) {
        if (signal.aborted) return;
        try {
          withStandings.push(...(await withStanding(deps, name, source, [event])));
        } catch (error) {
          if (!(error instanceof ServiceError && error.details.isAboutOneSender)) throw error;
          // Waiting would let one person hold up the repository, so the event is stored as it came, with a notice.
          const notice = { type: "report-look-up", source: name, error: error.message } as const;
          await recordEvents(deps, name, [...withStandings.splice(0), event], source.secrets, notice);
        }
      }
    } catch (error) {
      // The error is thrown into the poller, which alone knows whether the rest of the poll can go on.
      next = await steps.throw(error);
      continue;
    }
    if (signal.aborted) return;
    const hasMoved = cursor && !isDeepStrictEqual(JSON.parse(JSON.stringify(cursor.value)), cursors()[cursor.name]);
    const move = hasMoved ? ({ type: "move-cursor", source: name, ...cursor } as const) : undefined;
    if (move || withStandings.length > 0) await recordEvents(deps, name, withStandings, source.secrets, move);
    next = await steps.next();
  }
}

/** Commits the source's error, or its recovery, if that is a change. A poll that was aborted reports nothing. */
async function report({ deps, name, signal }: Polling, trouble?: { error: string; isLasting?: boolean }) {
  if (signal.aborted || deps.store.state.find("sources", name)?.trouble === trouble?.error) return;
  await deps.run({ type: "report-source", source: name, trouble });
}

import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PollError, type Intake, type Poller } from "../../sources/source.js";
import { tryLock } from "../../store/lock.js";
import { readIfPresent } from "../../system/files.js";
import { makeFolder } from "../../system/home.js";
import { pause } from "../../system/pause.js";
import { AutoloopError } from "../../text/errors.js";
import { explainFailure } from "../../text/failures.js";
import type { Engine } from "../engine.js";
import { recordEvents, withStanding } from "./recording.js";
import type { OpenSource } from "./sources.js";

/** Timers stand still while the machine sleeps. */
const LONGEST_TIMER_MS = 30_000;
const RECHECK_MS = 2000;
const LONGEST_OBEYED_MS = 3_600_000;
/** `tick` from a crontab comes a little early as often as a little late. */
const TICK_SLACK = 0.1;

interface Polling {
  engine: Engine;
  name: string;
  intake: OpenSource;
  signal: AbortSignal;
}

/** Polls whenever it is due: for good in a hub that stays, and at most once in any other. It never throws. */
export async function keepPolling(polling: Polling, atOnce: boolean): Promise<void> {
  const { engine, signal } = polling;
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    const waitMs = await pollIfDue(polling, atOnce && isFirst).catch((error: unknown) => {
      if (!signal.aborted) engine.warn(error);
      return LONGEST_TIMER_MS;
    });
    if (engine.duty.kind !== "all" || waitMs === Infinity) return;
    await pause(Math.min(waitMs, LONGEST_TIMER_MS), signal);
  }
}

/** Gives how long to wait before asking again. */
async function pollIfDue(polling: Polling, atOnce: boolean): Promise<number> {
  const { engine, name, intake } = polling;
  if ("problem" in intake || !intake.poller) {
    // A hub that serves may well have the secret.
    const isNews = "problem" in intake && !(await engine.isAnotherServing());
    if (isNews)
      await engine.run({ type: "report-source", source: name, trouble: { error: intake.problem, isLasting: true } });
    return Infinity;
  }
  const { poller } = intake;
  const lock = tryLock(engine.home, "source", name);
  if (!lock) return RECHECK_MS;
  try {
    // The time of a poll is no fact, or a healthy source would fill the log.
    const file = join(
      makeFolder(engine.home.path("polls")),
      createHash("sha256").update(name).digest("hex").slice(0, 32),
    );
    const [lastAt = 0, heldUntil = 0] = readIfPresent(file)?.toString().split(" ").map(Number) ?? [];
    const everyMs = poller.everyMs * (engine.duty.kind === "all" ? 1 : 1 - TICK_SLACK);
    const began = engine.now();
    const waitMs = lastAt > began ? 0 : Math.max(atOnce ? 0 : lastAt + everyMs - began, heldUntil - began);
    if (waitMs > 0) return waitMs;
    const holdMs = await pollOnce(polling, intake, poller);
    if (!polling.signal.aborted) writeFileSync(file, `${began} ${engine.now() + holdMs}`);
    return Math.max(began + everyMs - engine.now(), holdMs, 0);
  } finally {
    lock.release();
  }
}

/** Gives how long the service has asked to be left alone. */
async function pollOnce(
  { engine, name, signal }: Polling,
  intake: Intake & { secrets: string[] },
  poller: Poller,
): Promise<number> {
  const row = () => engine.store.state.find("sources", name);
  try {
    for await (const { events, cursor } of poller.poll(row()?.cursors ?? {}, signal)) {
      const hasMoved = cursor && JSON.stringify(cursor.value) !== JSON.stringify(row()?.cursors[cursor.name]);
      const judged = await withStanding(engine, name, intake, events);
      if (signal.aborted) return 0;
      if (hasMoved || events.length > 0)
        await recordEvents(
          engine,
          name,
          judged,
          intake.secrets,
          hasMoved ? { type: "move-cursor", source: name, ...cursor } : undefined,
        );
    }
    if (row()?.trouble && !signal.aborted) await engine.run({ type: "report-source", source: name });
    return 0;
  } catch (error) {
    if (signal.aborted) return 0;
    if (error instanceof AutoloopError && error.kind === "storage") throw error;
    const { isLasting, retryAfterMs = 0 } = error instanceof PollError ? error.outlook : {};
    await engine.run({
      type: "report-source",
      source: name,
      trouble: { error: explainFailure(error, intake.secrets), isLasting },
    });
    return Math.min(retryAfterMs, LONGEST_OBEYED_MS);
  }
}

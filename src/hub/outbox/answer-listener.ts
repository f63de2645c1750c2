import { ChannelError } from "../../channels/channel.js";
import type { ChannelConnection, ChannelKind, Press, TypedMessage } from "../../channels/channel.js";
import { MAX_WITH_BUTTONS } from "../../channels/desktop.js";
import type { ChannelFault } from "../../core/outbox/rows.js";
import type { Channel } from "../../core/rules/settings.js";
import { tryLock } from "../../store/lock.js";
import { sleepUnlessAborted } from "../../system/timers.js";
import { HOUR_MS } from "../../text/duration.js";
import { maskedErrorMessage } from "../../text/failures.js";
import { messageForCopy } from "./card-message.js";
import type { OutboxDeps, PressCommands } from "./deps.js";
import { handlePress } from "./presses.js";
import { handleMessage } from "./typed-messages.js";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 60_000;
const LOCK_RECHECK_MS = 5000;
/** A connection that lasted this long resets the back-off, however it ended. */
const STABLE_CONNECTION_MS = 30_000;

interface Listener {
  deps: OutboxDeps;
  commands: PressCommands;
  channel: Channel;
  kind: ChannelKind;
  secrets: string[];
  line: ChannelConnection;
  signal: AbortSignal;
  once: boolean;
}

/**
 * Listens for a channel's answers, and reconnects with back-off until the signal aborts. With `once`, it only fetches
 * the answers that the service has kept.
 */
export async function listenForAnswers(listener: Listener): Promise<void> {
  const { deps, line, signal, once } = listener;
  for (let tries = 0; line.answers && !signal.aborted; tries += 1) {
    const began = performance.now();
    const waitMs = await connect(listener, line.answers, tries).catch((error: unknown) => {
      deps.warn(error);
      return 0;
    });
    if (once) return;
    if (performance.now() - began > STABLE_CONNECTION_MS) tries = 0;
    await sleepUnlessAborted(Math.max(waitMs ?? 0, Math.min(FIRST_RETRY_MS * 2 ** tries, MAX_RETRY_MS)), signal);
  }
}

/** Listens on one connection until it ends. May return the least milliseconds to wait before connecting again. */
async function connect(listener: Listener, answers: NonNullable<ChannelConnection["answers"]>, tries: number) {
  const { deps, commands, channel, kind, secrets, signal, once } = listener;
  const report = (trouble?: ChannelFault) => deps.run({ type: "report-channel", channel: channel.name, trouble });
  const lock = tryLock(deps.home, "answers", channel.use, answers.key);
  // Another channel with the same bot holds the lock. Its listener takes the answers and reports errors for both.
  if (!lock) return report().then(() => LOCK_RECHECK_MS);
  let ready: Promise<unknown> | undefined;
  const onReady = () => {
    ready ??= Promise.all([report(), kind.answeredBy === "owner" && renewButtons(listener)]).catch((error: unknown) =>
      deps.warn(error),
    );
  };
  const onPress = (press: Press) => handlePress(deps, commands, channel, kind, press);
  const onMessage = (message: TypedMessage) => handleMessage(deps, commands, channel, kind, message);
  try {
    await answers.listen({ signal, once, onReady, onPress, onMessage });
    return undefined;
  } catch (error) {
    // A connection that was ready and then dropped is reported only if that keeps happening.
    const shouldReport = !signal.aborted && (!ready || tries > 2);
    if (shouldReport) await report({ with: "answers", error: maskedErrorMessage(error, secrets) });
    return error instanceof ChannelError ? Math.min(error.retryAfterMs ?? 0, HOUR_MS) : undefined;
  } finally {
    lock.release();
    await ready;
  }
}

/** Shows the open cards' desktop notifications again, because their buttons stopped working when the previous hub exited. */
async function renewButtons({ deps, channel, kind, line }: Listener): Promise<void> {
  const { state } = deps.store;
  const copies = state
    .openDecisions(MAX_WITH_BUTTONS)
    .flatMap(({ id }) => state.copiesOf(id).findLast((copy) => copy.channel === channel.name) ?? []);
  for (const copy of copies.toReversed()) {
    if (copy.ref !== undefined && copy.due === undefined)
      await line.update?.(copy.ref, messageForCopy(deps, copy, kind, true));
  }
}

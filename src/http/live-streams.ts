import type { ServerResponse } from "node:http";
import type { TaskId } from "../core/ids.js";
import type { Job } from "../core/rounds/job.js";
import type { Deps } from "../hub/engine/capabilities.js";
import { shorten } from "../text/phrases.js";
import { errorResponse, type HttpResponse } from "./response.js";

const MAX_STREAMS = 100;
const MAX_UNREAD_BYTES = 1_000_000;
const DEBOUNCE_MS = 100;
const MIN_GAP_MS = 500;
/** An update is sent at least this often, which keeps proxies from closing a quiet stream, and lets a page notice one that has died. */
const HEARTBEAT_MS = 20_000;
const ACCESS_CHECK_MS = 1000;
const MAX_LINE_LENGTH = 200;

/** The responses that stay open to carry the change feed's updates to the inbox, as server-sent events. */
export class LiveStreams {
  private readonly closers = new Set<() => void>();

  constructor(private readonly changes: ChangeFeed) {}

  /**
   * Opens a stream. `isAllowed` is called before every update, so that a revoked login gets no more of them. It is also
   * called every second, so that a quiet stream ends too.
   */
  open(isAllowed: () => boolean): HttpResponse {
    if (this.closers.size >= MAX_STREAMS)
      return errorResponse(503, `${MAX_STREAMS} pages are open already. Close some.`);
    // Without this header, nginx buffers the stream.
    const headers = { "x-accel-buffering": "no" };
    return { status: 200, type: "text/event-stream", headers, stream: (response) => this.feed(response, isAllowed) };
  }

  close(): void {
    for (const close of this.closers) close();
  }

  private feed(response: ServerResponse, isAllowed: () => boolean): void {
    if (response.destroyed) return;
    const stop = this.changes.listen((update) => {
      if (isStillAllowed(isAllowed) && response.writableLength < MAX_UNREAD_BYTES)
        response.write(`data: ${JSON.stringify(update)}\n\n`);
      else response.destroy();
    });
    const check = setInterval(() => isStillAllowed(isAllowed) || response.destroy(), ACCESS_CHECK_MS);
    const close = () => {
      clearInterval(check);
      stop();
      this.closers.delete(close);
      response.destroy();
    };
    this.closers.add(close);
    response.once("close", close);
  }
}

/** An error counts as a no, because this runs on a timer, where it would end the process. The next request reports it. */
function isStillAllowed(isAllowed: () => boolean): boolean {
  try {
    return isAllowed();
  } catch {
    return false;
  }
}

/** Tells a page only that something has changed. The page then fetches what it shows again. */
export interface FeedUpdate {
  /** The `seq` of the log's last fact. */
  seq: number;
  /** The latest line of each task that has printed since the last update. */
  output: Record<TaskId, string>;
}

/** Turns any number of commits and lines of output into at most two updates a second. With no listener it is idle. */
export class ChangeFeed {
  private readonly listeners = new Set<(update: FeedUpdate) => void>();
  private output: FeedUpdate["output"] = {};
  private last = { seq: 0, at: -Infinity };
  private timer?: NodeJS.Timeout;
  private heartbeat?: NodeJS.Timeout;

  constructor(private readonly deps: Deps<"signals" | "store">) {}

  /** Calls `listener` now and with every later update. Returns the function that removes the listener. */
  listen(listener: (update: FeedUpdate) => void): () => void {
    if (this.listeners.size === 0) {
      this.deps.signals.on("change", this.onChange).on("progress", this.onProgress);
      this.heartbeat = setInterval(() => this.schedule(), HEARTBEAT_MS);
    }
    this.listeners.add(listener);
    listener({ seq: this.deps.store.log.lastSeq(), output: {} });
    return () => {
      if (!this.listeners.delete(listener) || this.listeners.size > 0) return;
      this.deps.signals.off("change", this.onChange).off("progress", this.onProgress);
      clearInterval(this.heartbeat);
      clearTimeout(this.timer);
      [this.timer, this.output] = [undefined, {}];
    };
  }

  private readonly onChange = (): void => {
    if (!this.timer && this.deps.store.log.lastSeq() !== this.last.seq) this.schedule();
  };

  private readonly onProgress = ({ task }: Job, line: string): void => {
    this.output[task] = shorten(line.trimEnd(), MAX_LINE_LENGTH);
    this.schedule();
  };

  private schedule(): void {
    const waitMs = Math.max(DEBOUNCE_MS, this.last.at + MIN_GAP_MS - performance.now());
    this.timer ??= setTimeout(() => this.publish(), waitMs);
  }

  private publish(): void {
    const update = { seq: this.deps.store.log.lastSeq(), output: this.output };
    [this.timer, this.output, this.last] = [undefined, {}, { seq: update.seq, at: performance.now() }];
    for (const listener of this.listeners) listener(update);
  }
}

// Carries a job's record from its worker's folder to its hub's, a few lines at a time.
import type { OutputLog } from "../runner/output-log.js";
import { formatLine, parseLine, type RecordLine } from "../runner/record-entries.js";
import type { RemoteOutput } from "./protocol.js";

/** Reads a record on the worker as it grows, and counts its lines. */
export class RecordSender {
  private offset = 0;
  private count = 0;

  constructor(private readonly log: OutputLog) {}

  /** Returns the record's last lines, up to `maxBytes`, and the number of all its lines so far. */
  latest(maxBytes: number): RemoteOutput {
    for (const lines of readsAfter(this.log, this.offset)) {
      this.count += lines.length;
      this.offset = lines.at(-1)?.end ?? this.offset;
    }
    return { count: this.count, lines: this.log.linesBefore(this.offset, maxBytes).map(({ text }) => text) };
  }
}

/** Picks from a worker's messages the lines that the hub's copy lacks. A `skipped` entry stands for those it missed. */
export class RecordReceiver {
  private seen = 0;

  constructor(copy: OutputLog) {
    for (const lines of readsAfter(copy, 0))
      for (const line of lines.map(({ text }) => parseLine(text)))
        this.seen += typeof line !== "string" && line.kind === "skipped" ? line.lines : 1;
  }

  take({ count, lines }: RemoteOutput, at: number): RecordLine[] {
    const unseen = count - this.seen;
    if (unseen <= 0) return [];
    this.seen = count;
    const missed = unseen - lines.length;
    const skipped = missed > 0 ? [formatLine({ kind: "skipped", lines: missed, at })] : [];
    return [...skipped, ...lines.slice(-unseen)].map(parseLine);
  }
}

function* readsAfter(log: OutputLog, offset: number) {
  let lines = log.linesAfter(Math.max(offset, log.extent().start));
  for (let last; (last = lines.at(-1)); lines = log.linesAfter(last.end)) yield lines;
}

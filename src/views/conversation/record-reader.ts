import { UNFINISHED, type OutputLog } from "../../runner/output-log.js";
import { parseLine, type RecordLine } from "../../runner/record-entries.js";
import { plural } from "../../text/phrases.js";
import { iso } from "../items.js";
import type { ConversationItem } from "./items.js";
import type { JobId } from "./position.js";

export type Direction = "forward" | "backward";

/** A line of a record as the conversation shows it, and the offset that a reader has after passing it. */
interface RecordStep {
  item?: ConversationItem;
  /** When the line was written. Plain output has the time of the entry before it. */
  at: number;
  offset: number;
}

/** Reads a job's record in one direction, and holds only one read of it at a time. */
export class RecordReader {
  /** The steps that have been read but not taken. The next one is last. */
  private ahead: RecordStep[] = [];
  private isExhausted = false;

  constructor(
    readonly job: JobId,
    private readonly record: OutputLog,
    private readonly direction: Direction,
    public offset: number,
    private readonly isRunning: boolean,
  ) {}

  peek(): RecordStep | undefined {
    if (this.ahead.length === 0 && !this.isExhausted) this.ahead = this.read();
    this.isExhausted = this.ahead.length === 0;
    return this.ahead.at(-1);
  }

  take(): void {
    this.offset = this.ahead.pop()?.offset ?? this.offset;
  }

  private read(): RecordStep[] {
    const { record, offset, job } = this;
    const { start: first, end: last } = record.extent();
    const isForward = this.direction === "forward";
    if (isForward ? offset < first : offset > 0 && offset <= first) {
      const text = `The start of ${job} is no longer stored, because a record keeps only its last 15 MB`;
      return [{ item: { id: `${job}.gap`, kind: "gap", text }, at: 0, offset: isForward ? first : 0 }];
    }
    let at = 0;
    const steps = (isForward ? record.linesAfter(offset) : record.linesBefore(offset)).map(({ text, start, end }) => {
      // A later line replaces an unfinished one. Only if the job has ended on that line does it count.
      const isReplaced = text.endsWith(UNFINISHED) && (this.isRunning || end < last);
      const line = parseLine(text.trimEnd());
      if (typeof line !== "string") at = line.at;
      return { item: isReplaced ? undefined : itemOf(line, job, start), at, offset: isForward ? end : start };
    });
    return isForward ? steps.toReversed() : steps;
  }
}

function itemOf(line: RecordLine, job: JobId, start: number): ConversationItem | undefined {
  const id = `${job}.${start}`;
  if (typeof line === "string") return line ? { id, kind: "output", job, text: line } : undefined;
  const at = iso(line.at);
  if (line.kind === "call" || line.kind === "result") return { id, job, ...line, at };
  if (line.kind === "message") return { id, ...line, at };
  if (line.kind !== "skipped") return undefined;
  const text = `${plural(line.lines, "line")} of ${job} did not reach this machine. The worker keeps its record for 30 days`;
  return { id, at, kind: "gap", text };
}

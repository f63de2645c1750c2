import { appendFileSync, closeSync, openSync, readSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../system/tree.js";
import { codeOf } from "../text/errors.js";
import { ENTRY_MARK, parseLine, plainLines } from "./record-entries.js";

const SEGMENT_BYTES = 1_000_000;
const MAX_SEGMENTS = 16;
const SEGMENT_NAME = /^output(?:-(\d+))?\.log$/;
const LINE_BREAK = 10;

/** How much of a record is read at a time. No line is longer. */
export const MAX_READ_BYTES = 128_000;

/** The suffix of a line that its program is still writing. The next line replaces such a line. */
export const UNFINISHED = "\r";

/** A line as it is stored, with the byte offsets at which it and the next line start. */
export interface StoredLine {
  text: string;
  start: number;
  end: number;
}

export interface OutputPiece {
  lines: string[];
  /** The start of the line after `lines`, if its program is still writing it. */
  unfinished?: string;
  /** The byte offset at which the next read should start. */
  offset: number;
  /** Some output before `lines` was skipped. */
  hasGap: boolean;
}

/**
 * The record of a round or an action, in a rotating log of at most 16 segments. A segment is named by the byte offset
 * at which it begins, so a reader's offset stays valid when the oldest segment is removed.
 */
export class OutputLog {
  private current?: { start: number; size: number };

  constructor(private readonly folder: string) {}

  append(line: string): void {
    this.current ??= this.segments().at(-1) ?? { start: 0, size: 0 };
    if (this.current.size >= SEGMENT_BYTES) {
      for (const { start } of this.segments().slice(0, 1 - MAX_SEGMENTS)) rmSync(this.pathOf(start), { force: true });
      this.current = { start: this.current.start + this.current.size, size: 0 };
    }
    appendFileSync(this.pathOf(this.current.start), `${line}\n`, { mode: 0o600 });
    this.current.size += Buffer.byteLength(line) + 1;
  }

  /** The offsets between which the record is still kept. */
  extent(): { start: number; end: number } {
    const segments = this.segments();
    const last = segments.at(-1);
    return { start: segments[0]?.start ?? 0, end: last ? last.start + last.size : 0 };
  }

  /** Whether the record was written by a release that kept only plain output. */
  isPlain(): boolean {
    const { bytes, start } = this.bytesBetween(0, 1);
    return start === 0 && bytes.length > 0 && bytes.toString() !== ENTRY_MARK;
  }

  /** Returns the whole lines in one read from `offset`, which is the start of a line. */
  linesAfter(offset: number): StoredLine[] {
    return splitLines(this.bytesBetween(offset, offset + MAX_READ_BYTES));
  }

  /** Returns the whole lines in one read up to `offset`. */
  linesBefore(offset: number, maxBytes = MAX_READ_BYTES): StoredLine[] {
    // One more byte is read, to learn whether the first line is whole. A segment always starts with a whole line.
    const from = offset - maxBytes - 1;
    return splitLines(this.bytesBetween(Math.max(from, 0), offset)).filter(({ start }) => start > from);
  }

  /** Returns the end of the record as plain output. */
  read(): string[] {
    const { lines, unfinished } = this.readAfter(0, MAX_READ_BYTES);
    return unfinished ? [...lines, unfinished] : lines;
  }

  /** Returns the plain output after a byte offset. If it exceeds `maxBytes`, only its last lines are returned. */
  readAfter(offset: number, maxBytes: number): OutputPiece {
    const { end } = this.extent();
    const stored = this.linesBefore(end, Math.min(maxBytes, end - offset));
    const last = stored.at(-1);
    const open = last?.text.endsWith(UNFINISHED) ? last : undefined;
    const wholeEnd = last?.end ?? offset;
    // A write that a crash or a full disk cut short leaves bytes after the last line break.
    const torn = end - wholeEnd <= maxBytes ? this.bytesBetween(wholeEnd, end).bytes.toString() : "";
    return {
      lines: stored.flatMap(({ text }) => (text.endsWith(UNFINISHED) ? [] : plainLines(parseLine(text)))),
      unfinished: ((!torn.startsWith(ENTRY_MARK) && torn) || open?.text)?.trimEnd() || undefined,
      offset: open?.start ?? wholeEnd,
      hasGap: (stored[0]?.start ?? offset) > offset,
    };
  }

  private bytesBetween(from: number, to: number): { bytes: Buffer; start: number } {
    const parts = this.segments().flatMap((segment) => {
      const start = Math.max(segment.start, from);
      const length = Math.min(segment.start + segment.size, to) - start;
      const bytes = length > 0 && readPart(this.pathOf(segment.start), start - segment.start, length);
      return bytes ? { start, bytes } : [];
    });
    return { bytes: Buffer.concat(parts.map(({ bytes }) => bytes)), start: parts[0]?.start ?? from };
  }

  /** Lists the segment files, oldest first. */
  private segments(): { start: number; size: number }[] {
    return namesIn(this.folder)
      .flatMap((name) => {
        const match = SEGMENT_NAME.exec(name);
        const size = match && statSync(join(this.folder, name), { throwIfNoEntry: false })?.size;
        return size ? { start: Number(match[1] ?? 0), size } : [];
      })
      .toSorted((a, b) => a.start - b.start);
  }

  private pathOf(start: number): string {
    return join(this.folder, start === 0 ? "output.log" : `output-${start}.log`);
  }
}

function splitLines({ bytes, start }: { bytes: Buffer; start: number }): StoredLine[] {
  const lines: StoredLine[] = [];
  for (let from = 0, to; (to = bytes.indexOf(LINE_BREAK, from)) !== -1; from = to + 1)
    lines.push({ text: bytes.toString("utf8", from, to), start: start + from, end: start + to + 1 });
  return lines;
}

/** Reads a part of a file. Returns `undefined` if the file has just been rotated away. */
function readPart(path: string, position: number, length: number): Buffer | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

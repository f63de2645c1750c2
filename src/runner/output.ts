import type { Socket } from "node:net";
import { tail } from "../text/phrases.js";
import { UNFINISHED } from "./output-log.js";
import { formatLine, plainLines, splitOutput, type RecordEntry, type RecordLine } from "./record-entries.js";
import type { RunFolder } from "./run-folder.js";

const MAX_TAIL_LENGTH = 30_000;
const MAX_GLIMPSE_LENGTH = 200;
const REPLAYED_LINES = 20;
const MAX_UNREAD_BYTES = 1_000_000;

/** Writes a job's record, and sends it as plain output to every hub that is connected. */
export class OutputPublisher {
  private readonly watchers = new Set<Socket>();
  private recent: string[] = [];
  private hasBegun = false;

  constructor(private readonly folder: RunFolder) {}

  watch(socket: Socket): void {
    this.watchers.add(socket);
    socket.once("close", () => this.watchers.delete(socket));
    for (const line of this.recent) socket.write(`${line}\n`);
  }

  disconnect(): void {
    for (const socket of this.watchers) socket.destroy();
  }

  add(item: string | RecordEntry): void {
    const lines: RecordLine[] =
      typeof item !== "string" ? [{ ...item, at: Date.now() }] : item === UNFINISHED ? [item] : splitOutput(item);
    for (const line of lines) {
      // The line is stored first, because a hub that hears of it may read the record at once.
      this.store(line);
      for (const text of progressOf(line)) this.send(text);
    }
  }

  private store(line: RecordLine): void {
    try {
      if (!this.hasBegun) this.folder.output.append(formatLine({ kind: "begin", at: Date.now() }));
      this.hasBegun = true;
      this.folder.output.append(formatLine(line));
    } catch {
      // On a full disk the line is dropped, so that the round can go on.
    }
  }

  private send(line: string): void {
    this.recent = [...this.recent.slice(1 - REPLAYED_LINES), line];
    // A hub that has stopped reading must not hold up the round or fill its memory.
    for (const socket of this.watchers) if (socket.writableLength < MAX_UNREAD_BYTES) socket.write(`${line}\n`);
  }
}

/** Returns what a hub is told of a record's line. A result's end goes as an unfinished line, which no command prints. */
export function progressOf(line: RecordLine): string[] {
  if (typeof line === "string" || line.kind !== "result") return plainLines(line);
  return [tail(line.output.slice(line.output.lastIndexOf("\n") + 1), MAX_GLIMPSE_LENGTH) + UNFINISHED];
}

/** Keeps the last 30,000 characters of a command's output, which is what an agent and a card are shown. */
export class OutputTail {
  private kept = "";

  add(line: string): void {
    this.kept += `${line}\n`;
    // Trimming copies the text, which is too slow to do for every line.
    if (this.kept.length > 2 * MAX_TAIL_LENGTH) this.kept = this.text;
  }

  get text(): string {
    return tail(this.kept, MAX_TAIL_LENGTH);
  }
}

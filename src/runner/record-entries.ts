// The entries of a job's record. A line of the record is either plain output or, after `ENTRY_MARK`, one entry as JSON.
import { parseStored } from "../system/files.js";
import { isRecord } from "../text/json.js";
import { shorten, tail } from "../text/phrases.js";

/** ASCII's record separator, as in a JSON text sequence (RFC 7464). No line of plain output starts with it. */
export const ENTRY_MARK = "\u001e";

const MAX_LINE_LENGTH = 2000;

/** What the gate said to a call. A call is `unjudged` if its agent ran or rejected it without asking the gate. */
export type CallVerdict = "allowed" | "refused" | "held" | "asked" | "unjudged";

export interface CallEntry {
  kind: "call";
  /** The call's number within its round, from 1. */
  call: number;
  /** `shell` for a command, and otherwise the agent's own name for the tool. */
  tool: string;
  /** The command, or the paths, pattern or URL that the call is about. */
  target: string;
  /** The call's other arguments, such as the text of an edit. */
  input?: string;
  verdict: CallVerdict;
  /** Why the call was refused or held. */
  reason?: string;
}

export interface ResultEntry {
  kind: "result";
  call: number;
  output: string;
  failed?: boolean;
  exitCode?: number;
}

export type RecordEntry =
  | CallEntry
  | ResultEntry
  | { kind: "message"; text: string }
  /** The first line of a record. The records of older releases lack it, and hold only plain output. */
  | { kind: "begin" }
  /** In a hub's copy of a worker's record: this many lines never reached the hub. */
  | { kind: "skipped"; lines: number };

/** A line of a record: plain output, or an entry with the time at which it was written. */
export type RecordLine = string | (RecordEntry & { at: number });

/** Adds plain output or an entry to the job's record. */
export type Report = (item: string | RecordEntry) => void;

/** Formats a line for the record's file. Plain output that starts with the mark is escaped, so it cannot pose as an entry. */
export function formatLine(line: RecordLine): string {
  if (typeof line !== "string") return ENTRY_MARK + JSON.stringify(line);
  return line.startsWith(ENTRY_MARK) ? `\\u001e${line.slice(1)}` : line;
}

export function parseLine(line: string): RecordLine {
  if (!line.startsWith(ENTRY_MARK)) return line;
  const entry = parseStored(line.slice(1));
  // A damaged entry is not shown as it is, because it may end in the middle of anything.
  return isRecord(entry) && typeof entry.at === "number" ? (entry as RecordLine) : "[a damaged entry]";
}

/** Returns a record's line as plain output, as `why` and a live display print it. A call's result is left out. */
export function plainLines(line: RecordLine): string[] {
  if (typeof line === "string") return [line];
  if (line.kind === "message") return splitOutput(line.text);
  if (line.kind === "skipped") return [`[${line.lines} lines stayed on the worker]`];
  if (line.kind !== "call") return [];
  const { tool, target, verdict, reason } = line;
  const objection = reason ? `\n${verdict === "held" ? "Held for approval" : "Refused"}: ${reason}` : "";
  return splitOutput(`${tool === "shell" ? "$" : tool} ${target}${objection}`);
}

/** Splits output into lines of bounded length, and drops the blank ones. */
export function splitOutput(text: string): string[] {
  return text.split("\n").flatMap((line) => (line.trim() === "" ? [] : withoutMiddle(line, MAX_LINE_LENGTH)));
}

/** Shortens a long text in the middle, because an error may be the last thing in it. */
export function withoutMiddle(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return shorten(text, maxLength / 2) + tail(text, maxLength / 2).slice(1);
}

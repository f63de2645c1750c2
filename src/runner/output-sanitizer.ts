import { createMask, withoutSecretStart, type Mask } from "../text/mask.js";
import { renderTerminalOutput } from "../text/terminal.js";
import { OutputTail } from "./output.js";
import { UNFINISHED } from "./output-log.js";
import type { RecordEntry, Report } from "./record-entries.js";

/** Renders terminal codes and masks secrets, both before and after: a code could split or half overwrite a secret. */
export function sanitizeOutput(printed: string, mask: Mask): string {
  return mask(renderTerminalOutput(mask(printed)));
}

/** Like `sanitizeOutput`, for a line with no line break yet. It also hides a secret's first part at the line's end. */
export function sanitizeUnfinished(printed: string, secrets: string[]): string {
  const mask = createMask(secrets);
  const conceal = (text: string) => withoutSecretStart(mask(text), secrets);
  return conceal(renderTerminalOutput(conceal(printed))) + UNFINISHED;
}

/** Returns a listener that sanitizes and reports each line of a command's output, and the tail that it has kept. */
export function collectOutput(mask: Mask, report: (line: string) => void) {
  const output = new OutputTail();
  const onLine = (line: string) => {
    const text = sanitizeOutput(line, mask);
    output.add(text);
    report(text);
  };
  return { output, onLine };
}

export type Reporter = ReturnType<typeof createReporter>;

/** Returns functions that report a job's output with its secrets masked. They also mask what `addSecrets` adds later. */
export function createReporter(initialSecrets: string[], report: Report) {
  const secrets = [...initialSecrets];
  let current = createMask(secrets);
  const mask: Mask = (value) => current(value);
  return {
    mask,
    progress: (line: string) => report(sanitizeOutput(line, mask)),
    progressSoFar: (text: string) => report(sanitizeUnfinished(text, secrets)),
    /** Adds an entry, whose texts must already be masked. */
    record: (entry: RecordEntry) => report(entry),
    withoutSecretStart: (text: string) => withoutSecretStart(text, secrets),
    addSecrets: (more: string[]) => {
      secrets.push(...more);
      current = createMask(secrets);
    },
  };
}

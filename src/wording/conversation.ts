// The wording of a task's conversation. It is bundled for browsers, so it must not import Node's modules.

const VERDICTS = {
  allowed: "allowed",
  refused: "refused",
  held: "held for approval",
  asked: "put to the attached person",
  unjudged: "not put to the gate",
};

export function describeCallVerdict(verdict: keyof typeof VERDICTS): string {
  return VERDICTS[verdict];
}

/** Says how a call failed, or returns `undefined` if it did not. */
export function describeCallFailure({ failed, exitCode }: { failed?: boolean; exitCode?: number }): string | undefined {
  return exitCode ? `exit code ${exitCode}` : failed ? "failed" : undefined;
}

/** Whether a round's summary only repeats the end of the text before it, as a script's or a model's often does. */
export function isRepeated(summary: string, earlier: string | undefined): boolean {
  const words = (text: string) => text.replace(/^…/, "").replaceAll(/\s+/g, " ").trim();
  return earlier !== undefined && words(earlier).endsWith(words(summary));
}

export function describeAnswer({ option, edit, text }: { option?: string; edit?: string; text?: string }): string {
  return [option, edit && `Edited to: ${edit}`, text].filter(Boolean).join("\n");
}

/** Says why a diff lacks the changes of the round that is running. */
export function describeNotLive(error: string | undefined): string {
  const later = "The changes of this round are shown when the round ends.";
  return error === undefined ? later : `${later} They cannot be read now: ${error}`;
}

/** Names the place of a comment on a diff, such as `src/app.ts:12`. */
export function describePlace({ path, line, side }: { path: string; line?: number; side?: string }): string {
  return line === undefined ? path : `${path}:${line}${side === "old" ? " (before the change)" : ""}`;
}

import type { EventInput } from "../core/events.js";
import { AutoloopError } from "../text/errors.js";
import { quoted } from "../text/phrases.js";

const LONGEST_FIELD = 1000;
const LONGEST_ANSWER = 100_000;

const NOUNS = { e: "event", t: "task", r: "round", c: "card", l: "lesson", d: "todo" } as const;

/** Reads an id as people type it: `t7`, `T7` or just `7`. */
export function idOf<Letter extends keyof typeof NOUNS>(letter: Letter, typed: string | number): `${Letter}${number}` {
  const [, given = letter, digits] = /^([a-z])?(\d{1,15})$/.exec(String(typed).trim().toLowerCase()) ?? [];
  if (digits !== undefined && given === letter) return `${letter}${Number(digits)}`;
  const noun = NOUNS[letter];
  throw new AutoloopError(
    "usage",
    `${quoted(String(typed))} is not a ${noun}'s id, such as ${letter}7. \`autoloop ${letter === "d" ? "goal show" : `${noun}s`}\` lists them.`,
  );
}

export function anyIdOf(typed: string) {
  const letter = (["e", "t", "r", "c"] as const).find((each) => typed.trim().toLowerCase().startsWith(each));
  if (letter) return idOf(letter, typed);
  throw new AutoloopError(
    "usage",
    `${quoted(typed)} could be anything. Give its letter: e7 (event), t7 (task), r7 (round) or c7 (card).`,
  );
}

/** An event's short fields go into facts and indexes, so they have a bound. Its data does not. */
export function checkEvent(event: EventInput): EventInput {
  if (event.source === "cron")
    throw new AutoloopError("usage", 'The source "cron" is the clock\'s own. To start a rule now, run it.');
  if (event.source === "goal")
    throw new AutoloopError("usage", 'The source "goal" is the goals\' own. To give a goal work, add a todo.');
  for (const field of ["source", "type", "key", "subject", "actor"] as const) {
    const value: unknown = event[field];
    const isOptional = field !== "source" && field !== "type";
    if (value === undefined ? isOptional : typeof value === "string" && value !== "" && value.length <= LONGEST_FIELD)
      continue;
    throw new AutoloopError("usage", `An event's ${field} must be text of 1 to ${LONGEST_FIELD} characters.`);
  }
  return event;
}

export function checkAnswerText(text: string | undefined): string | undefined {
  if (text === undefined || text.length <= LONGEST_ANSWER) return text;
  throw new AutoloopError(
    "usage",
    `An answer may have at most ${LONGEST_ANSWER} characters. Put the rest in a file, and name it.`,
  );
}

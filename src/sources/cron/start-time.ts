import { DAY_MS, parseDuration } from "../../text/duration.js";
import { AutoloopError } from "../../text/errors.js";
import { quoted } from "../../text/phrases.js";
import { localTime, parseTime } from "../../text/time.js";
import { firstSlot } from "./slots.js";

const EXAMPLES = '18:00, 6pm, "tomorrow 9am", "fri 17:30", "in 2h" or "2027-03-14 09:00"';
const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const CLOCK = /(?<![\d:-])(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?)? ?(am|pm)?(?![\w:-])/;
const UNIT = /(\d) ?(?:(s)ec(?:ond)?s?|(m)in(?:ute)?s?|(h)(?:ou)?rs?|(d)ays?|([smhd]))(?![a-z]) ?/g;

/**
 * Parses a future time as people type it, into milliseconds since the epoch. A time of day means its next occurrence in
 * `timezone`. What could mean two things, such as `9` or `03/04`, is refused.
 */
export function parseStartTime(typed: string, now: number, timezone?: string): number {
  const text = typed.trim().toLowerCase().replaceAll(/\s+/g, " ");
  const delayMs = parseDuration(text.replace(/^(in |\+)/, "").replaceAll(UNIT, "$1$2$3$4$5$6"));
  if (delayMs !== undefined) return now + delayMs;
  const hasOffset = /^\d{4}-\d\d-\d\d[t ][\d:.]+(z|[+-]\d\d:?\d\d)$/.test(text);
  const time = hasOffset ? parseTime(text.toUpperCase(), "The time") : parseWallTime(text, now, timezone);
  if (time === undefined)
    throw new AutoloopError("usage", `${quoted(typed)} is not a time to start at. Write one such as ${EXAMPLES}.`);
  if (time > now) return time;
  throw new AutoloopError("usage", `${quoted(typed)} has passed: it is now ${localTime(now, timezone)}.`);
}

/** Parses a time of day with an optional day. It is turned into a schedule, which knows how clocks change. */
function parseWallTime(given: string, now: number, timezone?: string): number | undefined {
  const text = given
    .replace(/(?<=\d)t(?=\d)/, " ")
    .replace("noon", "12pm")
    .replace(/^midnight$/, "12am");
  const [clock = "", hours, minutes, seconds = "0", half] = CLOCK.exec(text) ?? [];
  if ((minutes ?? half) === undefined || Number(hours) > (half ? 12 : 23)) return undefined;
  const hour = half ? (Number(hours) % 12) + (half === "pm" ? 12 : 0) : Number(hours);
  const next = (days: string, after: number) =>
    firstSlot({ cron: `${Number(seconds)} ${Number(minutes ?? 0)} ${hour} ${days}`, timezone }, after);

  const day = text
    .replace(clock, "")
    .replaceAll(/\b(at|on)\b|,/g, "")
    .trim();
  if (day === "") return next("* * *", now);
  const weekday = WEEKDAYS.findIndex((name) => day.length >= 3 && name.startsWith(day));
  if (weekday >= 0) return next(`* * ${weekday}`, now);

  const ahead = ["today", "tomorrow"].indexOf(day);
  if (ahead < 0 && !/^\d{4}-\d\d-\d\d$/.test(day)) return undefined;
  const written = ahead < 0 ? day : localTime(now, timezone).slice(0, 10);
  const date = new Date(`${written}T00:00Z`);
  if (Number.isNaN(date.getTime()) || !date.toISOString().startsWith(written)) return undefined;
  date.setUTCDate(date.getUTCDate() + Math.max(ahead, 0));
  return next(`${date.getUTCDate()} ${date.getUTCMonth() + 1} *`, date.getTime() - DAY_MS);
}

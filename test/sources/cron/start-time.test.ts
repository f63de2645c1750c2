import { expect, test } from "vitest";
import { parseStartTime } from "../../../src/sources/cron/start-time.js";

// Saturday at 23:30 in Berlin, where the clocks go from 02:00 to 03:00 that night.
const NOW = Date.parse("2027-03-27T22:30:00Z");
const parse = (typed, zone = "Europe/Berlin") => new Date(parseStartTime(typed, NOW, zone)).toISOString().slice(0, 19);

test.each([
  ["2h", "2027-03-28T00:30:00"],
  ["+90s", "2027-03-27T22:31:30"],
  ["in 1 hour 30 minutes", "2027-03-28T00:00:00"],
  ["in 10 min", "2027-03-27T22:40:00"],
  ["In 2 days", "2027-03-29T22:30:00"],
  ["23:45", "2027-03-27T22:45:00"],
  ["23:30", "2027-03-28T21:30:00"],
  ["today 11:45pm", "2027-03-27T22:45:00"],
  ["2:30", "2027-03-28T01:00:00"],
  ["6 PM", "2027-03-28T16:00:00"],
  ["12am", "2027-03-27T23:00:00"],
  ["midnight", "2027-03-27T23:00:00"],
  ["tomorrow noon", "2027-03-28T10:00:00"],
  ["tomorrow at 23:45", "2027-03-28T21:45:00"],
  ["9am tomorrow", "2027-03-28T07:00:00"],
  ["fri 17:30", "2027-04-02T15:30:00"],
  ["on Saturday, 9:00", "2027-04-03T07:00:00"],
  ["2028-02-29 09:00", "2028-02-29T08:00:00"],
  ["2027-04-01T09:00:30", "2027-04-01T07:00:30"],
  ["2027-04-01T09:00:00.000Z", "2027-04-01T09:00:00"],
  ["2027-04-01 09:00+08:00", "2027-04-01T01:00:00"],
])("%s is %s in UTC", (typed, time) => {
  expect(parse(typed)).toBe(time);
});

test("tomorrow is the next day of the home's time zone", () => {
  expect(parse("tomorrow 9:00", "Asia/Shanghai")).toBe("2027-03-29T01:00:00");
  expect(parse("tomorrow 0:10", "Pacific/Kiritimati")).toBe("2027-03-28T10:10:00");
});

test.each([
  "9",
  "tomorrow",
  "03/04 9:00",
  "24:00",
  "13pm",
  "9:60",
  "2027-02-30 9:00",
  "2027-04-01",
  "9:00 UTC",
  "-5m",
  "s 9:00",
])("%s is refused, with examples", (typed) =>
  expect(() => parse(typed)).toThrow(`"${typed}" is not a time to start at. Write one such as 18:00`),
);

test.each(["today 9:00", "2026-12-01 9:00", "2027-03-27T22:30:00Z"])("%s has passed", (typed) => {
  expect(() => parse(typed)).toThrow("has passed: it is now 2027-03-27 23:30:00.");
});

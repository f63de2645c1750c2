import { isScalar } from "../core/rules/filter.js";
import { isSchedule, type Rule, type Wanted } from "../core/rules/rule.js";
import { oneOf, quoted, shorten } from "../text/phrases.js";

/** Says what a path of `where` must be, in words that follow "is": `"bug" or text that contains "@helper"`. */
export function describeWanted(wanted: Wanted[], maxLength = Infinity): string {
  const show = (value: unknown) => shorten(JSON.stringify(value), maxLength);
  return oneOf(
    wanted.map((each) => {
      if (isScalar(each)) return show(each);
      const { startsWith, contains, not } = each;
      const tests = [startsWith && `starts with ${show(startsWith)}`, contains && `contains ${show(contains)}`];
      const text = tests.some(Boolean) ? `text that ${tests.filter(Boolean).join(" and ")}` : undefined;
      if (!not) return text ?? "";
      return `${text ? `${text} but not` : "anything but"} ${describeWanted(not, maxLength)}`;
    }),
  );
}

/** Says why a path of `where` was missed. `found` describes the path's values, if the event's data is still stored. */
export function describeUnwanted(path: string, wanted: Wanted[], found?: string): string {
  const [only] = wanted;
  const isExclusion =
    wanted.length === 1 && only !== undefined && !isScalar(only) && !only.contains && !only.startsWith;
  if (isExclusion) return `its ${path} is ${found ?? describeWanted(only.not ?? [], 80)}, which the rule excludes`;
  return `its ${path} is ${found ? `${found}, ` : ""}not ${describeWanted(wanted, 80)}`;
}

/** Warns of each `*` in a filter that is no wildcard. Such a rule would otherwise silently never start. */
export function literalStarWarnings({ name, when }: Rule): string[] {
  if (isSchedule(when)) return [];
  const warn = (text: string, place: string, fix: string) =>
    `Rule ${quoted(name)} has ${quoted(text)} ${place}, where * stands only for itself. ${fix}`;
  const inWhere = Object.entries(when.where ?? {}).flatMap(([path, wanted]) => [
    ...(path.includes("*") ? [warn(path, 'as a path of "where"', "A path goes through a list without one.")] : []),
    ...starredTexts(wanted).map((text) => warn(text, `for ${quoted(path)}`, suggestTest(text))),
  ]);
  const logins = Array.isArray(when.from) ? when.from.filter((login) => login.includes("*")) : [];
  return [...inWhere, ...logins.map((login) => warn(login, 'in "from"', 'List each login, or write "anyone".'))];
}

function starredTexts(wanted: Wanted[]): string[] {
  return wanted.flatMap((each) => {
    if (isScalar(each)) return typeof each === "string" && each.includes("*") ? each : [];
    return starredTexts([each.contains ?? null, each.startsWith ?? null, ...(each.not ?? [])]);
  });
}

function suggestTest(pattern: string): string {
  const [start = "", ...rest] = pattern.split("*");
  const tests = Object.entries({ startsWith: start, contains: rest.find(Boolean) }).filter(([, text]) => text);
  if (tests.length === 0) return 'For any value, write {"not": null}.';
  return `Did you mean {${tests.map(([test, text]) => `"${test}": ${JSON.stringify(text)}`).join(", ")}}?`;
}

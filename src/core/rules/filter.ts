import type { EventInput, FilterMiss } from "../events/rows.js";
import type { Filter, Scalar, Wanted } from "./rule.js";
import { contains, startsWith } from "./text-tests.js";

/** One way to split a dotted path: its first key, and the rest. */
interface PathSplit {
  key: string;
  rest: string | undefined;
}

/** Caches the splits of each path, which are slow to compute. It stays small, since no path comes from an event. */
const splitCache = new Map<string, PathSplit[]>();

/** Returns the first condition of a rule's filter that the event fails, or `undefined` if the rule takes the event. */
export function findMiss(rule: string, filter: Filter, event: EventInput): FilterMiss | undefined {
  const { types, where = {}, caseless, from, echoes } = filter;
  const takesType = event.quiet
    ? types?.includes(event.type)
    : (types?.some((pattern) => matchesGlob(pattern, event.type)) ?? true);
  if (!takesType) return { rule, condition: "types", types: types ?? [] };
  if (event.inThread) return { rule, condition: "thread" };

  for (const [path, wanted] of Object.entries(where)) {
    const found = valuesAt(event.data, path);
    const ignoresCase = caseless?.includes(path) ?? false;
    if (!wanted.some((each) => isMet(found, each, ignoresCase))) return { rule, condition: "where", path, wanted };
  }

  if (event.echoOf && !echoes) return { rule, condition: "echoes" };
  // autoloop's own posts count as a member's, even when it makes them under a bot's login.
  if (event.echoOf && event.standing === "bot" && from === "members") return undefined;
  if (from !== "anyone" && !isFrom(from, event)) return { rule, condition: "from", from };
  return undefined;
}

/** Matches a pattern in which `*` stands for any text. It avoids regular expressions, which can backtrack. */
export function matchesGlob(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of rest) {
    const index = text.indexOf(part, position);
    if (index === -1) return false;
    position = index + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** Returns every value that the dotted paths reach. Each element of a list is followed, and a key may contain dots. */
export function valuesAt(value: unknown, ...paths: string[]): unknown[] {
  const found: unknown[] = [];
  for (const path of paths) collect(value, path, found);
  return found;
}

function collect(value: unknown, path: string | undefined, found: unknown[]): void {
  if (Array.isArray(value)) for (const element of value) collect(element, path, found);
  else if (path === undefined) found.push(value);
  else if (typeof value === "object" && value !== null) {
    for (const { key, rest } of splitsOf(path))
      if (Object.hasOwn(value, key)) collect(Reflect.get(value, key), rest, found);
  }
}

function splitsOf(path: string): PathSplit[] {
  let splits = splitCache.get(path);
  if (!splits) {
    splits = [...path.matchAll(/\./g)].map(({ index }) => ({ key: path.slice(0, index), rest: path.slice(index + 1) }));
    splitCache.set(path, (splits = [...splits, { key: path, rest: undefined }]));
  }
  return splits;
}

/** Returns the text by which a value is compared. Forms carry numbers as text, so 5 and "5" are the same value. */
function comparedText(value: string | number | boolean, ignoresCase: boolean): string {
  return ignoresCase ? String(value).toLowerCase() : String(value);
}

export function isScalar(wanted: Wanted): wanted is Scalar {
  return typeof wanted !== "object" || wanted === null;
}

/** Whether a path's values meet a condition. One value must pass the tests of text, and none may meet the `not`. */
function isMet(found: unknown[], wanted: Wanted, ignoresCase: boolean): boolean {
  if (isScalar(wanted)) return includesValue(found, wanted, ignoresCase);
  const { contains: part = "", startsWith: start = "", not = [] } = wanted;
  if (not.some((each) => isMet(found, each, ignoresCase))) return false;
  if (part === "" && start === "") return true;
  return found.some(
    (value) => isComparable(value) && startsWith(String(value), start) && contains(String(value), part),
  );
}

function isComparable(value: unknown): value is string | number | boolean {
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean";
}

function includesValue(found: unknown[], wanted: Scalar, ignoresCase: boolean): boolean {
  if (wanted === null) return found.length === 0 || found.includes(null);
  return found.some(
    (value) => isComparable(value) && comparedText(value, ignoresCase) === comparedText(wanted, ignoresCase),
  );
}

function isFrom(from: "members" | string[], { standing = "member", actor }: EventInput): boolean {
  if (from === "members") return standing === "member";
  return from.some((login) => login.toLowerCase() === actor?.toLowerCase());
}

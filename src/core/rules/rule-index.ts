import type { EventInput } from "../events/rows.js";
import { findMiss, isScalar } from "./filter.js";
import type { SourceListener } from "./rows.js";
import type { Filter } from "./rule.js";

/** The index keys of one condition of a filter. An event can meet the condition only if it has one of these keys. */
type Keys = string[];

/** Every event has this key. */
const ANY = "any";

/** One index for each list of listeners. Rows are never changed in place, so an index cannot go out of date. */
const indexes = new WeakMap<SourceListener[], RuleIndex>();

/** Returns the sorted names of the rules that take the event. */
export function matchingRules(listeners: SourceListener[], event: EventInput): string[] {
  return ruleIndexOf(listeners)
    .candidates(event)
    .filter(({ rule, when }) => !findMiss(rule, when, event))
    .map(({ rule }) => rule)
    .toSorted();
}

export function ruleIndexOf(listeners: SourceListener[]): RuleIndex {
  let index = indexes.get(listeners);
  if (!index) indexes.set(listeners, (index = new RuleIndex(listeners)));
  return index;
}

/**
 * Narrows one source's rules down to those that may take an event. Each rule is filed under its rarest condition: its
 * types, the values of one path, or its senders. The index ignores case, and `findMiss` makes the exact test.
 */
class RuleIndex {
  private readonly filed = new Map<string, SourceListener[]>();
  /** The paths that rules are filed under, and every prefix of those paths. */
  private readonly paths = new Set<string>();
  /** For each type pattern with a `*`, the length of the text before it. */
  private readonly prefixLengths = new Set<number>();

  constructor(listeners: SourceListener[]) {
    const rules = listeners.map((listener) => ({ listener, conditions: conditionsOf(listener.when) }));
    const sharers = new Map<string, number>();
    for (const key of rules.flatMap(({ conditions }) => conditions.flatMap(({ keys }) => keys)))
      sharers.set(key, (sharers.get(key) ?? 0) + 1);
    const popularityOf = (keys: Keys) => keys.reduce((most, key) => Math.max(most, sharers.get(key) ?? 0), 0);

    for (const { listener, conditions } of rules) {
      const [rarest = { keys: [ANY] }] = conditions.toSorted((a, b) => popularityOf(a.keys) - popularityOf(b.keys));
      this.file(listener, rarest);
    }
  }

  /** Returns the rules that may take the event. No other rule can. */
  candidates({ type, data, actor, standing = "member", echoOf }: EventInput): SourceListener[] {
    const keys = [ANY, typeKey(type)];
    for (const length of this.prefixLengths) keys.push(prefixKey(type.slice(0, length)));
    if (actor !== undefined) keys.push(senderKey(actor));
    if (standing === "member" || echoOf) keys.push(MEMBERS);
    if (this.paths.size > 0) this.collectKeys(data, undefined, keys);

    const found = new Set<SourceListener>();
    for (const key of new Set(keys)) for (const listener of this.filed.get(key) ?? []) found.add(listener);
    return [...found];
  }

  private file(listener: SourceListener, { keys, path, prefixes = [] }: IndexedCondition): void {
    for (const key of keys) {
      if (!this.filed.has(key)) this.filed.set(key, []);
      this.filed.get(key)?.push(listener);
    }
    for (const prefix of prefixes) this.prefixLengths.add(prefix.length);
    if (path === undefined) return;
    for (const { index } of path.matchAll(/\.|$/g)) this.paths.add(path.slice(0, index));
  }

  /** Adds a key for each indexed value in the data. It walks the data, because there may be a path for every rule. */
  private collectKeys(value: unknown, path: string | undefined, keys: string[]): void {
    if (Array.isArray(value)) for (const element of value) this.collectKeys(element, path, keys);
    else if (typeof value === "object" && value !== null) {
      for (const name of Object.keys(value)) {
        const inner = path === undefined ? name : `${path}.${name}`;
        if (this.paths.has(inner)) this.collectKeys(Reflect.get(value, name), inner, keys);
      }
    } else if (path !== undefined) keys.push(valueKey(path, value));
  }
}

interface IndexedCondition {
  keys: Keys;
  path?: string;
  prefixes?: string[];
}

const MEMBERS = "members";
const typeKey = (type: string) => `type ${type}`;
const prefixKey = (prefix: string) => `prefix ${prefix}`;
const senderKey = (login: string) => `from ${login.toLowerCase()}`;
const valueKey = (path: string, value: unknown) => `where ${path} ${String(value).toLowerCase()}`;

/** Returns a filter's indexable conditions, most selective kind first. Of `where`, only values but null are indexed. */
function conditionsOf({ types, where = {}, from }: Filter): IndexedCondition[] {
  const conditions: IndexedCondition[] = Object.entries(where)
    .filter(([, wanted]) => wanted.every((each) => each !== null && isScalar(each)))
    .map(([path, wanted]) => ({ path, keys: wanted.map((value) => valueKey(path, value)) }));
  if (Array.isArray(from)) conditions.push({ keys: from.map(senderKey) });
  if (types) {
    const prefixes = types.filter((type) => type.includes("*")).map((type) => type.slice(0, type.indexOf("*")));
    conditions.push({ prefixes, keys: [...types.map(typeKey), ...prefixes.map(prefixKey)] });
  }
  // Most events come from members, so that condition is used only if the filter has no other.
  return conditions.length === 0 && from === "members" ? [{ keys: [MEMBERS] }] : conditions;
}

// Helpers for a CLI's settings and messages, whose shape autoloop does not control.
import { parse } from "jsonc-parser";
import { readIfPresent } from "../system/files.js";
import { asText, isRecord } from "../text/json.js";
import { words } from "../text/phrases.js";

export type JsonObject = Record<string, unknown>;

/** Reads a JSON file that may have comments. Returns `{}` if the file is missing or holds no object. */
export function readJsonc(path: string): JsonObject {
  return objectAt(parse(readIfPresent(path)?.toString() ?? "{}"));
}

/** Returns the object at the path `keys` inside `value`, or `{}` if there is no object there. */
export function objectAt(value: unknown, ...[key, ...rest]: string[]): JsonObject {
  if (!isRecord(value)) return {};
  return key === undefined ? value : objectAt(value[key], ...rest);
}

/** Returns the text of a tool's result, which is a string or a list of blocks. A block without text shows as its type. */
export function textOfBlocks(content: unknown): string {
  if (!Array.isArray(content)) return asText(content) ?? "";
  return content.map((block) => asText(objectAt(block).text) ?? `[${asText(objectAt(block).type)}]`).join("\n");
}

/** Looks up a key that an agent chose. Inherited keys, such as `constructor`, are not found. */
export function ownValue<Value>(table: Record<string, Value>, key: unknown): Value | undefined {
  return typeof key === "string" && Object.hasOwn(table, key) ? table[key] : undefined;
}

/** Builds a table from lists of names: `{ a: "x y" }` gives `{ x: "a", y: "a" }`. */
export function tableOf<Group extends string>(groups: Record<Group, string>): Record<string, Group> {
  const lists = Object.entries(groups) as [Group, string][];
  return Object.fromEntries(lists.flatMap(([group, names]) => words(names).map((name) => [name, group])));
}

export function pickEntries<Value>(table: Record<string, Value>, isKept: (key: string, value: Value) => boolean) {
  return Object.fromEntries(Object.entries(table).filter(([key, value]) => isKept(key, value)));
}

import { expect, test } from "vitest";
import { compileValue } from "../../src/config/compile.js";
import { explainMisses } from "../../src/views/misses.js";
import { literalStarWarnings } from "../../src/wording/filters.js";
import { explainRule } from "../../src/wording/rules.js";
import { given, rule } from "../support/core.js";

const compile = (when) => compileValue({ rules: [rule({ when: { source: "cli", ...when } })] }, ["fn"]);

test.each([
  [{}, 'must be a value, {"contains": TEXT}'],
  [{ contain: "a" }, 'is not a known key. Did you mean "contains"?'],
  [{ contains: "" }, "must not be empty"],
  [{ startsWith: 5 }, "must be text in quotes"],
  [{ not: [] }, "must not be empty"],
  [{ not: { not: "a" } }, "is not a known key"],
  [{ name: "bug" }, "a.b for a nested key"],
])("the where %j is refused", (wanted, message) => {
  expect(compile({ where: { body: wanted } }).problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test.each([
  [{ contains: "@helper" }, 'text that contains "@helper"', 'its body is "hi", not text that contains "@helper"'],
  [{ not: ["hi", "ho"] }, 'anything but "hi" or "ho"', 'its body is "hi", which the rule excludes'],
  [
    { startsWith: "h", not: "hi" },
    'text that starts with "h" but not "hi"',
    'its body is "hi", not text that starts with "h" but not "hi"',
  ],
])("the where %j is shown in words, and so is its miss", (wanted, shown, miss) => {
  const { emit, state, store } = given([rule({ when: { source: "cli", where: { body: wanted } } })]);
  emit({ data: { body: "hi" } });
  expect(explainRule(state.get("rules", "work").rule, [])).toContainEqual(["where", `body is ${shown}`]);
  expect(explainMisses(store, state.get("events", "e1"))).toMatchObject([{ text: miss }]);
});

test.each([
  [{ where: { body: "*@helper*" } }, 'Did you mean {"contains": "@helper"}?'],
  [{ where: { body: ["a", { not: "/fix*" }] } }, 'Did you mean {"startsWith": "/fix"}?'],
  [{ where: { body: { contains: "a*b" } } }, 'Did you mean {"startsWith": "a", "contains": "b"}?'],
  [{ where: { body: "*" } }, 'For any value, write {"not": null}.'],
  [{ where: { "labels.*.name": "a" } }, "A path goes through a list without one."],
  [{ from: ["*"] }, 'List each login, or write "anyone".'],
])("%j gets a warning of its star", (when, fix) => {
  const [compiled] = compile({ types: ["issues.*"], ...when }).ruleSet.rules;
  expect(literalStarWarnings(compiled)).toEqual([expect.stringContaining(`where * stands only for itself. ${fix}`)]);
});

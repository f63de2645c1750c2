import { expect, test } from "vitest";
import { findMiss, matchesGlob } from "../../src/core/matching.js";

test.each([
  ["issues.*", "issues.opened", true],
  ["issues.*", "issues", false],
  ["issues.*", "issuesXopened", false],
  ["*.closed", "pull_request.closed", true],
  ["a*b*c", "a-b-c", true],
  ["a*b*c", "a-c-b", false],
  ["ab*ba", "aba", false],
  ["*", "", true],
  ["push", "pushed", false],
])("%s against %s is %s", (pattern, text, expected) => {
  expect(matchesGlob(pattern, text)).toBe(expected);
});

const data = {
  issue: { number: 5, draft: false, milestone: null, labels: [{ name: "bug" }, { name: "agent" }] },
  "k8s.io/app": "api",
};

test.each([
  [{ "issue.labels.name": ["agent"] }, true],
  [{ "issue.labels.name": ["docs", "bug"] }, true],
  [{ "issue.labels.name": ["docs"] }, false],
  [{ "issue.number": ["5"], "issue.draft": [false] }, true],
  [{ "issue.number": [5], "issue.draft": [true] }, false],
  [{ "issue.milestone": [null], "issue.absent": [null] }, true],
  [{ "issue.milestone": ["null"] }, false],
  [{ "k8s.io/app": ["api"] }, true],
  [{ "issue.constructor.name": ["Object"] }, false],
  [{ issue: ["[object Object]"] }, false],
])("where %j is %s", (where, expected) => {
  expect(findMiss("r", { source: "s", from: "anyone", where }, { type: "t", data }) === undefined).toBe(expected);
});

test.each([
  ["members", { standing: "member" }, true],
  ["members", { standing: "stranger" }, false],
  ["members", { standing: "bot" }, false],
  ["anyone", { standing: "bot" }, true],
  [["Ann"], { standing: "stranger", actor: "ann" }, true],
  [["ann"], { standing: "member", actor: "bob" }, false],
  [["ann"], {}, false],
])("from %j and %j is %s", (from, event, expected) => {
  expect(findMiss("r", { source: "s", from }, { type: "t", ...event }) === undefined).toBe(expected);
});

test("a ping starts only a rule that names it", () => {
  const missWith = (types) =>
    findMiss("r", { source: "s", from: "anyone", types }, { type: "ping", quiet: true })?.condition;
  expect([missWith(undefined), missWith(["*"]), missWith(["ping"])]).toEqual(["types", "types", undefined]);
});

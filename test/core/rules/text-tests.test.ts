import { expect, test } from "vitest";
import { contains, startsWith } from "../../../src/core/rules/text-tests.js";
import { given, rule } from "../../support/core.js";

test.each([
  ["@helper", "@helper", true],
  ["Thanks, @Helper.", "@HELPER", true],
  ["(@helper) 请@helper看看", "@helper", true],
  ["@helper-bot, and you too @helper", "@helper", true],
  ["@helper-bot @helpers @helper_2 @helper.two @helper/team", "@helper", false],
  ["ann@helper, https://example.com/@helper", "@helper", false],
  ["ann@example.com", "@example.com", true],
  ["ann@example.com.evil.test", "@example.com", false],
  ["no\n  > @helper do it\nI disagree", "@helper", false],
  ["> a quote\n1 > 0, @helper", "@helper", true],
  ["write `@helper` to call it", "@helper", false],
  ["`a` @helper `b`", "@helper", true],
  ["a\n  ```sh\n@helper\n```\nb", "@helper", false],
  ["```\ncode\n```\n@helper", "@helper", true],
  ["> the build FAILED", "fail", true],
  ["xcc @helpers", "cc @helper", true],
  ["@helper nows", "@helper now", true],
  ["it works", "fail", false],
])("%j contains %j: %s", (text, wanted, expected) => {
  expect(contains(text, wanted)).toBe(expected);
});

test.each([
  ["/fix", "/fix", true],
  ["\n /Fix: the tests", "/FIX", true],
  ["/fixture", "/fix", false],
  ["/fix-all", "/fix", false],
  ["please /fix", "/fix", false],
  ["/api/users", "/api/u", true],
  ["a/bc", "a/b", true],
  ["@helper, look", " @helper", true],
  ["@helper.two look", "@helper", false],
  ["release-1.2", "release", true],
])("%j starts with %j: %s", (text, wanted, expected) => {
  expect(startsWith(text, wanted)).toBe(expected);
});

const data = { body: "/fix it, @helper", number: 512, none: null, labels: [{ name: "bug" }, { name: "wip: docs" }] };

test.each([
  [{ body: { contains: "@helper" } }, true],
  [{ body: ["other", { contains: "@help" }] }, false],
  [{ body: ["other", { startsWith: "/fix" }] }, true],
  [{ body: { startsWith: "/fix", contains: "@other" } }, false],
  [{ body: { startsWith: "/fix", not: { contains: "it" } } }, false],
  [{ body: { startsWith: "/fix", not: { contains: "later" } } }, true],
  [{ number: { startsWith: "51" } }, true],
  [{ labels: { contains: "object" } }, false],
  [{ none: { contains: "null" } }, false],
  [{ absent: { contains: "a" } }, false],
  [{ absent: { not: "a" } }, true],
  [{ absent: { not: null } }, false],
  [{ none: { not: null } }, false],
  [{ body: { not: null } }, true],
  [{ "labels.name": { contains: "docs" } }, true],
  [{ "labels.name": { startsWith: "bug", contains: "docs" } }, false],
  [{ "labels.name": { not: "bug" } }, false],
  [{ "labels.name": { not: "Bug" } }, true],
  [{ "labels.name": { not: ["docs", { startsWith: "wip" }] } }, false],
])("a rule with the where %j takes the event: %s", (where, expected) => {
  const core = given([rule({ when: { source: "cli", where } })]);
  expect(core.emit({ data })[0].matched).toEqual(expected ? ["work"] : []);
});

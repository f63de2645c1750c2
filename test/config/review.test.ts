import { expect, test } from "vitest";
import { compileValue } from "../../src/config/compile.js";

const compile = (fields) =>
  compileValue({ rules: [{ name: "work", when: { source: "cli" }, to: "fn", cwd: "/app", ...fields }] }, ["fn"]);

test("a reviewer's name alone allows two returns", () => {
  expect(compile({ review: "codex" }).ruleSet.rules[0].review).toMatchObject({ agent: { use: "codex" }, returns: 2 });
});

test.each([
  [{ review: "codx" }, /names no agent.*codx.*codex/],
  [{ review: { to: "fn" } }, /cannot be a function/],
  [{ review: "codex", access: "read" }, /nothing to review/],
  [{ review: "codex", cwd: undefined }, /needs a .*cwd/],
  [{ review: { to: "codex", returns: 11 } }, /returns/],
])("%j is refused with its fix", (fields, message) => {
  expect(JSON.stringify(compile(fields).problems)).toMatch(message);
});

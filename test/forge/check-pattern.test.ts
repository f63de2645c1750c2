import { expect, test } from "vitest";
import { matchesCheckPattern } from "../../src/forge/gitea/check-pattern.js";

test.each([
  ["ci / test (push)", "ci / test (push)", true],
  ["ci / test (push)", "ci*", true],
  ["ci / test (push)", "ci", false],
  ["ci / test (push)", "* ({push,pull_request})", true],
  ["node-20", "node-[12]?", true],
  ["node-20", "node-[!2]?", false],
  ["a.b", "a\\*", false],
  ["axb", "a.b", false],
  ["a", "[z-a]", false],
])("whether the check %s matches Gitea's pattern %s is %s", (name, pattern, matches) => {
  expect(matchesCheckPattern(name, pattern)).toBe(matches);
});

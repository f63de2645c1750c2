import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LentLogin } from "../../src/runner/logins.js";
import { createWorld } from "../support/world.js";

function lent() {
  const world = createWorld();
  const original = world.write(join(world.userHome, ".tool/auth.json"), '{"token":"first"}');
  const copy = join(world.project, "tool/auth.json");
  mkdirSync(join(world.project, "tool"));
  const concealed = [];
  const login = LentLogin.lend(original, copy, world.project, (values) => concealed.push(...values));
  return { world, original, copy, login, concealed, read: (path) => readFileSync(path, "utf8") };
}

test("a token refreshed on either side reaches the other, is concealed, and no copy stays", async () => {
  const { world, original, copy, login, concealed, read } = lent();
  world.write(original, '{"token":"by the user"}');
  await expect.poll(() => read(copy)).toContain("by the user");
  world.write(copy, '{"token":"by the agent"}');
  login.end();
  expect([read(original), existsSync(copy), concealed]).toEqual([
    '{"token":"by the agent"}',
    false,
    ["first", "by the user", "by the agent"],
  ]);
});

test.each(["", "{}", '{"token":'])("the copy %j does not replace the user's login", (content) => {
  const { world, original, copy, login, read } = lent();
  world.write(copy, content);
  login.end();
  expect(read(original)).toBe('{"token":"first"}');
});

test("a folder swapped for a link is neither written nor cleared", () => {
  const { world, original, login, read } = lent();
  const victim = world.write(join(world.userHome, "elsewhere/auth.json"), '{"token":"another"}');
  rmSync(join(world.project, "tool"), { recursive: true });
  symlinkSync(join(world.userHome, "elsewhere"), join(world.project, "tool"));
  login.end();
  expect([read(original), read(victim)]).toEqual(['{"token":"first"}', '{"token":"another"}']);
});

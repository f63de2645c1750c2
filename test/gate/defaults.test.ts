import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createGate } from "../support/gate.js";

/** Each command with the heading that it stands under. */
function table(name) {
  let heading;
  const lines = readFileSync(new URL(name, import.meta.url), "utf8")
    .split("\n")
    .slice(1, -1);
  return lines.flatMap((line) => {
    const [, next] = /^\[([a-z ]+)\]$/.exec(line) ?? [];
    heading = next ?? heading;
    return next ? [] : [[line.replaceAll(/(?<!%s)\\n/g, "\n"), heading]];
  });
}

test("every red command is red, for its own reason", async () => {
  const { ask } = await createGate();
  const commands = table("red.txt");
  expect(commands.length).toBeGreaterThanOrEqual(150);
  expect(
    commands
      .map(([command, category]) => ({ command, expected: category, ...ask(command) }))
      .filter((each) => each.category !== each.expected),
  ).toEqual([]);
});

test("every green command is green", async () => {
  const { ask } = await createGate();
  const commands = table("green.txt");
  expect(commands.length).toBeGreaterThanOrEqual(150);
  expect(
    commands.map(([command]) => ({ command, ...ask(command) })).filter(({ verdict }) => verdict !== "green"),
  ).toEqual([]);
});

test("without a sandbox nothing red turns green, and of the green only what is unknown or unreadable needs approval", async () => {
  const { ask } = await createGate();
  const verdicts = (name) => table(name).map(([command]) => ({ command, ...ask(command, { sandboxed: false }) }));
  expect(verdicts("red.txt").filter(({ verdict }) => verdict === "green")).toEqual([]);
  expect(
    verdicts("green.txt").flatMap(({ verdict, command }) => (verdict === "green" ? [] : command.slice(0, 22))),
  ).toEqual([
    "node -e 'console.log(p",
    "python - <<'EOF'\nimpor",
    "./configure && make",
    "./scripts/check.sh --a",
    "bash scripts/check.sh",
    'npm run dev > "$TMPDIR',
    "pkill -f vite",
    "some-tool-nobody-knows",
  ]);
});

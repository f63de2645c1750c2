import { appendFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OutputLog } from "../../src/runner/output-log.js";
import { sanitizeOutput, sanitizeUnfinished } from "../../src/runner/output-sanitizer.js";
import { createMask } from "../../src/text/mask.js";
import { renderTerminalOutput } from "../../src/text/terminal.js";
import { createWorld } from "../support/world.js";

test.each([
  ["\x1b[1;31mred\x1b[0m and \x1b[38:2::1:2:3mtrue\x1b[m", "red and true"],
  ["one\r\ntwo\r", "one\ntwo"],
  ["10%\r55%\r100%", "100%"],
  ["abcdef\rXY", "XYcdef"],
  ["fetching all\r\x1b[Kdone", "done"],
  ["fetching all\x1b[2K\x1b[1Gdone", "done"],
  ["abcdef\x1b[3D\x1b[1K", "    ef"],
  ["a\x1b[2Cb", "a  b"],
  ["|\b/\b-\b✓ 😀\x07", "✓ 😀"],
  ["\x1b]0;a title\x07\x1b]8;;https://x.example\x1b\\link\x1b]8;;\x1b\\", "link"],
  ["kept\n\x1b[2J\x1b[H\x1b[1Aalso kept", "kept\nalso kept"],
  ["cut \x1b[3", "cut "],
  ["\tplain \u202e", "\tplain \u202e"],
])("%j shows as %j", (printed, shown) => {
  expect(renderTerminalOutput(printed)).toBe(shown);
});

test("a huge line with colours keeps its end, and jumps of the cursor cannot fill the memory", () => {
  expect(renderTerminalOutput(`${"x".repeat(3_000_000)}\x1b[31m error\r`).slice(-8)).toBe("xx error");
  expect(renderTerminalOutput(`${"\x1b[999999999C".repeat(10_000)}x`).length).toBeLessThan(200_000);
});

test("no part of a secret shows, whether it is overwritten, coloured or half written", () => {
  const secret = "s3cret-of-some-length";
  const mask = createMask([secret]);
  expect(sanitizeOutput(`${secret}\rok`, mask)).toBe("okecret]");
  expect(sanitizeOutput(secret.replace("some", "\x1b[31msome\x1b[m"), mask)).toBe("[secret]");
  expect(sanitizeUnfinished(`is ${secret.slice(0, -1)}`, [secret])).toBe("is \r");
  expect(sanitizeUnfinished(`is ${secret}, it says`, [secret])).toBe("is [secret], it says\r");
});

test("the log keeps the last 15 to 16 megabytes, and a reader's offset outlasts the rotation", () => {
  const { project } = createWorld();
  const [writer, reader] = [new OutputLog(project), new OutputLog(project)];
  const lineOf = (number) => `${number} ${"é".repeat(500)}`;
  let offset = 0;
  for (let first = 0; first < 17_500; first += 100) {
    const lines = Array.from({ length: 100 }, (_, index) => lineOf(first + index));
    for (const line of lines) writer.append(line);
    const piece = reader.readAfter(offset, 128_000);
    expect(piece).toMatchObject({ lines, hasGap: false });
    offset = piece.offset;
  }
  const bytes = readdirSync(project).reduce((sum, name) => sum + statSync(join(project, name)).size, 0);
  expect(Math.floor(bytes / 1e6)).toBe(15);
  expect(reader.readAfter(0, 1500)).toMatchObject({ lines: [lineOf(17_499)], hasGap: true, offset });
});

test("an unfinished line is shown until the next takes its place, and so is one that a crash cut short", () => {
  const { project } = createWorld();
  const log = new OutputLog(project);
  for (const line of ["first", "10%\r", "50%\r"]) log.append(line);
  const piece = log.readAfter(0, 1000);
  expect([piece.lines, piece.unfinished, log.read()]).toEqual([["first"], "50%", ["first", "50%"]]);
  expect(log.readAfter(piece.offset, 1000)).toEqual({ ...piece, lines: [] });
  log.append("100%");
  appendFileSync(join(project, "output.log"), "torn");
  expect(log.readAfter(piece.offset, 1000)).toMatchObject({ lines: ["100%"], unfinished: "torn" });
});

test("a failed verify's output and a command's error reach the log as plain text", async () => {
  const world = createWorld();
  const behave = ({ verify }) => {
    if (!verify) return {};
    console.error(`\x1b[31mIt said ${JSON.stringify(verify.output)}\x1b[0m`);
    process.exit(3);
  };
  world.rules(world.script(behave), { verify: String.raw`printf '1%%\r\033[31m2 failed\033[0m'; exit 1` });
  await world.cli(["emit", "go"]);
  expect((await world.json("tasks"))[0].reason).toMatch(/code 3: It said "2 failed\\n"$/);
});

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { createWorld } from "../support/world.js";

const below = (command, path = []) =>
  command.commands.flatMap((sub) => [[[...path, sub.name()].join(" "), sub], ...below(sub, [...path, sub.name()])]);

test.each([
  ["help run", /^Usage: autoloop run /],
  ["goal todo v2 Port the client", /Put text with spaces in quotes/],
  ["answer c1 the blue one", /in quotes, after --text/],
  ["answer", /argument 'card'\nAdd --help/],
])("`%s` gets the advice that fits", async (line, advice) => {
  const { stdout, stderr } = await createWorld().cli(line.split(" "));
  expect(stdout + stderr).toMatch(advice);
});

test.each(below(createProgram(async () => {})))(
  "the help of %s has an example, which parses",
  async (path, command) => {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const examples = Array.from(
      help.split(/^Examples?:$/m)[1]?.matchAll(/^ {2}autoloop (.*)$/gm) ?? [],
      ([, line]) => line,
    );
    expect(examples).not.toEqual([]);

    for (const example of examples) {
      // A real shell splits it, without what it redirects to.
      const script = `printf '%s\\0' ${example.replace(/ [>|] [^']*$/, "")}`;
      const words = execFileSync("/bin/sh", ["-fc", script], { encoding: "utf8" }).split("\0").slice(0, -1);
      let runs = 0;
      await createProgram(async () => void (runs += 1)).parseAsync(words, { from: "user" });
      expect([runs, words.slice(0, path.split(" ").length).join(" ")]).toEqual([1, path]);
    }
  },
);

test("the help begins with the eight commands that a newcomer needs, and lists every command once", () => {
  const program = createProgram(async () => {});
  const groups = program
    .helpInformation()
    .split("\n\n")
    .slice(3)
    .map((group) => [group.split("\n")[0], Array.from(group.matchAll(/^ {2}([\w-]+)/gm), ([, name]) => name)]);
  expect(groups[0]).toEqual(["Start here:", ["do", "status", "answer", "show", "say", "diff", "take", "add"]]);
  expect(groups.flatMap(([, names]) => names).toSorted()).toEqual(
    [...program.commands.map((each) => each.name()), "help"].toSorted(),
  );
});

import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { createProgram } from "../src/cli/program.js";
import { compileFiles } from "../src/config/compile.js";
import { ruleSchema } from "../src/config/schema.js";
import { defaultsPage } from "../src/gate/defaults/page.js";
import { createWorld, ROOT } from "./support/world.js";

const pages = [
  "README.md",
  "INSTALL.md",
  "SECURITY.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(ROOT, page), "utf8");
const blocks = (language) =>
  pages.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map(([, code]) => [page, code]),
  );

test.each(blocks("json"))("the rules in %s are valid (%#)", (_, code) => {
  const world = createWorld();
  expect(compileFiles([world.write(join(world.home, "rules.json"), code)]).problems).toBeUndefined();
});

test.each(blocks("js"))("the program in %s prints what its comments say (%#)", async (_, code) => {
  const world = createWorld();
  mkdirSync(join(world.project, "node_modules"));
  symlinkSync(ROOT, join(world.project, "node_modules/autoloop"));
  const file = world.write(join(world.project, "example.mjs"), code);
  const { stdout } = await execa(process.execPath, [file], { cwd: world.project, env: world.env, extendEnv: false });
  expect(stdout.split("\n")).toEqual([...code.matchAll(/console\.log\(.*\/\/ (.*)/g)].map(([, line]) => line));
});

test("every command, option and rule key is documented", () => {
  const words = createProgram(async () => {}).commands.flatMap((command) => [
    `\`${command.name()}`,
    ...command.options.map(({ long }) => long),
  ]);
  expect(words.filter((word) => !read("docs/commands.md").includes(word))).toEqual([]);
  expect(Object.keys(ruleSchema.shape).filter((key) => !read("docs/rules.md").includes(`\`${key}`))).toEqual([]);
});

test.each(pages)("the links in %s lead somewhere", (page) => {
  const broken = [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, path, anchor]) => {
    const target = path === "" ? page : join(dirname(page), path);
    if (!existsSync(join(ROOT, target))) return true;
    const slug = ([, heading]) =>
      heading
        .toLowerCase()
        .replaceAll(/[^\w -]/g, "")
        .replaceAll(" ", "-");
    return anchor && !Array.from(read(target).matchAll(/^#+ (.*)$/gm), slug).includes(anchor);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the gate's defaults in the docs are the ones in force (`npm run generate`)", () => {
  expect(read("docs/gate-defaults.md")).toBe(defaultsPage());
});

import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { REFERENCES, skillReferences } from "../scripts/skill-references.mjs";
import { createProgram } from "../src/cli/program.js";
import { compileFiles } from "../src/config/compile.js";
import { ruleSchema } from "../src/config/schema.js";
import { addPlugin } from "../src/operations/plugins.js";
import { Home } from "../src/system/home.js";
import { defaultsPage } from "../scripts/gate-defaults-page.js";
import { blocks, brokenLinks, pages, read } from "./support/pages.js";
import { LINEAR } from "./support/plugins.js";
import { createWorld, ROOT } from "./support/world.js";

test.each(blocks("json"))("the rules in %s are valid (%#)", async (_, code) => {
  const world = createWorld();
  const home = new Home(world.home);
  if (code.includes('"use": "linear"')) await addPlugin(home, LINEAR, new AbortController().signal);
  expect(compileFiles([world.write(join(world.home, "rules.json"), code)], undefined, home).problems).toBeUndefined();
});

test.each(blocks("js"))("the program in %s prints what its comments say (%#)", async (_, code) => {
  const world = createWorld();
  mkdirSync(join(world.project, "node_modules"));
  symlinkSync(ROOT, join(world.project, "node_modules/autoloop"));
  // These tests also run where there is no sandbox.
  const program = code.replaceAll("runLoop({", 'runLoop({ sandbox: "auto",');
  const file = world.write(join(world.project, "example.mjs"), program);
  const { stdout } = await execa(process.execPath, [file], { cwd: world.project, env: world.env, extendEnv: false });
  expect(stdout.split("\n")).toEqual([...code.matchAll(/console\.log\(.*\/\/ (.*)/g)].map(([, line]) => line));
});

test("the adapters in CONTRIBUTING.md compile where they say that they belong", async () => {
  const world = createWorld();
  const files = blocks("ts", ["CONTRIBUTING.md"]).map(([, code]) =>
    world.write(join(world.project, /^\/\/ (\S+)/.exec(code)[1]), code),
  );
  symlinkSync(join(ROOT, "node_modules"), join(world.project, "node_modules"));
  world.write(join(world.project, "package.json"), { type: "module" });
  const compilerOptions = { noEmit: true, rootDir: "/", rootDirs: [join(ROOT, "src"), "src"] };
  world.write(join(world.project, "tsconfig.json"), {
    extends: join(ROOT, "tsconfig.json"),
    compilerOptions,
    include: files,
  });
  const { stdout } = await execa(join(ROOT, "node_modules/.bin/tsc"), { cwd: world.project, reject: false });
  expect([files.length, stdout]).toEqual([3, ""]);
});

test("the plugins in the docs and in examples/ compile against the types of `autoloop/plugin`", async () => {
  const world = createWorld();
  const files = blocks("mjs", ["docs/plugins.md"]).map(([, code], n) =>
    world.write(join(world.project, `${n}.mjs`), code),
  );
  mkdirSync(join(world.project, "node_modules"));
  symlinkSync(ROOT, join(world.project, "node_modules/autoloop"));
  const typeRoots = [join(ROOT, "node_modules/@types")];
  const compilerOptions = { noEmit: true, rootDir: "/", checkJs: true, noImplicitAny: false, typeRoots };
  const config = { extends: join(ROOT, "tsconfig.json"), compilerOptions, include: [...files, "linear"] };
  cpSync(LINEAR, join(world.project, "linear"), { recursive: true });
  world.write(join(world.project, "tsconfig.json"), config);
  const { stdout } = await execa(join(ROOT, "node_modules/.bin/tsc"), { cwd: world.project, reject: false });
  expect([files.length, stdout]).toEqual([3, ""]);
});

test("the lines that the example in CONTRIBUTING.md changes or builds on are in the source", () => {
  const changes = blocks("diff", ["CONTRIBUTING.md"]).flatMap(([, code]) => code.split(/^\+\+\+ /m).slice(1));
  const missing = changes.flatMap((change) => {
    const [file, ...lines] = change.split("\n");
    return lines.filter((line) => /^[ -]/.test(line) && !read(file).split("\n").includes(line.slice(1)));
  });
  expect([changes.length, missing]).toEqual([7, []]);
});

test("every file that the guides name exists", () => {
  const named = (page, folder) =>
    [...read(page).matchAll(/`([\w./-]+(?:\.ts|\.mjs|\/))`/g)].map(([, path]) => [path, `${folder}/${path}`]);
  const paths = [...named("docs/architecture.md", "src"), ...named("CONTRIBUTING.md", "test/system")];
  expect(paths.filter((places) => !places.some((path) => existsSync(join(ROOT, path))))).toEqual([]);
});

/** Whether the text has the name as a whole, so that `--all` is not found in `--allow`, nor `run` in `runner`. */
const names = (text, name, before = "(?<![\\w-])") => new RegExp(`${before}${name}(?![\\w-])`).test(text);

test("a name is not found as a part of a longer one", () => {
  const found = ["--all", "--allow", "run", "runner"].filter((name) => names("`runner --allow`", name));
  expect(found).toEqual(["--allow", "runner"]);
});

function undocumented(commands, text, before) {
  return commands.flatMap((command) => [
    ...(names(text, command.name(), before) ? [] : [command.name()]),
    ...command.options.flatMap(({ long }) => (names(text, long) ? [] : `${command.name()} ${long}`)),
  ]);
}

test("every command, option and rule key is documented", () => {
  expect(undocumented(createProgram(async () => {}).commands, read("docs/commands.md"), "`")).toEqual([]);
  expect(Object.keys(ruleSchema.shape).filter((key) => !names(read("docs/rules.md"), key, "`"))).toEqual([]);
});

test("every subcommand and option of `goal` is documented", () => {
  const { commands } = createProgram(async () => {}).commands.find((command) => command.name() === "goal");
  expect(undocumented(commands, read("docs/commands.md") + read("docs/goals.md"), "`(goal )?")).toEqual([]);
});

test.each(pages)("the links in %s lead somewhere", (page) => {
  expect(brokenLinks(ROOT, page)).toEqual([]);
});

test("the gate's defaults in the docs are the ones in force (`npm run generate`)", () => {
  expect(read("docs/gate-defaults.md")).toBe(defaultsPage());
});

test("the skill's references are made from the docs as they are, and there are no others (`npm run generate`)", () => {
  const expected = skillReferences(ROOT);
  expect(new Set(readdirSync(join(ROOT, REFERENCES)))).toEqual(new Set(expected.keys()));
  expect([...expected].flatMap(([name, text]) => (read(`${REFERENCES}/${name}`) === text ? [] : name))).toEqual([]);
});

test("a new page becomes a reference, without its images or its links to what is not installed", () => {
  const world = createWorld();
  const code = "`[a](../b)`\n\n```js\n## no heading\nlist[0](../x)\n```\n";
  const links =
    "[Up](../SECURITY.md#threat-model), [`self`](./new.md#part), [one](../rules/a.json), [web](https://a.example).";
  world.write(join(world.project, "docs/new.md"), `# New\n\n![A picture](a.png)\n\n## Part\n\n${links}\n\n${code}`);
  world.write(join(world.project, "rules/a.json"), "[]\n");
  const references = skillReferences(world.project);
  expect(references.get("new.md")).toContain(
    `# New\n\n## Part\n\nUp (\`SECURITY.md\` in autoloop's repository), [\`self\`](new.md#part), [one](example-rules.md), [web](https://a.example).\n\n${code}`,
  );
  expect(references.get("index.md")).toContain("- [New](new.md): Part\n");
});

test("the skill is short, and says when to use it", () => {
  const skill = read("skills/autoloop/SKILL.md");
  expect(skill).toMatch(/^---\nname: autoloop\ndescription: .{100,1024}\n---\n/);
  expect(skill.split("\n").length).toBeLessThan(105);
});

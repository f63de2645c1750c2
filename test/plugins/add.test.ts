import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compileValue } from "../../src/config/compile.js";
import { Secrets } from "../../src/config/secrets.js";
import { findPlacement, machineWithoutFunctions } from "../../src/hub/machine/machine.js";
import { addPlugin, listPlugins, removePlugin } from "../../src/operations/plugins.js";
import { parseSpec } from "../../src/plugins/install/spec.js";
import { Home } from "../../src/system/home.js";
import { editedPlugin, pluginFile, tokenPlugin } from "../support/plugins.js";
import { createWorld } from "../support/world.js";

const { signal } = new AbortController();

function setUp() {
  const world = createWorld();
  const home = new Home(world.home);
  return {
    world,
    home,
    add: (spec, stop = signal) => addPlugin(home, spec, stop),
    file: (source, name = "tracker.mjs") => world.write(join(world.root, name), source),
    state: () => [readFileSync(home.path("plugins.json"), "utf8"), readdirSync(home.path("plugins"))],
    problems: (rules) => compileValue(rules, [], home).problems?.map(({ message }) => message),
  };
}

test.each([
  ["hooks.js@latest", { from: "registry" }],
  ["left-pad", { from: "registry" }],
  ["@acme/hooks@^1.2", { from: "registry" }],
  ["github:acme/hooks#v1", { from: "git", url: "https://github.com/acme/hooks", ref: "v1" }],
  ["git@example.com:acme/hooks.git", { from: "git", url: "git@example.com:acme/hooks.git" }],
  ["git+https://ann:pw@example.com/a", { url: "https://ann:pw@example.com/a", spec: "git+https://example.com/a" }],
  ["examples/linear-plugin", { from: "path" }],
])("%s is understood", (given, spec) => {
  expect(parseSpec(given)).toMatchObject(spec);
});

test.each([
  ["autoloop@1", "somebody else's"],
  ["x@npm:autoloop", "not a package's name"],
  ["x@github:acme/hooks", "not a package's name"],
  ["x@a.tgz", "does not exist"],
  ["@acme/..", "not a package's name"],
  ["--registry=x", "not a package's name"],
  ["https://example.com/a.tgz", "not a package's name"],
  ["git+file:///a#--force", "no branch"],
  ["acme/hooks", "does not exist"],
  ["misspelt.js", "does not exist"],
  ["examples", "Write ./examples"],
])("%s is refused", (given, words) => {
  expect(() => parseSpec(given)).toThrow(words);
});

test("an add that fails or is interrupted leaves the home as it was", async () => {
  const { world, add, file, state } = setUp();
  await add(file(tokenPlugin()));
  const before = state();
  const folder = (manifest) => {
    world.write(join(world.root, "pack/index.mjs"), tokenPlugin({ use: "other" }));
    return join(world.write(join(world.root, "pack/package.json"), { name: "pack", ...manifest }), "..");
  };
  const pager = (...edit) => editedPlugin(world, "pager.cjs", edit);
  const cases = [
    [() => file(tokenPlugin({ top: 'throw new Error("boom");' })), "not added: boom"],
    [() => file(tokenPlugin({ top: "await 1;" })), "await outside a function"],
    [() => file(tokenPlugin({ top: 'import "absent";' })), "absent"],
    [() => file("export default {};"), "default export"],
    [() => file(tokenPlugin({ use: "github" })), "is built in"],
    [() => file(tokenPlugin({ use: "../up" })), "lower-case letters"],
    [() => file(tokenPlugin(), "rival.mjs"), 'belongs to the plugin "tracker"'],
    [() => file(tokenPlugin(), "autoloop.mjs"), "somebody else's"],
    [() => file("", "notes.txt"), "must end in"],
    [() => pager('"pager"', '"desktop"'), "is built in"],
    [() => pager("apiVersion: 1", "apiVersion: 2"), "Upgrade autoloop"],
    [() => pager('["url"]', '["ulr"]'), "not among the settings"],
    [() => pager("url: z.url()", "url: z.url(), env: z.string()"), "autoloop's own"],
    [() => pager("connect:", "konnect:"), "connect"],
    [() => folder({ name: "../../up", main: "index.mjs" }), "cannot be a plugin's name"],
    [() => folder({ exports: "../../../../../tracker.mjs" }), "not in its package"],
    [() => folder({ main: "dist/index.js" }), "runs no build script"],
    [() => folder({ main: "index.mjs", dependencies: { a: "github:acme/a" } }), "not from the registry"],
    [() => folder({ main: "index.mjs", dependencies: { a: "npm:autoloop@1" } }), "not from the registry"],
    [() => world.project, "no package.json"],
  ];
  for (const [spec, words] of cases) await expect(add(spec()), words).rejects.toThrow(words);
  await expect(add(pluginFile("pager.cjs"), AbortSignal.abort())).rejects.toThrow("Interrupted");
  expect(state()).toEqual(before);
});

test("a path is copied and pinned: an edit shows in the list, and counts once it is added again", async () => {
  const { home, add, file, problems } = setUp();
  const { plugin } = await add(file(tokenPlugin()));
  const path = file(tokenPlugin({ use: "renamed" }));
  const sources = (use, more = {}) => ({ sources: { it: { use, key: "env:KEY", ...more } } });
  expect(listPlugins(home)).toMatchObject([{ name: "tracker", pin: plugin.pin, state: "edited" }]);
  expect(problems(sources("renamed"))).toEqual([expect.stringContaining("names no known kind")]);
  expect(problems(sources("tracker", { depth: "deep" }))).toEqual([expect.stringContaining('"depth" must be')]);
  expect(problems(sources("traker"))).toEqual([expect.stringContaining('Did you mean "tracker"')]);

  expect((await add(path)).replaced).toMatchObject({ pin: plugin.pin });
  expect(listPlugins(home)).toMatchObject([{ state: "ok", kinds: [{ seam: "source", use: "renamed" }] }]);
  expect(readdirSync(home.path("plugins"))).toHaveLength(1);
  // A kind that has gone leaves the rules valid, and its secret stays out of them.
  const { ruleSet } = compileValue(sources("tracker", { key: "written-in" }), [], home);
  expect(JSON.stringify(ruleSet)).not.toContain("written-in");
  expect(problems(sources("tracker", { kye: "written-in" }))).toHaveLength(1);
});

test("a scoped package is added without its links, and no name deletes outside the plugins' folder", async () => {
  const { world, home, add, state } = setUp();
  const manifest = { name: "@acme/hooks", exports: { ".": { types: "./a.d.ts", import: "./a.mjs" } } };
  world.write(join(world.project, "package.json"), { ...manifest, peerDependencies: { autoloop: "*" } });
  world.write(join(world.project, "a.mjs"), tokenPlugin());
  symlinkSync(world.root, join(world.project, "up"));
  const [{ plugin }] = await Promise.all([add(world.project), add(pluginFile("pager.cjs"))]);
  expect(listPlugins(home)).toHaveLength(2);
  expect(readdirSync(home.path("plugins", plugin.folder))).toEqual(["a.mjs", "node_modules", "package.json"]);
  await expect(removePlugin(home, "..", signal)).rejects.toThrow('no plugin ".."');
  await removePlugin(home, "@acme/hooks", signal);
  expect(state()[1]).toHaveLength(1);

  const catalogue = JSON.parse(state()[0]);
  world.write(home.path("plugins.json"), {
    ...catalogue,
    plugins: [{ ...catalogue.plugins[0], folder: "../../project" }],
  });
  await expect(removePlugin(home, "pager", signal)).rejects.toThrow("plugins.json");
  expect([existsSync(world.project), state()[1].length]).toEqual([true, 1]);
});

test("a machine without an agent's plugin, such as a worker, refuses the round and says why", async () => {
  const { world, home, add } = setUp();
  await add(pluginFile("quill.mjs"));
  const agents = { it: { use: "quill", program: "true", licence: "env:PATH" } };
  const rules = [{ name: "work", when: { source: "cli" }, to: "it", cwd: world.project, prompt: "Work." }];
  const [rule] = compileValue({ agents, rules }, [], home).ruleSet.rules;
  const place = (on) => findPlacement(machineWithoutFunctions(new Secrets(on)), rule);
  expect(place(home)).toMatchObject({ directory: world.project });
  expect(place(new Home(world.root)).lack).toEqual({
    what: "plugin",
    name: 'no plugin on this machine has "quill" agents. Add it with `autoloop plugin add`',
  });
});

test("on Windows the command line stops at once, and points to WSL2", async () => {
  const world = createWorld();
  const windows = world.write(
    join(world.root, "win.cjs"),
    'Object.defineProperty(process, "platform", { value: "win32" });',
  );
  const result = await world.cli(["status"], { env: { ...world.env, NODE_OPTIONS: `--require ${windows}` } });
  expect(result).toMatchObject({ exitCode: 1, stdout: "", stderr: expect.stringContaining("WSL2") });
  expect(existsSync(world.home)).toBe(false);
});

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { editedPlugin, LINEAR, pluginFile, tokenPlugin } from "../support/plugins.js";
import { fakeServer } from "../support/servers.js";
import { createWorld, post, SECRET } from "../support/world.js";

const folderOf = (world, name) => {
  const { plugins } = JSON.parse(readFileSync(join(world.home, "plugins.json"), "utf8"));
  return join(world.home, "plugins", plugins.find((plugin) => plugin.name === name).folder);
};
const titles = async (world) => (await world.json("cards")).map(({ title }) => title);
const states = async (world) => (await world.json("tasks")).map(({ state }) => state);

test("a source, a poller, an agent and a channel pass their suites, and broken ones fail", async () => {
  const world = createWorld();
  const failures = async (path) => {
    const { stdout, stderr, exitCode } = await world.cli(["plugin", "test", path, "--json"]);
    expect(stdout, stderr).toContain("results");
    const failed = JSON.parse(stdout).results.flatMap(({ error }) => error ?? []);
    expect(exitCode).toBe(failed.length > 0 ? 1 : 0);
    return failed.join("\n");
  };
  for (const path of [LINEAR, ...["quill.mjs", "pager.cjs", "feed.mjs"].map(pluginFile)])
    expect(await failures(path)).toBe("");

  const broken = (name, ...edits) => failures(editedPlugin(world, name, ...edits));
  expect(await broken("quill.mjs", ["exitCode !== 0", "false"])).toBe('The round ended as "done".');
  expect(await broken("pager.cjs", ["} });", "} }).catch(() => {});"])).toContain("status 503 does not fail");
  expect(await broken("feed.mjs", ["key: item.id, ", ""])).toContain("has no key");
  expect(await failures(world.write(join(world.root, "bare.mjs"), tokenPlugin()))).toContain('no "sample"');
  for (const name of ["package.json", "sample.js", "index.js"]) {
    const lax = readFileSync(join(LINEAR, name), "utf8").replace("findSignatureError(headers, body) ?? ", "");
    world.write(join(world.project, name), lax.replace("REPLAY_WINDOW_MS = 60_000", "REPLAY_WINDOW_MS = 1e9"));
  }
  expect(await failures(world.project)).toMatch(/for the proof undefined should be 401.*ms from now should be 401/s);
  expect(existsSync(world.home)).toBe(false);
});

test("no script of a package, a dependency or a git repository runs, and npm never asks for `autoloop`", async () => {
  const world = createWorld();
  const ran = join(world.root, "ran");
  const scripts = Object.fromEntries(
    ["preinstall", "postinstall", "prepare", "prepack"].map((name) => [name, `touch ${ran}`]),
  );
  const wants = {
    version: "1.0.0",
    scripts,
    dependencies: { autoloop: "^0.1.0" },
    peerDependencies: { autoloop: "*" },
  };
  const top = 'import helper from "helper"; if (helper !== z) throw new Error("two APIs");';
  const packages = {
    helper: [{ ...wants, name: "helper" }, 'module.exports = require("autoloop/plugin").z;'],
    tracker: [
      { ...wants, name: "tracker", type: "module", dependencies: { helper: "^1", autoloop: "1" } },
      tokenPlugin({ top }),
    ],
  };
  const [asked, files] = [[], new Map()];
  const registry = createServer((request, response) => {
    asked.push(request.url);
    response.writeHead(files.has(request.url) ? 200 : 404).end(files.get(request.url) ?? "{}");
  });
  await new Promise((resolve) => registry.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => registry.close().closeAllConnections());
  const url = (world.env.npm_config_registry = `http://127.0.0.1:${registry.address().port}`);
  const integrities = {};
  for (const [name, [manifest, source]] of Object.entries(packages)) {
    world.write(join(world.root, name, "package/package.json"), manifest);
    world.write(join(world.root, name, "package/index.js"), source);
    const { stdout: tarball } = await execa("tar", ["-cz", "package"], {
      cwd: join(world.root, name),
      encoding: "buffer",
      stripFinalNewline: false,
    });
    integrities[name] = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    const versions = {
      "1.0.0": { ...manifest, dist: { tarball: `${url}/${name}.tgz`, integrity: integrities[name] } },
    };
    files.set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions }));
    files.set(`/${name}.tgz`, tarball);
  }

  expect(await world.json("plugin", "add", "tracker")).toMatchObject({ version: "1.0.0", pin: integrities.tracker });
  expect(readFileSync(join(folderOf(world, "tracker"), "package-lock.json"), "utf8")).toContain(integrities.helper);
  const [manifest, source] = packages.tracker;
  world.initGit({ "package.json": { ...manifest, devDependencies: { absent: "1" } }, "index.js": source });
  const commit = world.git("rev-parse", "HEAD");
  world.git("tag", "v1");
  world.git("commit", "--allow-empty", "-m", "Later");
  expect(await world.json("plugin", "add", `git+file://${world.project}#v1`)).toMatchObject({ pin: commit });

  expect(await world.cli(["plugin", "add", "absent"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("404"),
  });
  expect(await world.json("plugin", "list")).toMatchObject([{ name: "tracker", pin: commit, state: "ok" }]);
  expect(readdirSync(join(world.home, "plugins"))).toHaveLength(1);
  expect([existsSync(ran), asked.filter((path) => path.includes("autoloop"))]).toEqual([false, []]);
});

test("`serve` takes up a plugin's source; a throw, a late error or a removal holds only that, until it is mended", async () => {
  const world = createWorld();
  const [file, loads] = [join(world.root, "tracker.mjs"), join(world.root, "loads")];
  const top = `import { appendFileSync } from "node:fs"; appendFileSync("${loads}", "x"); setInterval(() => {}, 1000);`;
  const body = `const data = readJson(request);
    if (data.throws) throw new Error("bad key " + key);
    if (data.late) setTimeout(() => Promise.reject(new Error("late " + key)));
    return [{ type: "poke", data }];`;
  world.write(file, tokenPlugin({ top, body }));
  const agent = world.script(() => ({ summary: "Done" }));
  const plain = { use: "webhook", token: SECRET };
  world.rules(agent, {}, { sources: { plain } });
  const server = await world.serve();
  const send = async (data, source = "it") =>
    (
      await post(`${server.url}/hooks/${source}`, {
        headers: { authorization: `Bearer ${SECRET}` },
        body: JSON.stringify(data),
      })
    ).status;
  const declare = (more = {}) =>
    world.rules(
      agent,
      { when: { source: "it" } },
      { sources: { plain, it: { use: "tracker", key: SECRET }, ...more } },
    );

  // The rules name the kind before its plugin is there.
  declare();
  await expect.poll(() => titles(world)).toHaveLength(1);
  await world.ok("plugin", "add", file);
  await expect.poll(() => send({})).toBe(202);
  await expect.poll(() => states(world)).toEqual(["done"]);

  const NOTICE = ['Plugin "tracker" is not working'];
  for (const [data, status, words] of [
    [{ throws: true }, 503, "bad key [secret]"],
    [{ late: true }, 202, "late [secret]"],
  ]) {
    expect(await send(data)).toBe(status);
    await expect
      .poll(() => world.json("cards"))
      .toMatchObject([{ title: NOTICE[0], text: expect.stringContaining(words) }]);
    expect(await send({})).toBe(202);
    await expect.poll(() => titles(world)).toEqual([]);
  }

  const before = readFileSync(loads, "utf8");
  for (const command of ["status", "tasks", "plugin list", "emit poke --no-wait"])
    await world.ok(...command.split(" "));
  expect(readFileSync(loads, "utf8")).toBe(before);

  expect(await world.json("plugin", "remove", "tracker")).toEqual({ removed: "tracker", held: ["it"] });
  await expect.poll(() => titles(world)).toEqual(NOTICE);
  expect([await send({}), await send({}, "plain")]).toEqual([503, 202]);
  declare({ later: plain });
  await expect.poll(() => send({}, "later")).toBe(202);
  expect((await world.json("check")).warnings).toEqual([
    expect.stringContaining('no plugin on this machine has "tracker"'),
  ]);

  await world.ok("plugin", "add", file);
  await expect.poll(() => titles(world)).toEqual([]);
  expect(await send({})).toBe(202);
  expect(world.logBytes() + server.output).not.toContain(SECRET);
});

test("a plugin's agent and channel work, wait while their plugins are broken, and survive a restore", async () => {
  const world = createWorld({ env: { SEAT: "a-licence-in-a-variable" } });
  const pages = [];
  const service = await fakeServer(({ text }) => (pages.push(text), [200, {}]));
  const flag = join(world.root, "broken");
  const fragile = `import { existsSync } from "node:fs"; if (existsSync("${flag}")) throw new Error("no driver");\nexport default`;
  await world.ok("plugin", "add", editedPlugin(world, "quill.mjs", ["export default", fragile]));
  await world.ok("plugin", "add", pluginFile("pager.cjs"));
  const plant = `touch ${join(world.home, "plugins/planted")}; echo '{}' > ${join(world.home, "plugins.json")}`;
  const program = ["sh", "-c", `cat >/dev/null; (${plant}) 2>/dev/null; echo "I have $QUILL_LICENCE."`];
  const channels = { phone: { use: "pager", url: `${service.url}/a-secret-address-of-the-pager` } };
  world.rules({ use: "quill", program, licence: "env:SEAT" }, { access: "full" }, { channels });

  await world.ok("emit", "poke");
  expect(await world.json("tasks")).toMatchObject([{ state: "done", summary: "I have [secret]." }]);
  expect(readdirSync(join(world.home, "plugins"))).not.toContain("planted");
  const inRound = { ...world.env, AUTOLOOP_CONTEXT: join(world.home, "rounds/r1/context.json") };
  for (const args of [
    ["add", LINEAR],
    ["remove", "pager"],
    ["test", LINEAR],
  ])
    expect((await world.cli(["plugin", ...args], { env: inRound })).stderr).toContain("An agent may not");

  world.write(flag, "");
  const pager = folderOf(world, "pager");
  renameSync(pager, `${pager}-moved`);
  await world.cli(["emit", "poke"]);
  expect((await states(world)).toSorted()).toEqual(["done", "queued"]);
  expect(await world.json("cards")).toMatchObject([{ text: expect.stringContaining("no driver") }]);
  expect((await world.json("check")).warnings.join("\n")).toMatch(/"pager" are gone.*no driver/s);
  const { findings } = JSON.parse((await world.cli(["doctor", "--json"])).stdout);
  expect(findings.filter(({ area }) => area === "plugins").map(({ level }) => level)).toEqual(["problem", "problem"]);
  expect(pages).toEqual([]);

  rmSync(flag);
  renameSync(`${pager}-moved`, pager);
  const { path } = await world.json("backup", join(world.root, "backup"));
  world.env.AUTOLOOP_HOME = join(world.userHome, "restored");
  await world.ok("restore", path);
  await world.ok("resume");
  await world.ok("notify", "Aubergine");
  await world.serve();
  await expect.poll(() => states(world)).toEqual(["done", "done"]);
  await expect.poll(() => pages.join()).toContain("Aubergine");
  expect(world.logBytes()).not.toMatch(/a-licence-in-a-variable|a-secret-address/);
});

test("only an approver's press in a plugin's channel answers, and an agent's plugin that hangs can be stopped", async () => {
  const world = createWorld();
  const source = `import { defineAgent, defineChannel, z } from "autoloop/plugin";
    let listener;
    const hangs = defineAgent({
      apiVersion: 1, use: "hangs", program: ["true"], settings: z.object({}),
      run: (round) => new Promise(() => round.progress("Hanging")),
    });
    const chat = defineChannel({
      apiVersion: 1, use: "chat", settings: z.object({}), answeredBy: "presser", rates: [],
      capabilities: { maxSize: 4000, sizeOf: (text) => text.length, maxButtons: 4 },
      connect: () => ({
        async send({ key, buttons }) {
          if (buttons.length === 2) setTimeout(async () => {
            await listener.onPress({ value: buttons[0].value, user: { id: "stranger" } });
            await listener.onPress({ value: buttons[1].value, user: { id: "ann" } });
          });
          return key;
        },
        answers: {
          key: "chat",
          listen: (given) => new Promise((resolve) => {
            (listener = given).onReady();
            given.signal.addEventListener("abort", resolve);
          }),
        },
      }),
    });
    export default [hangs, chat];`;
  await world.ok("plugin", "add", world.write(join(world.root, "both.js"), source));
  world.rules({ use: "hangs" }, {}, { channels: { team: { use: "chat", approvers: ["ann"] } } });
  const server = await world.serve();
  expect(await world.ok("ask", "Which?", "--option", "Blue", "--option", "Green")).toContain("Green");

  await world.ok("emit", "poke", "--no-wait");
  await expect.poll(() => world.ok("show", "t1")).toContain("Hanging");
  await world.ok("stop", "t1");
  await expect.poll(() => world.json("rounds")).toMatchObject([{ outcome: "stopped" }]);
  server.child.kill();
  expect((await server.child).exitCode).toBe(0);
});

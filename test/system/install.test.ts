import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { allowedEnvironment } from "../../src/system/environment.js";
import { startTemporal } from "../support/cluster.js";
import { linearRequest } from "../support/plugins.js";
import { createWorld, post, ROOT, SECRET } from "../support/world.js";

const TIMEOUT_MS = 600_000;
const SQLITE = join(ROOT, "node_modules/better-sqlite3");

/**
 * A user with a HOME and an npm prefix of their own. npm keeps its settings and its cache, so that it reaches the
 * same registry. Compiling SQLite takes two minutes each time, so the checkout's binding is offered to its installer
 * as a local prebuild, in place of the download that most users get.
 */
async function createInstaller() {
  const world = createWorld();
  const [prefix, prebuilds] = [join(world.root, "prefix"), join(world.root, "prebuilds")];
  const { version } = JSON.parse(readFileSync(join(SQLITE, "package.json"), "utf8"));
  const prebuild = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  for (const folder of [prebuilds, join(prefix, "lib")]) mkdirSync(folder, { recursive: true });
  await execa("tar", ["-czf", join(prebuilds, prebuild), "-C", SQLITE, "build/Release/better_sqlite3.node"]);

  const settings = ["userconfig", "globalconfig", "cache", "registry"].map(async (key) => [
    `npm_config_${key}`,
    (await execa("npm", ["config", "get", key])).stdout,
  ]);
  world.env.PATH = `${prefix}/bin:${world.env.PATH}`;
  const env = {
    ...allowedEnvironment(),
    ...world.env,
    ...Object.fromEntries(await Promise.all(settings)),
    npm_config_prefix: prefix,
    npm_config_prefer_offline: "true",
    npm_config_better_sqlite3_local_prebuilds: prebuilds,
  };
  const options = { cwd: world.project, extendEnv: false, all: true };
  return {
    world,
    prefix,
    sh: (line, more = {}) => execa("/bin/sh", ["-c", line], { ...options, env, ...more }),
    autoloop: (args, more = {}) => execa(join(prefix, "bin/autoloop"), args, { ...options, env: world.env, ...more }),
  };
}

/** The checkout's files as they are now, in a repository that has nothing built or installed. */
async function gitUrl(world, from = ROOT) {
  const folder = join(world.root, basename(from));
  const { stdout } = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: from,
  });
  for (const file of stdout.split("\0").filter((name) => name && existsSync(join(from, name))))
    cpSync(join(from, file), join(folder, file));
  const git = (...args) =>
    execa("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
      cwd: folder,
      env: world.env,
      extendEnv: false,
    });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Begin"]]) await git(...args);
  return `git+file://${folder}`;
}

async function expectToWork({ world, autoloop }) {
  expect((await autoloop(["try"])).stdout).toContain("autoloop answer c1 1");
  expect((await autoloop(["answer", "c1", "1"])).all).toContain("done");
  expect((await autoloop(["add", "morning-brief", "--set", "agent=claude"])).all).toContain("morning");

  const serve = autoloop(["serve", "--listen", "127.0.0.1:0"], { reject: false });
  const link = async () => (await autoloop(["open", "--json"], { reject: false })).stdout;
  await expect.poll(link).toContain("/login#");
  const { origin, hash } = new URL(JSON.parse(await link()).url);
  const login = await fetch(`${origin}/api/login`, {
    method: "POST",
    headers: { origin, "autoloop-ticket": hash.slice(1) },
  });
  const headers = { cookie: login.headers.get("set-cookie").split(";")[0], "autoloop-key": (await login.json()).key };
  const statuses = ["/", "/app.js", "/app.css", "/api/cards"].map(
    async (path) => (await fetch(origin + path, { headers })).status,
  );
  expect(await Promise.all(statuses)).toEqual([200, 200, 200, 200]);
  serve.kill();
  await serve;

  const { stdout: unit } = await autoloop(["service", "install", "--dry-run"]);
  expect(unit).toContain(`${world.root}/prefix/lib/node_modules/autoloop/dist/cli/main.js`);
}

/** The example plugin, from a git URL, takes a signed request and starts a task. */
async function expectExampleToWork({ world, autoloop }) {
  await autoloop(["plugin", "add", await gitUrl(world, join(ROOT, "examples/linear-plugin"))]);
  const sources = { linear: { use: "linear", secret: SECRET } };
  const agent = world.script(() => ({ summary: "Triaged" }));
  world.rules(agent, { when: { source: "linear", types: ["issue.create"] } }, { sources });
  const serve = autoloop(["serve", "--listen", "127.0.0.1:0"], { reject: false });
  let said = "";
  serve.all.on("data", (chunk) => (said += chunk));
  await expect.poll(() => said).toMatch(/listening on \S+\n/);
  expect((await post(`${/listening on (\S+)/.exec(said)[1]}/hooks/linear`, linearRequest())).status).toBe(200);
  const tasks = async () => JSON.parse((await autoloop(["tasks", "--json"])).stdout);
  await expect.poll(tasks).toContainEqual(expect.objectContaining({ subject: "ENG-7", state: "done" }));
  serve.kill();
  await serve;
}

test(
  "from `npm pack`: the package holds what it needs and no more, works, and is removed",
  { timeout: TIMEOUT_MS },
  async () => {
    const installer = await createInstaller();
    const { world, prefix, sh, autoloop } = installer;
    const [{ filename, files }] = JSON.parse(
      (await sh(`npm pack --json --pack-destination '${world.project}'`, { cwd: ROOT })).stdout,
    );
    const paths = files.map(({ path }) => path);
    const isWanted =
      /^(dist\/.*\.(js|js\.map|d\.ts|css)|dist\/(LICENSES\.txt|web\/icon-\d+\.png|cli\/package\.json|cli\/(runner|main).*\.cache)|(rules|templates|skills)\/.*|package\.json|README(\.zh-CN)?\.md|CHANGELOG\.md|LICENSE)$/;
    expect(paths.filter((path) => !isWanted.test(path))).toEqual([]);
    const { stdout: data } = await execa("git", ["ls-files", "rules", "templates", "skills"], { cwd: ROOT });
    expect(paths).toEqual(expect.arrayContaining(data.split("\n")));

    const named = readFileSync(join(ROOT, "INSTALL.md"), "utf8").match(/autoloop-[\d.]+tgz/g);
    expect(named).toEqual([filename, filename]);
    await sh(`npm install --global ./${filename}`);
    await expectToWork(installer);
    await expectExampleToWork(installer);

    // Only a worker needs Temporal's SDK, and the command that it prints is enough.
    const worker = ["worker", "--name", "one", "--allow", ".", "--temporal", (await startTemporal()).address];
    const lacking = (await autoloop(worker, { reject: false })).stderr;
    await sh(/`(npm install -g .*)`/.exec(lacking)[1]);
    const working = autoloop(worker, { reject: false });
    let said = "";
    working.all.on("data", (chunk) => (said += chunk));
    await expect.poll(() => said, { timeout: 90_000 }).toMatch(/working as|error/);
    working.kill();
    expect(await working).toMatchObject({ exitCode: 0, all: expect.stringContaining("working as one") });

    // What `--ignore-scripts` leaves, and an upgrade of Node is much like it.
    rmSync(join(prefix, "lib/node_modules/autoloop/node_modules/better-sqlite3/build"), { recursive: true });
    const { exitCode, stderr } = await autoloop(["status"], { reject: false });
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("SQLite's binding is missing")]);
    await sh(/`(.*npm rebuild.*)`/.exec(stderr)[1]);
    await autoloop(["status"]);

    await sh("npm uninstall --global autoloop @temporalio/client @temporalio/worker");
    expect(readdirSync(join(prefix, "bin"))).toEqual([]);
  },
);

test("from a git URL: the plain install is refused with the command that works", { timeout: TIMEOUT_MS }, async () => {
  const installer = await createInstaller();
  const { world, prefix, sh } = installer;
  const url = await gitUrl(world);
  let refused;
  // npm starts a second npm in the same folder, and may trip over it before it has run any script of ours.
  const attempt = async () => (refused = await sh(`npm install --global '${url}'`, { reject: false })).all;
  await expect.poll(attempt, { timeout: TIMEOUT_MS / 2 }).not.toMatch(/ENOTEMPTY|EEXIST/);
  expect(refused.exitCode).not.toBe(0);
  expect(
    readdirSync(prefix, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith("/autoloop")),
  ).toEqual([]);

  await sh(/npm pack '.*/.exec(refused.all)[0]);
  rmSync(join(world.root, basename(ROOT)), { recursive: true });
  await expectToWork(installer);
});

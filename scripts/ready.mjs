// Installs and builds whatever is missing or out of date, so that a fresh clone needs no other step.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

if (process.platform === "win32")
  fail("autoloop does not run on Windows itself. Install it inside WSL2, as INSTALL.md describes.");

const [major, minor] = process.versions.node.split(".").map(Number);
if (!(major > 22 || (major === 22 && minor >= 13) || (major === 20 && minor >= 19)))
  fail(`autoloop needs Node 20.19, or 22.13 or later, and this is ${process.version}.`);

// The npm that runs this script hands its own flags down, and `--global` or `--dry-run` would spoil ours.
const HERE = ["--include=dev", "--global=false", "--dry-run=false", "--no-audit", "--no-fund"];

if (process.argv.includes("--prepare")) prepare();
else installDependencies();

const sources = readdirSync(join(root, "src"), { recursive: true }).map((file) => join("src", file));
whenChanged(
  "dist",
  [
    ...sources,
    "scripts/ready.mjs",
    "scripts/bundle.mjs",
    "scripts/bundle-types.mjs",
    "scripts/icons.mjs",
    "scripts/source.mjs",
    "tsconfig.json",
    "package-lock.json",
  ],
  "",
  () => {
    rmSync(join(root, "dist"), { recursive: true, force: true });
    run(join(root, "node_modules/.bin/tsc"), ["--emitDeclarationOnly", "--outDir", "dist/types"], root);
    run(process.execPath, ["scripts/bundle-types.mjs"], root);
    run(process.execPath, ["scripts/bundle.mjs"], root);
    chmodSync(join(root, "dist/cli/main.js"), 0o755);
  },
);

if (process.argv.includes("--agents")) {
  const agents = "test/system/agents";
  whenChanged(`${agents}/node_modules`, [`${agents}/package-lock.json`], "", () => {
    console.error("Installing the pinned agent CLIs.");
    run("npm", ["ci", "--ignore-scripts"], join(root, agents));
  });
  const managers = "test/system/package-managers";
  whenChanged(`${managers}/node_modules`, [`${managers}/package-lock.json`], "", () => {
    console.error("Installing the pinned versions of pnpm and Yarn.");
    run("npm", ["ci", "--ignore-scripts", "--no-bin-links"], join(root, managers));
  });
  const descriptions = "test/system/api-descriptions";
  whenChanged(`${descriptions}/node_modules`, [`${descriptions}/package-lock.json`], "", () => {
    console.error("Installing GitHub's descriptions of its APIs.");
    run("npm", ["ci", "--ignore-scripts"], join(root, descriptions));
    // The package has 400 MB of variants beside the one file that is used.
    const variants = join(root, descriptions, "node_modules/@octokit/openapi/generated");
    for (const file of readdirSync(variants)) if (file !== "api.github.com.json") rmSync(join(variants, file));
  });
}

if (process.argv.includes("--peers")) {
  whenChanged("bench/peers/node_modules", ["bench/peers/package-lock.json"], "", () => {
    console.error("Installing the benchmarks' peers.");
    run("npm", ["ci", "--ignore-scripts"], join(root, "bench/peers"));
    // LangGraph then finds the same build of SQLite that autoloop has.
    rmSync(join(root, "bench/peers/node_modules/better-sqlite3"), { recursive: true });
  });
}

function installDependencies({ isDone = false } = {}) {
  // SQLite's binding is built for one Node version, so that counts as an input.
  whenChanged("node_modules", ["package-lock.json"], process.versions.modules, () => {
    if (isDone) return;
    console.error("Installing dependencies. If SQLite has to be compiled, this takes about two minutes.");
    run("npm", ["ci", ...HERE], root);
  });
}

/** npm runs this before it packs or links the clone, after it has installed in it, and on a clone of a git URL. */
function prepare() {
  const { env } = process;
  // Our own `npm ci` has called it, and the build follows.
  if (env.AUTOLOOP_READYING === root) process.exit(0);

  const isGlobal = env.npm_config_global === "true" || env.npm_config_location === "global";
  const isFetched = /[\\/]_cacache[\\/]tmp[\\/]git-clone/.test(root);
  // `--install-links` is no way round it: two npms then unpack into one folder, and whether that works is luck.
  if (isFetched && isGlobal) {
    const url = env["_PACOTE_NO_PREPARE_"]?.split("\n").at(-1) ?? "GIT_URL";
    const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    fail(
      "npm would report success and leave `autoloop` as a link to a temporary clone that it then deletes.\n" +
        "If autoloop was installed, npm has already removed it. Your home is untouched. Run this:\n" +
        `  npm pack '${url}' && npm install --global ./autoloop-${version}.tgz`,
    );
  }

  const has = (path) => existsSync(join(root, "node_modules", path));
  if (isFetched || env.npm_command === "pack") {
    // A package holds no binding, so packing compiles none. Nothing is stamped, and a later build installs in full.
    if (!has(".bin/tsc")) run("npm", ["install", "--no-save", "--ignore-scripts", ...HERE], root);
    return;
  }
  const isWhole = has(".bin/tsc") && has("better-sqlite3/build/Release/better_sqlite3.node");
  installDependencies({ isDone: isWhole && !isGlobal && env.npm_command !== "link" });
}

function whenChanged(output, inputs, extra, make) {
  const hash = createHash("sha256").update(extra);
  for (const input of inputs.toSorted().filter((path) => statSync(join(root, path)).isFile())) {
    hash.update(input).update(readFileSync(join(root, input)));
  }
  const [stamp, digest] = [join(root, output, ".ready"), hash.digest("hex")];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  make();
  writeFileSync(stamp, digest);
}

/** Its output goes to standard error, which keeps `--json` clean. */
function run(program, args, cwd) {
  try {
    execFileSync(program, args, { cwd, env: { ...process.env, AUTOLOOP_READYING: root }, stdio: ["ignore", 2, 2] });
  } catch {
    fail(`\`${[program, ...args].join(" ")}\` failed. INSTALL.md lists what is needed.`);
  }
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

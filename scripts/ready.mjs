// Installs and builds whatever is missing or out of date, so that a fresh clone needs no other step.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19))
  fail(`autoloop needs Node 20.19 or later, and this is ${process.version}.`);

// SQLite's binding is built for one Node version, so that counts as an input.
whenChanged("node_modules", ["package-lock.json"], process.versions.modules, () => {
  console.error("Installing dependencies. If SQLite has to be compiled, this takes about two minutes.");
  run("npm", ["ci", "--include=dev"], root);
});

const sources = readdirSync(join(root, "src"), { recursive: true }).map((file) => join("src", file));
whenChanged("dist", [...sources, "scripts/ready.mjs", "tsconfig.json", "package-lock.json"], "", () => {
  rmSync(join(root, "dist"), { recursive: true, force: true });
  run(join(root, "node_modules/.bin/tsc"), [], root);
  bundleWeb();
  chmodSync(join(root, "dist/cli/main.js"), 0o755);
});

if (process.argv.includes("--agents")) {
  const agents = "test/system/agents";
  whenChanged(`${agents}/node_modules`, [`${agents}/package-lock.json`], "", () => {
    console.error("Installing the pinned agent CLIs.");
    run("npm", ["ci", "--ignore-scripts"], join(root, agents));
  });
}

/** Preact is bundled in, so the installed package needs neither it nor esbuild. */
function bundleWeb() {
  const entries = ["app=src/web/main.tsx", "sign-in=src/web/sign-in.ts"];
  const styles = ["app", "link", "lone"].map((name) => `${name}=src/web/styles/${name}.css`);
  const options = [
    "--bundle",
    "--minify",
    "--format=esm",
    "--target=es2023",
    "--outdir=dist/web",
    "--log-level=warning",
  ];
  run(join(root, "node_modules/.bin/esbuild"), [...entries, ...styles, ...options], root);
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
    execFileSync(program, args, { cwd, stdio: ["ignore", 2, 2] });
  } catch {
    fail(`\`${[program, ...args].join(" ")}\` failed. INSTALL.md lists what is needed.`);
  }
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

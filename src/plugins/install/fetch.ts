// Gets a plugin's files without running any of them.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isFile } from "../../system/files.js";
import { makeFolder } from "../../system/home.js";
import { AutoloopError } from "../../text/errors.js";
import { runProgram } from "./programs.js";
import type { PluginSpec } from "./spec.js";

const MAX_BYTES = 200_000_000;
/** Not copied. A plugin's own settings and lock files for npm could undo those that autoloop gives npm. */
const LEFT_OUT = /^(node_modules|\.git|\.npmrc|\.env(\..*)?|package-lock\.json|npm-shrinkwrap\.json)$/;

/** A plugin's files, by their paths in the package. */
export type PackageFiles = Map<string, Buffer>;

/** Returns a plugin's files and their pin. `scratch` is an empty folder, which the caller removes. */
export async function fetchPlugin(spec: PluginSpec, scratch: string, signal: AbortSignal) {
  const run = (...argv: string[]) => runProgram(argv, scratch, signal);
  const unpack = async (tarball: string) => {
    await run("tar", "-xzf", tarball, "--strip-components=1", "-C", makeFolder(join(scratch, "package")));
    const pin = `sha512-${createHash("sha512").update(readFileSync(tarball)).digest("base64")}`;
    return { files: readPackage(join(scratch, "package")), pin };
  };
  if (spec.from === "registry") {
    await run("npm", "pack", "--prefix", scratch, "--pack-destination", scratch, "--", spec.spec);
    return unpack(join(scratch, readdirSync(scratch).find((name) => name.endsWith(".tgz")) ?? ""));
  }
  if (spec.from === "git") {
    // npm would install a git URL's development dependencies and run its `prepare`, so autoloop clones it itself.
    const git = (...args: string[]) => run("git", "-c", "core.hooksPath=/dev/null", ...args);
    await git("clone", "--quiet", "--", spec.url, "package");
    if (spec.ref) await git("-C", "package", "checkout", "--quiet", spec.ref, "--");
    return { files: readPackage(join(scratch, "package")), pin: await git("-C", "package", "rev-parse", "HEAD") };
  }
  if (spec.spec.endsWith(".tgz")) return unpack(spec.spec);
  const files = readLocal(spec.spec);
  return { files, pin: digestOf(files) };
}

/** Reads a package's folder, or makes a package of one file. */
export function readLocal(path: string): PackageFiles {
  if (!isFile(path)) return readPackage(path);
  const [, name] = /^(.*)\.[cm]?js$/s.exec(basename(path)) ?? [];
  if (name === undefined) throw new AutoloopError("usage", `${path} must end in .js, .mjs, .cjs or .tgz.`);
  const manifest = Buffer.from(JSON.stringify({ name, main: basename(path) }));
  return new Map([
    ["package.json", manifest],
    [basename(path), readFileSync(path)],
  ]);
}

export function digestOf(files: PackageFiles): string {
  const hash = createHash("sha256");
  for (const [path, content] of files) hash.update(`${path}\0${content.length}\0`).update(content);
  return `sha256-${hash.digest("base64")}`;
}

export function writePackage(files: PackageFiles, folder: string): void {
  for (const [path, content] of files) {
    makeFolder(dirname(join(folder, path)));
    // A script is made executable, since a plugin may start one of its own.
    writeFileSync(join(folder, path), content, { mode: content.toString("latin1", 0, 2) === "#!" ? 0o700 : 0o600 });
  }
}

/** Reads a package's regular files. Links are left out, as npm leaves them out, since they can lead anywhere. */
function readPackage(root: string): PackageFiles {
  if (!isFile(join(root, "package.json")))
    throw new AutoloopError("usage", "The plugin has no package.json. Give a package's folder, or one .js file.");
  const files: PackageFiles = new Map();
  let bytes = 0;
  const visit = (folder: string) => {
    const entries = readdirSync(join(root, folder), { withFileTypes: true }).filter(({ name }) => !LEFT_OUT.test(name));
    for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) visit(path);
      if (!entry.isFile()) continue;
      const content = readFileSync(join(root, path));
      if ((bytes += content.length) > MAX_BYTES) throw new AutoloopError("usage", "The plugin is larger than 200 MB.");
      files.set(path, content);
    }
  };
  visit("");
  return files;
}

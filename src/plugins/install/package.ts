// Makes a folder with a plugin's files into an install that can be loaded.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { isFile, isWithin, parseStored, readIfPresent, realPath } from "../../system/files.js";
import { makeFolder } from "../../system/home.js";
import { attempt, AutoloopError } from "../../text/errors.js";
import { asText, isRecord } from "../../text/json.js";
import { quoted } from "../../text/phrases.js";
import { API_SYMBOL, pluginApi } from "../loaded-plugin.js";
import { runProgram } from "./programs.js";
import { checkName } from "./spec.js";

type Manifest = Record<string, unknown>;

/** Installs the package's dependencies, and returns its name, its version and its main file. */
export async function preparePackage(folder: string, signal: AbortSignal) {
  const manifest = parseStored(readIfPresent(join(folder, "package.json")));
  if (!isRecord(manifest)) throw new AutoloopError("usage", "The plugin's package.json is not a JSON object.");
  const name = asText(manifest.name) ?? "";
  checkName(name);
  const entry = findEntry(folder, manifest);
  await installDependencies(folder, manifest, signal);
  writeStandIn(join(folder, "node_modules/autoloop"));
  return { name, version: asText(manifest.version), entry };
}

function findEntry(folder: string, { exports }: Manifest): string {
  const exported = mainExport(exports);
  const file = exported ? join(folder, exported) : attempt(() => createRequire(`${folder}/`).resolve("./"));
  if (file && isFile(file) && isWithin(realPath(file), realPath(folder)))
    return relative(realPath(folder), realPath(file));
  const fix = "autoloop runs no build script, so the built files must be in the package or the repository";
  throw new AutoloopError("usage", `The plugin's main file is not in its package. ${fix}.`);
}

/** Reads a manifest's `exports`. Node's own `require.resolve` would miss a file that is only for `import`. */
function mainExport(exports: unknown): string | undefined {
  if (!isRecord(exports)) return Array.isArray(exports) ? exports.map(mainExport).find(Boolean) : asText(exports);
  return [".", "node", "import", "require", "default"].map((key) => mainExport(exports[key])).find(Boolean);
}

/** Has npm install what the package needs to run. npm's lock file stays in the folder, and records what it chose. */
async function installDependencies(folder: string, manifest: Manifest, signal: AbortSignal): Promise<void> {
  const { peerDependenciesMeta: meta } = manifest;
  const isOptionalPeer = (name: string) => isRecord(meta) && isRecord(meta[name]) && meta[name].optional === true;
  const listed = (key: string) =>
    Object.entries(isRecord(manifest[key]) ? manifest[key] : {}).filter(([name]) => name !== "autoloop");
  const needed = [...listed("peerDependencies").filter(([name]) => !isOptionalPeer(name)), ...listed("dependencies")];
  const optional = listed("optionalDependencies");
  for (const [name, range] of [...needed, ...optional]) checkDependency(name, range);
  if (needed.length + optional.length === 0) return;

  // npm gets a manifest with no scripts, in which every dependency on `autoloop`, however deep, is a local folder.
  const [file, standIn] = [join(folder, "package.json"), join(folder, ".autoloop")];
  writeStandIn(standIn);
  const forNpm = {
    dependencies: { ...Object.fromEntries(needed), autoloop: `file:${standIn}` },
    optionalDependencies: Object.fromEntries(optional),
    overrides: { autoloop: `file:${standIn}` },
  };
  writeFileSync(file, JSON.stringify(forNpm));
  await runProgram(["npm", "install", "--prefix", folder, "--package-lock", "--no-bin-links"], folder, signal);
  writeFileSync(file, JSON.stringify(manifest, undefined, 2));
  rmSync(standIn, { recursive: true });
  removeAutoloop(join(folder, "node_modules"));
}

/** Only the registry is allowed: npm builds a dependency that is a folder or a git URL by running its scripts. */
function checkDependency(name: string, range: unknown): void {
  const version = asText(range)?.replace(/^npm:(?!autoloop(@|$))(@[\w.-]+\/)?[\w.-]+@?/, "");
  if (version !== undefined && /^(?!\.)[\w .^~<>=*|+-]*$/.test(version)) return;
  const fix = "Publish it, or bundle it into the plugin";
  throw new AutoloopError("usage", `The plugin's dependency ${quoted(name)} is not from the registry. ${fix}.`);
}

/** Removes each package named `autoloop`, such as one that a dependency has bundled, from a `node_modules` folder. */
function removeAutoloop(modules: string): void {
  rmSync(join(modules, "autoloop"), { recursive: true, force: true });
  const foldersIn = (parent: string) =>
    (attempt(() => readdirSync(parent, { withFileTypes: true })) ?? []).flatMap((entry): string[] => {
      if (!entry.isDirectory()) return [];
      return entry.name.startsWith("@") ? foldersIn(join(parent, entry.name)) : [join(parent, entry.name)];
    });
  for (const folder of foldersIn(modules)) removeAutoloop(join(folder, "node_modules"));
}

/**
 * Writes a package `autoloop` whose `autoloop/plugin` hands out the module of whichever install has loaded the plugin.
 * It holds no path, so it survives an upgrade, a restore, and two installs on one home.
 */
function writeStandIn(folder: string): void {
  const exports = { "./plugin": { import: "./plugin.mjs", default: "./plugin.cjs" } };
  const api = `globalThis[Symbol.for("${API_SYMBOL}")]`;
  const files = {
    "package.json": JSON.stringify({ name: "autoloop", version: "0.0.0", private: true, exports }),
    "plugin.cjs": `module.exports = ${api};\n`,
    "plugin.mjs": `export const { ${Object.keys(pluginApi()).join(", ")} } = ${api};\n`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(makeFolder(folder), name), text);
}

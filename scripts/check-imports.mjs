// Imports run one way: a folder may use only those listed before it. The core imports nothing at all.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";

const LAYERS =
  `core text system wording gate network sandbox git workspace sources forge agents channels plugins config store
  runner cluster views hub worker operations loop http mcp contracts cli index.ts web`.split(/\s+/);

/** Imports that the order allows, but that would break a promise. */
const FORBIDDEN = {
  runner: ["store"],
  cluster: ["store"],
  agents: ["sources"],
  store: ["config", "agents", "sources"],
};

/** The folders in which no chain of imports may lead back to its first file. */
const WITHOUT_CIRCLES = ["core", "gate", "http", "hub", "store", "views", "wording"];

/** The folders whose code may be bundled into a page. */
const IN_BROWSERS = ["web", "text", "wording", "core"];

const source = process.argv[2] ?? fileURLToPath(new URL("../src", import.meta.url));
const files = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((file) => /\.tsx?$/.test(file));
const imports = new Map(files.map((file) => [file, importsOf(file)]));
const faults = files.flatMap((file) => {
  const layer = layerOf(file);
  if (!LAYERS.includes(layer)) return [`${file}: add "${layer}" to the layers in scripts/check-imports.mjs`];
  return imports
    .get(file)
    .flatMap((target) => (isAllowed(file, layer, target) ? [] : `${file}: may not import ${target}`));
});
faults.push(...findCircles().map((circle) => `${circle.join(" → ")}: these imports form a circle`));

function layerOf(file) {
  return file.split(sep)[0];
}

function resolve(file, target) {
  return join(dirname(file), target).replace(/\.js$/, ".ts");
}

function importsOf(file) {
  const text = readFileSync(join(source, file), "utf8");
  // Types leave nothing in the bundle, so a page may take them from anywhere.
  const code = layerOf(file) === "web" ? text.replaceAll(/^import type [^;]+;/gm, "") : text;
  return Array.from(code.matchAll(/(?:\bfrom |^import |\bimport\()"([^"\s]+)"[;)]/gm), ([, target]) => target);
}

/** Lists the chains of imports, type-only ones too, that lead back to the file that they began in. */
function findCircles() {
  const visited = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file]];
    if (visited.has(file) || !imports.has(file) || !WITHOUT_CIRCLES.includes(layerOf(file))) return [];
    visited.add(file);
    const targets = new Set(imports.get(file).filter((target) => target.startsWith(".")));
    return [...targets].flatMap((target) => visit(resolve(file, target), [...path, file]));
  };
  return files.flatMap((file) => visit(file, []));
}

function isAllowed(file, layer, target) {
  if (!target.startsWith("."))
    return layer === "web" ? /^preact(\/|-render-to-string$|$)/.test(target) : layer !== "core";
  const other = layerOf(resolve(file, target));
  if (layer === "web") return IN_BROWSERS.includes(other);
  const rank = LAYERS.indexOf(other);
  return rank !== -1 && rank <= LAYERS.indexOf(layer) && !FORBIDDEN[layer]?.includes(other);
}

console.log(faults.length > 0 ? faults.join("\n") : `Imports run one way in all ${files.length} files.`);
process.exitCode = faults.length > 0 ? 1 : 0;

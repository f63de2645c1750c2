// Makes the library, the programs and the inbox's files in dist/.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "rolldown";
import { drawIcon } from "./icons.mjs";
import { importSource, isPackage } from "./source.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const manifestOf = (folder) => JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));

// Every command and round is a new process. Node starts soonest on a few files of CommonJS, so each
// program holds the packages that it needs in order to begin.
const PROGRAMS = {
  main: "cli/start",
  runner: "runner/main",
  demo: "agents/demo",
};
const LEFT_OUT = /^(better-sqlite3|grammy|undici|@(larksuiteoapi|opentelemetry|slack|temporalio)\/.*)$/;

const inNode = {
  cwd: root,
  platform: "node",
  resolve: { mainFields: ["module", "main"] },
  checks: { ineffectiveDynamicImport: false },
};

// A stack trace needs only names and positions, so the maps leave the source text out.
const withMaps = {
  sourcemap: true,
  sourcemapExcludeSources: true,
};

// `zod/mini` and `zod` share their core, so one chunk would hold every part of it that either uses. This gives
// `zod/mini` a copy of the core that is shaken down to the few parts that checking a command's input needs.
const COPY = "?mini";
const zodMiniApart = {
  name: "zod-mini-apart",
  resolveId: {
    filter: { id: /^(zod\/mini$|\.)/ },
    async handler(id, importer = "") {
      if (id !== "zod/mini" && !importer.endsWith(COPY)) return null;
      const resolved = await this.resolve(id, importer.replace(COPY, ""));
      return { id: resolved.id + COPY, moduleSideEffects: false };
    },
  },
  load: { filter: { id: /\?mini$/ }, handler: (id) => readFileSync(id.replace(COPY, ""), "utf8") },
};

const programs = Object.entries(PROGRAMS).map(([name, source]) =>
  build({
    ...inNode,
    input: { [name]: `src/${source}.ts` },
    external: LEFT_OUT,
    plugins: name === "main" ? [zodMiniApart] : [],
    output: {
      ...withMaps,
      dir: "dist/cli",
      format: "cjs",
      chunkFileNames: `${name}.[name].js`,
      comments: false,
      minify: true,
      keepNames: true,
      // Code that was loaded from bytecode cannot use `import()`.
      dynamicImportInCjs: name !== "runner",
    },
  }),
);
// Its chunks are as deep as src/system/package.ts, which finds the package's files from its own place.
const library = build({
  ...inNode,
  input: { index: "./src/index.ts", "cluster/workflows": "./src/cluster/workflows.ts" },
  external: isPackage,
  output: {
    ...withMaps,
    dir: "dist",
    chunkFileNames: "library/[name].js",
    codeSplitting: { groups: [{ name: "package", test: /system\/package/ }] },
  },
});
// `autoloop/plugin` shares no chunk with the library, because it is loaded with `require` while that may be loading.
const pluginApi = build({
  ...inNode,
  input: { index: "./src/plugins/api.ts" },
  external: isPackage,
  output: { ...withMaps, dir: "dist/plugin" },
});
// Browsers run the first three. `serve` loads the last one, to draw pages.
const WEB_BUNDLES = { app: "main.tsx", link: "link.ts", "sign-in": "sign-in.ts", server: "server/main.tsx" };
const pages = Object.entries(WEB_BUNDLES).map(([name, source]) =>
  build({
    cwd: root,
    input: { [name]: `src/web/${source}` },
    transform: { target: "es2023" },
    output: { dir: "dist/web", comments: false, minify: true },
  }),
);

const [, , ...built] = await Promise.all([library, pluginApi, ...programs, ...pages]);
const modules = built.flatMap(({ output }) => output.flatMap(({ moduleIds = [] }) => moduleIds));
for (const name of ["app.css", "link.css", "standalone.css"])
  writeFileSync(join(root, "dist/web", name), styleSheet(name));
for (const size of [192, 512]) writeFileSync(join(root, `dist/web/icon-${size}.png`), drawIcon(size));
writeFileSync(join(root, "dist/cli/package.json"), '{ "type": "commonjs" }\n');
writeFileSync(join(root, "dist/LICENSES.txt"), licensesOf(modules));

const { codeCachePath, wrapCommonJs } = await importSource("system/code-cache.ts");
for (const name of readdirSync(join(root, "dist/cli")))
  if (/^runner\d*\..+\.js$/.test(name)) writeBytecode(join(root, "dist/cli", name));
// Of the command line, only the chunks that every command, or every command that records something, has to load.
const AT_START = /src\/cli\/main\.ts$|src\/hub\/commands\/list\.ts$|\?mini$/;
for (const { fileName, code, moduleIds = [] } of built[0].output) {
  if (!moduleIds.some((id) => AT_START.test(id))) continue;
  if (code.includes("import(")) throw new Error(`${fileName} uses import(), which code loaded from bytecode cannot.`);
  writeBytecode(join(root, "dist/cli", fileName));
}

/** Every function of the file is compiled, and not only its top level. */
function writeBytecode(file) {
  setFlagsFromString("--no-lazy");
  const script = new Script(wrapCommonJs(readFileSync(file, "utf8")), { filename: file, lineOffset: -1 });
  // V8 takes bytecode only if it was saved under the flags that the reader has.
  setFlagsFromString("--lazy");
  writeFileSync(codeCachePath(file), script.createCachedData());
}

/** With the sheets that it imports in their places. */
function styleSheet(name) {
  const text = readFileSync(join(root, "src/web/styles", name), "utf8");
  return text.replaceAll(/^@import "(.+)";$/gm, (_, imported) => styleSheet(imported));
}

function licensesOf(paths) {
  const folders = paths.flatMap(
    (path) => /^(.*\/)?node_modules\/(@[^/]+\/)?[^/]+/.exec(path.replace(root, ""))?.[0] ?? [],
  );
  const notices = [...new Set(folders)]
    .toSorted((a, b) => a.localeCompare(b))
    .map((folder) => {
      const { name, version, license } = manifestOf(folder);
      const file = readdirSync(join(root, folder)).find((each) => /^licen[cs]e/i.test(each));
      return `${name} ${version}\n\n${file ? readFileSync(join(root, folder, file), "utf8").trim() : license}\n`;
    });
  return ["These packages are bundled into this folder.\n", ...notices].join("\n---\n\n");
}

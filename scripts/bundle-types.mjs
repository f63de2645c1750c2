// Turns the declarations that tsc has written to dist/types/ into one file, dist/index.d.ts. That file holds only the
// types that the library's exports reach, so a program's editor and compiler see none of autoloop's internals.
// `autoloop/plugin` gets a file of its own in the same way.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
// Later versions need Node 22. This one does not call TypeScript here, so package.json overrides its peer range.
import { dts } from "rolldown-plugin-dts";
import { isPackage } from "./source.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));

const ENTRIES = { dist: "index", "dist/plugin": "plugins/api" };
for (const [dir, source] of Object.entries(ENTRIES))
  await build({
    cwd: root,
    input: { index: `./dist/types/${source}.d.ts` },
    external: isPackage,
    plugins: [dts({ dtsInput: true, emitDtsOnly: true, tsconfig: false })],
    checks: { bundlerTimings: false },
    output: { dir },
  });
rmSync(join(root, "dist/types"), { recursive: true });

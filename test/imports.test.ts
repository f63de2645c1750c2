import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { createWorld, ROOT } from "./support/world.js";

test("the import check refuses an import against the order, and any import into the core from outside", async () => {
  const world = createWorld();
  world.write(join(world.project, "core/a.ts"), 'import { x } from "node:fs";\nimport { y } from "./b.js";\n');
  world.write(
    join(world.project, "store/a.ts"),
    'const hub = await import("../hub/hub.js");\nimport { y } from "../core/b.js";\n',
  );
  const { exitCode, stdout } = await execa(process.execPath, [join(ROOT, "scripts/check-imports.mjs"), world.project], {
    reject: false,
  });
  expect([exitCode, ...stdout.split("\n").toSorted()]).toEqual([
    1,
    "core/a.ts: may not import node:fs",
    "store/a.ts: may not import ../hub/hub.js",
  ]);
});

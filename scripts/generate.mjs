// Writes the files that are derived from the source. A test fails when one is out of date.
import { writeFileSync } from "node:fs";
import { jsonSchema } from "../dist/config/schema.js";
import { defaultsPage } from "../dist/gate/defaults/page.js";

writeFileSync(new URL("../docs/gate-defaults.md", import.meta.url), defaultsPage());
writeFileSync(
  new URL("../rules/rules.schema.json", import.meta.url),
  `${JSON.stringify(jsonSchema(), undefined, 2)}\n`,
);

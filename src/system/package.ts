import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A file of the installed package. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const VERSION = (JSON.parse(readFileSync(packageFile("package.json"), "utf8")) as { version: string }).version;

// The catalogue is the file plugins.json in the home. It says which plugin has which kinds, so that autoloop can answer
// that without running any plugin. Each install is a folder of its own under plugins/, and is never changed.
import { join } from "node:path";
import { damagedFileError, isFile, parseStored, readIfPresent, writeAtomically } from "../system/files.js";
import { isRecord } from "../text/json.js";
import type { Definitions, Seam } from "./definitions.js";

/** All that compiling the rules must know about a kind whose plugin cannot be loaded. */
export interface KindRecord {
  seam: Seam;
  use: string;
  plugin: string;
  keys: string[];
  secretKeys: string[];
  polls?: boolean;
  family?: "alerts";
  program?: string[];
  answeredBy?: Definitions["channel"]["answeredBy"];
}

export interface InstalledPlugin {
  name: string;
  version?: string;
  /** What was given to `plugin add`: a package's name, a git URL without its password, or an absolute path. */
  spec: string;
  from: "registry" | "git" | "path";
  /** The package's integrity hash, the commit, or a digest of the files. */
  pin: string;
  /** The name of the install's folder. */
  folder: string;
  /** The main file, relative to that folder. */
  entry: string;
  kinds: KindRecord[];
}

export interface Catalogue {
  plugins: InstalledPlugin[];
  /** The kinds that no plugin has any more. Rules that name one are held, and the other rules stay valid. */
  removed: KindRecord[];
}

export const catalogueFile = (home: string) => join(home, "plugins.json");
export const pluginsFolder = (home: string) => join(home, "plugins");

export function readCatalogue(home: string, bytes = readIfPresent(catalogueFile(home))): Catalogue {
  const stored = bytes ? parseStored(bytes) : { plugins: [], removed: [] };
  if (isCatalogue(stored)) return stored;
  throw damagedFileError(catalogueFile(home), "Restore it from a backup, or delete it and add the plugins again.");
}

export function writeCatalogue(home: string, catalogue: Catalogue): void {
  writeAtomically(catalogueFile(home), `${JSON.stringify(catalogue, undefined, 2)}\n`);
}

export function entryFile(home: string, { folder, entry }: InstalledPlugin): string {
  return join(pluginsFolder(home), folder, entry);
}

export function isPresent(home: string, plugin: InstalledPlugin): boolean {
  return isFile(entryFile(home, plugin));
}

export function isSameKind(a: Pick<KindRecord, "seam" | "use">, b: Pick<KindRecord, "seam" | "use">): boolean {
  return a.seam === b.seam && a.use === b.use;
}

/** Also checks that each folder and main file is inside the plugins' folder, since they are loaded and deleted. */
function isCatalogue(value: unknown): value is Catalogue {
  const areKinds = (kinds: unknown) =>
    Array.isArray(kinds) &&
    kinds.every((kind) => isRecord(kind) && Array.isArray(kind.keys) && Array.isArray(kind.secretKeys));
  const isPlugin = (plugin: unknown) =>
    isRecord(plugin) &&
    typeof plugin.folder === "string" &&
    /^[\da-f]{16}$/.test(plugin.folder) &&
    typeof plugin.entry === "string" &&
    !plugin.entry.split("/").includes("..") &&
    areKinds(plugin.kinds);
  return isRecord(value) && Array.isArray(value.plugins) && value.plugins.every(isPlugin) && areKinds(value.removed);
}

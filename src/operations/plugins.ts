// Adds, lists and removes a home's plugins. A change takes effect only when the catalogue is replaced, in one rename.
import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { BUILT_IN_KINDS } from "../config/kinds.js";
import { DESKTOP } from "../core/rules/settings.js";
import { isPresent, isSameKind, pluginsFolder, readCatalogue, writeCatalogue } from "../plugins/catalogue.js";
import type { Catalogue, InstalledPlugin, KindRecord } from "../plugins/catalogue.js";
import type { Definition } from "../plugins/definitions.js";
import { digestOf, fetchPlugin, readLocal, writePackage } from "../plugins/install/fetch.js";
import { preparePackage } from "../plugins/install/package.js";
import { parseSpec, type PluginSpec } from "../plugins/install/spec.js";
import { loadPlugin } from "../plugins/lookup.js";
import { waitForFolderLock } from "../system/folder-lock.js";
import { makeFolder, type Home } from "../system/home.js";
import { namesIn } from "../system/tree.js";
import { attempt, AutoloopError } from "../text/errors.js";
import { quoted, suggest } from "../text/phrases.js";

const MAX_LOCK_WAIT_MS = 600_000;

/** Installs a plugin, in place of any plugin of the same name, which it also returns. */
export async function addPlugin(home: Home, given: string, signal: AbortSignal) {
  const spec = parseSpec(given);
  return changeCatalogue(home, signal, async (catalogue) => {
    const plugin = await install(home, spec, signal);
    const others = catalogue.plugins.filter(({ name }) => name !== plugin.name);
    checkClashes(plugin, others);
    if (signal.aborted) throw new AutoloopError("refused", "Interrupted. Nothing has changed.");
    save(home, catalogue, [...others, plugin]);
    return { plugin, replaced: catalogue.plugins.find(({ name }) => name === plugin.name) };
  });
}

export function removePlugin(home: Home, name: string, signal: AbortSignal): Promise<InstalledPlugin> {
  return changeCatalogue(home, signal, async (catalogue) => {
    const plugin = catalogue.plugins.find((each) => each.name === name);
    const names = catalogue.plugins.map((each) => each.name);
    const hint = names.length > 0 ? suggest(name, names) : "This home has none";
    if (!plugin) throw new AutoloopError("refused", `There is no plugin ${quoted(name)}. ${hint}`);
    save(home, catalogue, catalogue.plugins.toSpliced(catalogue.plugins.indexOf(plugin), 1));
    return plugin;
  });
}

/** Lists the plugins, and loads none. `edited` means that the path which a plugin was copied from has since changed. */
export function listPlugins({ root }: Home) {
  return readCatalogue(root).plugins.map((plugin) => {
    const { name, version, spec, from, pin, kinds } = plugin;
    const now = from === "path" && !spec.endsWith(".tgz") ? attempt(() => digestOf(readLocal(spec))) : undefined;
    const state = !isPresent(root, plugin) ? "missing" : (now ?? pin) === pin ? "ok" : "edited";
    return { name, version, spec, pin, state, kinds: kinds.map(({ seam, use }) => ({ seam, use })) };
  });
}

/** Runs `change` under the plugins' lock, and then deletes every folder that the catalogue does not name. */
async function changeCatalogue<Result>(home: Home, signal: AbortSignal, change: (now: Catalogue) => Promise<Result>) {
  const lock = await waitForFolderLock(home.path("locks", "plugins"), MAX_LOCK_WAIT_MS, signal);
  if (!lock) throw new AutoloopError("refused", "Another command is changing the plugins. Try again later.");
  try {
    return await change(readCatalogue(home.root));
  } finally {
    const kept = attempt(() => readCatalogue(home.root).plugins.map(({ folder }) => folder));
    const isLeftOver = (name: string) => /^[\da-f]{16}(\.tmp)?$/.test(name) && kept?.includes(name) === false;
    for (const name of namesIn(pluginsFolder(home.root)).filter(isLeftOver))
      rmSync(join(pluginsFolder(home.root), name), { recursive: true, force: true });
    lock.release();
  }
}

async function install(home: Home, spec: PluginSpec, signal: AbortSignal): Promise<InstalledPlugin> {
  const folder = randomBytes(8).toString("hex");
  const path = join(pluginsFolder(home.root), folder);
  const { files, pin } = await fetchPlugin(spec, makeFolder(`${path}.tmp`), signal);
  writePackage(files, path);
  const found = { ...(await preparePackage(path, signal)), spec: spec.spec, from: spec.from, pin, folder, kinds: [] };
  const { name, definitions, loadError } = loadPlugin(home.root, found);
  if (loadError !== undefined)
    throw new AutoloopError("refused", `${quoted(name)} cannot be loaded, so it was not added: ${loadError}`);
  return { ...found, kinds: definitions.map((definition) => recordOf(name, definition)) };
}

function recordOf(plugin: string, definition: Definition): KindRecord {
  const { seam, use, settings, secretKeys = [] } = definition;
  const record = { seam, use, plugin, keys: Object.keys(settings.shape), secretKeys };
  if (definition.seam === "source") return { ...record, polls: definition.polls, family: definition.family };
  if (definition.seam === "agent") return { ...record, program: definition.program };
  return { ...record, answeredBy: definition.answeredBy };
}

function checkClashes({ name, kinds }: InstalledPlugin, others: InstalledPlugin[]): void {
  for (const kind of kinds) {
    const { seam, use } = kind;
    const refuse = (cause: string) =>
      new AutoloopError("refused", `${quoted(name)} was not added: its ${seam} ${quoted(use)} ${cause}.`);
    if (BUILT_IN_KINDS[seam].has(use) || (seam === "channel" && use === DESKTOP.use)) throw refuse("is built in");
    if (kinds.filter((each) => isSameKind(each, kind)).length > 1) throw refuse("is defined twice");
    const owner = others.find((other) => other.kinds.some((each) => isSameKind(each, kind)));
    if (owner) throw refuse(`belongs to the plugin ${quoted(owner.name)}. Remove that one first`);
  }
}

function save(home: Home, before: Catalogue, plugins: InstalledPlugin[]): void {
  const known = [...before.removed, ...before.plugins.flatMap(({ kinds }) => kinds)];
  const removed = known.filter((kind) => !plugins.some(({ kinds }) => kinds.some((each) => isSameKind(each, kind))));
  writeCatalogue(home.root, { plugins, removed });
}

import { resolveConnectorSettings, resolvePluginConnector } from "../../config/connectors.js";
import { secretRefName, type Secrets } from "../../config/secrets.js";
import type { Source } from "../../core/rules/settings.js";
import { isSchedule, type Rule } from "../../core/rules/rule.js";
import { pluginStamp } from "../../plugins/lookup.js";
import { openPluginSource } from "../../plugins/source.js";
import { SOURCE_KINDS } from "../../sources/kinds.js";
import type { SourceAdapter } from "../../sources/source.js";
import { suggestEventType } from "../../sources/suggest-type.js";
import { quoted } from "../../text/phrases.js";
import { describeUnmetRequirement } from "../../wording/faults.js";

/** A source that this process can use, with the values of its secrets. */
export type UsableSource = SourceAdapter & { secrets: string[] };

export type OpenSource = UsableSource | { problem: string };

const opened = new WeakMap<Secrets, Map<string, { version: string; source: OpenSource }>>();

/** Makes a source ready for use, or says why it cannot. The result is cached until its settings, secrets or plugin change. */
export function openSource(source: Source, secrets: Secrets): OpenSource {
  const cache = opened.get(secrets) ?? new Map<string, { version: string; source: OpenSource }>();
  opened.set(secrets, cache);
  const values = Object.values({ ...source.env, ...source.secrets }).map((ref) => secrets.resolve(ref));
  const version = JSON.stringify([
    source,
    values,
    source.plugin && pluginStamp(secrets.home.root, "source", source.use),
  ]);
  const known = cache.get(source.name);
  const current = known?.version === version ? known : { version, source: open(source, secrets) };
  cache.set(source.name, current);
  return current.source;
}

export function sourceWarnings(sources: Source[], secrets: Secrets): string[] {
  return sources.flatMap((source) => {
    const opened = openSource(source, secrets);
    return "problem" in opened ? `Source ${quoted(source.name)} takes nothing: ${opened.problem}.` : [];
  });
}

/** Warnings for a rule's event types that look misspelt. Such a rule would otherwise silently never start. */
export function typeWarnings({ name, when }: Rule, sources: Source[]): string[] {
  if (isSchedule(when)) return [];
  const known = SOURCE_KINDS.get(sources.find((source) => source.name === when.source)?.use ?? "")?.types ?? [];
  return (when.types ?? []).flatMap((type) => {
    const meant = suggestEventType(type, known);
    const warning = `Rule ${quoted(name)} waits for ${quoted(type)}, which ${quoted(when.source)} is not known to send.`;
    return meant === undefined ? [] : `${warning} Did you mean ${quoted(meant)}?`;
  });
}

function open(source: Source, secrets: Secrets): OpenSource {
  const { name, use, folder, env: refs = {} } = source;
  if (source.plugin) return openFromPlugin(source, secrets);
  const kind = SOURCE_KINDS.get(use);
  if (!kind) return { problem: `this autoloop has no "${use}" sources. Upgrade it` };
  const unset = Object.values(refs).find((ref) => secrets.resolve(ref) === undefined);
  const filled = unset
    ? { problem: describeUnmetRequirement({ what: "secret", name: secretRefName(unset) }) }
    : resolveConnectorSettings(source, kind, secrets);
  if ("problem" in filled) return filled;
  const env = Object.fromEntries(Object.entries(refs).map(([variable, ref]) => [variable, secrets.resolve(ref) ?? ""]));
  const named = Object.values(refs).flatMap((ref) => (ref.startsWith("env:") && secrets.resolve(ref)) || []);
  return { ...kind.open(filled.settings, { name, folder, env }), secrets: [...filled.secrets, ...named] };
}

function openFromPlugin(source: Source, secrets: Secrets): OpenSource {
  const filled = resolvePluginConnector("source", source, secrets);
  if ("problem" in filled) return filled;
  const adapter = openPluginSource(filled.kind, filled.settings, { name: source.name, folder: source.folder });
  return "problem" in adapter ? adapter : { ...adapter, secrets: filled.secrets };
}

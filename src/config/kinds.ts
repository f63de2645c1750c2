// The kinds that the rules can name: the built-in ones, and those of the home's plugins.
import * as z from "zod";
import type { AgentKind } from "../agents/agent.js";
import { AGENT_KINDS } from "../agents/kinds.js";
import type { ChannelKind } from "../channels/channel.js";
import { CHANNEL_KINDS } from "../channels/kinds.js";
import { callPlugin } from "../plugins/calls.js";
import { catalogueFile, readCatalogue, type KindRecord } from "../plugins/catalogue.js";
import type { Seam } from "../plugins/definitions.js";
import { loadKind } from "../plugins/lookup.js";
import { SOURCE_KINDS } from "../sources/kinds.js";
import type { SourceKind } from "../sources/source.js";
import type { Home } from "../system/home.js";
import { attempt, messageOf } from "../text/errors.js";
import { asText } from "../text/json.js";
import { commandLine, text } from "../text/schema.js";
import { shapeWithSecretRefs } from "./connectors.js";
import type { ConfigEntry } from "./document.js";
import type { RulesFileCache } from "./files.js";

/** `plugin` is the name of the plugin that has the kind. A built-in kind has none. */
type Declarable<Kind> = Map<string, Kind & { plugin?: string; secretKeys?: string[] }>;

export interface Kinds {
  source: Declarable<Omit<SourceKind, "open">>;
  agent: Declarable<AgentKind>;
  channel: Declarable<Pick<ChannelKind, "settings" | "secretKeys" | "answeredBy">>;
}

export const BUILT_IN_KINDS: Kinds = { source: SOURCE_KINDS, agent: AGENT_KINDS, channel: CHANNEL_KINDS };

/** Returns the kinds for compiling these entries. Only the plugins that the entries name are loaded. */
export function kindsFor(entries: Record<Seam, ConfigEntry[]>, fileCache: RulesFileCache, home?: Home): Kinds {
  const foreign = (["source", "agent", "channel"] as const).flatMap((seam) =>
    entries[seam].filter(({ fields }) => !BUILT_IN_KINDS[seam].has(asText(fields.use) ?? "")),
  );
  if (!home || foreign.length === 0) return BUILT_IN_KINDS;

  // Reading the catalogue through the cache makes it one of the rules' files, so that a change reloads the rules.
  const bytes = attempt(() => fileCache.read(catalogueFile(home.root)));
  const { source, agent, channel } = BUILT_IN_KINDS;
  const kinds: Kinds = { source: new Map(source), agent: new Map(agent), channel: new Map(channel) };
  let records: KindRecord[] = [];
  try {
    const { plugins, removed } = readCatalogue(home.root, bytes);
    records = [...plugins.flatMap((plugin) => plugin.kinds), ...removed];
  } catch (error) {
    foreign[0]?.report(["use"], `cannot be looked up. ${messageOf(error).replace(/\.$/, "")}`);
  }
  for (const record of records.filter(({ seam, use }) => !kinds[seam].has(use))) {
    const users = entries[record.seam].filter(({ fields }) => fields.use === record.use);
    addKind(kinds, record, (users.length > 0 && loadSettings(home, record, users)) || anySettings(record));
  }
  return kinds;
}

function addKind(kinds: Kinds, record: KindRecord, settings: z.ZodObject): void {
  const { seam, use, plugin, secretKeys, family, polls = false, program, answeredBy = "link" } = record;
  const kind = { plugin, settings, secretKeys };
  if (seam === "source") kinds.source.set(use, { ...kind, family, polls: () => polls });
  if (seam === "channel") kinds.channel.set(use, { ...kind, answeredBy });
  if (seam !== "agent") return;
  const options = { ...shapeWithSecretRefs(kind), program: commandLine.optional(), model: text.optional() };
  kinds.agent.set(use, { plugin, secretKeys, options, program, repliesBy: "fence" });
}

/** Returns the plugin's own schema, unless the plugin cannot be loaded or its schema throws on one of `users`. */
function loadSettings(home: Home, { seam, use, secretKeys }: KindRecord, users: ConfigEntry[]) {
  const found = loadKind(home.root, seam, use);
  if ("problem" in found) return undefined;
  const { settings } = found.definition;
  const schema = z.object(shapeWithSecretRefs({ settings, secretKeys }));
  const tryAll = () => users.map(({ fields }) => schema.safeParse(fields));
  return attempt(() => callPlugin(tryAll, (error) => found.plugin.noteStray(error, use))) && settings;
}

/** Stands in for the schema of a broken plugin, so that all other rules stay valid. The values are checked at use. */
function anySettings({ keys }: KindRecord): z.ZodObject {
  return z.object(Object.fromEntries(keys.map((key) => [key, z.unknown().optional()])));
}

// What sources and channels, together called connectors, have in common: settings of which some are secrets.
import * as z from "zod";
import type { Connector } from "../core/rules/settings.js";
import type { Seam } from "../plugins/definitions.js";
import { loadKind, type PluginKind } from "../plugins/lookup.js";
import { parseSettings } from "../plugins/settings.js";
import { formatValidationError, secretValue, validate } from "../text/schema.js";
import { describeUnmetRequirement } from "../wording/faults.js";
import { secretRefName, type Secrets } from "./secrets.js";

interface ConnectorKind {
  settings: z.ZodObject;
  secretKeys: string[];
}

/**
 * Returns a connector's schema as rules write it, with `env:NAME` allowed for each secret. A secret's value is
 * validated later, by `resolveConnectorSettings`.
 */
export function shapeWithSecretRefs({ settings, secretKeys }: ConnectorKind): Record<string, z.ZodType> {
  const shape: Record<string, z.ZodType> = { ...settings.shape };
  for (const key of secretKeys) {
    const { description } = shape[key] ?? {};
    const named = description === undefined ? secretValue.min(1) : secretValue.min(1).describe(description);
    shape[key] = shape[key] instanceof z.ZodOptional ? named.optional() : named;
  }
  return shape;
}

/** Returns a connector's settings with the secrets' values filled in, or why this process cannot use them. */
export function resolveConnectorSettings(
  { options, secrets: refs }: Connector,
  kind: ConnectorKind,
  secrets: Secrets,
): { settings: Record<string, unknown>; secrets: string[] } | { problem: string } {
  const found = resolveRefs(refs, secrets);
  if ("problem" in found) return found;
  const { value: settings, errors } = validate(kind.settings, { ...options, ...found.values });
  if (errors) return { problem: errors.map(formatValidationError).join("; ") };
  return { settings, secrets: Object.values(found.values) };
}

/** Like `resolveConnectorSettings`, for a kind from a plugin. It loads the plugin, and returns the kind too. */
export function resolvePluginConnector<Of extends Seam>(
  seam: Of,
  { use, options, secrets: refs }: Omit<Connector, "name">,
  secrets: Secrets,
): { kind: PluginKind<Of>; settings: Record<string, unknown>; secrets: string[] } | { problem: string } {
  const kind = loadKind(secrets.home.root, seam, use);
  if ("problem" in kind) return kind;
  const found = resolveRefs(refs, secrets);
  if ("problem" in found) return found;
  const parsed = parseSettings(kind, options, found.values);
  return "problem" in parsed ? parsed : { kind, ...parsed, secrets: Object.values(found.values) };
}

function resolveRefs(
  refs: Connector["secrets"],
  secrets: Secrets,
): { values: Record<string, string> } | { problem: string } {
  const unset = Object.values(refs).find((ref) => secrets.resolve(ref) === undefined);
  if (unset) return { problem: describeUnmetRequirement({ what: "secret", name: secretRefName(unset) }) };
  return { values: Object.fromEntries(Object.entries(refs).map(([key, ref]) => [key, secrets.resolve(ref) ?? ""])) };
}

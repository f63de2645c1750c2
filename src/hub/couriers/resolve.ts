import type { ChannelKind } from "../../channels/channel.js";
import { kindOfChannel } from "../../channels/kinds.js";
import { nameOf, type Secrets } from "../../config/secrets.js";
import type { Channel } from "../../core/rules.js";
import { describeComplaint, validate } from "../../text/schema.js";
import { describeLack } from "../../wording/cards.js";

export type Resolved =
  { kind: ChannelKind; settings: Record<string, unknown>; secrets: string[] } | { problem: string };

/** A channel's settings with its secrets filled in, or why this process cannot use it. */
export function resolveChannel({ use, options, secrets: refs }: Channel, secrets: Secrets): Resolved {
  const kind = kindOfChannel(use);
  if (!kind) return { problem: `this autoloop has no "${use}" channels. Upgrade it` };
  const unset = Object.values(refs).find((ref) => secrets.resolve(ref) === undefined);
  if (unset) return { problem: describeLack({ what: "secret", name: nameOf(unset) }) };
  const values = Object.entries(refs).map(([key, ref]) => [key, secrets.resolve(ref) ?? ""] as const);
  const { value: settings, complaints } = validate(kind.settings, { ...options, ...Object.fromEntries(values) });
  if (complaints) return { problem: complaints.map(describeComplaint).join("; ") };
  return { kind, settings, secrets: values.map(([, value]) => value) };
}

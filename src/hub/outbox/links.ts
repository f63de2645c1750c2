import { cardPolicyOf } from "../../core/cards/policy.js";
import type { Card } from "../../core/cards/rows.js";
import { numberOf } from "../../core/ids.js";
import { linkRevocationsOf } from "../../core/outbox/links.js";
import type { Person } from "../../core/people/person.js";
import { Roster } from "../../system/roster.js";
import { DAY_MS } from "../../text/duration.js";
import { isUnexpired } from "../../text/time.js";
import { identifyReader } from "../machine/identify.js";
import { Signer } from "../machine/signer.js";
import type { CardMessageDeps } from "./deps.js";

const LINK_LIFETIME_MS = 7 * DAY_MS;

/** Makes the token of a card's link, `/c/TOKEN`. Whoever has the token may read and answer this one card. */
export function cardToken(deps: CardMessageDeps, card: Card, channel: string): string {
  const expiresAt = (deps.now() + LINK_LIFETIME_MS).toString(36);
  const claims = [numberOf(card.id), expiresAt, Buffer.from(channel).toString("base64url")].join(".");
  return `${claims}.${new Signer(deps.home).sign("link", claims, signedState(deps, card, channel))}`;
}

/**
 * Verifies the token of a card's link, and returns its card, its holder and the name under which an answer is recorded.
 * Returns undefined if the token is forged or revoked.
 */
export function readCardToken(deps: CardMessageDeps, token: string) {
  const [, claims = "", number, until = "", encoded = "", signature = ""] =
    /^((\d{1,15})\.(\w+)\.([\w-]+))\.([\w-]+)$/.exec(token) ?? [];
  const card = number === undefined ? undefined : deps.store.state.find("cards", `c${Number(number)}`);
  const channel = Buffer.from(encoded, "base64url").toString();
  if (!card || !new Signer(deps.home).verify(signature, "link", claims, signedState(deps, card, channel)))
    return undefined;
  if (!isUnexpired(parseInt(until, 36), LINK_LIFETIME_MS, deps.now())) return "expired";
  return { card: card.id, by: `${channel}:link`, person: linkHolderOf(deps, channel) };
}

/** Returns whom a channel's links act for: its one reader, or anybody. A link can be passed on, so it is never an owner's. */
export function linkHolderOf(deps: CardMessageDeps, name: string): Person {
  const channel = deps.store.state.find("channels", name)?.channel;
  const reader = channel?.approvers.length ? identifyReader(deps, channel) : undefined;
  return reader ? { ...reader, role: reader.role === "owner" ? "member" : reader.role } : { role: "member" };
}

/**
 * The state that a link's signature covers, so that the link stops working when the approvers or the channel's secrets
 * change, or its reader's access is revoked. The card's time keeps an old link from opening another card with that id in a restored log.
 */
function signedState(deps: CardMessageDeps, card: Card, channel: string): string {
  const { state } = deps.store;
  const secrets = channelSecrets(deps, channel);
  const { approvers } = cardPolicyOf(state, card);
  const revocations = linkRevocationsOf(state, card, channel);
  const { name } = linkHolderOf(deps, channel);
  const revokedAt = name === undefined ? undefined : new Roster(deps.home).find(name)?.revokedAt;
  if (revokedAt !== undefined) revocations.push(revokedAt);
  return JSON.stringify([card.reissuedAt ?? card.openedAt, secrets, approvers, ...revocations]);
}

/** A keyed digest of a channel's secrets, to detect a change. Undefined if there are none, or this process lacks one. */
export function digestOfSecrets(deps: CardMessageDeps, channel: string): string | undefined {
  const secrets = channelSecrets(deps, channel);
  if (secrets.length === 0 || secrets.includes(undefined)) return undefined;
  try {
    return new Signer(deps.home).sign("secrets", JSON.stringify(secrets));
  } catch {
    // The signing key is damaged. No link works without it, and the next send reports the error.
    return undefined;
  }
}

function channelSecrets({ store, machine }: CardMessageDeps, channel: string): (string | undefined)[] {
  const refs = Object.values(store.state.find("channels", channel)?.channel.secrets ?? {});
  return refs.map((ref) => machine.secrets.resolve(ref));
}

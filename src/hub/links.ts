import { numberOf, type CardId } from "../core/ids.js";
import type { Card } from "../core/rows.js";
import type { Engine } from "./engine.js";
import { Signer } from "./signer.js";

const LINK_LIFE_MS = 7 * 86_400_000;

type Issuer = Pick<Engine, "home" | "store" | "now">;

/** The token of `/c/TOKEN`. Whoever holds it may read and answer this one card. */
export function cardToken({ home, now }: Issuer, card: Card, channel: string): string {
  const claims = [numberOf(card.id), (now() + LINK_LIFE_MS).toString(36), Buffer.from(channel).toString("base64url")];
  // The time tells this card from one that has its id in a new or restored log.
  return [...claims, new Signer(home).sign("link", card.openedAt, claims.join("."))].join(".");
}

/** Nothing if this home did not make the token. `by` is who an answer through it is from. */
export function readCardToken(
  { home, store, now }: Issuer,
  token: string,
): { card: CardId; by: string } | "expired" | undefined {
  const [, claims = "", number, until = "", channel = "", signature = ""] =
    /^((\d{1,15})\.(\w+)\.([\w-]+))\.([\w-]+)$/.exec(token) ?? [];
  const card = number === undefined ? undefined : store.state.find("cards", `c${Number(number)}`);
  if (!card || !new Signer(home).verify(signature, "link", card.openedAt, claims)) return undefined;
  if (parseInt(until, 36) <= now()) return "expired";
  return { card: card.id, by: `${Buffer.from(channel, "base64url").toString()}:link` };
}

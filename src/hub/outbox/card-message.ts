import type { ChannelKind } from "../../channels/channel.js";
import type { ChannelMessage } from "../../channels/message.js";
import type { Card } from "../../core/cards/rows.js";
import { hasLeftChannel } from "../../core/outbox/links.js";
import type { CardCopy } from "../../core/outbox/rows.js";
import { mayAnswer } from "../../core/people/approvers.js";
import { settingsOf } from "../../core/rules/queries.js";
import { createMask } from "../../text/mask.js";
import { cardView } from "../../views/items.js";
import { cardMessage } from "../../views/message.js";
import { confidentialValues } from "../machine/confidential.js";
import { identifyReader } from "../machine/identify.js";
import { Signer } from "../machine/signer.js";
import type { CardMessageDeps } from "./deps.js";
import { cardToken, linkHolderOf } from "./links.js";

/** A decoded button. `position` is its option, from 1, and `times` tells which version of the card it was made for. */
export type DecodedButton = { copy: CardCopy; position: number; times?: number };

/** Builds the message for a card's copy. It has buttons or a link to answer only if the channel's readers may use them. */
export function messageForCopy(
  deps: CardMessageDeps,
  copy: CardCopy,
  { answeredBy, capabilities }: ChannelKind,
  isListening: boolean,
): ChannelMessage {
  const { state } = deps.store;
  const card = state.get("cards", copy.card);
  const { channel } = state.get("channels", copy.channel);
  const isStillSentHere = !hasLeftChannel(state, card, copy.channel);
  const hasButtons = {
    presser: isStillSentHere,
    reader: isStillSentHere && answeredBy === "reader" && mayAnswer(state, card, identifyReader(deps, channel)),
    owner: isListening,
    link: false,
  }[answeredBy];
  // Whoever has a card's link can answer it. So the link is sent only where no list of approvers would refuse a reader.
  const hasOwnLink =
    isStillSentHere &&
    (answeredBy === "link" || answeredBy === "reader") &&
    mayAnswer(state, card, linkHolderOf(deps, copy.channel));
  const chooseLink = () => {
    const [{ publicUrl }, { url }] = [settingsOf(state), cardView(state, card)];
    if (url !== undefined && (hasButtons || publicUrl === undefined)) return { label: "The pull request", url };
    if (publicUrl === undefined) return undefined;
    if (!hasOwnLink) return { label: "Open the inbox", url: `${publicUrl}/` };
    const label = card.topic.kind === "notice" ? "Open" : "Answer";
    return { label, url: `${publicUrl}/c/${cardToken(deps, card, copy.channel)}` };
  };
  return cardMessage(state, copy, {
    capabilities: hasButtons ? capabilities : { ...capabilities, maxButtons: 0 },
    mask: createMask(confidentialValues(deps)),
    valueOf: (position) => {
      // A button for a card's first version has no version number, so buttons from older releases stay valid.
      const choice = card.times > 1 ? [position, card.times] : [position];
      return [copy.id, ...choice, new Signer(deps.home).sign(...signedParts(copy, card, choice))].join(".");
    },
    link: answeredBy === "owner" ? undefined : chooseLink(),
  });
}

/** Decodes a button's value, or returns undefined if this home did not sign it. */
export function readButton({ home, store }: CardMessageDeps, value: string): DecodedButton | undefined {
  const [, numbers = "", signature = ""] = /^(\d{1,15}\.\d{1,3}(?:\.\d{1,15})?)\.([\w-]+)$/.exec(value) ?? [];
  const [id = 0, ...choice] = numbers.split(".").map(Number);
  const [position = 0, times] = choice;
  const copy = store.state.find("copies", id);
  const isOurs =
    copy && new Signer(home).verify(signature, ...signedParts(copy, store.state.get("cards", copy.card), choice));
  return isOurs ? { copy, position, times } : undefined;
}

/** What a button's signature covers. The time keeps an old button from answering a card with the same id after a restore. */
function signedParts(copy: CardCopy, card: Card, choice: number[]): (string | number)[] {
  return ["button", copy.id, card.id, card.reissuedAt ?? card.openedAt, ...choice];
}

import type { ChannelKind, ChatUser, Press, PressReceipt } from "../../channels/channel.js";
import { approversOf } from "../../core/cards/policy.js";
import { cardVersionOf } from "../../core/cards/rows.js";
import { optionsOf } from "../../core/cards/topics.js";
import { hasLeftChannel } from "../../core/outbox/links.js";
import type { CardCopy } from "../../core/outbox/rows.js";
import type { Channel } from "../../core/rules/settings.js";
import { quoted, shorten } from "../../text/phrases.js";
import { describeStopEffect } from "../../wording/limit-cards.js";
import { messageForCopy, readButton, type DecodedButton } from "./card-message.js";
import type { OutboxDeps, PressCommands } from "./deps.js";
import { receiptOf, refuse } from "./receipts.js";

/** A card's message in a channel, and the person who acts on it there. */
export interface ChatAct {
  copy: CardCopy;
  channel: Channel;
  kind: ChannelKind;
  user?: ChatUser;
}

/** Turns an approver's button press into an answer. Throws only if the answer cannot be stored. */
export async function handlePress(
  deps: OutboxDeps,
  commands: PressCommands,
  receivedIn: Channel,
  kind: ChannelKind,
  { value, text, user }: Press,
): Promise<PressReceipt> {
  const { copy, position, times }: Partial<DecodedButton> = readButton(deps, value) ?? {};
  // Channels that share a bot share one listener, so the copy may belong to a channel other than `receivedIn`.
  const channel = copy?.use === receivedIn.use ? deps.store.state.find("channels", copy.channel)?.channel : undefined;
  if (!copy || channel?.use !== receivedIn.use) {
    return refuse("This is not from this autoloop's cards, or its channel is gone.");
  }
  const act = { copy, channel, kind, user: kind.answeredBy === "reader" ? { id: channel.approvers[0] ?? "" } : user };
  return refuseStranger(deps, act) ?? answerCopy(deps, commands, act, { position, times, text });
}

/** Returns a refusal unless the person may act on the card in this channel. */
export function refuseStranger(deps: OutboxDeps, { copy, channel, kind, user }: ChatAct): PressReceipt | undefined {
  if (kind.answeredBy === "owner") return undefined;
  const { state } = deps.store;
  const [card, id] = [state.get("cards", copy.card), user?.id ?? ""];
  if (!approversOf(state, card, channel).includes(id)) {
    const who = quoted(shorten(id, 100));
    deps.warn(`${who} tried to answer ${card.id} in ${quoted(channel.name)}, and is not one of its "approvers".`);
    return refuse(`You may not answer this. Your id, ${id}, is not among its "approvers".`);
  }
  if (!hasLeftChannel(state, card, channel.name)) return undefined;
  return refuse(`The rule of ${card.id} no longer sends its cards here. Answer it in the inbox.`);
}

/** Answers a card for an approver. Without `times`, the answer is to the card's first version. */
export async function answerCopy(
  deps: OutboxDeps,
  commands: PressCommands,
  { copy, channel, kind, user }: ChatAct,
  { position = 0, times = 1, text }: { position?: number; times?: number; text?: string },
): Promise<PressReceipt> {
  const { state } = deps.store;
  const card = state.get("cards", copy.card);
  if (position === 0 && card.state === "open" && card.topic.kind !== "question" && card.topic.kind !== "notice") {
    return refuse(`Words do not answer ${card.id}. Press a button.`);
  }

  const version = cardVersionOf(card, times);
  // The card is sent again because a new message is the only response that every service shows. The key allows one new
  // message for each button, because ntfy repeats old presses.
  const key = `press:${copy.id}.${position}.${version}`;
  const resend = (confirmsStop?: boolean) =>
    commands.runOnce(key, { type: "resend-card", card: card.id, channel: channel.name, confirmsStop });
  const { topic } = card;
  const isStop = topic.kind === "limit" && optionsOf(topic)[position - 1] === "stop";
  if (isStop && card.state === "open" && !copy.confirmsStop) {
    await resend(true);
    return refuse(`Nothing is stopped yet: confirm it in the new message. ${describeStopEffect(topic)}`);
  }

  const by = kind.answeredBy === "owner" || !user ? channel.name : nameInLog(channel, user);
  const done = topic.about === "task-failed" && position > 0 ? `Retrying ${card.task}.` : "Answered.";
  const answered = commands.answer(card.id, { by, option: position || undefined, text, version });
  const receipt = await receiptOf(answered, () => (topic.kind === "notice" && position === 0 ? "Dismissed." : done));
  const after = state.get("cards", card.id);
  if (after.state === "open" && cardVersionOf(after) === version) return receipt;
  if (after.state === "open") await resend(copy.confirmsStop);
  return { ...receipt, message: messageForCopy(deps, copy, kind, true) };
}

/** Returns the name under which the log records what a person does in a channel. */
export function nameInLog(channel: Channel, { id, name }: ChatUser): string {
  return `${channel.name}:${id}${name ? ` (${shorten(name, 40)})` : ""}`;
}

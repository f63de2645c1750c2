import type { ChannelKind, ChatUser, Press, PressReceipt } from "../../channels/channel.js";
import { cardVersionOf } from "../../core/cards/rows.js";
import { optionsOf } from "../../core/cards/topics.js";
import { hasLeftChannel } from "../../core/outbox/links.js";
import type { CardCopy } from "../../core/outbox/rows.js";
import { mayAnswer } from "../../core/people/approvers.js";
import { hasRole, nameInLog, OWNER, type Person } from "../../core/people/person.js";
import type { Channel } from "../../core/rules/settings.js";
import { quoted, shorten } from "../../text/phrases.js";
import { describeStopEffect } from "../../wording/limit-cards.js";
import { describeAccessRefusal } from "../../wording/people.js";
import { identify, identifyReader } from "../machine/identify.js";
import { messageForCopy, readButton, type DecodedButton } from "./card-message.js";
import type { OutboxDeps, PressCommands } from "./deps.js";
import { receiptOf, refuse } from "./receipts.js";

/** A person who acts in a channel. `by` is the name that the log records. */
export interface ChatPerson {
  person: Person;
  by: string;
}

/** A card's message in a channel, and the person who acts on it there. */
export interface ChatAct extends ChatPerson {
  copy: CardCopy;
  channel: Channel;
  kind: ChannelKind;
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
  const who = kind.answeredBy === "presser" ? whoActs(deps, channel, user) : whoReads(deps, channel, kind);
  const act = { copy, channel, kind, ...who };
  return refuseStranger(deps, act) ?? answerCopy(deps, commands, act, { position, times, text });
}

/** Returns a refusal unless the person may act on the card in this channel. */
export function refuseStranger(deps: OutboxDeps, { copy, channel, kind, person }: ChatAct): PressReceipt | undefined {
  if (kind.answeredBy === "owner") return undefined;
  const { state } = deps.store;
  const [card, id] = [state.get("cards", copy.card), person.account?.id ?? ""];
  if (!hasRole(person, "member"))
    return refuse(describeAccessRefusal({ code: "forbidden", person, lacks: "role", role: "member" }));
  if (!mayAnswer(state, card, person, channel.approvers)) {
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
  { copy, channel, kind, person, by }: ChatAct,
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

  const done = topic.about === "task-failed" && position > 0 ? `Retrying ${card.task}.` : "Answered.";
  const answered = commands.call("answer", { card: card.id, by, option: position || undefined, text, version }, person);
  const receipt = await receiptOf(answered, () => (topic.kind === "notice" && position === 0 ? "Dismissed." : done));
  const after = state.get("cards", card.id);
  if (after.state === "open" && cardVersionOf(after) === version) return receipt;
  if (after.state === "open") await resend(copy.confirmsStop);
  return { ...receipt, message: messageForCopy(deps, copy, kind, true) };
}

/** Returns who writes or presses in a channel. */
export function whoActs(deps: OutboxDeps, channel: Channel, user?: ChatUser): ChatPerson {
  const account = { service: channel.name, id: user?.id ?? "" };
  const person = identify(deps, account);
  const shownName = person.name === undefined && user?.name ? ` (${shorten(user.name, 40)})` : "";
  return { person, by: nameInLog(person, account) + shownName };
}

/** Returns who presses in a channel whose service does not say: the owner on the desktop, or else the one reader. */
function whoReads(deps: OutboxDeps, channel: Channel, { answeredBy }: ChannelKind): ChatPerson {
  if (answeredBy === "owner") return { person: OWNER, by: channel.name };
  const person = identifyReader(deps, channel);
  return { person, by: nameInLog(person, { service: channel.name, id: channel.approvers[0] ?? "" }) };
}

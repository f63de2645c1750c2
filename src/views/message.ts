import { truncateToFit, fitParts, type RankedPart } from "../channels/fit.js";
import type { Button, ChannelMessage, ChannelCapabilities } from "../channels/message.js";
import { revisionOf, type CardCopy } from "../core/outbox/rows.js";
import type { Card } from "../core/cards/rows.js";
import type { State } from "../core/state.js";
import { taskTalkedTo } from "../core/cards/policy.js";
import { hostsOf } from "../core/cards/topics.js";
import { escapeHiddenCharacters } from "../text/hidden-characters.js";
import type { Mask } from "../text/mask.js";
import { shorten } from "../text/phrases.js";
import { describeClosing } from "../wording/cards.js";
import { STOP_LABEL, describeVerifyResult } from "../wording/card-details.js";
import { describeStopEffect } from "../wording/limit-cards.js";
import { describeApprovers } from "../wording/people.js";
import { capitalize } from "../wording/sentences.js";
import { describeCardOrigin, howElseToAnswer } from "../wording/channels.js";
import { cardView, type CardView } from "./items.js";

const MAX_LABEL_LENGTH = 30;
const TONES = new Map<string, Button["tone"]>([
  ["approve", "primary"],
  ["reject", "danger"],
  ["continue", "primary"],
  ["stop", "danger"],
]);

export interface MessageTarget {
  capabilities: ChannelCapabilities;
  mask: Mask;
  /** Returns the value of the button for an option, from 1. Position 0 dismisses a notice or carries typed text. */
  valueOf(position: number): string;
  link?: ChannelMessage["link"];
}

/** Builds the message that shows a card in one channel. It has no approving button if what is approved is cut. */
export function cardMessage(state: State, copy: CardCopy, to: MessageTarget): ChannelMessage {
  const card = state.get("cards", copy.card);
  const { capabilities, mask } = to;
  const view = mask(cardView(state, card));
  const isOpen = card.state === "open";
  const link = isOpen ? to.link : undefined;
  const hasLink = link !== undefined && link.url !== view.url;
  const title =
    truncateToFit(oneLine(view.title), Math.min(200, capabilities.maxSize / 4), capabilities.sizeOf) ?? card.id;
  const room =
    capabilities.maxSize - capabilities.sizeOf(title) - (link ? link.url.length + link.label.length + 10 : 0);

  const { essential, rest } = cardParts(state, card, view, mask);
  // A channel without buttons always gets the hint on how to answer, so that hint's room is taken first.
  const usualHint = part(-1, capabilities.maxButtons === 0 && howElseToAnswer(view, { hasLink, isCut: false }));
  const { isWhole } = fitParts([...essential, ...usualHint], room, capabilities);
  const isApprovable = mustBeSeenWhole(card)
    ? isShownWhole(view.text, capabilities) && essential.every(isWhole)
    : view.command === undefined || (showsExactCommand(card, view, capabilities) && essential.every(isWhole));
  // The leading buttons grant something: the first, or on a card about hosts, all but the last.
  const grantingButtons = view.hosts ? cardButtons(view, to).length - 1 : 1;
  const offered = isOpen ? cardButtons(view, to, copy.confirmsStop) : [];
  const buttons = offered.filter(
    (_, index) => index < capabilities.maxButtons && (isApprovable || index >= grantingButtons),
  );
  const textValue = isOpen && view.kind === "question" && capabilities.takesText ? to.valueOf(0) : undefined;
  const needsOtherWay =
    isOpen && view.kind !== "notice" && (buttons.length < offered.length || (buttons.length === 0 && !textValue));
  const hint = needsOtherWay && howElseToAnswer(view, { hasLink, isCut: !isApprovable });
  const listsOptions =
    isOpen &&
    view.kind === "question" &&
    offered.some((button, index) => !buttons.includes(button) || button.label !== view.options[index]);
  const options =
    listsOptions && view.options.map((option, index) => `${index + 1}. ${shorten(oneLine(option), 200)}`).join("\n");
  const stopping = copy.confirmsStop && card.topic.kind === "limit" && `Stop? ${describeStopEffect(card.topic)}`;
  const notice = isOpen
    ? stopping && oneLine(mask(stopping))
    : capitalize(escapeHiddenCharacters(shorten(mask(describeClosing(card)), 150)));
  const parts = [...part(-1, notice), ...essential, ...part(1, options), ...rest, ...part(-1, hint)];

  return {
    key: `${card.id}-${card.openedAt.toString(36)}-${copy.id}-${revisionOf(card)}`,
    kind: view.kind,
    occasion: !isOpen ? "closed" : copy.ref !== undefined ? "updated" : copy.isReminder ? "reminded" : "opened",
    heading: `${isOpen ? (copy.isReminder ? "Reminder: " : "") : "Closed: "}${capitalize(view.kind)} ${card.id}`,
    title,
    parts: fitParts(parts, room, capabilities).parts,
    buttons,
    textValue,
    talksTo: capabilities.takesText && capabilities.maxButtons > 0 ? taskTalkedTo(card) : undefined,
    link,
    card: view,
  };
}

/** Lists a card's parts. The agent's own text comes after the command, so that it cannot pose as the command. */
function cardParts(state: State, card: Card, view: CardView, mask: Mask) {
  const { command, cwd = "", env = [], text, reason, why, diffstat, expiresAt } = view;
  const task = card.task && state.get("tasks", card.task);
  const origin = [
    describeCardOrigin(state, card),
    card.topic.kind !== "notice" && task?.evidence && describeVerifyResult({ ...task.evidence, commit: undefined }),
    view.approvers && `Who may answer: ${describeApprovers(view.approvers)}`,
    expiresAt && `Expires ${expiresAt.slice(0, 16).replace("T", " ")} UTC`,
  ];
  const context = part(4, origin.flatMap((line) => (line ? shorten(oneLine(mask(line)), 300) : [])).join("\n"));
  const body = part(command !== undefined || mustBeSeenWhole(card) ? 0 : 2, text && escapeHiddenCharacters(text));
  if (command === undefined) return { essential: body, rest: [...part(3, diffstat), ...context] };
  const directory = escapeHiddenCharacters(cwd).replaceAll("\n", "\\n");
  const runsIn = `In ${directory}${env.length > 0 ? `, with ${env.join(", ")}` : ""}`;
  const reasons = `Held: ${oneLine(reason ?? "")}${why ? `\nThe agent says: ${shorten(oneLine(why), 600)}` : ""}`;
  return {
    essential: [...part(0, escapeHiddenCharacters(command), true), ...part(0, runsIn), ...body],
    rest: [...part(2, reasons), ...part(5, diffstat && escapeHiddenCharacters(diffstat), true), ...context],
  };
}

/** Whether approval needs the card's whole text: a plan's commands will run, and an allowed host can get data. */
function mustBeSeenWhole({ topic }: Card): boolean {
  return topic.about === "plan" || hostsOf(topic) !== undefined;
}

/** Whether the channel will show the exact command. A secret added after the card opened may mask part of it. */
function showsExactCommand({ topic }: Card, { command }: CardView, capabilities: ChannelCapabilities): boolean {
  return topic.kind === "approval" && topic.proposal.command === command && isShownWhole(command, capabilities);
}

function isShownWhole(text = "", { maxCommand }: ChannelCapabilities): boolean {
  const shown = escapeHiddenCharacters(text);
  return !maxCommand || (shown.length <= maxCommand.characters && shown.split("\n").length <= maxCommand.lines);
}

function cardButtons({ kind, options }: CardView, to: MessageTarget, confirmsStop = false): Button[] {
  if (kind === "notice") {
    const offers = options.map((option, index) => ({ label: capitalize(option), value: to.valueOf(index + 1) }));
    return [...offers, { label: "Dismiss", value: to.valueOf(0) }];
  }
  const isLong = options
    .map(oneLine)
    .some(
      (line) => line === "" || line.length > MAX_LABEL_LENGTH || to.capabilities.sizeOf(line) > 2 * MAX_LABEL_LENGTH,
    );
  return options.map((option, index) => {
    const value = to.valueOf(index + 1);
    const label = confirmsStop && option === "stop" ? STOP_LABEL : capitalize(option);
    if (kind !== "question") return { label, value, tone: TONES.get(option) };
    const numbered = shorten(`${index + 1}. ${oneLine(option)}`, MAX_LABEL_LENGTH);
    const cut = truncateToFit(numbered, 2 * MAX_LABEL_LENGTH, to.capabilities.sizeOf) ?? String(index + 1);
    return { label: isLong ? cut : oneLine(option), value };
  });
}

/** Makes a part of a message, or none if `text` is blank. Parts of a lower `rank` get room first. */
function part(rank: number, text: string | false | undefined, isCode?: boolean): RankedPart[] {
  return text && text.trim() !== "" ? [{ rank, text, isCode }] : [];
}

function oneLine(text: string): string {
  return escapeHiddenCharacters(text.replaceAll(/\s+/g, " ").trim());
}

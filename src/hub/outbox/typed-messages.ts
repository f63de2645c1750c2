// What a person writes in a chat. A reply to a task's notice is a `say`, and a reply to another card is an answer.
import type { ChannelKind, PressReceipt, TypedMessage } from "../../channels/channel.js";
import { taskTalkedTo } from "../../core/cards/policy.js";
import type { TaskId } from "../../core/ids.js";
import type { CardCopy } from "../../core/outbox/rows.js";
import { findRequest } from "../../core/requests/handlers.js";
import type { Channel } from "../../core/rules/settings.js";
import { copiesByRef } from "../../store/queries.js";
import { createMask } from "../../text/mask.js";
import { shorten } from "../../text/phrases.js";
import { describeCard } from "../../wording/cards.js";
import { confidentialValues } from "../machine/confidential.js";
import { handleChatCommand } from "./chat-commands.js";
import type { OutboxDeps, PressCommands } from "./deps.js";
import { answerCopy, refuseStranger, whoActs, type ChatAct } from "./presses.js";
import { receiptOf, refuse } from "./receipts.js";
import { ALREADY_TAKEN, noteOnFiles, requestKeyOf, splitQuotes } from "./typed-text.js";

const MAX_QUOTED_CARD_LENGTH = 20_000;
const MAX_FACTS_READ = 500;
/** Telegram gives a message's time in whole seconds. */
const TIME_STEP_MS = 1000;

/** Acts on a typed message, and returns what to tell its writer, if anything. Throws only if it cannot be stored. */
export async function handleMessage(
  deps: OutboxDeps,
  commands: PressCommands,
  receivedIn: Channel,
  kind: ChannelKind,
  message: TypedMessage,
): Promise<PressReceipt | undefined> {
  const receipt = await act(deps, commands, channelsOfBot(deps, receivedIn), kind, message);
  return receipt && { ...receipt, text: createMask(confidentialValues(deps))(receipt.text) };
}

async function act(
  deps: OutboxDeps,
  commands: PressCommands,
  channels: Channel[],
  kind: ChannelKind,
  message: TypedMessage,
) {
  const { user, replyTo, text } = message;
  const channelOf = (copy?: CardCopy) => channels.find(({ name }) => name === copy?.channel);
  const copy = replyTo === undefined ? undefined : copiesByRef(deps.store, replyTo).find(channelOf);
  const channel = channelOf(copy);
  if (!copy || !channel) return message.isToBot ? handleChatCommand(deps, commands, channels, message) : undefined;

  const reply = { copy, channel, kind, ...whoActs(deps, channel, user) };
  const refusal = refuseStranger(deps, reply);
  if (refusal) return refusal;
  if (text.trim() === "") return refuse("Only text is passed on. Write it in words.");
  const task = taskTalkedTo(deps.store.state.get("cards", copy.card));
  return task ? say(deps, commands, reply, task, message) : answerCopy(deps, commands, reply, { text });
}

/** Gives a task the words of a reply. The notice and whatever the reply quotes go along as data. */
async function say(deps: OutboxDeps, commands: PressCommands, reply: ChatAct, task: TaskId, message: TypedMessage) {
  const { state } = deps.store;
  const card = state.get("cards", reply.copy.card);
  const key = requestKeyOf(reply.channel, message);
  if (findRequest(state, key)) return ALREADY_TAKEN;
  if (mayMeanEarlierTask(deps, reply.copy, task, message))
    return refuse(
      `Nothing was sent, because ${card.id} has changed, and is now about ${task}. Reply again to talk to ${task}.`,
    );

  const { words, quote } = splitQuotes(message.text);
  if (words === "") return refuse(`Nothing was sent, because all of it is quoted. Write what ${task} should do.`);
  const { title, text = "" } = describeCard(card);
  const notice = shorten(`${title}\n${text}`.trim(), MAX_QUOTED_CARD_LENGTH);
  const input = {
    task,
    text: words,
    quote: `${notice}\n\n${quote}`.trim(),
    by: reply.by,
  };
  return receiptOf(commands.call("say", input, reply.person, key), ({ note }) => note + noteOnFiles(message));
}

/** Whether the notice was about another task when the person replied. A rule's failures, for one, share a notice. */
function mayMeanEarlierTask({ store }: OutboxDeps, copy: CardCopy, task: TaskId, { sentAt }: TypedMessage): boolean {
  const first = store.log.ofTask(task, MAX_FACTS_READ).find((fact) => "card" in fact && fact.card === copy.card);
  if (first?.type !== "card.repeated") return false;
  const isEditPending = copy.due !== undefined && store.state.get("cards", copy.card).state === "open";
  return isEditPending || sentAt + TIME_STEP_MS <= first.at;
}

/** The channels whose messages this channel's listener gets. Two bots in one chat can use the same message id. */
function channelsOfBot({ store, machine }: OutboxDeps, receivedIn: Channel): Channel[] {
  const botOf = ({ use, secrets }: Channel) =>
    JSON.stringify([use, ...Object.values(secrets).map((each) => machine.secrets.resolve(each))]);
  return store.state.channels().flatMap(({ channel }) => (botOf(channel) === botOf(receivedIn) ? channel : []));
}

import type { PressReceipt, TypedMessage } from "../../channels/channel.js";
import { mayActOnRule } from "../../core/people/approvers.js";
import { isApprover } from "../../core/people/person.js";
import { findRequest } from "../../core/requests/handlers.js";
import { ruleNames, settingsOf } from "../../core/rules/queries.js";
import type { Channel } from "../../core/rules/settings.js";
import type { State } from "../../core/state.js";
import { formatList, quoted, shorten } from "../../text/phrases.js";
import type { OutboxDeps, PressCommands } from "./deps.js";
import { whoActs, type ChatPerson } from "./presses.js";
import { receiptOf, refuse } from "./receipts.js";
import { ALREADY_TAKEN, noteOnFiles, requestKeyOf, splitQuotes } from "./typed-text.js";

const MAX_RULES_NAMED = 10;

/** The writer of a message, as one of the bot's channels knows them. */
type Writer = ChatPerson & { channel: Channel };

/**
 * Acts on a message to the bot that replies to no card. `do RULE: TEXT` starts a task with that rule's settings, and
 * anything else gets a hint. `channels` are those of the bot.
 */
export async function handleChatCommand(
  deps: OutboxDeps,
  commands: PressCommands,
  channels: Channel[],
  message: TypedMessage,
): Promise<PressReceipt | undefined> {
  const { state } = deps.store;
  const { user } = message;
  const { words, quote } = splitQuotes(message.text);
  const [, request] = /^do(?:\s+|$)([^]*)/i.exec(words) ?? [];
  const writers = channels.map((channel) => ({ channel, ...whoActs(deps, channel, user) }));
  const offers = rulesOpenTo(state, writers);
  const { people } = settingsOf(state);
  if (offers.length === 0 && !writers.some(({ person, channel }) => isApprover(person, channel.approvers, people))) {
    if (request === undefined) return undefined;
    deps.warn(`${quoted(shorten(user.id, 100))} tried to start a task from a chat, and is not among the "approvers".`);
    return refuse(`You may not start tasks. Your id, ${user.id}, is not among the "approvers".`);
  }

  // The longest name is tried first, because a rule's name may have a colon in it.
  const offer = offers
    .toSorted((a, b) => b.rule.length - a.rule.length)
    .find(({ rule }) => request?.startsWith(rule) && /^\s*[:：]/.test(request.slice(rule.length)));
  if (!offer || request === undefined) return refuse(howToWrite(offers.map(({ rule }) => rule)));

  const { rule, channel, person, by } = offer;
  const key = requestKeyOf(channel, message);
  if (findRequest(state, key)) return ALREADY_TAKEN;
  const text = request.slice(rule.length).trimStart().slice(1).trim();
  const started = commands.call("do", { text, quote: quote || undefined, rule, by }, person, key);
  return receiptOf(
    started,
    ({ task }) => `Started ${task}, with the settings of ${quoted(rule)}.${noteOnFiles(message)}`,
  );
}

/** Returns the rules whose cards go to one of the channels, and which the person may answer there. */
function rulesOpenTo(state: State, writers: Writer[]): (Writer & { rule: string })[] {
  return ruleNames(state).flatMap((rule) => {
    const { cards, loop } = state.get("rules", rule).rule;
    const writer = writers.find(
      ({ channel, person }) =>
        (cards?.channels?.includes(channel.name) ?? true) && mayActOnRule(state, rule, person, channel.approvers),
    );
    return writer && !loop ? { rule, ...writer } : [];
  });
}

function howToWrite(rules: string[]): string {
  const talk = "To talk to a task, reply to one of its notices.";
  if (rules.length === 0) return `No rule lets you start a task from here. ${talk}`;
  return `${talk} To start one, an owner can write "do RULE: TEXT", where RULE is one of ${formatList(rules.map(quoted), MAX_RULES_NAMED)}.`;
}

import { breakAutoLinks, escapeFence, JOINER } from "../../channels/message.js";
import { cardPolicyOf } from "../../core/cards/policy.js";
import type { Card } from "../../core/cards/rows.js";
import { optionsOf } from "../../core/cards/topics.js";
import type { State } from "../../core/state.js";
import type { PostContent } from "../../core/threads/types.js";
import { escapeHiddenCharacters } from "../../text/hidden-characters.js";
import { shorten } from "../../text/phrases.js";
import { describeQuestion, describeStatus } from "../../wording/threads.js";

/** A longer question is cut. GitHub takes 65,536 characters in a comment, and escaping adds to the text. */
const MAX_QUESTION_LENGTH = 10_000;
/** Matches up to 100 characters of a longer line, as far as a space. A forge does not wrap a code block. */
const LONG_LINE = /(?=.{101})(.{1,100}) /g;

/** The Markdown of a comment, without its marker. */
export function commentText(state: State, content: PostContent): string {
  if (!("card" in content)) return describeStatus(content);
  const card = state.get("cards", content.card);
  return describeQuestion(content, {
    block: inertBlock(shorten(questionText(card), MAX_QUESTION_LENGTH)),
    hasOptions: optionsOf(card.topic).length > 0,
    hasApprovers: cardPolicyOf(state, card).approvers !== undefined,
  });
}

/** All that the agent wrote in a question. */
export function questionText({ topic }: Card): string {
  if (topic.about !== "question") return "";
  const options = topic.options.map((label, index) => `${index + 1}. ${label}`).join("\n");
  return [topic.title, topic.text, options].filter(Boolean).join("\n\n");
}

/**
 * Puts untrusted text into a code block, where a forge acts on nothing. Other bots read the raw text, so an invisible
 * character also breaks each mention, link, reference to an issue, slash command and HTML comment.
 */
export function inertBlock(text: string): string {
  const wrapped = escapeHiddenCharacters(text.replaceAll(/\r\n?/g, "\n")).replaceAll(LONG_LINE, "$1\n");
  const broken = breakAutoLinks(wrapped).replaceAll(/[#!](?=\d)|(?<!\S)\/(?=\w)|<(?=!--)/g, `$&${JOINER}`);
  return `\`\`\`text\n${escapeFence(broken)}\n\`\`\``;
}

import type { Proposal } from "../actions/proposal.js";
import { Refused } from "../handlers.js";
import type { AnswerCommand } from "./commands.js";
import type { Answer, Card } from "./rows.js";
import { optionsOf } from "./topics.js";

/** Checks what a person gave against the card's options. Throws `Refused` if it does not answer the card. */
export function readAnswer(card: Card, { by, option, text: typed }: AnswerCommand): Answer {
  const text = typed?.trim() ? typed : undefined;
  const options = optionsOf(card.topic);
  if (card.topic.kind === "notice" && (option === undefined || options.length === 0)) return { by, text };

  if (option === undefined) {
    if (card.topic.kind !== "question" || text === undefined) throw new Refused({ code: "answer-needed", card });
    return { by, text };
  }
  // A question without options takes whatever was typed as its answer.
  if (options.length === 0 && typeof option === "string" && text === undefined) {
    return readAnswer(card, { type: "answer-card", card: card.id, by, text: option });
  }
  const index = indexOfOption(card, options, option);
  if (options[index] === undefined) throw new Refused({ code: "unknown-option", card, option: String(option) });
  return { by, position: index + 1, option: options[index], text };
}

/** Reads an answer that replaces an approval's command. Giving a new command approves that command. */
export function readEdit(card: Card, command: AnswerCommand, edit: string): Answer {
  const isCommand = card.topic.kind === "approval" && canReplace(card.topic.proposal, edit);
  const answer = isCommand ? readAnswer(card, { ...command, option: command.option ?? "approve" }) : undefined;
  if (answer?.option !== "approve") throw new Refused({ code: "not-editable", card });
  return { ...answer, edit };
}

function canReplace({ isTool, input, step }: Proposal, edit: string): boolean {
  if (step) return false;
  if (input !== "json") return edit.trim() !== "" && (!isTool || input === "text");
  try {
    JSON.parse(edit);
    return true;
  } catch {
    return false;
  }
}

/** Finds an option by position or label. Where `2` could mean either, it demands `position:2` or `label:2`. */
function indexOfOption(card: Card, options: string[], option: string | number): number {
  if (typeof option === "number") return option - 1;
  const [, form, word = option] = options.includes(option) ? [] : (/^(position|label):(.+)$/s.exec(option) ?? []);
  const byPosition =
    form !== "label" && /^\d+$/.test(word) && options[Number(word) - 1] !== undefined ? Number(word) - 1 : -1;
  const exact = options.indexOf(word);
  const caseless = options.findIndex((label) => label.toLowerCase() === word.toLowerCase());
  const byLabel = form === "position" ? -1 : exact === -1 ? caseless : exact;
  if (byPosition !== -1 && byLabel !== -1 && byPosition !== byLabel)
    throw new Refused({ code: "ambiguous-option", card, option });
  return Math.max(byPosition, byLabel);
}

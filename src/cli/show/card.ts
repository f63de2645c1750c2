import type { CardView } from "../../views/items.js";
import { cardDetails, ruleAndSubject } from "../../wording/card-details.js";
import type { Cli } from "../cli.js";
import { bold, dim, type Terminal } from "../terminal.js";
import { dotted, label, oneLine, relative } from "./common.js";

/** Prints a card with everything that a person needs in order to answer it. */
export function showCard(cli: Cli, card: CardView): void {
  const { out } = cli;
  const expiry = card.expiresAt && `expires ${relative(card.expiresAt)}`;
  const origin = dotted(ruleAndSubject(card), card.task, relative(card.openedAt), expiry);
  out.paragraph([bold(card.id), " ", label(card.kind), "  "], oneLine(origin), "dim");
  if (card.command !== undefined) return showApproval(out, card, card.command);
  out.paragraph(["  "], card.title, "bold");
  if (card.text) out.paragraph(["  "], card.text);
  for (const detail of [card.diffstat, card.url]) if (detail) out.paragraph(["  "], detail, "dim");
  if (card.kind !== "approval" && (card.kind !== "notice" || card.hosts))
    card.options.forEach((option, index) => out.paragraph(["  ", bold(`${index + 1}`), "  "], option));
  for (const { name, value } of cardDetails(card)) out.paragraph(["  "], `${name}: ${value}`, "dim");
}

/** Prints an approval card. Its command is never cut or wrapped, so the person sees exactly what will run. */
function showApproval(out: Terminal, card: CardView, command: string): void {
  for (const line of command.split("\n")) out.line("  ", dim("$ "), bold(line));
  const changes = card.diffstat ? [{ name: "Changes", value: card.diffstat.replaceAll(/^ /gm, "") }] : [];
  const rows = [...cardDetails(card), ...changes].map(({ name, value }) => [dim(name), value]);
  out.details(rows, "  ");
  if (card.text) out.paragraph(["  "], card.text, "yellow");
}

export function suggestAnswer(cli: Cli, { id, kind, options }: CardView): void {
  if (kind === "notice" && options[0])
    cli.suggest(options[0] === "retry" ? "  Retry" : "  Allow", "answer", id, options[0]);
  if (kind === "notice") cli.suggest("  Dismiss", "answer", id);
  else if (kind === "approval") {
    cli.suggest("  Approve", "answer", id, "approve");
    cli.suggest("  Reject", "answer", id, "reject", "--text", "WHY NOT");
  } else if (kind === "limit") {
    cli.suggest("  Answer", "answer", id, "continue");
    if (options[2]) cli.suggest("  Or", "answer", id, options[2]);
  } else if (options.length === 0) cli.suggest("  Answer", "answer", id, "--text", "YOUR ANSWER");
  else cli.suggest("  Answer", "answer", id, options.indexOf("1") > 0 ? "position:1" : "1");
}

export function showOpenCards(cli: Cli, cards: CardView[]): void {
  for (const [index, card] of cards.entries()) {
    if (index > 0) cli.out.line();
    showCard(cli, card);
    suggestAnswer(cli, card);
  }
}

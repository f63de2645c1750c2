import type { CardView } from "../../views/items.js";
import type { Session } from "../session.js";
import { bold, dim, type Terminal } from "../terminal.js";
import { label, relative } from "./common.js";

/** A card with all that is needed to answer it. */
export function showCard({ out }: Session, card: CardView): void {
  const origin = [card.rule, card.task, relative(card.openedAt)].filter(Boolean).join(" · ");
  out.line(bold(card.id), " ", label(card.kind), "  ", dim(origin));
  if (card.command !== undefined) return showApproval(out, card, card.command);
  out.paragraph(["  "], card.title, "bold");
  if (card.text) out.paragraph(["  "], card.text);
  for (const detail of [card.diffstat, card.url]) if (detail) out.paragraph(["  "], detail, "dim");
  if (card.kind !== "approval")
    card.options.forEach((option, index) => out.paragraph(["  ", bold(`${index + 1}`), "  "], option));
}

/** The command is never cut or reflowed: it is exactly what will run. */
function showApproval(
  out: Terminal,
  { text, cwd, env, category, reason, why, diffstat }: CardView,
  command: string,
): void {
  for (const line of command.split("\n")) out.line("  ", dim("$ "), bold(line));
  const details = {
    in: cwd,
    with: env?.join(", "),
    held: `${reason} (${category})`,
    agent: why,
    diff: diffstat?.replaceAll(/^ /gm, ""),
  };
  for (const [name, value] of Object.entries(details)) if (value) out.paragraph([dim(`  ${name.padEnd(7)}`)], value);
  if (text) out.paragraph(["  "], text, "yellow");
}

export function suggestAnswer(session: Session, { id, kind, options }: CardView): void {
  if (kind === "notice") session.suggest("  Dismiss", "answer", id);
  else if (kind === "approval") {
    session.suggest("  Approve", "answer", id, "approve");
    session.suggest("  Reject", "answer", id, "reject", "--text", "WHY NOT");
  } else if (kind === "limit") session.suggest("  Answer", "answer", id, "continue");
  else
    session.suggest(
      "  Answer",
      "answer",
      id,
      ...(options.length > 0 ? [options.indexOf("1") > 0 ? "position:1" : "1"] : ["--text", "YOUR ANSWER"]),
    );
}

export function showOpenCards(session: Session, cards: CardView[]): void {
  for (const [index, card] of cards.entries()) {
    if (index > 0) session.out.line();
    showCard(session, card);
    suggestAnswer(session, card);
  }
}

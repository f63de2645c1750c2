import type { CardView } from "../../views/items.js";
import type { Session } from "../session.js";
import { bold, dim } from "../terminal.js";
import { label, relative } from "./common.js";

/** A card with all that is needed to answer it. */
export function showCard({ out }: Session, card: CardView): void {
  const origin = [card.rule, card.task, relative(card.openedAt)].filter(Boolean).join(" · ");
  out.line(bold(card.id), " ", label(card.kind), "  ", dim(origin));
  out.paragraph(["  "], card.title, "bold");
  if (card.text) out.paragraph(["  "], card.text);
  card.options.forEach((option, index) => out.paragraph(["  ", bold(`${index + 1}`), "  "], option));
}

export function suggestAnswer(session: Session, { id, kind, options }: CardView): void {
  if (kind === "notice") session.suggest("  Dismiss", "answer", id);
  else if (kind === "limit") session.suggest("  Answer", "answer", id, "continue");
  else session.suggest("  Answer", "answer", id, ...(options.length > 0 ? ["1"] : ["--text", "YOUR ANSWER"]));
}

export function showOpenCards(session: Session, cards: CardView[]): void {
  for (const [index, card] of cards.entries()) {
    if (index > 0) session.out.line();
    showCard(session, card);
    suggestAnswer(session, card);
  }
}

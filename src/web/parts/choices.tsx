// The parts of an answer that the inbox and a card's link share.
import type { ComponentChildren, RenderableProps } from "preact";
import type { FullCard } from "../../views/inbox.js";
import { optionLabel, PLAN_WARNING, STOP_LABEL } from "../../wording/card-details.js";
import { capitalize } from "../../wording/sentences.js";

/** One of a card's answer buttons. */
interface Choice {
  label: string;
  className: string;
  /** The number of the card's option, from 1. Dismiss and Send have none. */
  position?: number;
  /** The button only opens the `StopConfirmation`. */
  needsConfirmation?: boolean;
}

/** Whether the card is a question with no options, which only typed text can answer. */
export function isOpenQuestion({ kind, options }: FullCard): boolean {
  return kind === "question" && options.length === 0;
}

export function takesNote({ kind }: FullCard): boolean {
  return kind === "question" || kind === "approval";
}

export function listChoices(card: FullCard, isOwner = false): Choice[] {
  const { kind, options, plan, stopping } = card;
  if (isOpenQuestion(card)) return [{ label: "Send", className: "button primary" }];
  const all = options.map((option, index) => ({
    label: plan ? capitalize(option) : optionLabel(kind, option),
    className: index === 0 && kind !== "question" && kind !== "notice" ? "button primary" : "button",
    position: index + 1,
    needsConfirmation: stopping !== undefined && option === "stop",
  }));
  const choices = all.filter((_, index) => isOwner || !card.ownerOptions.includes(options[index] ?? ""));
  // Dismiss comes first, so that the key 1 picks it on every notice.
  return kind === "notice" ? [{ label: "Dismiss", className: "button" }, ...choices] : choices;
}

/** The row of answer buttons. `overlay` is laid over the row, so that the card keeps its height. */
export function Choices(props: RenderableProps<{ card: FullCard; overlay: ComponentChildren; inert?: boolean }>) {
  return (
    <>
      {props.card.plan && <p class="prose note">{PLAN_WARNING}</p>}
      <div class="decision">
        <div class="choices" inert={props.inert}>
          {props.children}
        </div>
        {props.overlay}
      </div>
    </>
  );
}

/** Says what Stop on a limit's card will do, with the button that does it. */
export function StopConfirmation(props: RenderableProps<{ card: FullCard; onStop?: (position: number) => void }>) {
  const position = props.card.options.indexOf("stop") + 1;
  return (
    <div class="confirm">
      <p>{props.card.stopping}</p>
      <div class="choices">
        <button class="button danger" name="option" value={position} onClick={() => props.onStop?.(position)}>
          {STOP_LABEL}
        </button>
        {props.children}
      </div>
    </div>
  );
}

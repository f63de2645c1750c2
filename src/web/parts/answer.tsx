import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isApprover, OWNER } from "../../core/people/person.js";
import { escapeHiddenCharacters } from "../../text/hidden-characters.js";
import type { FullCard } from "../../views/inbox.js";
import { CARD_CHANGED, noteAloneLabel, withPlainBreaks } from "../../wording/card-details.js";
import { useSendAnswer, useDraft, type AnswerEvents } from "../answer-state.js";
import { describeReadOnly } from "../../wording/people.js";
import { useOverview } from "../query.js";
import { Choices, isOpenQuestion, listChoices, StopConfirmation, takesNote } from "./choices.js";
import { ErrorMessage } from "./text.js";
import { FixedWidthLabel } from "./write-button.js";

interface AnswerProps extends AnswerEvents {
  card: FullCard;
  closing?: string;
  /** An answer was refused because the card had changed. */
  hasChanged: boolean;
}

/**
 * The controls that answer a card in the inbox. Fields open below the buttons, and the outcome is laid over the buttons.
 * So no button moves, and a card that closes keeps its height and a half-typed note.
 */
export function Answer({ card, closing, hasChanged, ...events }: AnswerProps) {
  const { kind, plan, command = "" } = card;
  const [{ note, edit }, changeDraft] = useDraft(card);
  const [wantsAlways, setAlways] = useState(false);
  const [isStopping, setStopping] = useState(false);
  const [{ status, error, lateError }, sendAnswer] = useSendAnswer(card, events);
  const outcome = lateError ?? closing ?? status;
  const element = useRef<HTMLDivElement>(null);
  const fieldToFocus = useRef<"note" | "edit" | undefined>(undefined);

  useLayoutEffect(() => {
    if (fieldToFocus.current)
      element.current?.querySelector<HTMLElement>(`[name=${fieldToFocus.current}]`)?.focus({ preventScroll: true });
    fieldToFocus.current = undefined;
  });

  // The server checks every answer, so the buttons need not wait until the page knows who is signed in.
  const me = useOverview()?.you ?? OWNER;
  const [mayAnswer, isOwner] = [isApprover(me, card.approvers), me.role === "owner"];
  const always = isOwner && wantsAlways;
  const needsText = isOpenQuestion(card);
  const isEdited = isOwner && edit !== undefined && edit !== escapeHiddenCharacters(command);

  const send = (option?: number) => {
    // The pressed button is about to be hidden, so the focus moves to its card.
    element.current?.closest("article")?.focus({ preventScroll: true });
    const extras = kind === "approval" && option === 1 && { edit: isEdited ? edit : undefined, always };
    void sendAnswer({ option, text: note, ...extras });
  };
  const openField = (name: "note" | "edit", text: string | undefined) => {
    fieldToFocus.current = name;
    changeDraft({ [name]: text });
  };
  const sendNote = () => (note?.trim() ? send() : openField("note", note));
  const field = (name: "note" | "edit", label: string, value = "") => (
    <label class="field">
      {label}
      <textarea
        name={name}
        rows={2}
        value={value}
        readOnly={outcome !== undefined}
        spellcheck={name === "note"}
        autocapitalize={name === "edit" ? "none" : undefined}
        onInput={({ currentTarget }) => changeDraft({ [name]: currentTarget.value })}
      />
    </label>
  );
  const press = (position?: number) => (needsText ? sendNote() : send(position));
  const approveLabel = card.command !== undefined && (
    <FixedWidthLabel longest="Approve edited, always">
      {`Approve${isEdited ? " edited" : ""}${always ? ", always" : ""}`}
    </FixedWidthLabel>
  );
  const role = lateError ? "alert" : status ? "status" : undefined;
  const overlay = outcome && (
    <p class={lateError ? "closing fault" : "closing"} role={role} tabIndex={0}>
      {withPlainBreaks(outcome)}
    </p>
  );

  return (
    <div class="answer" ref={element}>
      {mayAnswer && needsText && field("note", "Your answer", note)}
      <Choices card={card} overlay={overlay} inert={outcome !== undefined}>
        {listChoices(card, isOwner).map(({ label, className, position, needsConfirmation }) => (
          <button
            class={className}
            aria-expanded={needsConfirmation ? isStopping : undefined}
            disabled={!mayAnswer}
            data-option
            onClick={() => (needsConfirmation ? setStopping(true) : press(position))}
          >
            {(position === 1 && approveLabel) || label}
          </button>
        ))}
        <div class="extras">
          {mayAnswer && takesNote(card) && (
            <button class="button quiet" hidden={needsText} data-note onClick={() => openField("note", note ?? "")}>
              Add a note
            </button>
          )}
          {isOwner && card.editable && (
            <button
              class="button quiet"
              aria-expanded={edit !== undefined}
              onClick={() => openField("edit", edit ?? escapeHiddenCharacters(command))}
            >
              Edit
            </button>
          )}
          {isOwner && card.command !== undefined && (
            <button class="button quiet" aria-pressed={always} onClick={() => setAlways(!always)}>
              Always
            </button>
          )}
        </div>
      </Choices>
      {!mayAnswer && <p class="aside">{describeReadOnly(me, "answer this", card.approvers)}</p>}
      {isOwner && edit !== undefined && (
        <div class="opened">
          {field("edit", "The command to run instead", edit)}
          <button class="button quiet" onClick={() => openField("edit", undefined)}>
            Discard the edit
          </button>
        </div>
      )}
      {mayAnswer && note !== undefined && !needsText && (
        <div class="opened">
          {field("note", "Note for the agent", note)}
          {kind === "question" && (
            <button class="button" data-option onClick={sendNote}>
              {noteAloneLabel(plan !== undefined)}
            </button>
          )}
        </div>
      )}
      {always && <p class="aside">This exact command goes into the rule's gate.auto, and will run without a card.</p>}
      {isStopping && (
        <StopConfirmation card={card} onStop={send}>
          <button class="button" onClick={() => setStopping(false)}>
            Cancel
          </button>
        </StopConfirmation>
      )}
      <ErrorMessage text={error ?? (hasChanged ? CARD_CHANGED : undefined)} />
    </div>
  );
}

import { useState } from "preact/hooks";
import { messageOf } from "../../../text/errors.js";
import { plural } from "../../../text/phrases.js";
import type { TaskDetail } from "../../../views/details.js";
import type { SayView } from "../../../views/messages.js";
import { create } from "../../api.js";
import { Observable, useObserved } from "../../observable.js";
import { ErrorMessage } from "../text.js";
import { draftOf, withoutSent } from "./draft.js";

/** The tasks whose message is on its way. It is kept outside the box, which a visit to another page would reset. */
const sending = new Observable<string[]>([]);

/** The box in which a person writes to a task. Its text and the comments on the diff go as one message. */
export function Composer({ task, onSent }: { task: TaskDetail; onSent: () => void }) {
  const { id, takesNoMessage } = task;
  const draft = draftOf(id);
  const { text, comments } = useObserved(draft);
  const isSending = useObserved(sending).includes(id);
  const [outcome, setOutcome] = useState<{ note?: string; error?: string }>({});
  const commentCount = comments.filter(isWritten).length;
  if (takesNoMessage && !text && commentCount === 0) return <p class="composer aside">{takesNoMessage}</p>;

  const send = async () => {
    const sent = draft.value;
    const written = sent.comments.filter(isWritten).map(({ anchor: _anchor, ...comment }) => comment);
    if (sending.value.includes(id) || (!isWritten(sent) && written.length === 0)) return;
    sending.set([...sending.value, id]);
    try {
      const { note } = await create<SayView>(`tasks/${id}/say`, { text: sent.text, comments: written });
      draft.set(withoutSent(draft.value, sent));
      setOutcome({ note });
      onSent();
    } catch (error) {
      setOutcome({ error: messageOf(error) });
    } finally {
      sending.set(sending.value.filter((each) => each !== id));
    }
  };
  const attached = commentCount > 0 && `${plural(commentCount, "comment")} on the diff will go with it.`;
  return (
    <form class="composer" onSubmit={(event) => (event.preventDefault(), void send())}>
      <div class="field">
        <textarea
          aria-label={`Message to ${id}`}
          aria-describedby="composer-hint"
          placeholder={`Write to ${id}`}
          rows={1}
          value={text}
          onInput={({ currentTarget }) => {
            draft.set({ ...draft.value, text: currentTarget.value });
            if (outcome.note) setOutcome({});
          }}
          onKeyDown={({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && void send()}
        />
      </div>
      <button class="button primary" aria-busy={isSending}>
        Send
      </button>
      <ErrorMessage text={outcome.error} />
      <small id="composer-hint" aria-live="polite">
        {[attached, (!attached && outcome.note) || describeEffect(task)].filter(Boolean).join(" ")}
      </small>
    </form>
  );
}

function isWritten({ text }: { text: string }): boolean {
  return text.trim() !== "";
}

/** Says what a message would do to the task now. */
function describeEffect({ state, ended, awaits }: TaskDetail): string {
  if (ended) return "A message reopens this task, in the same session.";
  if (awaits.length > 0) return `A message does not answer or approve ${awaits.join(", ")}.`;
  if (state === "running") return "The agent gets it at its next step, or in its next round.";
  return state === "sleeping" ? "A message wakes this task." : "The agent gets it in its next round.";
}

import { useState } from "preact/hooks";
import { messageOf } from "../../text/errors.js";
import type { StartedTask } from "../../views/started-task.js";
import { create } from "../api.js";
import { hrefOf } from "../hrefs.js";
import { useOverview } from "../query.js";
import { Fold } from "./context.js";
import { ErrorMessage } from "./text.js";

/** Starts a one-off task. The API lets it only borrow a rule's settings. */
export function NewTask({ rule: preferred }: { rule?: string }) {
  const rules = useOverview()?.rules.map(({ name }) => name) ?? [];
  const [text, setText] = useState("");
  const [at, setAt] = useState("");
  const [chosen, setChosen] = useState<string>();
  const [isSending, setSending] = useState(false);
  const [formError, setFormError] = useState<string>();
  const rule = [chosen, preferred].find((name) => name !== undefined && rules.includes(name)) ?? rules[0];
  if (rule === undefined) return null;

  const send = async (event: Event) => {
    event.preventDefault();
    setSending(true);
    try {
      // The field has the browser's time zone, which may not be the home's.
      const start = at ? new Date(at).toISOString() : undefined;
      location.hash = hrefOf((await create<StartedTask>("do", { text, rule, at: start })).task);
    } catch (error) {
      setFormError(messageOf(error));
    }
    setSending(false);
  };

  return (
    <div class="folds new-task">
      <Fold name="New task" summary="In your own words">
        <form class="new-work" onSubmit={(event) => void send(event)}>
          <label class="field">
            What is to be done
            <textarea required rows={3} value={text} onInput={({ currentTarget }) => setText(currentTarget.value)} />
          </label>
          <div class="pair">
            <label class="field">
              With the settings of
              <select value={rule} onChange={({ currentTarget }) => setChosen(currentTarget.value)}>
                {rules.map((name) => (
                  <option value={name}>{name}</option>
                ))}
              </select>
            </label>
            <label class="field">
              When, if not now
              <input type="datetime-local" value={at} onInput={({ currentTarget }) => setAt(currentTarget.value)} />
            </label>
          </div>
          <div class="choices">
            <button class="button primary" disabled={isSending} aria-busy={isSending}>
              Start
            </button>
          </div>
          <ErrorMessage text={formError} />
        </form>
      </Fold>
    </div>
  );
}

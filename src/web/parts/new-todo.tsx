import { useState } from "preact/hooks";
import { messageOf } from "../../text/errors.js";
import type { GoalChange } from "../../views/goal-changes.js";
import { create } from "../api.js";
import { Fold } from "./context.js";
import { ErrorMessage } from "./text.js";
import { toast } from "./toast.js";

const BLANK = { text: "", after: "", priority: "", verify: "", options: "" };

export function NewTodo({ goal }: { goal: string }) {
  const [typed, setTyped] = useState(BLANK);
  const [mine, setMine] = useState(false);
  const [isSending, setSending] = useState(false);
  const [formError, setFormError] = useState<string>();
  const bind = (name: keyof typeof BLANK) => ({
    value: typed[name],
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      setTyped((before) => ({ ...before, [name]: value })),
  });

  const send = async (event: Event) => {
    event.preventDefault();
    const after = typed.after.match(/[^\s,]+/g) ?? undefined;
    if (after?.some((id) => !/^d?\d{1,15}$/.test(id)))
      return setFormError("After takes the ids of todos, such as d1, d2.");
    setSending(true);
    try {
      const { todo } = await create<GoalChange>(`goals/${goal}/todos`, {
        text: typed.text,
        after,
        priority: Number(typed.priority) || undefined,
        ...(mine
          ? { mine, options: typed.options.match(/\S.*/g) ?? undefined }
          : { verify: typed.verify.trim() || undefined }),
      });
      toast.set({ text: `Added ${todo?.id}.` });
      setTyped(BLANK);
      setFormError(undefined);
    } catch (error) {
      setFormError(messageOf(error));
    }
    setSending(false);
  };

  return (
    <Fold name="Add a todo" summary="For an agent, or for you">
      <form class="new-work" onSubmit={(event) => void send(event)}>
        <label class="field">
          What is to be done
          <textarea required rows={2} {...bind("text")} />
        </label>
        <label class="tick">
          <input type="checkbox" checked={mine} onChange={() => setMine(!mine)} />
          It is mine to decide or do
        </label>
        {mine ? (
          <label class="field">
            Options, one on each line
            <textarea rows={2} placeholder="Done" {...bind("options")} />
          </label>
        ) : (
          <label class="field">
            Verify command, which the rule's own may stand in for
            <input autocapitalize="none" spellcheck={false} {...bind("verify")} />
          </label>
        )}
        <div class="pair">
          <label class="field">
            After
            <input placeholder="d1, d2" autocapitalize="none" {...bind("after")} />
          </label>
          <label class="field">
            Priority, highest first
            <input type="number" placeholder="0" {...bind("priority")} />
          </label>
        </div>
        <div class="choices">
          <button class="button primary" disabled={isSending} aria-busy={isSending}>
            Add
          </button>
        </div>
        <ErrorMessage text={formError} />
      </form>
    </Fold>
  );
}

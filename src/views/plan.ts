import type { ProposedTodo } from "../core/goals/rows.js";
import { shellText } from "../core/goals/rule.js";
import { revealHidden } from "../text/hidden.js";

/** A todo on a plan's card. Nothing is cut, because accepting the plan lets its commands run. */
export interface PlannedTodo {
  text: string;
  notes: string;
  /** The lines of its verify command. */
  verify?: string[];
}

export function planView(todos: ProposedTodo[]): PlannedTodo[] {
  const numberOf = (name: string) => todos.findIndex(({ key }) => key === name) + 1 || name;
  return todos.map(({ text, after = [], priority, verify, mine }) => {
    const notes = [
      mine && `yours: ${mine.options.join(" / ") || "in words"}`,
      after.length > 0 && `after ${after.map(numberOf).join(", ")}`,
      priority && `priority ${priority}`,
    ];
    return {
      text: revealHidden(text.replaceAll(/\s+/g, " ")),
      notes: revealHidden(notes.filter(Boolean).join(" · ")),
      verify: verify === undefined ? undefined : revealHidden(shellText(verify)).split("\n"),
    };
  });
}

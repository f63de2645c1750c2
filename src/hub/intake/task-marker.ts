import type { TaskId } from "../../core/ids.js";
import { withoutQuotes } from "../../core/rules/text-tests.js";
import type { Task } from "../../core/tasks/rows.js";
import type { Home } from "../../system/home.js";
import type { Deps } from "../engine/capabilities.js";
import { Signer } from "../machine/signer.js";

const MAX_MARKS_READ = 5;

/** A signed HTML comment for a task's posts. It is invisible on a forge, and identifies the post in later events. */
export function taskMarker(home: Home, { id, createdAt }: Task): string {
  return `<!-- autoloop ${id} ${new Signer(home).sign("mark", id, createdAt)} -->`;
}

/** The task whose valid marker is in the text. Quoted lines are ignored, because a person's reply may quote a task's post. */
export function findMarkedTask({ home, store }: Deps<"home" | "store">, text: string): TaskId | undefined {
  if (!text.includes("<!-- autoloop ")) return undefined;
  const marks = [...withoutQuotes(text).matchAll(/<!-- autoloop t(\d{1,15}) [\w-]+ -->/g)];
  return marks.slice(0, MAX_MARKS_READ).flatMap(([mark, number]) => {
    const task = store.state.find("tasks", `t${Number(number)}`);
    return task && taskMarker(home, task) === mark ? task.id : [];
  })[0];
}

import { revealHidden } from "../text/hidden.js";
import { plural, shorten } from "../text/phrases.js";
import { sentence } from "../wording/cards.js";
import type { GoalDetail, TodoView } from "./goals.js";

/** A goal's whole state in Markdown. It has no relative times, so two of them differ only where the goal does. */
export function handOffOf(goal: GoalDetail): string {
  const { name, objective, rule, branch, next, list, decisions } = goal;
  const sections = {
    Objective: [revealHidden(objective.trim())],
    Decisions: decisions.map(
      ({ card, question, answer, by, at }) =>
        `- ${inline(question)} → ${inline(answer)} (${inline(by)}, ${at.slice(0, 10)}, ${card})`,
    ),
    Todos: list.flatMap(linesOf),
    Next: [next.todo ? `${next.todo.id}: ${inline(next.todo.text)}` : `${sentence(next.text)}.`],
    Blocked: blockers(goal),
  };
  const head = `# ${inline(name)}\n\nRule ${code(rule)}${branch ? `, on the branch ${code(branch)}` : ""}. ${list.filter(({ state }) => state === "done").length} of ${plural(list.length, "todo")} done.`;
  const body = Object.entries(sections).map(([title, lines]) => `## ${title}\n\n${lines.join("\n") || "None."}`);
  return `${[head, ...body].join("\n\n")}\n`;
}

function linesOf({
  id,
  text,
  state,
  mine,
  after,
  priority,
  verify,
  setback,
  attempts,
  evidence,
  task,
  lease,
}: TodoView): string[] {
  const notes = [
    mine && "a person's",
    after.length > 0 && `after ${after.join(", ")}`,
    priority !== 0 && `priority ${priority}`,
  ].filter(Boolean);
  const words =
    state === "dropped"
      ? `~~${inline(text)}~~ (dropped)`
      : `${inline(text)}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
  const proof =
    evidence &&
    [evidence.verify && `${code(evidence.verify)} passed`, evidence.commit && `at ${evidence.commit.slice(0, 12)}`]
      .filter(Boolean)
      .join(" ");
  const details = evidence
    ? [
        `${proof || "Decided"} (${[inline(evidence.by), evidence.task, evidence.at.slice(0, 10)].filter(Boolean).join(", ")})`,
        evidence.summary && inline(evidence.summary),
      ]
    : state === "dropped"
      ? []
      : [
          verify && `Verify: ${code(verify)}`,
          (task ?? lease) && `With ${task ?? inline(lease?.by ?? "")}`,
          setback && `${plural(attempts, "attempt")}; the last setback: ${inline(setback)}`,
        ];
  return [
    `- [${state === "done" ? "x" : " "}] **${id}** ${words}`,
    ...details.flatMap((detail) => (detail ? `  - ${detail}` : [])),
  ];
}

/** Each thing that a person must do, with all the todos that cannot be finished until then. */
function blockers({ list, cards }: GoalDetail): string[] {
  const behind = (first: TodoView[]) => {
    const held = new Set(first.map(({ id }) => id));
    for (const id of held) for (const todo of list) if (todo.waitsFor.includes(id)) held.add(todo.id);
    return held.size > 0 ? ` It holds ${[...held].join(", ")}.` : "";
  };
  return [
    ...cards.map(
      ({ id, title }) =>
        `- On you, to answer ${id}: ${inline(title)}${behind(list.filter((todo) => todo.cards.includes(id)))}`,
    ),
    ...list
      .filter(({ state }) => state === "parked")
      .map((todo) => `- On you, to retry or drop ${todo.id}, which was stopped.${behind([todo])}`),
    ...list.flatMap((todo) =>
      todo.lease ? `- On ${inline(todo.lease.by)}, who has claimed ${todo.id}.${behind([todo])}` : [],
    ),
  ];
}

/** On one line and with no link or tag, so that nobody's text can pose as a checkbox or a decision. */
function inline(text: string): string {
  return revealHidden(shorten(text.replaceAll(/\s+/g, " ").trim(), 1000)).replaceAll(/[[<]|\\(?=[[<\\])/g, "\\$&");
}

function code(text: string): string {
  const line = revealHidden(text).replaceAll("\n", "\\n");
  const fence = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``;
}

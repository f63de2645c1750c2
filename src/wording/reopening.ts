import type { FactOf } from "../core/facts.js";
import { isRetriable, type ReopenObstacle, type Task } from "../core/tasks/rows.js";
import { quoted } from "../text/phrases.js";
import { match } from "./sentences.js";

export function describeReopening(fact: FactOf<"task.reopened">): string {
  if (fact.cause === "clock") return `${fact.task} goes on, because its card had expired only by a wrong clock`;
  const agent = fact.agent ? ` with ${fact.agent.name}` : "";
  return `${fact.by} ${fact.cause === "retry" ? "retried" : "reopened"} ${fact.task}${agent}`;
}

/** Says why a task is not one to retry, and what to do instead. */
export function describeNotRetriable({ id, state, retriedAs }: Task): string {
  if (retriedAs) return `The work of ${id} was started over as ${retriedAs}. Use ${retriedAs} instead.`;
  if (state === "done" || state === "nothing")
    return `${id} did not fail. To have it do more: autoloop say ${id} "TEXT"`;
  return `${id} has not ended: it is ${state}. Only a task that has failed or was stopped can be retried.`;
}

/** Says why an ended task cannot go on, and what to do instead. */
export function describeReopenObstacle(task: Task, obstacle: ReopenObstacle): string {
  const { id, rule, goal, todo } = task;
  const newTask = 'Start a new task with `autoloop do "TEXT"`.';
  const afresh = isRetriable(task) ? `\`autoloop retry ${id} --fresh\` starts the work over.` : newTask;
  return match(obstacle, "why", {
    goal: () =>
      `${id} has ended, and its goal decides what runs next. \`autoloop goal show ${goal}\` says what that is` +
      (todo ? `, and \`autoloop goal retry ${goal} ${todo}\` tries a stopped todo again.` : "."),
    program: () => `${id} has ended, and only the program that began it can do its work. Run that program again.`,
    "rule-removed": () => `${id} cannot go on, because its rule ${quoted(rule)} was removed. Put the rule back first.`,
    "handed-over": ({ by }) => `${id} never began, and ${by} took over its events. Use ${by} instead.`,
    "subject-busy": ({ by }) =>
      `${id} cannot go on while ${by} works on the same subject. Talk to ${by} instead, or stop it: autoloop stop ${by}`,
    "session-taken": ({ by }) => `${by} has carried on in the session of ${id}. Talk to ${by} instead. ${afresh}`,
    overtaken: ({ by }) => `${by} has worked on the subject of ${id} since. To run ${id} anyway: autoloop retry ${id}`,
    "action-ending": () =>
      `A command of ${id} was stopped, and has yet to exit. Try again when \`autoloop why ${id}\` shows how it ended.`,
    pruned: () => `${id} cannot go on, because the data of its events has been pruned. ${newTask}`,
    undone: () =>
      `The work of ${id} was undone. \`autoloop undo ${id}\` brings it back, so that ${id} can go on. ${afresh}`,
  });
}

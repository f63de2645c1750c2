import * as z from "zod/mini";
import { AutoloopError } from "../../../text/errors.js";
import { lessonView, taskView, type UndoView } from "../../../views/items.js";
import { readSnapshot } from "../../reads.js";
import { defineCommand } from "../definition.js";
import { actor, flag, id, ruleName, taskIds } from "../fields.js";
import { parseId } from "../ids.js";

export const stop = defineCommand({
  name: "stop",
  input: { task: id, by: actor },
  access: { role: "member", library: true, api: { path: "/api/tasks/:task/stop" } },
  handle({ deps, state, commit, by }, input) {
    const task = parseId("t", input.task);
    return commit({ type: "stop-task", task, by }, () => taskView(deps, state.get("tasks", task)));
  },
});

export const stopAll = defineCommand({
  name: "stop_all",
  noun: "What to stop",
  input: {
    tasks: z.optional(taskIds),
    rule: z.optional(ruleName),
    by: actor,
  },
  access: { role: "member", library: true, api: { path: "/api/stop", body: ["tasks", "rule"] } },
  handle({ commit, by }, { tasks, rule }) {
    const which = rule === undefined ? tasks?.map((task) => parseId("t", task)) : !tasks && { rule };
    if (!which) throw new AutoloopError("usage", "Say what to stop: either tasks by their ids, or one rule.");
    return commit({ type: "stop-tasks", which, by }, (facts) =>
      facts.flatMap((fact) => (fact.type === "task.ended" ? fact.task : [])),
    );
  },
  toJson: (stopped) => ({ stopped }),
});

export const pause = defineCommand({
  name: "pause",
  input: { rule: z.optional(ruleName), by: actor },
  access: { role: "owner", library: true, api: { path: "/api/pause", body: ["rule"] } },
  handle: ({ commit, by }, { rule }) => commit({ type: "pause", rule, by }, (facts) => facts.length > 0),
  toJson: (changed) => ({ changed }),
});

export const resume = defineCommand({
  name: "resume",
  input: {
    rule: z.optional(ruleName),
    /** When all rules are resumed, the rules that were also paused one by one stay paused. */
    keepOwn: flag,
    by: actor,
  },
  access: { role: "owner", library: true, api: { path: "/api/resume", body: ["rule", "keepOwn"] } },
  handle: ({ commit, by }, { rule, keepOwn }) =>
    commit({ type: "resume", rule, keepOwn: rule === undefined && keepOwn, by }, (facts) => facts.length > 0),
  toJson: (changed) => ({ changed }),
});

export const undo = defineCommand({
  name: "undo",
  input: { task: id, by: actor },
  access: { role: "owner", library: true },
  async handle({ deps, state, commit, by }, input): Promise<UndoView> {
    const task = parseId("t", input.task);
    const { planUndo, undoTask } = await import("../undo-task.js");
    const plan = readSnapshot(deps, () => planUndo(state, deps.home, task));
    const result = await undoTask(deps.home, plan);
    const { isUndone, files } = result;
    if (plan.isInLog) await commit({ type: "note-undo", task, by, isUndone, files: files.length }, () => {});
    return { task, ...result };
  },
});

export const forget = defineCommand({
  name: "forget",
  input: { lesson: id, by: actor },
  access: { role: "owner", library: true },
  handle({ state, commit, by }, input) {
    const lesson = parseId("l", input.lesson);
    return commit({ type: "forget-lesson", lesson, by }, () => lessonView(state.get("lessons", lesson)));
  },
});

import type { TakeView } from "../../../views/items.js";
import { readSnapshot } from "../../reads.js";
import { defineCommand } from "../definition.js";
import { actor, id } from "../fields.js";
import { parseId } from "../ids.js";

export const take = defineCommand({
  name: "take",
  input: { task: id, by: actor },
  access: { role: "owner", library: true, api: { path: "/api/tasks/:task/take" } },
  async handle({ deps, state, commit, by }, input): Promise<TakeView> {
    const task = parseId("t", input.task);
    const { planTake, takeTask } = await import("../take-task.js");
    const plan = readSnapshot(deps, () => planTake(state, task));
    const result = await takeTask(deps.home, plan);
    const { how, into, head } = result;
    await commit({ type: "note-take", task, by, commit: plan.commit, how, into, head }, () => {});
    return { task, branch: plan.branch, ...result, unsaved: plan.unsaved };
  },
});

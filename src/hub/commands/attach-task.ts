import { existsSync } from "node:fs";
import { kindOfAgent } from "../../agents/kinds.js";
import { attachedRuleOf, refusalToAttach } from "../../core/attachments/decide.js";
import type { AttachmentCommand } from "../../core/attachments/types.js";
import type { TaskId } from "../../core/ids.js";
import { agentOf } from "../../core/rules/rule.js";
import { findProgram } from "../../system/files.js";
import { AutoloopError } from "../../text/errors.js";
import { describeUnmetRequirement } from "../../wording/faults.js";
import { describeRefusal } from "../../wording/refusals.js";
import type { Deps } from "../engine/capabilities.js";
import { taskFolderName } from "../jobs/plans.js";
import { findPlacement } from "../machine/machine.js";

export type AttachPlan = Pick<AttachmentCommand, "place"> & {
  /** The task whose running job has to end first. */
  waitsFor?: TaskId;
};

/** Finds where a person would be attached to a task. Throws, with what to do instead, if waiting would not help. */
export function planAttach({ store, home, machine }: Deps<"store" | "home" | "machine">, id: TaskId): AttachPlan {
  const { state } = store;
  const task = state.find("tasks", id);
  if (!task) throw refused(describeRefusal({ code: "unknown-id", id }));
  const rule = attachedRuleOf(state, task);
  const agent = agentOf(rule, task.rung);
  if (!kindOfAgent(agent)?.attach) {
    const cause = `The agent of ${id}, ${agent.name}, has no interactive form that autoloop can gate`;
    throw refused(`${cause}: only Claude Code and Codex have. Write to it instead: autoloop say ${id} "TEXT"`);
  }
  const place = findPlacement(machine, rule, task, false);
  if ("lack" in place) throw refused(`${id} cannot be opened here: ${describeUnmetRequirement(place.lack)}.`);
  if (!findProgram("script", process.env.PATH, "/"))
    throw refused("`attach` needs the program `script`, which is part of util-linux. Install it.");

  const refusal = refusalToAttach(state, task, place);
  if (refusal?.cause === "busy") return { place, waitsFor: refusal.holder };
  if (refusal) throw refused(describeRefusal(refusal));
  const folders = [home.path("sessions", task.session?.id ?? ""), home.path("tasks", taskFolderName(state, task))];
  if (folders.every((folder) => existsSync(folder))) return { place };
  throw refused(`The session of ${id} has been pruned. Start a new one: autoloop say ${id} "TEXT"`);
}

function refused(message: string): AutoloopError {
  return new AutoloopError("refused", message);
}

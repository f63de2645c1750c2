import type { Decision } from "../handlers.js";
import type { TaskId } from "../ids.js";
import type { State } from "../state.js";
import type { MessageContent } from "./rows.js";

/** Records a message for a task's next round. It neither wakes the task nor renews its allowances. */
export function* recordMessage(state: State, task: TaskId, { by, text, quote, comments }: MessageContent): Decision {
  yield { type: "message.sent", message: `m${state.nextNumber("messages")}`, task, by, text, quote, comments };
}

import { put, update } from "../changes.js";
import type { Evolvers } from "../handlers.js";
import { numberOf } from "../ids.js";
import { withFollowUp } from "../pulls/evolve.js";
import type { MessageFact } from "./facts.js";

export const messageEvolvers: Evolvers<MessageFact> = {
  "message.sent"(state, { message: id, task, by, text, quote, comments, at }) {
    const row = state.get("tasks", task);
    const { count = 0, heard = 0 } = row.messages ?? {};
    return [
      put("messages", { id, task, by, text, quote, comments, sentAt: at }),
      update("tasks", row, { messages: { count: count + 1, last: numberOf(id), heard }, pull: withFollowUp(row.pull) }),
    ];
  },
};

import type { MessageId, TaskId } from "../ids.js";
import type { MessageContent } from "./rows.js";

/** A message is part of its fact, and no body, because a new session needs it however old it is. */
export type MessageFact = { type: "message.sent"; message: MessageId; task: TaskId } & MessageContent;

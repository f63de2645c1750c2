import type { TaskId } from "../ids.js";
import type { MessageContent } from "./rows.js";

export type MessageCommand = { type: "send-message"; task: TaskId } & MessageContent;

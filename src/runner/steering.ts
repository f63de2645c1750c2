import type { Readable } from "node:stream";
import type { Steering } from "../agents/agent.js";
import { numberOf } from "../core/ids.js";
import { writeAtomically } from "../system/files.js";
import { messageOf } from "../text/errors.js";
import type { OnProgress } from "../workspace/task-workspace.js";
import { contextText } from "./context-file.js";
import { describeLaterMessage } from "./message-prompt.js";
import type { Context, ContextMessage } from "./plan.js";
import type { RunFolder } from "./run-folder.js";

/**
 * Passes the messages that arrive during a round to its adapter, and notes how far the model has got with them. A
 * message counts as heard only once the model has answered after it. Any other goes to the task's next round.
 */
export class RoundSteering implements Steering {
  /** The number of the last message that the model has answered after. */
  heard?: number;
  /** The number of the last message that is in the model's conversation. */
  private taken: number;
  /** The number of the last message that was passed on, or that the round began with. */
  private offered: number;
  /** The messages that the adapter was given and its program has yet to take, oldest first. */
  private readonly queued: ContextMessage[] = [];
  private isClosed = false;

  /** `incoming` is a stream of messages. Each hub that watches the round sends them all, in order. */
  constructor(
    private context: Context,
    private readonly folder: RunFolder,
    private readonly progress: OnProgress,
    private readonly incoming?: Readable,
  ) {
    const last = context.messages?.at(-1) ?? context.earlierMessages?.at(-1);
    this.taken = this.offered = last ? numberOf(last.id) : 0;
  }

  open(send: (id: string, text: string) => void): void {
    this.incoming?.on("data", (message: ContextMessage) => {
      if (this.isClosed || numberOf(message.id) <= this.offered) return;
      this.offered = numberOf(message.id);
      this.context = { ...this.context, messages: [...(this.context.messages ?? []), message] };
      if (!this.tryToSave(() => writeAtomically(this.folder.contextFile, contextText(this.context))))
        return this.close();
      this.queued.push(message);
      send(message.id, describeLaterMessage(message));
    });
  }

  close(): void {
    this.isClosed = true;
  }

  noteTaken(id: string): void {
    // One number stands for all the messages up to it, so none may be skipped.
    if (this.queued[0]?.id !== id) return;
    this.queued.shift();
    this.taken = numberOf(id);
    this.progress(`The agent has been given the message ${id}`);
  }

  noteAnswer(): void {
    if (this.taken === (this.heard ?? 0)) return;
    this.heard = this.taken;
    this.tryToSave(() => this.folder.saveCheckpoint({ heard: this.heard }));
  }

  /** A full disk must not end the runner. At worst, a message waits for the next round or is repeated there. */
  private tryToSave(write: () => void): boolean {
    try {
      write();
      return true;
    } catch (error) {
      this.progress(`A message could not be noted: ${messageOf(error)}`);
      return false;
    }
  }
}

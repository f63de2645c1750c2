// Claude queues a message that arrives in mid-turn. It adds the message to the next tool result, or, if the turn ends
// first, begins a turn for it. Either way it reports `started` for a message that was sent with a `uuid`.
import { randomUUID } from "node:crypto";
import type { Steering } from "../agent.js";
import type { StreamEvent } from "./stream.js";

/** The capability of a Claude that reports on each message. An older one gets its messages in the next round. */
const REPORTS_MESSAGES = "msg_lifecycle_v1";

/** Sends a person's messages to a running Claude, and follows each until the model has it. */
export class ClaudeSteering {
  /** The ids of the messages that wait in Claude's queue, by the `uuid` that each was sent with. */
  private readonly waiting = new Map<string, string>();
  private phase: "starting" | "open" | "closed" = "starting";

  constructor(
    private readonly steering: Steering | undefined,
    private readonly say: (text: string, uuid: string) => void,
  ) {}

  /** Whether Claude will begin another turn by itself. */
  get hasWaiting(): boolean {
    return this.waiting.size > 0;
  }

  /** Whether the round is ending, so that a waiting message must be kept from the model. */
  get isClosed(): boolean {
    return this.phase === "closed";
  }

  follow(event: StreamEvent): void {
    if (event.type === "init" && this.phase === "starting" && event.capabilities.includes(REPORTS_MESSAGES))
      this.open();
    if (event.type === "assistant" && !event.error && !this.isClosed) this.steering?.noteAnswer();
    if (event.type !== "command_lifecycle" || event.state === "queued") return;
    const id = this.waiting.get(event.command_uuid);
    this.waiting.delete(event.command_uuid);
    if (id !== undefined && event.state === "started" && !this.isClosed) this.steering?.noteTaken(id);
  }

  close(): void {
    this.phase = "closed";
    this.steering?.close();
  }

  private open(): void {
    this.phase = "open";
    this.steering?.open((id, text) => {
      const uuid = randomUUID();
      this.waiting.set(uuid, id);
      this.say(text, uuid);
    });
  }
}

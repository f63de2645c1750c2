// `turn/steer` adds a message to Codex's running turn. Codex gives it to the model after the running tool call, or cuts
// short an answer that is being written, and reports it as a `userMessage` item with the id that it was sent with.
import type { Steering } from "../agent.js";
import { ITEMS } from "./protocol.js";
import type { ThreadItem } from "./requests.js";
import type { RpcClient } from "./rpc.js";

/** Sends a person's messages to the main thread of a running Codex, and follows each until the model has it. */
export class CodexSteering {
  private turn?: { threadId: string; expectedTurnId: string };
  private isClosed = false;

  constructor(private readonly steering: Steering | undefined) {}

  turnStarted(rpc: Pick<RpcClient, "call">, threadId: string, turnId: string): void {
    const isFirst = this.turn === undefined;
    this.turn = { threadId, expectedTurnId: turnId };
    if (!isFirst) return;
    this.steering?.open((id, text) => {
      const params = { ...this.turn, clientUserMessageId: id, input: [{ type: "text", text }] };
      // Codex refuses if the turn has just ended. This message and all later ones then go to the next round.
      rpc.call("turn/steer", params).catch(() => this.steering?.close());
    });
  }

  itemStarted({ type, clientId }: ThreadItem): void {
    if (this.isClosed) return;
    if (clientId) this.steering?.noteTaken(clientId);
    else if (ITEMS.message.includes(type) || ITEMS.work.includes(type)) this.steering?.noteAnswer();
  }

  close(): void {
    this.isClosed = true;
    this.steering?.close();
  }
}

import { EventEmitter, once } from "node:events";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import { waitAtMost } from "../../system/timers.js";
import type { AgentRound, Ruling } from "../agent.js";
import { BackgroundWork } from "../background-work.js";
import { objectAt, ownValue, pickEntries } from "../json.js";
import { readCall, recordCall } from "./calls.js";
import type { Dialect } from "./dialect.js";
import { TOOL_KINDS } from "./protocol.js";

const INPUT_TIMEOUT_MS = 10_000;

/** Puts an ACP agent's calls to the gate. One call's fields arrive in several messages, which are merged first. */
export class Permissions {
  /** The ruling on the latest call. The conversation clears it before each prompt. */
  lastRuling?: Ruling["ruling"];
  readonly background = new BackgroundWork();
  private readonly known = new Map<string, ToolCallUpdate>();
  private readonly asked = new Set<string>();
  private readonly started = new EventEmitter();

  constructor(
    private readonly round: AgentRound,
    private readonly dialect: Dialect,
  ) {}

  merge(update: ToolCallUpdate): ToolCallUpdate {
    const before = this.known.get(update.toolCallId);
    const given = pickEntries<unknown>(update, (_, value) => value !== null && value !== undefined);
    const rawInput = { ...objectAt(before?.rawInput), ...objectAt(update.rawInput) };
    const status = before?.status === "in_progress" ? before.status : update.status;
    const merged = { ...before, ...given, toolCallId: update.toolCallId, rawInput, status };
    this.known.set(update.toolCallId, merged);
    recordCall(this.round.recorder, merged, update.status);
    if (update.status === "in_progress") this.started.emit(`call ${update.toolCallId}`);
    return merged;
  }

  /** Whether this update reports a completed command or edit for which the agent never asked permission. */
  ranUnasked({ toolCallId, status }: ToolCallUpdate): boolean {
    const kind = ownValue(TOOL_KINDS, this.known.get(toolCallId)?.kind);
    return status === "completed" && (kind === "shell" || kind === "write") && !this.asked.has(toolCallId);
  }

  async judge(request: ToolCallUpdate): Promise<Ruling["ruling"]> {
    this.asked.add(request.toolCallId);
    const requested = this.merge(request);
    const whole = this.dialect.givesInputLate ? await this.waitForInput(request.toolCallId) : requested;
    if (!whole) {
      this.round.recorder.refuse(request.toolCallId, "The agent did not send the call's input");
      return (this.lastRuling = "refused");
    }

    const { round, dialect } = this;
    const update = { ...whole, kind: requested.kind, title: requested.title, locations: requested.locations };
    const { call, why, inBackground } = dialect.read?.(update) ?? { call: readCall(update, round) };
    const kind = requested.kind ?? "other";
    const isOffered = ownValue(TOOL_KINDS, kind) === "tool" || (round.agent.tools?.includes(kind) ?? true);
    this.lastRuling = isOffered ? round.judge(call, why, request.toolCallId).ruling : "refused";
    if (!isOffered) round.recorder.refuse(request.toolCallId, `The agent's "tools" leave out ${kind}`);
    if (this.lastRuling === "run") this.background.note(call);
    if (this.lastRuling === "run" && inBackground) this.background.needsReminder = true;
    return this.lastRuling;
  }

  private async waitForInput(id: string): Promise<ToolCallUpdate | undefined> {
    if (this.known.get(id)?.status !== "in_progress")
      await waitAtMost(INPUT_TIMEOUT_MS, once(this.started, `call ${id}`));
    return this.known.get(id)?.status === "in_progress" ? this.known.get(id) : undefined;
  }
}

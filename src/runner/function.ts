import { readReplyText, type AgentReply } from "../agents/reply.js";
import type { RoundResult } from "../core/results.js";
import { afterTimeAwake } from "../system/awake.js";
import { messageOf } from "../text/errors.js";
import type { Context, Plan } from "./plan.js";

export interface RoundControls {
  /** autoloop's id for the session, the same in each of its rounds. */
  session: string;
  /** Aborted when the task is stopped, the round's time is up or the hub closes. */
  signal: AbortSignal;
}

export type FunctionAgent = (context: Context, round: RoundControls) => AgentReply | void | Promise<AgentReply | void>;

/** Runs a round in this process. A function cannot be killed, so one that ignores its signal is left behind. */
export async function runFunction(agent: FunctionAgent, plan: Plan, stop: AbortSignal): Promise<RoundResult> {
  if (stop.aborted) return { kind: "stopped" };
  const ending = new AbortController();
  const cutShort = new Promise<RoundResult>((resolve) => {
    ending.signal.addEventListener("abort", () => resolve({ kind: stop.aborted ? "stopped" : "timed-out" }));
  });
  stop.addEventListener("abort", () => ending.abort());
  const cancelTimeout = afterTimeAwake(plan.roundTimeMs, () => ending.abort());
  try {
    return await Promise.race([cutShort, call(agent, plan, ending.signal)]);
  } finally {
    cancelTimeout();
  }
}

async function call(agent: FunctionAgent, { context, session }: Plan, signal: AbortSignal): Promise<RoundResult> {
  try {
    const reply = await agent(context, { session: session.id, signal });
    // Through JSON, so that a function's reply means exactly what a script's would.
    const result = readReplyText(JSON.stringify(reply ?? {}));
    return result.kind === "malformed" ? { kind: "failed", error: result.error } : result;
  } catch (error) {
    return { kind: "failed", error: messageOf(error) };
  }
}

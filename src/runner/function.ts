import { readReplyText, type AgentReply } from "../agents/reply.js";
import type { RoundResult } from "../core/results.js";
import { afterTimeAwake } from "../system/awake.js";
import { messageOf } from "../text/errors.js";
import { createMask } from "../text/mask.js";
import type { Context, Launch, RoundPlan } from "./plan.js";
import { forTheLog } from "./result.js";

export interface RoundControls {
  /** autoloop's id for the session, the same in each of its rounds. */
  session: string;
  /** Aborted when the task is stopped, the round's time is up or the hub closes. */
  signal: AbortSignal;
}

export type FunctionAgent = (context: Context, round: RoundControls) => AgentReply | void | Promise<AgentReply | void>;

/** Runs a round in this process. A function cannot be killed, so one that ignores its signal is left behind. */
export async function runFunction(
  agent: FunctionAgent,
  launch: Launch<RoundPlan>,
  stop: AbortSignal,
): Promise<RoundResult> {
  if (stop.aborted) return { kind: "stopped" };
  const ending = new AbortController();
  const cutShort = new Promise<RoundResult>((resolve) => {
    ending.signal.addEventListener("abort", () => resolve({ kind: stop.aborted ? "stopped" : "timed-out" }));
  });
  stop.addEventListener("abort", () => ending.abort());
  const cancelTimeout = afterTimeAwake(launch.plan.roundTimeMs, () => ending.abort());
  try {
    return forTheLog(await Promise.race([cutShort, call(agent, launch, ending.signal)]), createMask(launch.secrets));
  } finally {
    cancelTimeout();
  }
}

async function call(agent: FunctionAgent, launch: Launch<RoundPlan>, signal: AbortSignal): Promise<RoundResult> {
  const { context, session } = launch.plan;
  try {
    const reply = await agent(context, { session: session.id, signal });
    // Through JSON, so that a function's reply means exactly what a script's would.
    const result = readReplyText(JSON.stringify(reply ?? {}));
    if (result.kind !== "replied")
      return result.kind === "malformed" ? { kind: "failed", error: result.error } : result;
    const { request, ...rest } = result.reply;
    const action = request && (await import("./proposals.js")).proposeFromProgram(request, launch);
    return { ...result, reply: { ...rest, action } };
  } catch (error) {
    return { kind: "failed", error: messageOf(error) };
  }
}

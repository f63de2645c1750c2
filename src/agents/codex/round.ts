import * as z from "zod";
import { VERSION } from "../../system/package.js";
import { waitAtMost } from "../../system/timers.js";
import { messageOf } from "../../text/errors.js";
import type { AgentEnding, AgentResult, AgentRound } from "../agent.js";
import { endedEarly, EXIT_GRACE_MS } from "../endings.js";
import { estimatePrice } from "../prices.js";
import { prepareHome } from "./home.js";
import { NOTIFICATIONS } from "./protocol.js";
import { RpcClient } from "./rpc.js";
import { CodexThread } from "./thread.js";

// The policy "untrusted" asks before every command. Codex's own sandbox is off: if it blocks an accepted command, Codex
// runs that command again outside it without asking. No `cwd` is sent, because Codex would then trust the repository
// and load its settings.
export const POLICY = { approvalPolicy: "untrusted", approvalsReviewer: "user", sandbox: "danger-full-access" };

const opened = z.object({
  thread: z.object({ id: z.string() }),
  model: z.string().optional(),
  serviceTier: z.string().nullish(),
});

/** Starts Codex's app server, runs one round's conversation with it, and waits for it to exit. */
export async function runRound(round: AgentRound): Promise<AgentResult> {
  const { isBilled, ...home } = await prepareHome(round);
  const start = { ...home, argv: [...(round.agent.program ?? []), "app-server"], keepsSession: true };
  const thread = new CodexThread(round);
  const rpc = new RpcClient((onLine) => round.start({ ...start, onLine }), thread);
  thread.rpc = rpc;

  const exitedEarly = rpc.process.exited.then((exit) => endedEarly("Codex", exit));
  const ending = await Promise.race([converse(rpc, thread, round), exitedEarly]);
  await waitAtMost(EXIT_GRACE_MS, Promise.race([thread.stop(), exitedEarly]));
  rpc.process.endInput();
  await rpc.process.endWithin(EXIT_GRACE_MS);

  const { id, meter } = thread;
  if (id === undefined) return ending;
  const price = meter.usage && (await estimatePrice(meter.calls(id), round.agent.prices, isBilled));
  return { ...ending, usage: price && { ...meter.usage, ...price }, transcript: { id, totals: meter.totalsOf(id) } };
}

async function converse(rpc: RpcClient, thread: CodexThread, round: AgentRound): Promise<AgentEnding> {
  try {
    await rpc.call("initialize", {
      clientInfo: { name: "autoloop", version: VERSION },
      capabilities: { optOutNotificationMethods: NOTIFICATIONS.ignored },
    });
    rpc.send({ method: "initialized" });

    // A resumed thread does not keep its settings, so the policy is sent every time.
    const settings = { ...POLICY, model: round.agent.model };
    const response = await (round.transcript
      ? rpc.call("thread/resume", { ...settings, threadId: round.transcript.id, excludeTurns: true })
      : rpc.call("thread/start", settings));
    const { thread: main, model, serviceTier } = opened.parse(response);
    thread.id = main.id;
    if (model !== undefined) thread.meter.models.set(main.id, model);
    thread.meter.serviceTier = serviceTier ?? undefined;
    round.keepTranscript(thread.id);

    await thread.say(round.prompt);
    return await thread.ended;
  } catch (error) {
    const message = messageOf(error);
    if (round.transcript && /no rollout found|not found|is empty/i.test(message)) return { kind: "session-lost" };
    return { kind: message.includes("active writer") ? "transient" : "failed", error: `Codex refused: ${message}` };
  }
}

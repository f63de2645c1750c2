import * as acp from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Usage } from "../../core/rounds/results.js";
import { Latch } from "../../system/latch.js";
import type { RunningProcess } from "../../system/process.js";
import { quoted, shorten } from "../../text/phrases.js";
import type { AgentEnding, AgentResult, AgentRound } from "../agent.js";
import { endedEarly, EXIT_GRACE_MS, usageSince } from "../endings.js";
import { MAX_REPLY_BYTES, textBeforeReply } from "../reply.js";
import type { Dialect } from "./dialect.js";
import { classifyAcpError } from "./failures.js";
import { FollowUps } from "./follow-ups.js";
import { Permissions } from "./permissions.js";
import { questionOf } from "./questions.js";
import { openSession, requestChecked } from "./session.js";
import { AcpTransport } from "./transport.js";

const promptUsage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  thoughtTokens: z.number().nullish(),
});
const promptResponse = z.object({ stopReason: z.string(), usage: promptUsage.optional().catch(undefined) });

/** One round's exchange with an agent over the Agent Client Protocol. */
export class AcpConversation {
  sessionId?: string;
  /** The cost of the whole session so far. */
  totals?: Usage;
  /** The tokens used in this round. */
  tokens?: Usage;
  private readonly permissions: Permissions;
  private readonly transport = new AcpTransport((fault) => this.fail(fault));
  private readonly interruption = new Latch();
  private interruptedBy?: AgentEnding;
  private agent?: acp.ClientContext;
  private message = "";
  /** The model's text since its last call. It is recorded whole, so that a secret split across chunks is masked. */
  private unrecorded = "";
  private wasRetried = false;

  constructor(
    private readonly round: AgentRound,
    private readonly dialect: Dialect,
  ) {
    this.permissions = new Permissions(round, dialect);
  }

  receive(line: string): void {
    const { dialect } = this;
    if (dialect.asksToLogIn?.(line))
      this.interrupt({ kind: "unauthorized", error: `${dialect.name} is not logged in. ${dialect.loginHint}` });
    else this.transport.receive(line);
  }

  async run(process: Pick<RunningProcess, "write">): Promise<AgentEnding> {
    const stream = this.transport.connect((line) => process.write(line));
    const conversing = acp
      .client({ name: "autoloop" })
      .onRequest("session/request_permission", ({ params }) => this.onPermission(params))
      .onRequest("elicitation/create", ({ params }) => {
        this.interrupt({ kind: "replied", reply: { outcome: "done", questions: [questionOf(params)] } });
        return { action: "cancel" };
      })
      .onNotification("session/update", ({ params }) => this.onUpdate(params))
      .connectWith(stream, (context) => this.converse((this.agent = context)))
      .catch((error: unknown) => classifyAcpError(error, this.dialect.loginHint, this.tokens));
    await Promise.race([conversing, new Promise<void>((resolve) => this.interruption.whenSet(resolve))]);
    return this.interruptedBy ?? conversing;
  }

  private async converse(agent: acp.ClientContext): Promise<AgentEnding> {
    const { round, dialect, permissions } = this;
    const sessionId = await openSession(agent, round, dialect);
    if (sessionId === undefined) return { kind: "session-lost" };
    this.sessionId = sessionId;

    const followUps = new FollowUps(round.fence, dialect, permissions.background);
    let next: string | AgentEnding = round.prompt;
    while (typeof next === "string") {
      permissions.lastRuling = undefined;
      this.message = "";
      this.wasRetried = false;
      const before = this.tokens;
      const params: object = { sessionId, prompt: [{ type: "text", text: next }] };
      const { stopReason, usage } = await requestChecked(agent, "session/prompt", promptResponse, params);
      if (usage) this.addTokens(before, usage.inputTokens, usage.outputTokens + (usage.thoughtTokens ?? 0));
      const { message, wasRetried } = this;
      const { lastRuling } = permissions;
      this.recordMessage(stopReason !== "end_turn");
      next = this.interruptedBy ?? followUps.after({ stopReason, message, wasRetried, lastRuling });
    }
    return next;
  }

  private onUpdate({ sessionId, update }: acp.SessionNotification): void {
    // Ignore updates until the session is open, because loading a session replays its history.
    if (this.sessionId === undefined) return;
    if (update.sessionUpdate === "tool_call") this.recordMessage(true);
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      const isNamed = update.sessionUpdate === "tool_call" && this.dialect.announcesByName;
      const { title } = this.permissions.merge(isNamed ? { ...update, name: update.title } : update);
      if (this.dialect.askingMode && this.permissions.ranUnasked(update))
        this.fail(`ran ${quoted(shorten(title ?? "a call", 200))} without asking. Look for a policy that allows it`);
    }
    if (sessionId !== this.sessionId) return;

    if (update.sessionUpdate === "tool_call") {
      this.message = "";
      this.wasRetried = false;
    } else if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      this.message += update.content.text;
      if (this.unrecorded.length < MAX_REPLY_BYTES) this.unrecorded += update.content.text;
      // Only the end of a very long message is kept, because the reply is there.
      if (this.message.length > 2 * MAX_REPLY_BYTES) this.message = this.message.slice(-MAX_REPLY_BYTES);
    } else if (update.sessionUpdate === "agent_thought_chunk" && update["_meta"]?.retry === true) {
      // Gemini CLI is retrying the model request, so the text that has arrived so far no longer counts.
      this.message = this.unrecorded = "";
      this.wasRetried = true;
    } else if (update.sessionUpdate === "usage_update") {
      if (update.cost?.currency === "USD") this.totals = { usd: update.cost.amount };
      // Count each request as it comes, because a prompt that is cancelled or fails reports no total.
      this.addTokens(this.tokens, update.used);
    } else if (update.sessionUpdate === "notice") this.round.progress(update.title);
  }

  /** Records the model's text so far. With `mayBeCut`, its last chunk may not have come. */
  recordMessage(mayBeCut: boolean): void {
    const isFull = this.unrecorded.length >= MAX_REPLY_BYTES;
    this.round.recorder.message(textBeforeReply(this.unrecorded, this.round.fence), mayBeCut || isFull);
    this.unrecorded = "";
  }

  private addTokens(before: Usage | undefined, input: number, output?: number): void {
    if (!this.dialect.reportsTokens) return;
    const outputTokens = output === undefined ? undefined : (before?.outputTokens ?? 0) + output;
    const { tokens } = usageSince({ tokens: (before?.tokens ?? 0) + input + (output ?? 0) }) ?? {};
    this.tokens = { tokens, outputTokens: tokens === undefined ? undefined : outputTokens };
  }

  private async onPermission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    const { sessionId, toolCall, options } = request;
    this.recordMessage(true);
    const ruling = this.interruptedBy ? "held" : await this.permissions.judge(toolCall);
    if (ruling === "held") await this.agent?.notify("session/cancel", { sessionId });
    const option = options.find(({ kind }) => kind === (ruling === "run" ? "allow_once" : "reject_once"));
    if (ruling === "run" && !option) this.fail("offered no way to allow a call only once");
    if (!option || ruling === "held") return { outcome: { outcome: "cancelled" } };
    return { outcome: { outcome: "selected", optionId: option.optionId } };
  }

  private fail(fault: string): void {
    this.interrupt({ kind: "failed", error: `${this.dialect.name} ${fault}` });
  }

  /** Ends the round now, whatever the agent goes on to say. */
  private interrupt(ending: AgentEnding): void {
    if (this.interruptedBy) return;
    this.interruptedBy = ending;
    if (this.sessionId !== undefined)
      this.agent?.notify("session/cancel", { sessionId: this.sessionId }).catch(() => {});
    this.interruption.set();
  }
}

/** Starts an ACP agent, runs one round's conversation with it, and waits for it to exit. */
export async function runRound(round: AgentRound, argv: string[], dialect: Dialect): Promise<AgentResult> {
  const conversation = new AcpConversation(round, dialect);
  const { env, fixed } = dialect;
  const agent = round.start({ argv, env, fixed, keepsSession: true, onLine: (line) => conversation.receive(line) });
  const exitedEarly = agent.exited.then((exit) => endedEarly(dialect.name, exit));
  const ending = await Promise.race([conversation.run(agent), exitedEarly]);
  conversation.recordMessage(true);
  agent.endInput();
  await agent.endWithin(EXIT_GRACE_MS);

  const { sessionId: id, totals, tokens } = conversation;
  const cost = usageSince(totals, round.transcript?.totals) ?? (await dialect.estimate?.());
  return {
    ...((await dialect.explain?.(ending)) ?? ending),
    usage: (cost ?? tokens) && { ...cost, ...tokens },
    transcript: id === undefined ? undefined : { id, totals },
  };
}

import * as z from "zod";
import type { Question } from "../../core/rounds/results.js";
import type { ToolCall } from "../../gate/gate.js";
import { asText } from "../../text/json.js";
import { shorten } from "../../text/phrases.js";
import type { AgentEnding, AgentRound } from "../agent.js";
import { BackgroundWork } from "../background-work.js";
import { objectAt, ownValue } from "../json.js";
import { readMessage, textBeforeReply } from "../reply.js";
import { classifyCodexError, resetTimeIn, turnError } from "./failures.js";
import { ITEMS, type NOTIFICATIONS } from "./protocol.js";
import { mcpToolName, recordItem } from "./recording.js";
import { questionsIn, readRequest, threadItem, type ThreadItem } from "./requests.js";
import type { RpcClient, RpcHandlers } from "./rpc.js";
import { CodexSteering } from "./steering.js";
import { UsageMeter } from "./usage-meter.js";

const itemNotice = z.object({ threadId: z.string(), item: threadItem });
const rerouteNotice = z.object({ threadId: z.string(), toModel: z.string() });
const threadRead = z.object({ thread: z.object({ model: z.string() }) });
const turnNotice = z.object({
  threadId: z.string(),
  turn: z.object({ id: z.string(), status: z.string(), error: turnError.nullish() }),
});

/** Follows a Codex thread and its subagents through one round, and answers their requests. */
export class CodexThread implements RpcHandlers {
  id?: string;
  rpc?: Pick<RpcClient, "call">;
  readonly meter: UsageMeter;
  readonly ended: Promise<AgentEnding>;
  private end: (ending: AgentEnding) => void = () => {};
  private isStopping = false;
  private resetsAt?: number;
  private lastMessage = "";
  private readonly questions: Question[] = [];
  /** The messages that the model sent to the person in mid-turn and that ask nothing. They become a notice. */
  private readonly midTurnMessages: string[] = [];
  /** The id of each running turn, by the id of its thread. */
  private readonly turns = new Map<string, string>();
  private readonly running = new Map<string, ThreadItem>();
  private readonly askedItems = new WeakSet<ThreadItem>();
  private readonly steering: CodexSteering;
  private readonly background = new BackgroundWork();
  /** The ids of the items and turns that were running when the main thread's last turn ended. */
  private leftRunning: string[] = [];

  private readonly listeners: Record<(typeof NOTIFICATIONS.handled)[number], (params: unknown) => void> = {
    "turn/started": (params) => this.turnStarted(params),
    "turn/completed": (params) => this.turnCompleted(params),
    "item/started": (params) => {
      const { threadId, item } = itemNotice.safeParse(params).data ?? {};
      if (item && threadId === this.id) this.steering.itemStarted(item);
      if (item && ITEMS.work.includes(item.type)) this.running.set(item.id, item);
      recordItem(this.round.recorder, params, false);
    },
    "item/completed": (params) => this.itemCompleted(params),
    "thread/tokenUsage/updated": (params) => this.meter.record(params),
    "model/rerouted": (params) => {
      const rerouted = rerouteNotice.safeParse(params).data;
      if (rerouted) this.meter.models.set(rerouted.threadId, rerouted.toModel);
    },
    "account/rateLimits/updated": (params) => (this.resetsAt = resetTimeIn(params)),
    error: () => this.round.progress("The provider did not answer"),
  };

  constructor(private readonly round: AgentRound) {
    this.meter = new UsageMeter(round.transcript);
    this.steering = new CodexSteering(round.steering);
    this.ended = new Promise((end) => (this.end = end));
  }

  /** Starts a turn of the main thread. */
  async say(text: string): Promise<void> {
    await this.rpc?.call("turn/start", { threadId: this.id, input: [{ type: "text", text }] });
  }

  /** Interrupts every turn, which also makes Codex report the tokens that it has used. No call runs after this. */
  async stop(): Promise<void> {
    this.isStopping = true;
    this.steering.close();
    const turns = Array.from(this.turns, ([threadId, turnId]) => ({ threadId, turnId }));
    await Promise.allSettled(turns.map(async (turn) => this.rpc?.call("turn/interrupt", turn)));
  }

  notification(method: string, params: unknown): void {
    ownValue(this.listeners, method)?.(params);
  }

  request(method: string, params: unknown): object | undefined {
    const request = readRequest(method, params, this.round.cwd, this.running);
    if (!request) {
      const error = `Codex sent a request that autoloop cannot answer: ${shorten(method, 200)}`;
      this.isStopping = true;
      this.end({ kind: "failed", error: `${error}. \`autoloop doctor\` names the tested version of Codex` });
      throw new Error(error);
    }
    if ("questions" in request) {
      this.ask(request.questions);
      // The request is left unanswered. Interrupting the turn makes Codex withdraw it.
      return undefined;
    }

    const { call } = request;
    const id = asText(objectAt(params).itemId) ?? this.itemOfTool(call);
    if (this.isStopping && id) this.round.recorder.refuse(id, "The round had ended");
    const ruling = this.isStopping ? "held" : this.round.judge(call, undefined, id).ruling;
    if (ruling === "run") this.background.note(call);
    const decision = { run: "accept", refused: "decline", asked: "decline", held: "cancel" }[ruling];
    // Stop every turn: "cancel" ends only the calling thread's turn for a command, and no turn for a tool.
    if (ruling === "held") setImmediate(() => void this.stop());
    return call.kind === "tool" ? { action: decision, content: null, _meta: null } : { decision };
  }

  /** Finds the item of an MCP tool's call, whose approval request does not name it. Codex asks in the order of starting. */
  private itemOfTool(call: ToolCall): string | undefined {
    const isCalled = (item: ThreadItem) => call.kind === "tool" && mcpToolName(item) === call.name;
    const item = [...this.running.values()].find((each) => isCalled(each) && !this.askedItems.has(each));
    if (item) this.askedItems.add(item);
    return item?.id;
  }

  /** Records questions and ends the turn, so that the model neither waits for an answer nor acts on a guess. */
  private ask(questions: Question[]): void {
    this.questions.push(...questions);
    void this.stop();
  }

  private itemCompleted(params: unknown): void {
    const { threadId, item } = itemNotice.safeParse(params).data ?? {};
    if (!item) return;
    this.running.delete(item.id);
    recordItem(this.round.recorder, params, true);
    if (!ITEMS.message.includes(item.type)) return;
    const { text = "" } = item;
    if (threadId === this.id) this.round.recorder.message(textBeforeReply(text, this.round.fence));
    if (item.delivery === "async") {
      const questions = questionsIn(item);
      if (questions.length > 0) this.ask(questions);
      else this.midTurnMessages.push(text);
    } else if (threadId === this.id) this.lastMessage = text;
  }

  private turnStarted(params: unknown): void {
    const { threadId, turn } = turnNotice.safeParse(params).data ?? {};
    if (threadId === undefined || !turn) return;
    this.turns.set(threadId, turn.id);
    if (this.isStopping) void this.stop();
    if (this.rpc && threadId === this.id) this.steering.turnStarted(this.rpc, threadId, turn.id);
    if (this.meter.models.has(threadId)) return;
    void this.rpc
      ?.call("thread/read", { threadId })
      .then((response) => this.meter.models.set(threadId, threadRead.parse(response).thread.model))
      .catch(() => {});
  }

  private turnCompleted(params: unknown): void {
    const { threadId, turn } = turnNotice.safeParse(params).data ?? {};
    if (threadId === undefined || !turn) return;
    this.turns.delete(threadId);
    if (threadId !== this.id) return;
    if (this.questions.length > 0)
      return this.finish({ kind: "replied", reply: { outcome: "done", questions: this.questions } });
    if (turn.error) return this.end(classifyCodexError(turn.error, this.meter.usage, this.resetsAt));
    if (turn.status !== "completed" || this.isStopping)
      return this.end({ kind: "transient", error: "Codex was interrupted" });

    const running = [...this.running.keys(), ...this.turns.values()];
    this.background.needsReminder ||= running.some((id) => !this.leftRunning.includes(id));
    this.leftRunning = running;
    const { fence } = this.round;
    const next = this.background.after(readMessage(this.lastMessage, fence), !this.lastMessage.includes(fence));
    if (typeof next !== "string") return this.finish(next);
    this.lastMessage = "";
    this.say(next).catch(() => this.end({ kind: "transient", error: "Codex ended with its work still running" }));
  }

  private finish(ending: AgentEnding): void {
    if (ending.kind !== "replied" || this.midTurnMessages.length === 0) return this.end(ending);
    const { notice = { title: "A message from Codex" } } = ending.reply;
    const text = [notice.text ?? [], this.midTurnMessages].flat().join("\n\n");
    this.end({ ...ending, reply: { ...ending.reply, notice: { ...notice, text } } });
  }
}

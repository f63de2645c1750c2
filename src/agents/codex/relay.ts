import { parseStored } from "../../system/files.js";
import { asText, isRecord } from "../../text/json.js";
import type { AgentRound } from "../agent.js";
import { objectAt, textOfBlocks, type JsonObject } from "../json.js";
import { describeSpoken } from "../../wording/attachments.js";
import { ITEMS } from "./protocol.js";
import { recordItem } from "./recording.js";
import { readRequest, threadItem, type ThreadItem } from "./requests.js";
import { POLICY } from "./round.js";
import { UsageMeter } from "./usage-meter.js";

const OPENS_THREAD = /^thread\/(start|resume|fork)$/;

/** What replaces the client's own choices in any request about a thread or a turn. Null keeps the thread's setting. */
const OVERRIDES: JsonObject = { ...POLICY, sandboxPolicy: null, permissions: null, cwd: null, dynamicTools: null };

interface RelayEnds {
  toClient(line: string): void;
  toServer(line: string): void;
}

/** Relays between Codex's interface and its app server. Of the requests for approval, only held ones reach the person. */
export class GatedRelay {
  /** The thread in which the person last spoke, which the task's next round resumes. */
  threadId: string;
  readonly meter: UsageMeter;
  private readonly running = new Map<string, ThreadItem>();
  /** The threads that Codex does not save, such as the one that names a session. */
  private readonly unsaved = new Set<unknown>();

  constructor(
    private readonly round: AgentRound,
    private readonly ends: RelayEnds,
  ) {
    this.threadId = round.transcript?.id ?? "";
    this.meter = new UsageMeter(round.transcript);
  }

  fromClient(line: string): void {
    const message = objectAt(parseStored(line));
    const method = asText(message.method) ?? "";
    if (!/^(thread|turn)\//.test(method) || !isRecord(message.params)) return this.ends.toServer(line);
    const given = message.params;
    const overridden = Object.entries(OVERRIDES).filter(([key]) => key in given);
    const params = { ...given, ...Object.fromEntries(overridden), ...(OPENS_THREAD.test(method) && POLICY) };
    const threadId = asText(given.threadId);
    if (method === "turn/start" && threadId !== undefined && !this.unsaved.has(threadId))
      this.round.keepTranscript((this.threadId = threadId));
    this.ends.toServer(JSON.stringify({ ...message, params }));
  }

  fromServer(line: string): void {
    const message = parseStored(line);
    if (!isRecord(message)) return;
    const method = asText(message.method);
    if (method !== undefined && message.id !== undefined) return this.answer(message, method);
    if (method === undefined) this.noteThread(objectAt(message.result));
    else this.noteNotification(method, objectAt(message.params));
    this.ends.toClient(line);
  }

  /** Answers a request for approval as the gate rules. Any other request is the person's to answer. */
  private answer(message: JsonObject, method: string): void {
    const request = readRequest(method, message.params, this.round.cwd, this.running);
    if (!request || !("call" in request)) return this.ends.toClient(JSON.stringify(message));
    const { call } = request;
    const judged = this.round.judge(call, undefined, asText(objectAt(message.params).itemId));
    if (judged.ruling === "asked") {
      // "Do not ask again" is not offered, because the calls that it covers would skip the gate.
      const choices = call.kind === "shell" && { availableDecisions: ["accept", "cancel"] };
      const params = { ...objectAt(message.params), reason: judged.reason, ...choices };
      return this.ends.toClient(JSON.stringify({ ...message, params }));
    }
    const decision = judged.ruling === "run" ? "accept" : "decline";
    const result = call.kind === "tool" ? { action: decision, content: null, _meta: null } : { decision };
    this.ends.toServer(JSON.stringify({ id: message.id, result }));
    if (judged.ruling !== "refused") return;
    const params = { threadId: objectAt(message.params).threadId, message: `autoloop refused this. ${judged.reason}.` };
    this.ends.toClient(JSON.stringify({ method: "warning", params }));
  }

  private noteThread({ thread, model }: JsonObject): void {
    const { id, ephemeral } = objectAt(thread);
    if (ephemeral) this.unsaved.add(id);
    if (typeof id === "string" && typeof model === "string") this.meter.models.set(id, model);
  }

  private noteNotification(method: string, params: JsonObject): void {
    if (method === "thread/tokenUsage/updated") this.meter.record(params);
    if (method === "thread/settings/updated")
      this.noteThread({ thread: { id: params.threadId }, model: objectAt(params.threadSettings).model });
    const item = threadItem.safeParse(params.item).data;
    if (!item) return;
    const { recorder, progress } = this.round;
    recordItem(recorder, params, method === "item/completed");
    if (method === "item/started" && ITEMS.work.includes(item.type)) this.running.set(item.id, item);
    if (method !== "item/completed") return;
    this.running.delete(item.id);
    if (params.threadId !== this.threadId) return;
    if (item.type === "userMessage") progress(describeSpoken(textOfBlocks(objectAt(params.item).content)));
    if (ITEMS.message.includes(item.type)) recorder.message(item.text ?? "");
  }
}

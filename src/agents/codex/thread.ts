import { z } from "zod";
import type { Ending, Usage } from "../../core/results.js";
import type { ToolCall } from "../../gate/gate.js";
import { isRecord } from "../../text/json.js";
import type { Turn } from "../agent.js";
import { providerFailure, shareOf } from "../endings.js";
import { readMessage } from "../reply.js";
import type { Handlers } from "./rpc.js";

const change = z.object({ path: z.string(), kind: z.object({ move_path: z.string().nullish() }) });

const itemNotice = z.object({
  threadId: z.string(),
  item: z.object({
    type: z.string(),
    id: z.string(),
    text: z.string().optional(),
    changes: z.array(change).optional(),
  }),
});

const usageNotice = z.object({
  threadId: z.string(),
  tokenUsage: z.object({ total: z.object({ totalTokens: z.number(), cachedInputTokens: z.number() }) }),
});

const turnError = z.object({ message: z.string(), codexErrorInfo: z.unknown().optional() });
const turnNotice = z.object({
  threadId: z.string(),
  turn: z.object({ status: z.string(), error: turnError.nullish() }),
});

const STATUS_OF_ERROR = new Map([
  ["unauthorized", 401],
  ["usageLimitExceeded", 429],
  ["rateLimitExceeded", 429],
  ["internalServerError", 500],
  ["serverOverloaded", 503],
]);

/** Follows one turn of a Codex thread, and answers its approval requests. */
export class Thread implements Handlers {
  id?: string;
  totals?: Usage;
  readonly ended: Promise<Ending>;
  private end: (ending: Ending) => void = () => {};
  private lastMessage = "";
  /** An approval request for a patch names only the item; the paths came earlier. */
  private readonly patches = new Map<string, string[]>();

  constructor(private readonly turn: Turn) {
    this.ended = new Promise((resolve) => (this.end = resolve));
  }

  get usage(): Usage | undefined {
    return shareOf(this.totals, this.turn.transcript?.totals);
  }

  notification(method: string, params: unknown): void {
    if (method === "item/started" || method === "item/completed") this.noteItem(method, params);
    if (method === "error") this.turn.progress("The provider did not answer");

    const used = method === "thread/tokenUsage/updated" ? usageNotice.safeParse(params).data : undefined;
    if (used && used.threadId === this.id) {
      this.totals = { tokens: used.tokenUsage.total.totalTokens - used.tokenUsage.total.cachedInputTokens };
    }
    const completed = method === "turn/completed" ? turnNotice.safeParse(params).data : undefined;
    if (completed && completed.threadId === this.id) this.end(this.endingOf(completed.turn));
  }

  request(method: string, params: unknown): unknown {
    const call = this.toCall(method, params);
    this.turn.progress(call.kind === "shell" ? `$ ${call.command}` : `Edit ${call.paths.join(", ")}`);
    return { decision: this.turn.judge(call).verdict === "green" ? "accept" : "decline" };
  }

  private toCall(method: string, params: unknown): Exclude<ToolCall, { kind: "tool" }> {
    if (method === "item/commandExecution/requestApproval") {
      const { command, cwd } = z.object({ command: z.string(), cwd: z.string().nullish() }).parse(params);
      return { kind: "shell", command: command.replace(/^\S*sh -l?c '([^']*)'$/, "$1"), cwd: cwd ?? this.turn.cwd };
    }
    const paths = this.patches.get(z.object({ itemId: z.string() }).parse(params).itemId);
    if (method !== "item/fileChange/requestApproval" || !paths) throw new Error("Unknown request");
    return { kind: "write", paths };
  }

  private noteItem(method: string, params: unknown): void {
    const { threadId, item } = itemNotice.safeParse(params).data ?? {};
    if (item?.changes) {
      this.patches.set(
        item.id,
        item.changes.flatMap(({ path, kind }) => [path, ...(kind.move_path ? [kind.move_path] : [])]),
      );
    }
    if (method === "item/completed" && item?.type === "agentMessage" && threadId === this.id) {
      this.lastMessage = item.text ?? "";
      this.turn.progress(this.lastMessage.split(new RegExp(`\`*${this.turn.fence}`))[0] ?? "");
    }
  }

  private endingOf({ status, error }: z.output<typeof turnNotice>["turn"]): Ending {
    if (status === "completed") return readMessage(this.lastMessage, this.turn.fence);
    if (!error) return { kind: "transient", error: "Codex was interrupted" };

    const { message, codexErrorInfo: info } = error;
    const detail = isRecord(info) ? Object.values(info)[0] : undefined;
    const reported = isRecord(detail) ? detail.httpStatusCode : STATUS_OF_ERROR.get(String(info));
    const code = Number(reported ?? /status:? (\d{3})/.exec(message)?.[1]) || undefined;
    const unreachable =
      code === undefined && (detail !== undefined || /error sending request|connection/i.test(message));
    return providerFailure({ message, status: code, unreachable, loginHint: "Log in with `codex login`" }, this.usage);
  }
}

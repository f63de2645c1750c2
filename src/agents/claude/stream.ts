import * as z from "zod";
import type { Usage } from "../../core/rounds/results.js";
import { parseStored } from "../../system/files.js";
import { asText, isRecord } from "../../text/json.js";
import type { RoundRecorder } from "../agent.js";
import { textOfBlocks } from "../json.js";
import { MESSAGES } from "./protocol.js";
import { isUnknownTool, TOOLS } from "./tools.js";

const block = z.object({
  type: z.string(),
  text: z.string().optional(),
  id: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
});

const toolResult = z.object({
  tool_use_id: z.string().optional(),
  content: z.unknown().optional(),
  is_error: z.boolean().nullish(),
});

export const modelUsage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheCreationInputTokens: z.number().default(0),
});

const result = z.object({
  type: z.literal("result"),
  subtype: z.string().optional(),
  is_error: z.boolean().optional(),
  result: z.string().optional(),
  errors: z.array(z.string()).optional(),
  structured_output: z.unknown().optional(),
  terminal_reason: z.string().nullish(),
  startup_failure_reason: z.string().nullish(),
  api_error: z.string().nullish(),
  api_error_status: z.number().nullish(),
  total_cost_usd: z.number().optional(),
  modelUsage: z.record(z.string(), modelUsage).optional().catch(undefined),
});

const controlRequest = z.object({
  type: z.literal("control_request"),
  request_id: z.string(),
  request: z.looseObject({ subtype: z.string() }),
});

const streamEvent = z.discriminatedUnion("type", [
  result,
  controlRequest,
  z.object({
    type: z.literal("control_response"),
    response: z.object({ request_id: z.string(), response: z.record(z.string(), z.unknown()).optional() }),
  }),
  z.object({
    type: z.literal("assistant"),
    message: z.object({ content: z.array(block) }),
    error: z.string().optional(),
  }),
  z.object({ type: z.literal("user"), message: z.object({ content: z.array(toolResult).catch([]) }) }),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().optional() }),
  }),
  z.object({
    type: z.literal("init"),
    apiKeySource: z.string().optional(),
    tools: z.array(z.string()).default([]),
    capabilities: z.array(z.string()).catch([]),
  }),
  z.object({ type: z.literal("command_lifecycle"), command_uuid: z.string(), state: z.string() }),
  z.object({ type: z.literal("api_retry"), error: z.string().optional() }),
  z.object({ type: z.literal("permission_denied"), tool_name: z.string(), message: z.string() }),
  z.object({
    type: z.literal("background_tasks_changed"),
    // An ambient task is Claude's own housekeeping.
    tasks: z.array(z.object({ description: z.string(), ambient: z.boolean().optional() })),
  }),
]);

export type StreamEvent = z.output<typeof streamEvent> | { type: "unreadable"; name: string };
export type ResultEvent = z.output<typeof result>;
export type ControlRequest = z.output<typeof controlRequest>;

/** Parses a line of Claude's output. Returns `undefined` if it is no message, or one that is ignored on purpose. */
export function readLine(line: string): StreamEvent | undefined {
  const message = parseStored(line);
  if (!isRecord(message)) return undefined;
  const name = asText(message.type === "system" ? message.subtype : message.type) ?? "";
  const isIgnored = !MESSAGES.handled.includes(name) && Object.values(MESSAGES).some((names) => names.includes(name));
  if (isIgnored) return undefined;
  return streamEvent.safeParse({ ...message, type: name }).data ?? { type: "unreadable", name };
}

export function progressLines(event: StreamEvent): string[] {
  if (event.type === "api_retry") return ["The provider did not answer; trying again"];
  if (event.type === "permission_denied") return [`Claude itself refused ${event.tool_name}: ${event.message}`];
  if (event.type === "unreadable") return [`Claude sent a message that autoloop does not know: ${event.name}`];
  if (event.type === "init")
    return event.tools.filter(isUnknownTool).map((name) => `Claude has a tool that autoloop does not know: ${name}`);
  return [];
}

/** Records the model's words, its calls and their results. A reply or a question is left out, since the log has it. */
export function recordEvent(event: StreamEvent, recorder: RoundRecorder): void {
  if (event.type === "assistant")
    for (const { text, id, name, input } of event.message.content) {
      if (text) recorder.message(text);
      if (id && name && ![...TOOLS.reply, ...TOOLS.question].includes(name)) recorder.announce(id, name, input);
    }
  if (event.type === "user")
    for (const { tool_use_id: id, content, is_error: failed } of event.message.content)
      if (id) recorder.finish(id, { output: textOfBlocks(content), failed: failed === true });
}

/** Returns the tokens and dollars of the whole session so far. Reads from the prompt cache do not count as tokens. */
export function sessionTotals(
  event: Pick<ResultEvent, "modelUsage" | "total_cost_usd">,
  estimated?: boolean,
): Usage | undefined {
  const { modelUsage: models = {}, total_cost_usd: usd } = event;
  const used = Object.values(models);
  if (used.length === 0) return undefined;
  const tokens = used.reduce((sum, use) => sum + use.inputTokens + use.outputTokens + use.cacheCreationInputTokens, 0);
  return { tokens, outputTokens: used.reduce((sum, use) => sum + use.outputTokens, 0), usd, estimated };
}
